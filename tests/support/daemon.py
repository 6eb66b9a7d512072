"""The real daemon as a process, on loopback ports that the test chose.

with Broker() as broker, Daemon(tmp_path, broker_port=broker.port, camera={"source": clip}) as daemon:
    daemon.enrol("Ann", person=1)

Entering starts it and waits for READY. Commands work before that too.
"""

import json
import os
import signal
import socket
import subprocess
import threading
import time
import uuid
from pathlib import Path

from edged.control.channel import ask
from edged.mqtt.embedded import LOOPBACK, free_port
from tests.support.cli import COMMAND, run_edged, write_config
from tests.support.models import models_dir
from tests.support.sensor import walks
from tests.support.waiting import wait_for

START_S = 90.0


class Daemon:
    """`keys` are the configuration's. Without `broker_port`, nothing listens where it looks for a broker.

    The source is standard input unless `camera` names one: see `feed`. The console is off unless
    `console=True`. It also stands in for systemd, and keeps what it is told in `notices`.
    """

    def __init__(self, folder, *, broker_port=None, console=False, env=None, command=COMMAND, **keys):
        self.folder = Path(folder)
        self.console_port = free_port() if console is True else None
        listen = {"listen": self.console_port and f"{LOOPBACK}:{self.console_port}"}
        self._keys = {
            "node": "hall",
            "state_dir": self.folder / "state",
            "models_dir": keys.get("models_dir") or models_dir(),
            "camera": {"source": "-"},
            "mqtt": {"host": LOOPBACK, "port": broker_port or free_port()},
            "console": console if isinstance(console, dict) else listen,
        }
        self.config_path = self.configure(**keys)
        self.process: subprocess.Popen | None = None
        self.notices: list[str] = []
        self._env = env or {}
        self._command = command
        self._log = self.folder / "daemon.log"
        self._systemd: socket.socket | None = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.stop()
        finally:
            self.kill()
        assert "Traceback" not in self.log(), self.log()

    @property
    def state_dir(self) -> Path:
        return self.folder / self._keys["state_dir"]

    @property
    def node_dir(self) -> Path:
        return self.state_dir / "nodes" / self._keys["node"]

    def topic(self, name):
        return f"{self._keys['mqtt'].get('base_topic', 'edged')}/{self._keys['node']}/{name}"

    def configure(self, **keys) -> Path:
        """Write the configuration with these keys changed. Sections are merged."""
        for key, value in keys.items():
            self._keys[key] = {**self._keys.get(key, {}), **value} if isinstance(value, dict) else value
        return write_config(self.folder, **self._keys)

    def start(self, *, wait=True):
        """Start, or start again after it has ended."""
        self.kill()
        address = f"edged-test-{uuid.uuid4().hex}"
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._systemd.bind(f"\0{address}")
        self.notices = []
        threading.Thread(target=_listen, args=(self._systemd, self.notices), daemon=True).start()
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self._command, "-c", self.config_path, "run"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                cwd=self.folder,
                env={**os.environ, "NOTIFY_SOCKET": f"@{address}", **self._env},
            )
        if wait:
            wait_for(lambda: "READY=1" in self.notices or self.process.poll() is not None, "READY", START_S)
            assert "READY=1" in self.notices, self.log()
        return self

    def stop(self, how=signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.wait()

    def wait(self, timeout=START_S) -> int:
        """Wait for it to end, and return its exit status."""
        return self.process.wait(timeout)

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process.stdin.close()
        if self._systemd is not None:
            self._systemd.shutdown(socket.SHUT_RD)
            self._systemd = None

    def feed(self, records, speed=None):
        """Write skeleton records to its standard input: at once, or at `speed` times their own pace."""
        began = first_t = None
        for record in records:
            if speed:
                began, first_t = began or time.monotonic(), record["t"] if first_t is None else first_t
                time.sleep(max(0, began + (record["t"] - first_t) / speed - time.monotonic()))
            self.process.stdin.write(json.dumps(record).encode() + b"\n")

    def cli(self, *arguments, **options):
        return run_edged("-c", self.config_path, *arguments, **options)

    def enrol(self, name, person):
        """Enrol simulated person number `person` from three recorded walks."""
        self.cli("enroll", name, *walks(self.folder, person))

    def ask(self, action, **keys):
        return ask(self.node_dir, {"action": action, **keys})

    def log(self) -> str:
        return self._log.read_text(errors="replace")


def _listen(systemd, notices):
    with systemd:
        while message := systemd.recv(4096):
            notices.extend(message.decode().splitlines())
