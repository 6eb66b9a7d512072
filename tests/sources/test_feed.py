import os

import pytest

from edged.config import CameraConfig
from edged.errors import EdgedError
from edged.sources import feed
from edged.sources.live import CameraError, SourceEnded, gives_pictures, open_live
from edged.sources.skeletons import BadLineError


@pytest.fixture
def camera(tmp_path):
    os.mkfifo(tmp_path / "sensor")
    return CameraConfig(source=str(tmp_path / "sensor"))


def _line(t: float, number: int = 1) -> str:
    return f'{{"t": {t}, "people": [{{"id": {number}, "joints": {{"head": [0, 1, 2]}}}}]}}\n'


def _sensor(camera):
    return open(camera.source, "w", buffering=1)  # noqa: PTH123


def test_each_line_arrives_as_it_is_written_and_bad_ones_are_skipped(camera, caplog):
    source = open_live(camera)
    with _sensor(camera) as sensor:
        assert source.read(0.01) is None
        sensor.write(_line(500))
        assert source.read(30).t == 0
        sensor.write("oops\n" * 5 + "x" * 2_500_000 + "\n" + _line(499.9) + _line(500.5))
        assert source.read(30).t == 0.5
    for _ in range(2):
        with pytest.raises(SourceEnded):
            source.read(30)
    assert ["line 2: not valid JSON" in message for message in caplog.messages] == [True]


def test_time_goes_on_when_the_sensor_starts_again(camera):
    source = open_live(camera)
    with _sensor(camera) as sensor:
        sensor.write("".join(map(_line, (70, 71, 0, 0.5))))
    assert [source.read(30).t for _ in range(4)] == [0, 1, 2, 2.5]


def test_silence_is_a_fault_and_what_ends_it_is_kept(camera, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_S", 0.01)
    source = open_live(camera)
    with _sensor(camera) as sensor:
        with pytest.raises(CameraError, match="No skeletons"):
            source.read(0.05)
        source.close()
        sensor.write(_line(9))
    assert open_live(camera).read(30).observations[0].follows == 1


def test_a_sensor_that_writes_only_millimetres_is_named_as_such(camera, monkeypatch):
    monkeypatch.setattr(feed, "SILENCE_S", 0.01)
    source = open_live(camera)
    with _sensor(camera) as sensor:
        line = _line(0).replace("[0, 1, 2]", '[0, 800, 2400], "left_knee": [90, -300, 2500]')
        sensor.write(line + "\n" * 200_000)  # more than a pipe holds, so the line has been read
        with pytest.raises(CameraError, match="millimetres"):
            source.read(0.05)
    with pytest.raises(BadLineError, match=r"line 1: .*millimetres"):
        source.read(30)


def test_what_comes_during_a_pause_is_never_looked_at(camera):
    open_live(camera).close()
    with _sensor(camera) as sensor:
        sensor.write(_line(1) * 500 + "\n" * 200_000)  # more than a pipe holds, so the lines have been read
        source = open_live(camera)
        sensor.write(_line(2, number=2))
        scene = source.read(30)
    assert (scene.t, scene.observations[0].follows) == (0, 2)


def test_only_pictures_need_the_networks(camera, tmp_path):
    (tmp_path / "a.jsonl").write_text(_line(0))
    sources = ["-", camera.source, str(tmp_path / "a.jsonl"), "picam", "/dev/video0"]
    assert [gives_pictures(CameraConfig(source=each)) for each in sources] == [False] * 3 + [True] * 2


def test_a_missing_file_is_a_mistake_and_not_a_camera_to_wait_for(tmp_path):
    with pytest.raises(EdgedError, match="does not exist") as caught:
        open_live(CameraConfig(source=str(tmp_path / "a.mp4")))
    assert not isinstance(caught.value, CameraError)
