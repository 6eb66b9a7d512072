"""How the daemon and its board are doing."""

import contextlib
import statistics
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

import psutil

from edged import __version__

THERMAL_ZONES = Path("/sys/class/thermal")
PROCESSOR_ZONES = ("cpu", "soc", "pkg")  # words in the `type` of a zone that measures the processor
WINDOW_S = 60.0  # rates are averaged over this long
FRESH_S = 2.0  # a report is reused this long, since measuring memory walks the page tables


def temperature_c(zones: Path = THERMAL_ZONES) -> float | None:
    """Read the processor's temperature, if the board tells it."""
    readings = []
    for zone in zones.glob("thermal_zone*"):
        with contextlib.suppress(OSError, ValueError, TypeError):  # an Orin's offline zones raise TypeError
            if any(word in (zone / "type").read_text().lower() for word in PROCESSOR_ZONES):
                readings.append(int((zone / "temp").read_text()) / 1000)
    return round(max(readings), 1) if readings else None


def _usage() -> tuple[float, float]:
    """Add up CPU seconds and proportional memory in bytes, over this process and its children."""
    daemon = psutil.Process()
    cpu_s = memory = 0.0
    for process in (daemon, *daemon.children(recursive=True)):
        with contextlib.suppress(psutil.Error):  # a child may end at any moment
            cpu_s += sum(process.cpu_times()[:4])
            memory += process.memory_full_info().pss
    return cpu_s, memory


class Health:
    """Counts what the camera loop does, and reports it with the load on the board."""

    def __init__(self) -> None:
        self.provider: str | None = None
        self.dropped = 0
        self._frames = 0
        self._latencies: deque[float] = deque(maxlen=64)
        self._born = time.monotonic()
        self._marks = deque([(self._born, time.process_time(), 0)])  # time, CPU seconds, frames
        self._report: dict[str, Any] = {}
        self._lock = threading.Lock()

    def count(self, latency_s: float) -> None:
        """Note one frame, done with that long after its capture."""
        self._frames += 1
        self._latencies.append(latency_s)

    def report(self) -> dict[str, Any]:
        with self._lock:
            now = time.monotonic()
            if not self._report or now - self._marks[-1][0] >= FRESH_S:
                self._report = self._measure(now)
            return self._report

    def _measure(self, now: float) -> dict[str, Any]:
        cpu_s, memory = _usage()
        while len(self._marks) > 1 and now - self._marks[1][0] >= WINDOW_S:
            self._marks.popleft()
        then, cpu_then_s, frames_then = self._marks[0]
        self._marks.append((now, cpu_s, self._frames))
        span_s, frames = max(now - then, FRESH_S), self._frames - frames_then
        latencies = list(self._latencies)[-frames:] if frames else []
        return {
            "fps": round(frames / span_s, 1),
            "latency_ms": round(1000 * statistics.median(latencies), 1) if latencies else None,
            "cpu_percent": round(100 * max(cpu_s - cpu_then_s, 0) / span_s, 1),
            "memory_mb": round(memory / 1e6),
            "temperature_c": temperature_c(),
            "dropped_frames": self.dropped,
            "provider": self.provider,
            "version": __version__,
            "uptime_s": round(now - self._born),
        }
