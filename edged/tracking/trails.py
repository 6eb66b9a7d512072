"""What is remembered of one followed person, whatever the sensor."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from edged.records.observations import Box, Look, Observation
from edged.records.tracks import Series, Track, Visit

# A visit keeps its latest looks: a minute of a depth camera's skeletons, and more faces than add evidence.
MAX_BODY_LOOKS = 900
MAX_FACE_LOOKS = 120
NEW_VISIT_DOUBT = 0.05  # above this chance of a swap, earlier looks must not be enrolled with later ones


@dataclass(slots=True, eq=False)
class Trail:
    """The changing state behind a `Track`."""

    id: int
    last: Observation
    seen_t: float
    confirmed: bool = False
    doubt: float = 0.0
    rivals: frozenset[int] = frozenset()
    crowded: bool = False
    _fresh: bool = False
    _bodies: deque[tuple[float, Look]] = field(default_factory=lambda: deque(maxlen=MAX_BODY_LOOKS))
    _faces: deque[tuple[float, Look]] = field(default_factory=lambda: deque(maxlen=MAX_FACE_LOOKS))

    def see(self, t: float, observation: Observation) -> None:
        """Take in this step's observation, once `doubt` and `crowded` are set for the step."""
        self.last, self.seen_t, self._fresh = observation, t, True
        if self.doubt > NEW_VISIT_DOUBT:
            self._bodies.clear()
            self._faces.clear()
        if not self.crowded:
            for looks, look in ((self._bodies, observation.body), (self._faces, observation.face)):
                if look is not None:
                    looks.append((t, look))

    def visit(self) -> Visit:
        return Visit(_series(self._bodies), _series(self._faces))

    def report(self, box: Box | None = None, velocity: tuple[float, float] = (0.0, 0.0)) -> Track:
        """Close the step: what held for it alone is reported once."""
        track = Track(
            self.id,
            self.confirmed,
            self.last,
            self.seen_t,
            self._fresh,
            self.visit,
            velocity,
            self.doubt,
            self.rivals,
            self.crowded,
            box or self.last.box,
        )
        self._fresh, self.doubt, self.rivals = False, 0.0, frozenset()
        return track


def _series(looks: deque[tuple[float, Look]]) -> Series | None:
    if not looks:
        return None
    times = np.array([t for t, _ in looks])
    return Series(looks[0][1].network, times, np.array([look.values for _, look in looks], dtype=np.float32))
