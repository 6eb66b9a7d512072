"""The camera loop: keeps a source open for as long as it should be, and hands its items to the room."""

import dataclasses
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from edged.config import CameraConfig
from edged.control.actions import Control
from edged.daemon.systemd import Watchdog, notify
from edged.errors import EdgedError
from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.sources.live import CameraError, LiveSource, SourceEnded

log = logging.getLogger(__name__)

SourceFactory: TypeAlias = Callable[[CameraConfig], LiveSource]

TURN_S = 0.5  # the longest that a pause, a reload or a stop waits for the loop
FIRST_RETRY_S, LAST_RETRY_S = 0.5, 5.0  # quicker retries recover sooner, and start more capture programs
STOP_S = 6.0  # room for a capture program that must be killed
STEADY_S = 60.0  # a camera that fails again sooner than this is flapping, and is not logged again


@contextmanager
def watching(control: Control, open_source: SourceFactory, on_end: Callable[[], None]) -> Iterator[None]:
    """Run the loop on a thread for as long as the block lasts, and then raise whatever ended it early."""
    stop = threading.Event()
    failures: list[Exception] = []

    def work() -> None:
        try:
            Watch(control, open_source, stop).run()
        except Exception as failure:  # noqa: BLE001 - raised again below
            failures.append(failure)
        finally:
            on_end()

    thread = threading.Thread(target=work, name="camera", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(STOP_S)
        if failures:
            raise failures[0]
    if thread.is_alive():
        raise EdgedError(f"The camera loop did not end within {STOP_S:.0f} s, so it was abandoned.")


class Watch:
    """Runs until `stop` is set or a file ends. Every track has ended when it returns."""

    def __init__(self, control: Control, open_source: SourceFactory, stop: threading.Event) -> None:
        self._control = control
        self._room = control.room
        self._open_source = open_source
        self._stop = stop
        self._watchdog = Watchdog()
        self._epoch: float | None = None  # the monotonic time at which the first source began
        self._t = 0.0
        self._retry_s = FIRST_RETRY_S
        self._logged_fault: str | None = None
        self._announce = True

    def run(self) -> None:
        try:
            while not self._stop.is_set():
                if self._control.paused:
                    self._rest()
                else:
                    self._try_camera(self._control.config.camera)
        except SourceEnded:
            log.info("The recording has ended")
        finally:
            self._room.darken("paused" if self._control.paused else "offline", "stopped", "It has stopped.")

    def _rest(self) -> None:
        self._room.darken("paused", "paused")
        self._say("Paused: the camera is closed")
        while self._control.paused and not self._stop.wait(TURN_S):
            self._watchdog.feed()
        if not self._stop.is_set():
            self._room.darken("offline", "paused")  # `paused` must never be shown while the camera is open
        self._logged_fault, self._announce = None, True

    def _try_camera(self, camera: CameraConfig) -> None:
        self._watchdog.feed()
        began = time.monotonic()
        try:
            source = self._open_source(camera)
            try:
                self._follow(source, camera)
            finally:
                source.close()
        except CameraError as error:
            if time.monotonic() - began > STEADY_S:
                self._retry_s, self._logged_fault = FIRST_RETRY_S, None
            self._fault(str(error), camera)
        else:
            if not self._stop.is_set() and not self._control.paused:  # a reload chose another camera
                self._room.darken("offline", "camera")
                self._announce = True

    def _follow(self, source: LiveSource, camera: CameraConfig) -> None:
        self._room.label(source.label)
        if self._epoch is None:
            self._epoch = source.started
        shift = max(source.started - self._epoch, self._t)  # each source counts from 0; the pipeline goes on
        health, dropped = self._control.health, 0
        while self._wanted(camera):
            self._watchdog.feed()
            item = source.read(TURN_S, self._room.next_look_t - shift)
            if item is None:
                continue
            captured = min(source.started + item.t, time.monotonic())
            self._t = item.t + shift
            self._room.step(_at(item, self._t), captured)
            del item  # or its pixels would lie beside those of the next
            health.count(time.monotonic() - captured)
            health.dropped, dropped = health.dropped + source.dropped - dropped, source.dropped
            if self._announce:
                self._announce = False
                self._say(f"Watching {source.label}")

    def _wanted(self, camera: CameraConfig) -> bool:
        """Tell whether this camera should stay open. Other ignore zones are no reason to close it."""
        if self._stop.is_set() or self._control.paused:
            return False
        now = self._control.config.camera
        return now is camera or {**vars(now), "ignore": ()} == {**vars(camera), "ignore": ()}

    def _fault(self, cause: str, camera: CameraConfig) -> None:
        self._room.darken("offline", "camera", cause)
        if cause != self._logged_fault:
            self._logged_fault, self._announce = cause, True
            self._say(f"The camera is offline, and will be tried again. {cause}", logging.WARNING)
        retry_at = time.monotonic() + self._retry_s
        self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)
        while self._wanted(camera) and (left_s := retry_at - time.monotonic()) > 0:
            self._watchdog.feed()
            self._stop.wait(min(left_s, TURN_S))

    def _say(self, state: str, level: int = logging.INFO) -> None:
        log.log(level, "%s", state)
        notify(f"STATUS={state.splitlines()[0]}")


def _at(item: Frame | Scene, t: float) -> Frame | Scene:
    return item if item.t == t else dataclasses.replace(item, t=t)
