"""Files as people have them name the same person as clean ones, through the real networks."""

import shutil
import subprocess

import pytest
from PIL import ExifTags, Image

from edged.sources import photos  # noqa: F401 - teaches Pillow to write HEIC
from tests.support.cli import json_lines, write_config
from tests.support.models import models_dir


def _assert_named_alike(edged, folder, enrolled, clean, variants, spread):
    config = write_config(folder, models_dir=models_dir())
    edged("-c", config, "enroll", "Zoë", enrolled)
    events = json_lines(edged("-c", config, "identify", clean, *variants).stdout)
    left = [event for event in events if event["event_type"] == "left"]
    assert [(event["source"], event["name"]) for event in left] == [
        (str(path), "Zoë") for path in (clean, *variants)
    ]
    evidence = [event["evidence"]["face"] for event in left]
    assert evidence == pytest.approx([evidence[0]] * len(left), rel=spread)


def test_phone_photos_give_the_same_result_as_a_clean_jpeg(edged, data, tmp_path):
    neutral, smiling = sorted(path for path in min((data / "london").glob("*/")).rglob("*.jpg"))
    photo, tags = Image.open(smiling), Image.Exif()
    tags[ExifTags.Base.Orientation] = 6
    sideways = photo.transpose(Image.Transpose.ROTATE_90)
    album = tmp_path / "写真 2026"
    album.mkdir()
    (album / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    sideways.save(album / "IMG_0001.HEIC", exif=tags.tobytes(), quality=90)
    sideways.resize((6930, 6930)).save(tmp_path / "IMG_0002.JPG", exif=tags)
    photo.convert("RGBA").save(tmp_path / "a.png")
    photo.save(tmp_path / "a.webp", quality=90)
    variants = [album, *(tmp_path / name for name in ("IMG_0002.JPG", "a.png", "a.webp"))]
    _assert_named_alike(edged, tmp_path, neutral, smiling, variants, 0.1)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg to write the video")
def test_phone_videos_give_the_same_result_as_a_clean_one(edged, data, tmp_path):
    clean = data / "clips" / "man.mp4"
    recipes = {
        "hevc.MOV": "-c:v libx265 -preset ultrafast -crf 18 -x265-params log-level=none",
        "variable rate.mp4": r"-vf select=lt(mod(n\,7)\,5) -vsync vfr -crf 16 -preset ultrafast",
        "odd size.mkv": "-vf scale=641:361 -pix_fmt yuv444p -crf 16 -preset ultrafast",
    }
    for name, options in recipes.items():
        subprocess.run(
            ["ffmpeg", "-nostdin", "-v", "error", "-i", clean, *options.split(), tmp_path / name], check=True
        )
    _assert_named_alike(edged, tmp_path, clean, clean, [tmp_path / name for name in recipes], 0.2)
