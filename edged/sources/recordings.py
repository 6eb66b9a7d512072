"""A PATH as the commands take it: a video, a skeleton stream, a photo or a folder of photos."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, TypeAlias

from edged.errors import EdgedError
from edged.files import file_error
from edged.records.frames import Frame
from edged.records.observations import Scene

log = logging.getLogger(__name__)

Kind: TypeAlias = Literal["video", "photos", "skeletons"]

MAX_PHOTOS = 2000  # in one visit; a dozen different ones are as good as any number
MAX_PHOTO_BYTES = 500 * 10**6  # 100 megapixels with no compression take 300 MB
PHOTO_INTERVAL_S = 1.0
PHOTO_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "jpg jpeg jpe jfif png webp heic heif hif avif tif tiff bmp gif pgm ppm".split()  # noqa: SIM905
)
SKELETON_SUFFIXES = frozenset((".jsonl", ".ndjson", ".json"))
_CLUTTER = frozenset((".aae", ".db", ".ini", ".json", ".txt", ".xmp"))  # left beside photos by programs
_HEIF_BRANDS = (b"heic", b"heix", b"mif1", b"avif")


@dataclass(frozen=True)
class Recording:
    """One visit's worth of frames or scenes. Each iteration reads it from the start."""

    kind: Kind
    label: str  # how to name it in a message
    files: tuple[Path, ...]
    rotate: int = 0  # for video; a photo knows which way is up

    def __iter__(self) -> Iterator[Frame | Scene]:
        if self.kind == "skeletons":
            from edged.sources.skeletons import read_scenes

            return read_scenes(self.files[0])
        if self.kind == "video":
            from edged.sources.videos import read_frames

            return read_frames(self.files[0], self.rotate)
        from edged.sources.photos import read_photo

        return (
            Frame(index * PHOTO_INTERVAL_S, partial(read_photo, file), photo=True)
            for index, file in enumerate(self.files)
        )

    @cached_property
    def date(self) -> datetime | None:
        """When the photos were taken: the middle one of their EXIF dates."""
        if self.kind != "photos":
            return None
        from edged.sources.photos import date_taken

        dates = sorted(filter(None, map(date_taken, self.files)))
        return dates[len(dates) // 2] if dates else None

    def place(self, t: float) -> str:
        """Say where to find the item at `t`: which photo, or which second."""
        if self.kind == "photos":
            return str(self.files[round(t / PHOTO_INTERVAL_S)])
        return f"{self.label} at {t:.1f} s"


def is_stream(path: Path) -> bool:
    """Tell whether `path` is standard input or a pipe, which can be read only once and carries skeletons."""
    return str(path) in ("-", "/dev/stdin") or path.is_fifo()


def open_recording(path: Path, rotate: int = 0) -> Recording:
    """Find out what `path` holds. Flaws deeper in it are raised as it is read."""
    if str(path).lower().startswith(("rtsp:/", "rtsps:/", "http:/", "https:/")):  # it may hold a password
        raise EdgedError("An address is not a recording. Set it as camera.source, or give a file.")
    try:
        if is_stream(path):
            return Recording("skeletons", str(path), (path,))
        if path.is_dir():
            return _album(str(path), _photos_in(path))
        if path.is_char_device():
            raise EdgedError(f"{path} is a device, not a recording. Set it as camera.source.")
        if (kind := _kind(path)) == "photos":
            _check_photo(path)
        return Recording(kind, str(path), (path,), rotate)
    except FileNotFoundError as error:
        raise EdgedError(f"{error.filename} does not exist. Check the path.") from None
    except OSError as error:
        raise file_error("read", error.filename or path, error) from None


def group_visits(paths: Sequence[Path], rotate: int = 0) -> list[Recording]:
    """Make each path one visit, except that loose photos of the same day, or of no known day, join up."""
    visits = []
    days: dict[date | None, list[Path]] = {}
    for path in dict.fromkeys(paths):
        recording = open_recording(path, rotate)
        if recording.kind == "photos" and not path.is_dir():
            days.setdefault(recording.date and recording.date.date(), []).append(path)
        else:
            visits.append(recording)
    for files in days.values():
        others = f" and {len(files) - 1} more" if len(files) > 1 else ""
        visits.append(_album(f"{files[0]}{others}", files))
    return visits


def _kind(path: Path) -> Kind:
    """Go by the content, since uploads and exports are often misnamed, and failing that by the suffix."""
    with path.open("rb") as file:
        head = file.read(64)
    if not head:
        raise EdgedError(f"{path} is empty. Copy or record it again.")
    if head[4:8] == b"ftyp":
        return "photos" if head[8:12] in _HEIF_BRANDS else "video"
    suffix = path.suffix.lower()
    if suffix in (".mjpeg", ".mjpg"):  # photos end to end
        return "video"
    if suffix in PHOTO_SUFFIXES or head.startswith((b"\xff\xd8\xff", b"\x89PNG")) or head[8:12] == b"WEBP":
        return "photos"
    if suffix in SKELETON_SUFFIXES or head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return "skeletons"
    return "video"


def _photos_in(folder: Path) -> list[Path]:
    visible = sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "@")))
    photos = [entry for entry in visible if entry.suffix.lower() in PHOTO_SUFFIXES and not entry.is_dir()]
    others = sorted(
        entry.name for entry in set(visible) - set(photos) if entry.suffix.lower() not in _CLUTTER
    )
    if not photos:
        fix = f"To use what it holds, pass {folder}/*" if others else "Put some in it"
        raise EdgedError(f"{folder} holds no photos. {fix}.")
    if others:
        log.warning("%s: leaving out %d that are not photos, such as %s", folder, len(others), others[0])
    return photos


def _album(label: str, files: Sequence[Path]) -> Recording:
    if len(files) > MAX_PHOTOS:
        raise EdgedError(f"{label}: {len(files)} photos, and the limit is {MAX_PHOTOS}. Choose the best.")
    distinct: dict[bytes, Path] = {}
    for file in files:
        _check_photo(file)
        distinct.setdefault(_fingerprint(file), file)
    return Recording("photos", label, tuple(distinct.values()))


def _check_photo(path: Path) -> None:
    if not path.is_file() or _kind(path) != "photos":
        raise EdgedError(f"{path} is not a photo, or is a link to one that is gone. Remove it.")
    if path.stat().st_size > MAX_PHOTO_BYTES:
        raise EdgedError(
            f"{path} is past the limit of {MAX_PHOTO_BYTES // 10**6} MB for a photo. Save it as a JPEG."
        )


def _fingerprint(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.digest()
