"""The clothes cue: the colour of torso and legs, trusted as far as it is unusual."""

import math
from collections import deque
from statistics import median

import numpy as np

from edged.profiles.cue import Block, Statistic
from edged.records.arrays import Floats

NETWORK = "clothes"

# CIE L, a and b, and the spread of L: their mean, their deviation among garments, and that of one garment
# from one stay in the room to the next.
CENTRE = np.array([40.0, 2.0, 0.0, 6.0])
AMONG = np.array([22.0, 15.0, 18.0, 5.0])
WITHIN = np.array([7.0, 3.0, 3.5, 4.0])
# Half the world wears black, grey or white, and lamps tint those. Trust rises between these two chromas.
DULL, VIVID = 9.0, 20.0
DULL_TRUST = 0.1  # more lets two people in black lend each other a name
LAMP_TINT = 1.3  # lamps shift b more than a
CHANGED = 0.2  # the chance that a garment was changed or covered
OTHER_COLOUR = 12.0  # a sum of three squares; one person's less changed garment stayed under 4 in real homes
FRESH_LOOK_S = 0.15  # a look that follows another sooner adds nothing
KEPT_LOOKS = 40  # more is steadier, and slower to follow a coat taken off or a lamp switched on

_GARMENTS = {"clothes.torso": 1.0, "clothes.legs": 0.5}  # trousers are more alike than tops


class ClothesCue:
    """Reads `Observation.clothes`. What it learns is kept in memory only."""

    blocks = tuple(
        Block(name, "clothes", (AMONG / WITHIN) ** 2, kinship=0.0, weight=weight, fluke=CHANGED)
        for name, weight in _GARMENTS.items()
    )

    def start(self) -> "ClothesSummary":
        return ClothesSummary()


class ClothesSummary:
    """The median of each garment's latest looks in colour. A mean would take in the furniture passed by."""

    def __init__(self) -> None:
        self._looks: dict[str, deque[list[float]]] = {name: deque(maxlen=KEPT_LOOKS) for name in _GARMENTS}
        self._last_t = -math.inf

    def add(self, t: Floats, values: Floats) -> None:
        for now, garments in zip(t.tolist(), values.tolist(), strict=True):
            if now - self._last_t >= FRESH_LOOK_S:
                self._last_t = now
                for looks, colour in zip(self._looks.values(), garments, strict=True):
                    if math.isfinite(sum(colour)):
                        looks.append(colour)

    def statistics(self) -> dict[str, Statistic]:
        return {
            name: _statistic(np.array([median(each) for each in zip(*looks, strict=True)]), len(looks))
            for name, looks in self._looks.items()
            if looks
        }

    def differ(self, other: "ClothesSummary") -> bool:
        """Tell whether every garment is plainly of another colour. An open jacket changes only one."""
        ours, theirs = self.statistics(), other.statistics()
        squares = [
            ((ours[name].mean - theirs[name].mean) ** 2 / (ours[name].variance + theirs[name].variance))[
                :3
            ].sum()
            for name in ours.keys() & theirs.keys()
        ]
        return len(squares) == len(_GARMENTS) and bool(min(squares) > OTHER_COLOUR)

    def lack(self) -> str | None:
        return None


def _statistic(colour: Floats, looks: int) -> Statistic:
    chroma = math.hypot(colour[1], colour[2] / LAMP_TINT)
    trust = float(np.interp(chroma, (DULL, VIVID), (DULL_TRUST, 1.0)))
    return Statistic((colour - CENTRE) / WITHIN, np.full(len(colour), 1 + 2 / looks), trust)
