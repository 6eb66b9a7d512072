"""The camera loop, with cameras that fail."""

import base64
import os
import socket
import threading
import time

import cv2
import numpy as np
import pytest

from edged.config import load_config
from edged.control.actions import Control
from edged.daemon import watch
from edged.daemon.picture import answer_locally
from edged.errors import EdgedError
from edged.records.frames import Frame
from edged.simulator.play import Play
from edged.sources.live import CameraError, open_live
from tests.support.cameras import StandIns, is_running
from tests.support.cli import write_config
from tests.support.daemon import Daemon
from tests.support.events import event
from tests.support.models import models_dir
from tests.support.sensor import walks
from tests.support.waiting import wait_for


class Unpluggable:
    """Opens the configured source, which fails for as long as it is unplugged."""

    def __init__(self):
        self.plugged = True
        self.attempts = 0
        self.source = None

    def __call__(self, camera):
        self.attempts += 1
        self._check()
        self.source = open_live(camera)
        return self

    def __getattr__(self, name):
        return getattr(self.source, name)

    def read(self, *arguments):
        self._check()
        return self.source.read(*arguments)

    def _check(self):
        if not self.plugged:
            raise CameraError("It is unplugged.")


class EmptyRoom:
    """Thirty frames a second on a clock of its own, which counts how many are decoded."""

    label, dropped = "empty", 0

    def __init__(self):
        self.started = time.monotonic()
        self.frame = self.decoded = 0

    def read(self, timeout_s, not_before=0.0):
        time.sleep(0.001)
        self.frame = max(self.frame + 1, int(np.ceil(not_before * 30)))
        return Frame(self.frame / 30, self._decode)

    def close(self):
        pass

    def _decode(self):
        self.decoded += 1
        return np.full((90, 160, 3), 128, np.uint8)


def control_of(folder, source):
    return Control(load_config(write_config(folder, models_dir=models_dir(), camera={"source": source})))


def kinds(control):
    return [(each["event_type"], each.get("reason")) for each in control.room.recent_events()]


def test_an_unplugged_camera_ends_its_tracks_and_time_goes_on_when_it_returns(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_RETRY_S", 0.01)
    control, camera = control_of(tmp_path, walks(tmp_path, 1, 1)[0]), Unpluggable()
    with watch.watching(control, camera, lambda: None):
        wait_for(control.room.tracks)
        camera.plugged = False
        wait_for(lambda: camera.attempts > 4)
        assert (control.status()["camera"], control.status()["camera_error"]) == (
            "offline",
            "It is unplugged.",
        )
        camera.plugged = True
        wait_for(control.room.tracks)
        assert (control.status()["camera"], control.status()["camera_error"]) == ("online", None)
    assert kinds(control) == [("entered", None), ("left", "camera"), ("entered", None), ("left", "stopped")]
    offsets = [each["offset"] for each in control.room.recent_events()]
    assert offsets == sorted(offsets)
    assert caplog.text.count("unplugged") == 1


def test_a_slow_board_drops_frames_and_keeps_up_with_the_clock(tmp_path, monkeypatch):
    control = control_of(
        tmp_path, Play([], 3, width=160, height=90, fps=30).write_video(tmp_path / "fast.mp4")
    )
    taken, ended = [], threading.Event()
    monkeypatch.setattr(control.room, "step", lambda frame, _: (taken.append(frame.t), time.sleep(0.3)))
    with watch.watching(control, open_live, ended.set):
        assert ended.wait(60)
    assert len(taken) <= 12
    assert np.diff(taken).min() > 0.2
    assert control.health.report()["dropped_frames"] > 0


def test_a_reload_reopens_the_camera_only_if_it_changed(tmp_path):
    first, second = walks(tmp_path, 1, 2)
    control, camera = control_of(tmp_path, first), Unpluggable()
    keys = {"models_dir": models_dir()}
    with watch.watching(control, camera, lambda: None):
        wait_for(control.room.tracks)
        write_config(tmp_path, camera={"source": first, "ignore": [[[0, 0], [0, 1], [1, 1]]]}, **keys)
        control.reload()
        serial = control.room.view.serial
        wait_for(lambda: control.room.view.serial > serial + 3)
        assert camera.attempts == 1
        write_config(tmp_path, camera={"source": second}, **keys)
        control.reload()
        wait_for(lambda: len(kinds(control)) == 3)
    assert [each["source"] for each in control.room.recent_events()] == [str(first)] * 2 + [str(second)] * 2


def test_frames_that_vision_would_skip_are_decoded_only_for_a_viewer(tmp_path):
    control, camera = control_of(tmp_path, "auto"), EmptyRoom()
    with watch.watching(control, lambda _: camera, lambda: None):
        wait_for(lambda: camera.frame > 30 * 20)
        assert camera.decoded < camera.frame / 3
        assert control.watch(picture=False).image is None
        assert wait_for(lambda: control.watch().image is not None)
        jpeg = base64.b64decode(answer_locally(control, {"action": "picture"}))
        assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (90, 160, 3)
        control.pause()
        assert control.watch().image is None


def test_a_hung_loop_starves_the_watchdog_and_does_not_hold_up_the_stop(tmp_path, monkeypatch):
    hang, hung, release, camera = threading.Event(), threading.Event(), threading.Event(), EmptyRoom()

    def read(*_):
        if hang.wait(0.01):
            hung.set()
            release.wait()

    monkeypatch.setattr(camera, "read", read)
    monkeypatch.setattr(watch, "STOP_S", 0.1)
    monkeypatch.setenv("WATCHDOG_USEC", "40000")
    monkeypatch.setenv("NOTIFY_SOCKET", f"@edged-test-{os.getpid()}")

    def run(systemd):
        with watch.watching(control_of(tmp_path, "auto"), lambda _: camera, lambda: None):
            assert systemd.recv(100) == b"WATCHDOG=1"
            hang.set()
            assert hung.wait(60)
            systemd.settimeout(0.3)
            with pytest.raises(TimeoutError):
                [systemd.recv(100) for _ in range(100)]

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0edged-test-{os.getpid()}")
        with pytest.raises(EdgedError, match="abandoned"):
            run(systemd)
    release.set()


def test_a_pi_camera_is_waited_for_restarted_when_stuck_and_ended_by_a_pause(tmp_path, broker, heard):
    programs = StandIns(tmp_path / "bin")
    programs.install("rpicam-vid")
    programs.fault("absent")
    camera = {"source": "picam", "width": 640, "height": 480}
    with Daemon(tmp_path, broker_port=broker.port, camera=camera, env=programs.environment) as daemon:
        wait_for(lambda: daemon.ask("status")["camera_error"])
        heard.wait_state(daemon.topic("occupancy"), lambda now: now["count"] is None)
        programs.fault("stuck")
        stuck = wait_for(
            lambda: daemon.ask("status")["source"] and "Watching" in daemon.log() and programs.last_run()
        )
        programs.fault("")
        heard.wait_state(daemon.topic("occupancy"), lambda now: now["count"] == 0, timeout=60)
        assert not is_running(stuck["pid"])
        assert heard.values(daemon.topic("camera"))[-2:] == ["offline", "online"]
        assert daemon.ask("status")["health"]["provider"] == "CPUExecutionProvider"
        daemon.cli("pause")
        assert not is_running(programs.last_run()["pid"])
    assert not [each for each in heard.values(daemon.topic("event")) if event("entered")(each)]
