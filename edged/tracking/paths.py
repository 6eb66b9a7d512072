"""Where a person in the picture is heading and what they look like, to tell who a new observation is."""

import math
from dataclasses import dataclass

import numpy as np

from edged.records.arrays import Floats
from edged.records.observations import Box, Observation

# Distances are in body sizes. Wider spreads bridge more, and confuse neighbours more.
PLACE_SPREAD = 0.12
PLACE_SPREAD_PER_S = 0.35
SIZE_SPREAD = 0.18  # of the logarithm
COAST_S = 1.5  # how long a hidden person is expected to keep walking
VELOCITY_MEMORY_S = 0.5
CLOTHES_SPREAD = np.array([14.0, 6.0, 6.0])  # CIE L, a, b: light changes L most
CLOTHES_MOST = 5.5  # a cap for each garment, since a shadow or a bag can change one look entirely
CLOTHES_MEMORY = 0.25
HEADS_TALL = 5.0  # the size of someone who shows only a face
WHOLE_PICTURE = Box(0, 0, 1, 1)


@dataclass(slots=True)
class Path:
    """A head's place and heading, in picture heights along both axes, and the look of its body."""

    t: float
    place: Floats
    size: float
    velocity: Floats
    clothes: Floats  # [2, 3]
    steps: int = 0

    @classmethod
    def starting(cls, t: float, observation: Observation, aspect: float) -> "Path":
        box = observation.box or WHOLE_PICTURE
        clothes = np.full((2, 3), np.nan) if observation.clothes is None else observation.clothes[:, :3]
        place = np.array(observation.head or box.centre) * (aspect, 1)
        size = max(box.width * aspect, box.height)
        if observation.outline is None:
            size = min(HEADS_TALL * size, max(size, 1.0))
        return cls(t, place, size, np.zeros(2), clothes)

    def expected(self, t: float) -> Floats:
        return self.place + self.velocity * min(t - self.t, COAST_S)

    def place_mismatch(self, seen: "Path") -> float:
        """The negative log-likelihood that `seen` continues this path in place and size."""
        elapsed_s = min(seen.t - self.t, COAST_S)
        spread = PLACE_SPREAD + PLACE_SPREAD_PER_S * elapsed_s * (1 if self.steps else 3)
        distance = math.dist(seen.place, self.expected(seen.t)) / max(self.size, seen.size)
        growth = math.log(seen.size / self.size) / SIZE_SPREAD
        place = (distance / spread) ** 2 / 2 + math.log(spread / PLACE_SPREAD)
        return place + 2 * math.log1p(growth**2 / 4)

    def clothes_mismatch(self, seen: "Path") -> float:
        garments = np.nansum(((seen.clothes - self.clothes) / CLOTHES_SPREAD) ** 2, axis=1) / 2
        return float(np.minimum(garments, CLOTHES_MOST).sum())

    def extend(self, seen: "Path") -> None:
        elapsed_s = max(seen.t - self.t, 1e-3)
        self.steps += 1
        gain = max(1 / self.steps, 1 - math.exp(-elapsed_s / VELOCITY_MEMORY_S))
        self.velocity = self.velocity + gain * ((seen.place - self.place) / elapsed_s - self.velocity)
        blended = self.clothes + CLOTHES_MEMORY * np.nan_to_num(seen.clothes - self.clothes)
        self.clothes = np.where(np.isnan(blended), seen.clothes, blended)
        self.t, self.place, self.size = seen.t, seen.place, (self.size + seen.size) / 2
