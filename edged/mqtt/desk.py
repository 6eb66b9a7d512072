"""Where the daemon's threads leave things for the network thread."""

import secrets
import socket
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from edged import __version__
from edged.config import Config
from edged.mqtt.clock import Clock
from edged.mqtt.discovery import HEALTH_KEYS
from edged.mqtt.outbox import Outbox
from edged.mqtt.retained import RetainedState

MAX_RESPONSES = 100  # waiting for the broker; whoever asked for an older one has given up


class Desk:
    """Everything here is guarded by `lock`, which is never held across I/O."""

    def __init__(self, config: Config) -> None:
        self.lock = threading.Lock()
        self.instance = secrets.token_hex(4)  # tells this daemon from another with the same node
        self.config = config
        self.clock = Clock()
        self.state = RetainedState(config, self.clock)
        self.outbox = Outbox(self.clock)
        self.responses: deque[dict[str, Any]] = deque(maxlen=MAX_RESPONSES)
        self.forgotten: set[str] = set()
        self.readings: Mapping[str, Any] = {}
        self.connected = False
        self.stopping = False
        self.bell, self._button = socket.socketpair()  # `bell` is readable when there is something new
        self.bell.settimeout(0)
        self._button.settimeout(0)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock, and then wake the network thread."""
        with self.lock:
            yield
        self.ring()

    def ring(self) -> None:
        with suppress(OSError):  # it is ringing already, or nobody is left to hear
            self._button.send(b"!")

    def hush(self) -> None:
        with suppress(BlockingIOError):
            self.bell.recv(4096)

    def close(self) -> None:
        self._button.close()
        self.bell.close()

    def report_health(self) -> None:
        """Have `health` published, with what only the link knows."""
        own = {"dropped_events": self.outbox.dropped, "version": __version__, "instance": self.instance}
        self.state.set_health({**dict.fromkeys(HEALTH_KEYS), **self.readings, **own})

    def purge(self) -> None:
        self.outbox.purge(self.forgotten, keep_revocations=self.connected)
