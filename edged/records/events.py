"""What one step of the pipeline tells the world."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from edged.records.arrays import Floats
from edged.records.observations import Box
from edged.records.times import timestamp

EventType: TypeAlias = Literal["entered", "identified", "stranger", "revoked", "left"]
LeaveReason: TypeAlias = Literal["gone", "camera", "paused", "stopped"]
CameraState: TypeAlias = Literal["online", "offline", "paused"]


@dataclass(frozen=True, slots=True)
class Origin:
    """Where events come from. `source` holds no credentials."""

    node: str
    room: str
    source: str


@dataclass(frozen=True, slots=True)
class Sighting:
    """What is believed about one confirmed track."""

    track: int
    box: Box | None = None
    outline: Floats | None = None  # as in `Observation`
    person: str | None = None
    name: str | None = None
    stranger: bool = False
    probability: float | None = None  # of the accepted name, or of the accepted stranger
    posterior: Mapping[str, float] = field(default_factory=dict)  # by name
    stranger_probability: float = 0.0
    evidence: Mapping[str, float] = field(default_factory=dict)  # each cue's log-likelihood ratio
    why: tuple[str, ...] = ()  # in plain words, why there is no name yet


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to one track, `offset` seconds after the source began."""

    event_type: EventType
    offset: float
    sighting: Sighting
    away_for: float | None = None
    reason: LeaveReason | None = None

    def message(self, origin: Origin, time: datetime, *, explain: bool = False) -> dict[str, Any]:
        """Build the JSON object that users see. Each call draws a new `id`."""
        seen = self.sighting
        message: dict[str, Any] = {
            "event_type": self.event_type,
            "id": uuid.uuid4().hex,
            "node": origin.node,
            "room": origin.room,
            "track": seen.track,
            "person": seen.person,
            "name": seen.name,
            "probability": None if seen.probability is None else round(seen.probability, 6),
            "away_for": None if self.away_for is None else round(self.away_for),
            "time": timestamp(time),
            "offset": round(self.offset, 3),
            "source": origin.source,
            "box": None if seen.box is None else [round(side, 4) for side in seen.box],
            "evidence": {cue: round(ratio, 2) for cue, ratio in seen.evidence.items()},
        }
        if self.reason is not None:
            message["reason"] = self.reason
        if explain:
            message["posterior"] = dict(seen.posterior)
            message["stranger_probability"] = seen.stranger_probability
            message["why"] = list(seen.why)
        return message


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Everyone in view at `t`. Retained topics and the console are derived from it."""

    t: float = 0.0
    sightings: tuple[Sighting, ...] = ()


@dataclass(frozen=True, slots=True)
class Step:
    """The result of one step of the pipeline."""

    events: tuple[Event, ...]
    snapshot: Snapshot
