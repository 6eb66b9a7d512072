"""Tell a person who sits very still from a portrait: only the person shifts against the surroundings."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edged.records.arrays import Floats, Image
from edged.vision.crops import Crop

PATCH, CELL = 48, 8  # pixels on a side
LEAST_SHIFT = 0.2  # patch pixels; lower confirms still people sooner, and lets codec flicker through
LEAST_SIGNIFICANCE = 150.0  # what a shift explains, over the noise of one pixel; the blur inflates it tenfold
LEAST_NOISE = 0.25  # grey levels squared, since a codec repeats still pixels exactly
LEAST_CELLS = 3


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
