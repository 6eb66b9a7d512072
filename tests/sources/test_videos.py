import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from edged.errors import EdgedError
from edged.sources import videos
from edged.sources.recordings import open_recording

FRAMES, FPS = 20, 10
ACROSS, DOWN = np.meshgrid(np.linspace(30, 220, 128), np.linspace(30, 220, 96))
PICTURES = [
    np.dstack([ACROSS, DOWN, np.full_like(DOWN, 20 + 10 * n)]).astype(np.uint8) for n in range(FRAMES)
]

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg to write the video")


@pytest.fixture(scope="module")
def clean(tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("video") / "clean.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FPS, (128, 96))
    for picture in PICTURES:
        writer.write(picture)
    writer.release()
    return path


def _convert(source: Path, target: Path, options: str) -> Path:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-i", source, *options.split(), target], check=True)
    return target


def _assert_plays(path: Path, rotate: int = 0) -> None:
    frames = [(frame.t, frame.image) for frame in open_recording(path, rotate)]
    assert [t for t, _ in frames] == pytest.approx([n / FPS for n in range(FRAMES)], abs=1e-3)
    for (_, image), picture in zip(frames, PICTURES, strict=True):
        assert image.shape[1] / image.shape[0] == pytest.approx(128 / 96, abs=0.02)
        assert np.abs(cv2.resize(image, (128, 96)).astype(int) - picture).mean() < 6


@pytest.mark.parametrize(
    "name", ["a b 李 %03d.MP4", "upload", "concat:a.mp4", os.fsdecode(b"\xe9.mp4")], ids=ascii
)
def test_any_name_plays(clean, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    _assert_plays(Path(shutil.copy(clean, name)))


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hevc.mov", "-c:v libx265 -x265-params log-level=none -tag:v hvc1"),
        ("ten-bit.mp4", "-c:v libx265 -x265-params log-level=none -pix_fmt yuv420p10le"),
        ("odd.mp4", "-vf scale=131:99 -pix_fmt yuv444p"),
        ("squeezed.mp4", "-vf scale=96:96,setsar=4/3"),
        ("fragments.mp4", "-movflags frag_keyframe+empty_moov -g 5"),
        ("browser.webm", "-c:v libvpx -live 1"),
        ("a.mkv", ""),
        ("a.avi", "-c:v mjpeg -q:v 3"),
        ("recorder.ts", "-c:v libx264 -output_ts_offset 5000"),
    ],
)
def test_videos_as_people_have_them_play_the_same(clean, tmp_path, name, options):
    _assert_plays(_convert(clean, tmp_path / name, options))


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{kind}", "libx264 -bf 3 -b_strategy 0") for kind in ("mp4", "mkv", "ts", "avi")),
        ("hevc.mov", "libx265 -x265-params log-level=none:b-adapt=0"),
        ("xvid.avi", "mpeg4 -bf 2"),
    ],
)
def test_a_fast_video_skips_frames_and_keeps_its_time(clean, tmp_path, caplog, name, codec):
    video = _convert(clean, tmp_path / name, f"-vf fps=30 -c:v {codec}")
    frames = [(frame.t, frame.image) for frame in open_recording(video)]
    assert FRAMES <= len(frames) < 2 * FRAMES
    shown_s = [(image[..., 2].mean() - 20) / 10 / FPS for _, image in frames]
    assert [t for t, _ in frames] == pytest.approx(shown_s, abs=0.15)
    assert not caplog.records


@needs_ffmpeg
def test_a_bare_stream_from_a_pi_camera_plays(clean, tmp_path):
    times = [frame.t for frame in open_recording(_convert(clean, tmp_path / "a.h264", "-bf 0"))]
    assert times[1] in (1 / FPS, 1 / 25)  # some builds of FFmpeg read the stream's own rate
    assert times == pytest.approx([n * times[1] for n in range(FRAMES)])


@needs_ffmpeg
@pytest.mark.parametrize("stored", ["transpose=cclock", "scale=96:96,transpose=cclock,setsar=3/4"])
def test_a_phone_held_upright_plays_upright(clean, tmp_path, stored):
    sideways = _convert(clean, tmp_path / "sideways.mp4", f"-vf {stored}")
    _assert_plays(sideways, rotate=90)
    level = np.array([1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30], ">i4").tobytes()
    turned = np.array([0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30], ">i4").tobytes()
    before, track, after = sideways.read_bytes().partition(b"tkhd")
    sideways.write_bytes(before + track + after.replace(level, turned, 1))
    _assert_plays(sideways)


@needs_ffmpeg
def test_time_follows_a_variable_frame_rate(clean, tmp_path, caplog):
    path = _convert(clean, tmp_path / "a.mp4", r"-vf select=lt(n\,5)+not(mod(n\,4)) -vsync vfr")
    assert [frame.t for frame in open_recording(path)] == pytest.approx(
        [0, 0.1, 0.2, 0.3, 0.4, 0.8, 1.2, 1.6]
    )
    assert caplog.messages == []


def test_a_phones_trailer_is_no_damage(clean, tmp_path):
    (tmp_path / "a.mp4").write_bytes(clean.read_bytes() + b"\x7f\0\0\0 a maker's own notes")
    _assert_plays(tmp_path / "a.mp4")


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", ""), ("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "")]
)
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_a_cut_off_video_is_named_before_its_first_frame(clean, tmp_path, name, options, share):
    path = _convert(clean, tmp_path / name, options)
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(EdgedError, match="is cut off"):
        next(iter(open_recording(path)))


@needs_ffmpeg
def test_damage_in_the_middle_is_named_and_the_rest_is_played(clean, tmp_path, caplog):
    path = _convert(clean, tmp_path / "a.mp4", "-c:v libx264 -g 2 -crf 5")
    content = path.read_bytes()
    middle = (content.index(b"mdat") + content.index(b"moov")) // 2
    path.write_bytes(content[:middle] + bytes(middle // 4) + content[middle + middle // 4 :])
    times = [frame.t for frame in open_recording(path)]
    assert (len(times) < FRAMES, times[-1]) == (True, pytest.approx((FRAMES - 1) / FPS))
    assert "a.mp4 is damaged after" in caplog.text


def test_a_cameras_address_is_no_recording_and_is_not_repeated():
    with pytest.raises(EdgedError, match=r"camera\.source") as caught:
        open_recording(Path("rtsp://me:hunter2@camera.invalid/hall"))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["notes.txt", "a.mp4"])
def test_what_is_no_video_is_named_with_no_noise_from_ffmpeg(tmp_path, edged, name):
    (tmp_path / name).write_text("some notes\n" * 500)
    result = edged("enroll", "Ann", tmp_path / name, status=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1), result.stderr
    assert "not a video" in result.stderr


def test_a_video_past_the_limit_is_refused(clean, monkeypatch):
    monkeypatch.setattr(videos, "MAX_PIXELS", 10_000)
    with pytest.raises(EdgedError, match="128x96, and the limit"):
        list(open_recording(clean))


def test_a_passed_frame_never_shows_another_frames_picture(clean):
    frames = iter(open_recording(clean))
    first, _ = next(frames), next(frames)
    with pytest.raises(RuntimeError):
        _ = first.image
