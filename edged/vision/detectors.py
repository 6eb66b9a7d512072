"""Decode the single-shot detectors, which find faces and the people under them."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from edged.models.networks import Network
from edged.records.arrays import Floats, Image
from edged.vision.crops import Crop

# For each input size, the detector's grids: (stride in pixels, anchors in each cell).
GRIDS = {224: ((8, 2), (16, 2), (32, 6)), 128: ((8, 2), (16, 6)), 192: ((4, 1),)}
SAME_OBJECT_OVERLAP = 0.3  # boxes that overlap more are averaged into one; lower merges heads held close


@dataclass(frozen=True, slots=True)
class Detection:
    """A face box in pixels, and the detector's key points, [n, 2].

    The face detectors give the eyes (the picture's left one first), nose, mouth and ears.
    The person detector gives the middle of the hips, and then a point above the head.
    """

    score: float
    centre: tuple[float, float]
    side: float
    points: Floats

    @property
    def roll(self) -> float:
        """The slope, in radians, of the line through the first two points: a face's eyes."""
        across, down = self.points[1] - self.points[0]
        return math.atan2(down, across)


def detect(
    network: Network, image: Image, crop: Crop, min_score: float = 0.5, border: int = cv2.BORDER_CONSTANT
) -> list[Detection]:
    """Find what a detector network knows in one crop of a BGR picture, best first."""
    raw, logits = network(crop.cut(image, network.size, border))
    kept = np.flatnonzero(logits > math.log(min_score / (1 - min_score)))
    kept = kept[np.argsort(-logits[kept])]
    scores = 1 / (1 + np.exp(-logits[kept]))
    pairs = raw[kept].reshape(len(kept), raw.shape[1] // 2, 2) / network.size
    sizes = pairs[:, 1]
    points = np.delete(pairs, 1, axis=1) + _anchors(network.size)[kept, None]
    found = []
    while len(scores):
        same = _overlap_with_first(points[:, 0], sizes) > SAME_OBJECT_OVERLAP
        same[0] = True
        mean = crop.to_image(np.average(points[same], axis=0, weights=scores[same]))
        side = crop.side * float(np.average(sizes[same], axis=0, weights=scores[same]).mean())
        found.append(Detection(float(scores[0]), (float(mean[0, 0]), float(mean[0, 1])), side, mean[1:]))
        scores, sizes, points = scores[~same], sizes[~same], points[~same]
    return found


@cache
def _anchors(size: int) -> Floats:
    grids = []
    for stride, repeats in GRIDS[size]:
        centres = (np.arange(size // stride) + 0.5) * stride / size
        grids.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(repeats, axis=0))
    return np.concatenate(grids)


def _overlap_with_first(centres: Floats, sizes: Floats) -> Floats:
    low, high = centres - sizes / 2, centres + sizes / 2
    shared = (np.minimum(high, high[0]) - np.maximum(low, low[0])).clip(min=0).prod(axis=1)
    areas = sizes.prod(axis=1)
    overlap: Floats = shared / np.maximum(areas + areas[0] - shared, 1e-9)
    return overlap
