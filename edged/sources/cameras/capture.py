"""The newest frame of a capture program. Every kind of camera is a `Recipe` for this one source."""

import bisect
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from edged.config import CameraConfig
from edged.records.arrays import Image
from edged.records.frames import Frame
from edged.sources.cameras.child import Child, Command
from edged.sources.cameras.worker import REQUEST
from edged.sources.live import CameraError
from edged.sources.rotation import rotated

STALL_S = 5.0  # silence that counts as a fault; shorter would reopen a Wi-Fi camera at every hiccup
START_S = 8.0  # the same before the first frame, which waits for exposure and the program's own start
GRACE_S = 0.3  # after this process itself stood still, the time that waiting frames get to arrive
REMEMBERED_FRAMES = 1024  # bounds the count of frames dropped between two reads


class Shot(NamedTuple):
    """A captured frame. `decode` is None when nobody had asked for its pixels."""

    captured: float
    decode: Callable[[], Image] | None


@dataclass(frozen=True)
class Recipe:
    """How to run one kind of camera, and what its failures mean."""

    label: str
    command: Command
    receive: Callable[[BinaryIO], Shot]  # raises EOFError at the end
    faults: Mapping[str, str]  # words that the program prints, and the cause and fix to give for them
    advice: str  # for any other failure
    frames_on_stdout: bool = False
    job: bytes | None = None  # for a program that is told its work on its input, and sends pixels on request
    quotable: bool = True  # False where the program may print a password
    start_s: float = START_S


def read_array(pipe: BinaryIO, *shape: int) -> Image:
    """Read one whole frame into memory of its own, so that it stays valid for as long as anyone holds it."""
    array = np.empty(shape, np.uint8)
    if pipe.readinto(array.data) < array.size:  # type: ignore[attr-defined]
        raise EOFError
    return array


class Capture:
    """A `LiveSource` that drains its program all the time, so that delay cannot build up."""

    def __init__(self, recipe: Recipe, camera: CameraConfig) -> None:
        self.label = recipe.label
        self.started = time.monotonic()
        self.dropped = 0
        self._recipe = recipe
        self._rotate = camera.rotate
        self._period_s = 1 / camera.fps
        self._stall_s = max(STALL_S, 3 * self._period_s)
        self._deadline = self.started + recipe.start_s
        self._due = 0.0
        self._requested: float | None = None
        self._held: Shot | None = None
        self._unread: deque[float] = deque(maxlen=REMEMBERED_FRAMES)
        self._ended = False
        self._arrival = threading.Condition()
        self._child = Child(recipe.command, frames_on_stdout=recipe.frames_on_stdout)
        if recipe.job is not None:
            self._child.send(recipe.job)
        threading.Thread(target=self._drain, name="camera-frames", daemon=True).start()

    def read(self, timeout_s: float, not_before: float = 0.0) -> Frame | None:
        wanted = max(self.started + not_before, self._due)
        give_up = time.monotonic() + timeout_s
        with self._arrival:
            if self._held is not None and self._unread and self._held.captured < self._unread[-1]:
                self._held = None
            while not self._ended:
                if (frame := self._take(wanted)) is not None:
                    return frame
                self._request(wanted)
                if time.monotonic() > self._deadline and not self._heard_soon():
                    break
                if (left_s := give_up - time.monotonic()) <= 0:
                    return None
                self._arrival.wait(min(left_s, self._deadline - time.monotonic()))
        raise self._failure()

    def close(self) -> None:
        self._child.stop()

    def _take(self, wanted: float) -> Frame | None:
        if self._held is None or self._held.captured < wanted or self._held.decode is None:
            return None
        (captured, decode), self._held = (self._held.captured, self._held.decode), None
        self.dropped += bisect.bisect_left(self._unread, captured) - bisect.bisect_left(self._unread, wanted)
        self._unread.clear()
        # A camera faster than `camera.fps` is thinned out, with slack for frames that come unevenly.
        self._due = max(self._due + self._period_s, captured - self._period_s)
        return Frame(captured - self.started, lambda: rotated(decode(), self._rotate))

    def _request(self, wanted: float) -> None:
        if self._recipe.job is not None and self._requested != wanted:
            self._requested = wanted
            self._child.send(REQUEST.pack(wanted))

    def _heard_soon(self) -> bool:
        return self._arrival.wait_for(lambda: time.monotonic() <= self._deadline, GRACE_S)

    def _drain(self) -> None:
        try:
            with self._child.frames as pipe:
                while True:
                    self._arrive(self._recipe.receive(pipe))
        except EOFError:
            self._child.wait()
        finally:
            with self._arrival:
                self._ended = True
                self._arrival.notify_all()

    def _arrive(self, shot: Shot) -> None:
        with self._arrival:
            self._deadline = time.monotonic() + self._stall_s
            self._unread.append(shot.captured)
            if shot.decode is not None:
                self._held, self._requested = shot, None
                self._arrival.notify_all()

    def _failure(self) -> CameraError:
        """End the program, and work out what went wrong."""
        ended, status = self._ended, self._child.status
        self._child.stop()
        log = self._child.log
        for words, cause in self._recipe.faults.items():
            if words in log:
                return CameraError(f"{self.label}: {cause}")
        what = "the camera sends no frames"
        if ended:
            what = "capture ended" + (f" with status {status}" if status else "")
        if self._recipe.quotable and ended and log.strip():
            what += f" ({log.strip().splitlines()[-1][:200]})"
        return CameraError(f"{self.label}: {what}. {self._recipe.advice}")
