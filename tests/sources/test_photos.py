import os
import shutil
import struct
import zlib
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from edged.errors import EdgedError
from edged.sources import photos, recordings
from edged.sources.recordings import group_visits, open_recording

ACROSS, DOWN = np.meshgrid(np.linspace(0, 255, 160), np.linspace(0, 255, 120))
RGB = np.dstack([ACROSS, DOWN, np.full_like(DOWN, 40)]).astype(np.uint8)
PICTURE = Image.fromarray(RGB)
GREY = PICTURE.convert("L")


def _read(path: Path) -> np.ndarray:
    (frame,) = open_recording(path)
    assert frame.photo
    return frame.image


def _assert_shows(path: Path, picture: Image.Image) -> None:
    image, expected = _read(path), np.asarray(picture.convert("RGB"))[..., ::-1]
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    assert np.abs(image.astype(int) - expected).mean() < 6


def _dated(path: Path, written: str | None, shade: int = 0) -> Path:
    tags = Image.Exif()
    if written:
        tags[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: written}
    Image.new("RGB", (8, 8), (shade, 0, 0)).save(path, exif=tags)
    return path


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("IMG_0001.JPG", "RGB"),
        ("print.jpeg", "CMYK"),
        ("IMG_0001.HEIC", "RGB"),
        ("a.webp", "RGB"),
        ("a.png", "RGBA"),
        ("a.tiff", "RGB"),
        ("a.bmp", "RGB"),
        ("фото 李 %d.png", "RGB"),
        (os.fsdecode(b"latin-\xe9.png"), "RGB"),
    ],
    ids=ascii,
)
def test_every_format_reads_like_a_clean_jpeg(tmp_path, name, mode):
    PICTURE.convert(mode).save(tmp_path / name)
    _assert_shows(tmp_path / name, PICTURE)


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "PNG", "WEBP"])
@pytest.mark.parametrize("name", ["upload", "misnamed.jpg"])
def test_a_photo_is_known_by_its_content(tmp_path, kind, name):
    PICTURE.save(tmp_path / name, kind)
    _assert_shows(tmp_path / name, PICTURE)


@pytest.mark.parametrize(
    "grey", [GREY, GREY.convert("LA"), GREY.convert("P"), Image.fromarray(np.asarray(GREY) * np.uint16(257))]
)
def test_grey_keeps_its_levels(tmp_path, grey):
    grey.save(tmp_path / "grey.png")
    _assert_shows(tmp_path / "grey.png", GREY)


def test_what_is_transparent_does_not_show(tmp_path):
    Image.fromarray(np.dstack([RGB, np.where(ACROSS < 128, 0, 255).astype(np.uint8)])).save(
        tmp_path / "a.png"
    )
    assert (_read(tmp_path / "a.png")[:, :70] == photos.BACKDROP).all()


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", [2, 3, 6, 8])
def test_a_photo_is_turned_as_its_exif_says(tmp_path, suffix, orientation):
    turns = Image.Transpose
    undo = {2: turns.FLIP_LEFT_RIGHT, 3: turns.ROTATE_180, 6: turns.ROTATE_90, 8: turns.ROTATE_270}
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    PICTURE.transpose(undo[orientation]).save(tmp_path / f"a.{suffix}", exif=tags.tobytes())
    _assert_shows(tmp_path / f"a.{suffix}", PICTURE)


def test_broken_exif_does_not_spoil_a_photo(tmp_path):
    PICTURE.save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7fjunk")
    _assert_shows(tmp_path / "a.jpg", PICTURE)
    assert open_recording(tmp_path / "a.jpg").date is None


def test_48_megapixels_are_scaled_down(tmp_path):
    PICTURE.resize((8000, 6000), Image.Resampling.NEAREST).save(tmp_path / "big.jpg")
    _assert_shows(tmp_path / "big.jpg", ImageOps.contain(PICTURE, (photos.LONG_SIDE,) * 2))


def test_a_photo_past_the_limit_is_refused_from_its_header(tmp_path):
    PICTURE.save(tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(EdgedError, match="50000x50000, and the limit is 110 megapixels"):
        _read(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["jpg", "heic", "png", "webp", "bmp"])
@pytest.mark.parametrize("share", [0.02, 0.7])
def test_a_cut_off_photo_is_named(tmp_path, suffix, share):
    PICTURE.save(path := tmp_path / f"a.{suffix}")
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(EdgedError, match=rf"a\.{suffix} is cut off"):
        _read(path)


def test_missing_and_empty_paths_are_named(tmp_path):
    with pytest.raises(EdgedError, match=r"a\.jpg does not exist"):
        open_recording(tmp_path / "a.jpg")
    with pytest.raises(EdgedError, match="holds no photos"):
        open_recording(tmp_path)
    (tmp_path / "a.jpg").touch()
    for path in (tmp_path, tmp_path / "a.jpg"):
        with pytest.raises(EdgedError, match=r"a\.jpg is empty"):
            open_recording(path)


def test_a_folder_gives_each_distinct_photo_once_and_ignores_clutter(tmp_path, caplog):
    first, second = _dated(tmp_path / "a.JPG", None), _dated(tmp_path / "b.png", None, 99)
    shutil.copy(first, tmp_path / "z copy.jpg")
    for clutter in (".DS_Store", "._a.JPG", "Thumbs.db", "desktop.ini", "a.AAE"):
        (tmp_path / clutter).write_text("junk")
    album = open_recording(tmp_path)
    assert [album.place(frame.t) for frame in album] == [str(first), str(second)]
    assert caplog.messages == []
    (tmp_path / "a.MOV").write_text("junk")
    open_recording(tmp_path)
    assert "a.MOV" in caplog.text


def test_too_many_photos_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_PHOTOS", 1)
    with pytest.raises(EdgedError, match="the limit is 1"):
        group_visits([_dated(tmp_path / name, None) for name in ("a.jpg", "b.jpg")])


def test_loose_photos_form_one_visit_for_each_day(tmp_path):
    dates = [
        *("2025:06:01 08:00:00", "2025:06:01 21:30:00", "2024:12:24 18:00:00"),
        *(None, "0000:00:00 00:00:00", "1970:01:01 00:00:00", "2999:01:01 00:00:00"),
    ]
    paths = [_dated(tmp_path / f"{n}.jpg", written, 30 * n) for n, written in enumerate(dates)]
    visits = group_visits(paths)
    assert [visit.files for visit in visits] == [tuple(paths[:2]), (paths[2],), tuple(paths[3:])]
    assert [visit.date for visit in visits[1:]] == [datetime(2024, 12, 24, 18, tzinfo=timezone.utc), None]
    assert len(group_visits([tmp_path, paths[0]])) == 2
