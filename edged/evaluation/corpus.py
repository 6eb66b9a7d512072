"""Recordings laid out as `DIR/<person>/<visit>`, each perceived once and kept for any number of replays."""

import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from edged.enrolment import visit_in
from edged.errors import EdgedError
from edged.files import file_error
from edged.models.networks import Networks
from edged.perception import Perception
from edged.records.tracks import Track, Visit
from edged.sources.recordings import open_recording

log = logging.getLogger(__name__)

LAYOUT = "Use DIR/<person>/<visit>, each visit a video, a photo, a folder of photos or a .jsonl file."
_NOTES = frozenset((".aae", ".csv", ".db", ".ini", ".md", ".txt", ".xmp"))  # kept beside recordings

Steps: TypeAlias = tuple[tuple[float, tuple[Track, ...]], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Take:
    """One recording of one person. `visit` is what `enroll` would store, or None if it would refuse."""

    person: str
    name: str
    photos: bool
    steps: Steps
    visit: Visit | None

    @property
    def id(self) -> str:
        return f"{self.person}/{self.name}"


def list_visits(folder: Path) -> list[Path]:
    """Find every `<person>/<visit>` under a folder."""
    try:
        people = [entry for entry in _visible(folder) if entry.is_dir()]
        visits = [
            visit
            for person in people
            for visit in _visible(person)
            if visit.is_dir() or (visit.is_file() and visit.suffix.lower() not in _NOTES)
        ]
    except FileNotFoundError:
        raise EdgedError(f"{folder} does not exist. Check the path.") from None
    except NotADirectoryError:
        raise EdgedError(f"{folder} is not a folder. {LAYOUT}") from None
    except OSError as error:
        raise file_error("read", error.filename or folder, error) from None
    if len({visit.parent for visit in visits}) < 2:
        raise EdgedError(f"{folder} holds recordings of fewer than two people. {LAYOUT}")
    return visits


def _visible(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith((".", "@", "__MACOSX")))


def promised(path: Path) -> Take:
    """Stand in for a recording that has not been read, so that a hopeless protocol is refused at once."""
    return Take(_text(path.parent.name), _text(path.name), photos=False, steps=(), visit=Visit())


def perceive(path: Path, networks: Networks, cues: Collection[str], rotate: int = 0) -> Take:
    """Follow everyone in a recording as the daemon follows someone it has not named yet."""
    recording = open_recording(path, rotate)
    perception = Perception(lambda: networks, cues)
    steps = tuple((item.t, tracks) for item in recording if (tracks := perception.see(item)) is not None)
    try:
        visit = visit_in(recording, steps, force=True)
    except EdgedError as error:
        log.debug("Can be tested, but not enrolled: %s", error)
        visit = None
    return replace(promised(path), photos=recording.kind == "photos", steps=steps, visit=visit)


def perceive_all(
    paths: Iterable[Path], networks: Networks, cues: Collection[str], rotate: int = 0
) -> Iterator[Take]:
    """Perceive each recording that can be read. One bad file is not worth losing a long run for."""
    for path in paths:
        try:
            yield perceive(path, networks, cues, rotate)
        except EdgedError as error:  # noqa: PERF203
            log.warning("Leaving out a recording: %s", error)


def _text(name: str) -> str:
    """Make a file's name printable, whatever bytes it is made of."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
