"""Skeletons that a depth camera's software writes to standard input or to a named pipe, as they come."""

import dataclasses
import functools
import logging
import math
import queue
import threading
import time
from contextlib import suppress
from pathlib import Path

from edged.errors import EdgedError
from edged.records.observations import Scene
from edged.sources.live import CameraError, SourceEnded
from edged.sources.skeletons import BadLineError, SceneParser, numbered_lines

log = logging.getLogger(__name__)

SILENCE_S = 10.0  # a sensor writes lines for an empty room too, so after this long it counts as down
RECOVERY_S = 60.0  # lines that end a silence are kept this long for the daemon's next attempt to open
BACKLOG = 64  # scenes; beyond this the writer is made to wait
COMPLAINT_INTERVAL_S = 60.0  # a sensor that writes nonsense must not flood the log

_SILENT = (
    f"No skeletons have come for {SILENCE_S:.0f} s. Check the depth camera's software, "
    "which must flush each line, and write lines for an empty room too."
)


class _Pipe:
    """Reads for as long as the process lives, since a pipe cannot be opened twice.

    What arrives after `wanted_until` is thrown away, so nothing seen during a pause is looked at later.
    """

    def __init__(self, path: Path) -> None:
        self.scenes: queue.Queue[tuple[float, Scene] | Exception] = queue.Queue(BACKLOG)
        self.wanted_until = math.inf
        self.ending: Exception | None = None
        self.flaw: BadLineError | None = None  # of the latest line, if it had one
        threading.Thread(target=self._read, args=(path,), name="skeletons", daemon=True).start()

    def _read(self, path: Path) -> None:
        parser = SceneParser(str(path), live=True)
        quiet_until = 0.0
        ending: Exception | None = None
        try:
            for number, line in numbered_lines(path):
                now = time.monotonic()
                if now >= self.wanted_until:
                    continue
                try:
                    self.scenes.put((now, parser.parse(number, line)))
                    self.flaw, ending = None, SourceEnded()
                except BadLineError as error:
                    self.flaw = error
                    if now >= quiet_until:
                        log.warning("%s Such lines are skipped.", error)
                        quiet_until = now + COMPLAINT_INTERVAL_S
        except EdgedError as error:
            ending = error
        self.ending = ending or self.flaw or SourceEnded()  # a stream with no good line at all is a failure
        self.scenes.put(self.ending)

    def drain(self) -> None:
        with suppress(queue.Empty):
            while True:
                self.scenes.get_nowait()


_pipe = functools.cache(_Pipe)


class SkeletonFeed:
    """A bad line is logged and skipped, since the next may be good. The end of the stream ends the source."""

    dropped = 0

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.started = self._heard = time.monotonic()
        self._first_t: float | None = None
        self._silent = False
        self._pipe = _pipe(path)
        if self._pipe.wanted_until <= self.started:
            self._pipe.drain()
        self._pipe.wanted_until = math.inf

    def read(self, timeout_s: float, not_before: float = 0.0) -> Scene | None:  # noqa: ARG002
        if self._pipe.ending and self._pipe.scenes.empty():
            raise self._pipe.ending
        try:
            item = self._pipe.scenes.get(timeout=timeout_s)
        except queue.Empty:
            if time.monotonic() - self._heard < SILENCE_S:
                return None
            self._silent = True
            flaw = self._pipe.flaw
            raise CameraError(f"No skeleton can be used: {flaw.cause}" if flaw else _SILENT) from None
        if isinstance(item, Exception):
            raise item
        self._heard, scene = item
        if self._first_t is None:
            self._first_t = scene.t
        t = scene.t - self._first_t
        self.started = self._heard - t  # the sensor's clock may drift from ours, or run much faster
        return dataclasses.replace(scene, t=t)

    def close(self) -> None:
        if self._silent:
            self._pipe.wanted_until = time.monotonic() + RECOVERY_S
        else:
            self._pipe.wanted_until = 0.0
            self._pipe.drain()
