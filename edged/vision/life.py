"""Tell a person who sits very still from a portrait: only the person shifts against the surroundings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edged.records.arrays import Floats, Image
from edged.records.observations import Box
from edged.vision.crops import Crop

PATCH, CELL = 48, 8  # pixels on a side
LEAST_SHIFT = 0.2  # patch pixels; lower confirms still people sooner, and lets codec flicker through
LEAST_SIGNIFICANCE = 150.0  # what a shift explains, over the noise of one pixel; the blur inflates it tenfold
LEAST_NOISE = 0.25  # grey levels squared, since a codec repeats still pixels exactly
LEAST_CELLS = 3
EAGER_S, CHECK_EVERY_S = 3.0, 1.0  # a new head is checked at every look, and then seldom
PATCH_LASTS_S = 10.0  # over longer, the sun moves a shadow's edge
LAPSE_S = 180.0  # someone awake stirs sooner; someone who walked in is never held to this


@dataclass(frozen=True, slots=True)
class Patch:
    """A small grey picture of a head and shoulders, kept to compare with the same place later."""

    crop: Crop
    grey: Floats

    @classmethod
    def take(cls, image: Image, crop: Crop) -> "Patch":
        cut = cv2.cvtColor(crop.cut(image, 2 * PATCH, cv2.BORDER_REPLICATE), cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(cut.astype(np.float32), (PATCH, PATCH), interpolation=cv2.INTER_AREA)
        return cls(crop, np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.8), dtype=np.float64))

    def has_stirred(self, image: Image) -> bool:
        """Whether parts of it have moved. Noise, light, shadow and a shaking camera do not count."""
        # Shrinking a large head to the patch shrinks its noise too.
        least_shift = LEAST_SHIFT / math.sqrt(min(max(self.crop.side / PATCH, 1), 5))
        shifted = _shifted_cells(self.grey, Patch.take(image, self.crop).grey, least_shift)
        return bool(np.count_nonzero(shifted) >= LEAST_CELLS)


class Life:
    """Watches one head for signs of life."""

    def __init__(self, t: float) -> None:
        self.shown = False
        self._born_t = self._stirred_t = t
        self._checked_t = self._taken_t = -math.inf
        self._patch: Patch | None = None
        self._hidden = 0.0

    def lapsed(self, t: float) -> bool:
        """Whether it has been still for so long that whatever stirred before was not this."""
        return self.shown and t - self._stirred_t > LAPSE_S

    def confirm(self, t: float) -> None:
        """Take other proof, such as a walk across the room."""
        self.shown, self._stirred_t = True, t

    def watch(
        self, t: float, image: Image, head: Crop, others: Sequence[Box], passing: Sequence[Box]
    ) -> None:
        """Compare the head with how it looked, unless `others` or someone `passing` may differ instead."""
        eager = not self.shown and t - self._born_t < EAGER_S
        if not eager and (
            t - self._checked_t < CHECK_EVERY_S or (self.shown and t - self._stirred_t < PATCH_LASTS_S)
        ):
            return
        self._checked_t = t
        area = _area(image, head if self._patch is None else self._patch.crop)
        hidden = sum(area.covered_by(other.grown(0.1)) for other in others)
        if any(area.covered_by(other.grown(0.3)) > 0 for other in passing):
            self._patch = None
        elif self._patch is None or abs(hidden - self._hidden) > 0.1 or t - self._taken_t > PATCH_LASTS_S:
            self._patch, self._hidden, self._taken_t = Patch.take(image, head), hidden, t
        elif self._patch.has_stirred(image):
            self._patch = None
            self.confirm(t)


def _area(image: Image, crop: Crop) -> Box:
    height, width = image.shape[:2]
    left, top = crop.x - crop.side / 2, crop.y - crop.side / 2
    return Box(left / width, top / height, crop.side / width, crop.side / height)


def _shifted_cells(before: Floats, now: Floats, least_shift: float) -> Floats:
    """Regress each cell's change on its gradients, after what light and a common shift explain."""
    mean = (before + now) / 2
    down, across = np.gradient(mean)
    ramp = np.indices(mean.shape) % CELL
    light = _cells(np.stack([np.ones_like(mean), mean, *(ramp * mean)], axis=-1))
    rest = _cells(np.stack([now - before, across, down], axis=-1))
    rest = rest - light @ _solve(light, rest)
    change, slopes = rest[..., :1], rest[..., 1:]
    change = change - slopes @ _solve(slopes.reshape(-1, 2), change.reshape(-1, 1))
    explained = slopes @ _solve(slopes, change)
    energy = (explained**2).sum(axis=(1, 2))
    noise = max(float(np.median(((change - explained) ** 2).mean(axis=(1, 2)))), LEAST_NOISE)
    shifted: Floats = (energy > LEAST_SIGNIFICANCE * noise) & (
        energy > least_shift**2 * (slopes**2).sum(axis=(1, 2))
    )
    return shifted


def _cells(planes: Floats) -> Floats:
    """Cut [PATCH, PATCH, k] into [cells, CELL * CELL, k]."""
    count = PATCH // CELL
    return planes.reshape(count, CELL, count, CELL, -1).swapaxes(1, 2).reshape(count**2, CELL**2, -1)


def _solve(terms: Floats, targets: Floats) -> Floats:
    """Least squares over the last two axes, with a ridge for cells that are flat."""
    turned = terms.swapaxes(-1, -2)
    return np.linalg.solve(turned @ terms + 1e-3 * np.eye(terms.shape[-1]), turned @ targets)
