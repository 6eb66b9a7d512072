"""Which motion is worth a search, so that a pet or a curtain cannot take the CPU."""

from collections.abc import Sequence
from dataclasses import dataclass

from edged.records.observations import Box
from edged.vision.motion import Blob

MISSES_IN_A_ROW, MISSES_A_SECOND = 8.0, 1.5
FAINT_MISSES, FAINT_COST = 1.5, 3.0  # a likely shadow is searched only from a nearly full ration
FIRST_REST_S, LONGEST_REST_S = 0.15, 5.0
SAME_SPOT = 0.75  # of a blob, inside a place that was searched
# A speck is smaller than this share of the picture's height, and than that of the people last followed, or it
# has no outline and people are about. It is a fold of a curtain or a shadow, unless it travels.
SPECK, SPECK_OF_PERSON = 0.4, 0.6
SAME_SPECK, SPECK_LASTS_S = 0.3, 0.5  # the overlap from one look to the next, and the time unseen


@dataclass(slots=True)
class _Spot:
    """A place that was searched. The more often, the longer it rests."""

    box: Box
    t: float
    rest_s: float


@dataclass(slots=True)
class _Speck:
    origin: Box
    box: Box
    t: float


class Ration:
    """Remembers where searches went and what came of them."""

    def __init__(self) -> None:
        self._spots: list[_Spot] = []
        self._specks: list[_Speck] = []
        self._t = self._misses = self._speck_size = 0.0
        self._aspect, self._company = 1.0, False

    def advance(self, t: float, aspect: float, people: Sequence[Box]) -> None:
        """Begin a look, in which these people are followed."""
        self._misses = max(self._misses - MISSES_A_SECOND * (1 + len(people) / 2) * (t - self._t), 0)
        self._t, self._aspect, self._company = t, aspect, bool(people)
        self._spots = [spot for spot in self._spots if t - spot.t < 2 * LONGEST_REST_S]
        self._specks = [speck for speck in self._specks if t - speck.t < SPECK_LASTS_S]
        if people:
            self._speck_size = min(SPECK, SPECK_OF_PERSON * min(map(self._size, people)))

    def grants(self, blob: Blob) -> bool:
        """Tell whether a blob may be searched now, and if so count it as searched."""
        if self._misses > (MISSES_IN_A_ROW if blob.solid else FAINT_MISSES):
            return False
        speck = self._size(blob.box) < self._speck_size or (self._company and not blob.solid)
        if speck and not self._travels(blob.box):
            return blob.solid and self._rested(blob.box, patient=True)
        return self._rested(blob.box, patient=False)

    def missed(self, blob: Blob) -> None:
        self._misses += 1 if blob.solid else FAINT_COST

    def _size(self, box: Box) -> float:
        """The longer side, in heights of the picture."""
        return max(box.width * self._aspect, box.height)

    def _travels(self, box: Box) -> bool:
        """Follow a speck from look to look, and tell whether it has left the place where it began."""
        for speck in self._specks:
            if speck.t < self._t and box.overlap(speck.box) > SAME_SPECK:
                speck.box, speck.t = box, self._t
                return box.overlap(speck.origin) < SAME_SPECK
        self._specks.append(_Speck(box, box, self._t))
        return False

    def _rested(self, box: Box, *, patient: bool) -> bool:
        """Tell whether a place is due to be searched. A `patient` one waits out the longest rest first."""
        for spot in self._spots:
            if box.covered_by(spot.box.grown(0.1)) > SAME_SPOT and spot.box.covered_by(box) > 0.2:
                if self._t - spot.t < (LONGEST_REST_S if patient else spot.rest_s):
                    return False
                spot.t, spot.rest_s = self._t, min(2 * spot.rest_s, LONGEST_REST_S)
                return True
        self._spots.append(_Spot(box, self._t, FIRST_REST_S))
        return not patient
