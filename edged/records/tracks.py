"""One person, followed over time."""

from collections.abc import Callable
from dataclasses import dataclass

from edged.records.arrays import Floats
from edged.records.observations import Box, Observation


@dataclass(frozen=True, slots=True)
class Series:
    """The looks of one cue in order of time: `t` is [n] in seconds, and `values` is [n, ...] in float32."""

    network: str
    t: Floats
    values: Floats


@dataclass(frozen=True, slots=True)
class Visit:
    """What one stay in view measured. Every kind of enrolment stores this, and it holds no picture."""

    body: Series | None = None
    face: Series | None = None


@dataclass(frozen=True, slots=True)
class Track:
    """A followed person after one step. A track that is no longer reported has ended."""

    id: int
    confirmed: bool  # it has proved to be a person
    last: Observation
    seen_t: float
    fresh: bool  # `last` is from this step
    visit: Callable[[], Visit]  # bounded; starts again where the tracker may have swapped people
    velocity: tuple[float, float] = (0.0, 0.0)
    doubt: float = 0.0  # the chance that, at this step, the track passed to another person
    rivals: frozenset[int] = frozenset()  # tracks that it may have been swapped with; none means a newcomer
    crowded: bool = False  # it overlaps another person now, so this step's cues may be a mixture
    box: Box | None = None  # where it should be now, which is `last.box` if that is fresh
