"""The running pipeline, shared between the camera loop and those who command or watch it."""

import dataclasses
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any, Protocol

from edged.config.values import Polygon
from edged.identity.household import Household
from edged.pipeline import Pipeline
from edged.records.arrays import Image
from edged.records.events import CameraState, LeaveReason, Origin, Snapshot, Step
from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.records.tracks import Visit

RECENT_EVENTS = 100
SETTLE_S = 1.0  # how long a camera runs before an empty view is believed: confirming a person takes time
VIEW_INTERVAL_S = 0.12  # a smoother picture for a viewer, against decoding frames that vision would skip
VIEWER_PATIENCE_S = 2.0  # a viewer who has not asked for this long has gone


class Audience(Protocol):
    """Whoever is told what happens in the room. No call may block."""

    def event(self, message: dict[str, Any], captured: float) -> None: ...
    def update(self, snapshot: Snapshot) -> None: ...
    def camera(self, state: CameraState) -> None: ...
    def gallery(self, names: Mapping[str, str], digest: str) -> None: ...


@dataclass(frozen=True, slots=True)
class View:
    """The latest state of the room. `image` is there only while someone asks for pictures."""

    serial: int = 0
    snapshot: Snapshot = dataclasses.field(default_factory=Snapshot)
    image: Image | None = None
    camera: CameraState = "offline"


class Room:
    """One lock around the pipeline, so that commands apply between steps and events leave in order."""

    def __init__(self, pipeline: Pipeline, origin: Origin) -> None:
        self.origin = origin
        self.camera_error: str | None = None
        self.view = View()
        self._pipeline = pipeline
        self._audience: Audience | None = None
        self._names: Mapping[str, str] = {}
        self._digest = ""
        self._recent: deque[dict[str, Any]] = deque(maxlen=RECENT_EVENTS)
        self._lock = threading.RLock()
        self._changed = threading.Condition()
        self._pictures_until = 0.0
        self._picture_t = -math.inf
        self._lit_t = math.inf

    @property
    def next_look_t(self) -> float:
        """The time of the next frame that is worth decoding."""
        due = self._pipeline.next_look_t
        return min(due, self._picture_t + VIEW_INTERVAL_S) if self._watched else due

    @property
    def gallery(self) -> dict[str, Any]:
        return {"count": len(self._names), "digest": self._digest}

    @property
    def _watched(self) -> bool:
        return time.monotonic() < self._pictures_until

    def address(self, audience: Audience) -> None:
        """Tell `audience` how things stand, and from now on what changes."""
        with self._lock:
            self._audience = audience
            audience.gallery(self._names, self._digest)
            audience.update(self.view.snapshot)
            audience.camera(self.view.camera)

    def step(self, item: Frame | Scene, captured: float) -> None:
        """Take one item, captured at that monotonic time.

        The camera counts as online once it has run for a moment, or shown someone. Before that, an empty
        snapshot means only that nobody has been confirmed yet.
        """
        with self._lock:
            step = self._pipeline.step(item)
            image = self.view.image if self._watched else None
            if self._watched and isinstance(item, Frame):
                image, self._picture_t = item.image, item.t
            self._lit_t, self.camera_error = min(self._lit_t, item.t), None
            if self.view.camera != "online" and (step.events or item.t - self._lit_t >= SETTLE_S):
                if self._audience:
                    self._audience.update(step.snapshot)
                self._set_camera("online", None)
            self._tell(step, captured, image)

    def darken(self, state: CameraState, reason: LeaveReason, error: str | None = None) -> None:
        """End every track. The camera's state goes first, so that the room reads as unknown, not empty."""
        with self._lock:
            self._lit_t = math.inf
            self._set_camera(state, error)
            self._tell(self._pipeline.close(reason), time.monotonic(), None)

    def use(self, household: Household, names: Mapping[str, str], digest: str) -> None:
        """Switch to a changed gallery. Recent events follow renames and lose the forgotten."""
        with self._lock:
            self._tell(self._pipeline.use(household), time.monotonic(), self.view.image)
            self._names, self._digest = names, digest
            self._recent = deque(
                (
                    {**message, "name": names.get(message["person"])}
                    for message in self._recent
                    if message["person"] is None or message["person"] in names
                ),
                maxlen=RECENT_EVENTS,
            )
            if self._audience:
                self._audience.gallery(names, digest)

    def replace(self, pipeline: Pipeline) -> None:
        """Go on with a pipeline of other settings. Those in view leave, and will enter again."""
        with self._lock:
            self.darken("paused" if self.view.camera == "paused" else "offline", "stopped")
            pipeline.ignore = self._pipeline.ignore
            self._pipeline = pipeline

    def rename(self, room: str) -> None:
        with self._lock:
            self.origin = dataclasses.replace(self.origin, room=room)

    def label(self, source: str) -> None:
        with self._lock:
            self.origin = dataclasses.replace(self.origin, source=source)

    def ignore(self, polygons: Sequence[Polygon]) -> None:
        with self._lock:
            self._pipeline.ignore = tuple(polygons)

    def study(self, track: int | None) -> None:
        with self._lock:
            self._pipeline.study(track)

    def visit(self, track: int) -> Visit | None:
        """What a track in view has gathered; None once it has gone."""
        with self._lock:
            return self._pipeline.visit(track) if track in self.tracks() else None

    def tracks(self) -> list[int]:
        return [seen.track for seen in self.view.snapshot.sightings]

    def recent_events(self) -> list[dict[str, Any]]:
        with self._lock:
            return list(self._recent)

    def watch(self, after: int, timeout_s: float, *, picture: bool) -> View | None:
        """Wait for a view newer than serial `after`."""
        if picture:
            self._pictures_until = time.monotonic() + VIEWER_PATIENCE_S
        with self._changed:
            return self.view if self._changed.wait_for(lambda: self.view.serial > after, timeout_s) else None

    def await_camera(self, wanted: Callable[[CameraState], bool], timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: wanted(self.view.camera), timeout_s)

    def _set_camera(self, state: CameraState, error: str | None) -> None:
        self.camera_error = error
        self.view = dataclasses.replace(self.view, camera=state)
        if self._audience:
            self._audience.camera(state)

    def _tell(self, step: Step, captured: float, image: Image | None) -> None:
        for event in step.events:
            moment = datetime.now(timezone.utc) - timedelta(seconds=time.monotonic() - captured)
            message = event.message(self.origin, moment)
            self._recent.append(message)
            if self._audience:
                self._audience.event(message, captured)
        if self._audience:
            self._audience.update(step.snapshot)
        with self._changed:
            self.view = View(self.view.serial + 1, step.snapshot, image, self.view.camera)
            self._changed.notify_all()
