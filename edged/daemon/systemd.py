"""What the daemon tells systemd. Without $NOTIFY_SOCKET it says nothing."""

import contextlib
import os
import socket
import time

PINGS_PER_TIMEOUT = 4  # leaves room for one slow step, or one slow opening of the camera


def notify(message: str) -> None:
    """Send `KEY=value` lines to the service manager."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.settimeout(1)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


class Watchdog:
    """Tells systemd that the camera loop still turns, no more often than needed."""

    def __init__(self) -> None:
        self._interval_s = float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6 / PINGS_PER_TIMEOUT
        self._fed = 0.0

    def feed(self) -> None:
        if (now := time.monotonic()) - self._fed >= self._interval_s:
            self._fed = now
            notify("WATCHDOG=1")
