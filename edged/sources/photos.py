"""Photos, as phones and cameras save them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
from PIL import ExifTags, ImageOps

from edged.errors import EdgedError
from edged.files import file_error
from edged.records.arrays import Image

MAX_PIXELS = 110_000_000  # decoded whole; above the 108-megapixel phones
MAX_JPEG_PIXELS = 250_000_000  # decoded at an eighth of its size; above the 200-megapixel phones
LONG_SIDE = 2000  # ample for the networks; a phone's JPEG decodes straight to this, at a half or a quarter
BACKDROP = (128, 128, 128)  # behind what is transparent
EARLIEST_YEAR = 2001  # a camera whose clock was never set says 1970, 1980 or 2000

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
PIL.Image.MAX_IMAGE_PIXELS = None  # the limits above take its place


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    PIL.Image.init()
    wanted = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "PPM", "GIF")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about broken EXIF, which is common and harmless
            with PIL.Image.open(path, formats=[kind for kind in wanted if kind in PIL.Image.OPEN]) as photo:
                scalable = photo.format in ("JPEG", "MPO") and not photo.info.get("progressive")
                limit = MAX_JPEG_PIXELS if scalable else MAX_PIXELS
                if photo.width * photo.height > limit:
                    raise EdgedError(
                        f"{path} is {photo.width}x{photo.height}, and the limit is "
                        f"{limit // 1_000_000} megapixels. Scale it down."
                    )
                yield photo
    except (OSError, EOFError, RuntimeError, SyntaxError, ValueError) as error:
        if isinstance(error, OSError) and error.errno:
            raise file_error("read", path, error) from None
        raise EdgedError(f"{path} is cut off, damaged or not a photo. Copy or export it again.") from None


def read_photo(path: Path) -> Image:
    """Decode a photo upright, in BGR, no longer than `LONG_SIDE`."""
    with _opened(path) as photo:
        scale = min(1, LONG_SIDE / max(photo.size))
        photo.draft("RGB", (max(1, round(photo.width * scale)), max(1, round(photo.height * scale))))
        picture = _in_eight_bits(photo)
        picture.thumbnail((LONG_SIDE, LONG_SIDE), reducing_gap=1.0)
        with suppress(Exception):  # whatever broken EXIF raises, the picture is good as it is
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.has_transparency_data:
            backdrop = PIL.Image.new("RGBA", picture.size, BACKDROP)
            picture = PIL.Image.alpha_composite(backdrop, picture.convert("RGBA"))
        return np.ascontiguousarray(np.asarray(picture.convert("RGB"))[..., ::-1])


def _in_eight_bits(photo: PIL.Image.Image) -> PIL.Image.Image:
    """Leave the modes that Pillow would clip to white, or scale without smoothing."""
    photo.load()
    if photo.mode.startswith("I"):
        grey = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
        grey.info["exif"] = photo.info.get("exif", b"")
        return grey
    return photo.convert("RGBA") if photo.mode in ("1", "P") else photo


def date_taken(path: Path) -> datetime | None:
    """Read when a photo was taken, by the camera's own calendar, if that can be believed."""
    with _opened(path) as photo, suppress(Exception):  # as above
        tags = photo.getexif()
        details = tags.get_ifd(ExifTags.IFD.Exif)
        original = ExifTags.Base.DateTimeOriginal
        written = details.get(original) or tags.get(original) or tags[ExifTags.Base.DateTime]
        taken = datetime.strptime(written[:19].replace("-", ":"), "%Y:%m:%d %H:%M:%S")  # noqa: DTZ007
        try:
            zone = datetime.strptime(details[ExifTags.Base.OffsetTimeOriginal][:6], "%z").tzinfo
        except (KeyError, ValueError):
            zone = timezone.utc  # not the board's zone, so that every board reads the same date
        taken = taken.replace(tzinfo=zone)
        if taken.year >= EARLIEST_YEAR and taken < datetime.now(timezone.utc) + timedelta(days=1):
            return taken
    return None
