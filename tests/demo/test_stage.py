import http.cookiejar
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request

import pytest

from edged.config import load_config
from edged.demo import stage
from edged.models import catalogue, shelf
from edged.simulator import skeletons
from edged.simulator.cast import LONG_LEGGED
from edged.simulator.play import Play, Walk
from edged.sources import cameras
from edged.sources.live import CameraError
from tests.support.cli import COMMAND, write_config
from tests.support.disks import files_under
from tests.support.events import named
from tests.support.models import models_dir
from tests.support.waiting import wait_for


def events(lines):
    return [json.loads(line.partition(" ")[2]) for line in lines if line.startswith("edged/demo/event ")]


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path, models_dir=models_dir())


def test_three_figures_are_named_and_a_fourth_is_not_without_face_weights_or_the_users_gallery(
    tmp_path, edged
):
    (tmp_path / "models").mkdir()
    (tmp_path / "scratch").mkdir()
    for spec in catalogue.MEDIAPIPE:
        shutil.copy(shelf.find_converted(models_dir(), spec), tmp_path / "models")
    config = write_config(tmp_path, models_dir="models", identity={"threshold": 0.5})
    edged("-c", config, "enroll", "Ann", skeletons.write_walk(tmp_path / "ann.jsonl", 1))
    before = files_under(tmp_path / "state"), files_under(tmp_path / "models")

    run = edged("-c", config, "demo", env={**os.environ, "TMPDIR": str(tmp_path / "scratch")})

    heard = events(run.stdout.splitlines())
    assert {event["name"] for event in named(heard)} == {"Mia", "Zoë", "Omar"}
    assert all(event["probability"] >= 0.99 for event in named(heard))
    assert {event["track"] for event in heard} > {event["track"] for event in named(heard)}
    assert run.stdout.splitlines()[-1] == "edged/demo/status offline"
    assert "faces too" in run.stderr
    assert (files_under(tmp_path / "state"), files_under(tmp_path / "models")) == before
    assert not list((tmp_path / "scratch").glob("edged*"))


def test_a_recording_is_watched_to_its_end(tmp_path, config, edged):
    video = Play([Walk.through(LONG_LEGGED, [(-2, 0), (2, 0)])], 4).write_video(tmp_path / "walk.mp4")
    heard = events(edged("-c", config, "demo", "--source", video).stdout.splitlines())
    assert [event["event_type"] for event in heard] == ["entered", "left"]


@pytest.mark.parametrize(
    ("source", "cause"), [("missing.mp4", "does not exist"), ("picma", "did you mean picam")]
)
def test_a_bad_source_is_named(config, edged, source, cause):
    assert cause in edged("-c", config, "demo", "--source", source, status=1).stderr


def test_a_loop_serves_the_console_until_it_is_interrupted(tmp_path, config):
    walk, log = skeletons.write_walk(tmp_path / "walk.jsonl", 1, seconds=1), tmp_path / "log"
    command = [*COMMAND, "-c", config, "demo", "--loop", "--source", walk]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as demo:
        try:
            link = wait_for(lambda: re.search(r"http://127\.0\.0\.1\S+", log.read_text()), "the link", 120)[0]
            browser = urllib.request.build_opener(
                urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
            )
            with browser.open(link, timeout=60) as page:
                assert b"<html" in page.read()
            demo.send_signal(signal.SIGINT)
            assert demo.wait(60) == 0
        finally:
            demo.kill()
    assert "Traceback" not in log.read_text()


def test_whoever_walks_before_a_camera_is_enrolled_for_the_demo_only(config, monkeypatch):
    walk = Walk.through(LONG_LEGGED, [(-2, 0), (2, 0)] * 30)
    camera, lines = Play([walk], walk.end_s), []
    opened = []

    def open_camera(_):
        opened.append(camera.live())
        return opened[-1]

    def show(line):
        lines.append(line)
        if "/gallery " in line and '"count": 1' in line:
            opened[-1].started -= walk.end_s  # to the end of the recording

    monkeypatch.setattr(cameras, "open_camera", open_camera)
    monkeypatch.setattr(stage, "CAMERA_S", 200)
    user = load_config(write_config(config.parent, models_dir=models_dir(), identity={"cues": ["body"]}))
    stage.watch(user, "0", show, loop=False)
    assert any(line.startswith("edged/demo/person/you ") for line in lines)
    assert not user.gallery_path.exists()


def test_a_missing_camera_ends_the_demo_at_once(config, monkeypatch):
    def open_camera(_):
        raise CameraError("No camera is plugged in.")

    monkeypatch.setattr(cameras, "open_camera", open_camera)
    with pytest.raises(CameraError, match="No camera"):
        stage.watch(load_config(config), "0", print, loop=False)
