"""Cameras for tests: stand-in capture programs, and a real RTSP server on loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

from edged.mqtt.embedded import free_port
from tests.support.waiting import wait_for

PATIENCE_S = 60


def first_frame(source, not_before=0.0):
    return wait_for(lambda: source.read(0.5, not_before), "a frame", PATIENCE_S)


def read_until_it_fails(source):
    give_up = time.monotonic() + PATIENCE_S
    while time.monotonic() < give_up:
        source.read(0.5)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class StandIns:
    """A folder of stand-in programs, to be put on PATH."""

    def __init__(self, folder: Path):
        self.folder = folder
        folder.mkdir()
        self.fault("")

    @property
    def environment(self):
        return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

    def install(self, name):
        program = [sys.executable, str(Path(__file__).with_name("camera_program.py")), str(self.folder), name]
        (self.folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(program)} "$@"\n')
        (self.folder / name).chmod(0o755)

    def fault(self, name):
        (self.folder / "fault").write_text(name)

    def last_run(self):
        return json.loads((self.folder / "runs").read_text().splitlines()[-1])


class RtspCamera:
    """mediamtx, with RTSP over TCP as its only protocol, and FFmpeg publishing a test card to it."""

    def __init__(self, folder: Path, password: str):
        self.port = free_port()
        others = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
        settings = dict.fromkeys(others, False) | {
            "logLevel": "info",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "viewer", "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"hall": None, "empty": None},
        }
        self._settings, self._log = folder / "mediamtx.yml", folder / "mediamtx.log"
        self._settings.write_text(yaml.safe_dump(settings))
        self.server = self.publisher = None

    def url(self, login, path="hall"):
        return f"rtsp://{login}@127.0.0.1:{self.port}/{path}"

    def start(self, video=None):
        """Publish the test card, or a video in a loop at 720p."""
        with self._log.open("w") as log:
            self.server = subprocess.Popen([shutil.which("mediamtx"), self._settings], stdout=log)
        self._wait_for("listener opened")
        card = ["-f", "lavfi", "-i", "testsrc=size=640x360:rate=30"]
        picture = ["-stream_loop", "-1", "-i", video, "-s", "1280x720"] if video else card
        coding = "-c:v libx264 -preset ultrafast -tune zerolatency -g 15 -pix_fmt yuv420p"
        coding += " -rtsp_transport tcp -f rtsp"
        self.publisher = subprocess.Popen(
            [
                "ffmpeg",
                "-nostdin",
                "-v",
                "quiet",
                "-re",
                *picture,
                *coding.split(),
                f"rtsp://127.0.0.1:{self.port}/hall",
            ]
        )
        self._wait_for("is publishing to path")

    def stop(self):
        for process in filter(None, (self.publisher, self.server)):
            process.kill()
            process.wait()

    def _wait_for(self, words):
        def logged():
            assert self.server.poll() is None, self._log.read_text()
            return words in self._log.read_text()

        wait_for(logged, f"{words!r} in {self._log}", PATIENCE_S)
