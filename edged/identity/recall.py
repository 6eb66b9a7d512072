"""What this camera remembers of the last hours: when it last had each person, and what they wore."""

import math
from collections.abc import Sequence

import numpy as np

from edged.identity.beliefs import Beliefs, Statistics, believe
from edged.profiles.clothes import ClothesCue
from edged.records.arrays import Floats

CLOTHES_KEPT_S = 6 * 3600.0  # an evening; by the next morning they would mislead


class Recall:
    """Lives in memory only, and holds at most one entry for each enrolled person."""

    def __init__(self) -> None:
        self._columns: dict[str, int] = {}
        self._had_t: dict[str, float] = {}
        self._worn: dict[str, tuple[float, Statistics]] = {}
        self._beliefs: dict[str, Beliefs] | None = None

    def keep_only(self, people: Sequence[str]) -> None:
        """Follow the gallery. Answers come in the order of `people`."""
        self._columns = {person: column for column, person in enumerate(people)}
        self._had_t = {person: t for person, t in self._had_t.items() if person in self._columns}
        self._worn = {person: worn for person, worn in self._worn.items() if person in self._columns}
        self._beliefs = None

    def saw(self, person: str, t: float, worn: Statistics) -> None:
        """Note the end of a stretch that bore this person's name."""
        self._had_t[person] = t
        if worn:
            self._worn[person], self._beliefs = (t, worn), None

    def forget_clothes(self, person: str) -> None:
        if self._worn.pop(person, None):
            self._beliefs = None

    def away_for(self, person: str, t: float) -> float | None:
        return max(t - self._had_t[person], 0.0) if person in self._had_t else None

    def away_s(self, t: float) -> Floats:
        """Give everyone's time away, infinite for those not seen."""
        away_s = np.full(len(self._columns), math.inf)
        for person, had_t in self._had_t.items():
            away_s[self._columns[person]] = max(t - had_t, 0.0)
        return away_s

    def clothes(self, t: float) -> dict[str, Beliefs]:
        """Give the clothes' blocks: the same object for as long as nothing has changed."""
        for person in [person for person, (worn_t, _) in self._worn.items() if t - worn_t > CLOTHES_KEPT_S]:
            self.forget_clothes(person)
        if self._beliefs is None:
            people = [[(self._worn[each][1], 0.0)] if each in self._worn else [] for each in self._columns]
            self._beliefs = {block.name: believe(block, people) for block in ClothesCue.blocks if self._worn}
        return self._beliefs
