"""Plays a recording at its own pace, as a camera would give it."""

import dataclasses
import time
from collections.abc import Generator, Iterable

from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.sources.live import SourceEnded

USUAL_INTERVAL_S = 1 / 15  # stands in for the gap between frames until two have been seen


class Playback:
    """The clock starts at the first read, so that a slow start loses no frame."""

    def __init__(self, recording: Iterable[Frame | Scene], label: str, *, loop: bool) -> None:
        self.label = label
        self.started = time.monotonic()
        self.dropped = 0
        self._interval_s = USUAL_INTERVAL_S
        self._t = 0.0
        self._playing = False
        self._items = self._laps(recording, loop=loop)
        self._next: Frame | Scene | None = next(self._items)

    def _laps(
        self, recording: Iterable[Frame | Scene], *, loop: bool
    ) -> Generator[Frame | Scene, None, None]:
        lap_t = 0.0
        while True:
            for item in recording:
                t = lap_t + item.t
                self._interval_s = t - self._t or self._interval_s
                self._t = t
                yield dataclasses.replace(item, t=t)
            if not loop:
                return
            lap_t = self._t + self._interval_s

    def read(self, timeout_s: float, not_before: float = 0.0) -> Frame | Scene | None:
        if not self._playing:
            self.started, self._playing = time.monotonic(), True
        deadline = time.monotonic() + timeout_s
        while True:
            item = self._next = self._next or next(self._items, None)
            due = self.started + self._t
            if item is None:
                if _wait(due, deadline):
                    raise SourceEnded
                return None
            if isinstance(item, Frame):
                now = time.monotonic()
                if item.t < not_before and due <= deadline:
                    self._next = None
                    if now < deadline:
                        continue
                    return None
                # At the deadline a late frame must do, or a board that decodes too slowly would see none.
                if due + self._interval_s < now < deadline:
                    self._next = None
                    self.dropped += 1
                    continue
            if not _wait(due, deadline):
                return None
            self._next = None
            return item

    def close(self) -> None:
        self._items.close()


def _wait(due: float, deadline: float) -> bool:
    """Sleep until the earlier of the two, and tell whether that was `due`."""
    time.sleep(max(0.0, min(due, deadline) - time.monotonic()))
    return due <= deadline
