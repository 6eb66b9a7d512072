"""Square, turned windows on a picture: what every network is shown."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from edged.records.arrays import Floats, Image


@dataclass(frozen=True, slots=True)
class Crop:
    """A square of `side` pixels centred on `x`, `y`. Its rows slope down by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def whole(cls, image: Image) -> "Crop":
        height, width = image.shape[:2]
        return cls(width / 2, height / 2, max(width, height))

    def cut(self, image: Image, size: int, border: int = cv2.BORDER_CONSTANT) -> Image:
        """Return the crop of a BGR picture as RGB, [size, size, 3]."""
        # OpenCV puts pixel centres at whole numbers, and we put pixel corners there.
        origin = self.to_image(np.full(2, 0.5 / size)) - 0.5
        matrix = np.column_stack([self._axes().T / size, origin])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)
        return cast("Image", cv2.cvtColor(cut, cv2.COLOR_BGR2RGB))

    def to_image(self, points: Floats) -> Floats:
        """Map [..., 2] points from shares of the crop to pixels of the picture."""
        pixels: Floats = (points - 0.5) @ self._axes() + np.array([self.x, self.y])
        return pixels

    def _axes(self) -> Floats:
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        return np.array([[cos, sin], [-sin, cos]])
