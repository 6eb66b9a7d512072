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

    @classmethod
    def tiles(cls, image: Image, side: float, overlap: float) -> list["Crop"]:
        """Cover a picture with squares that overlap by at least this share."""
        stride = (1 - overlap) * side
        rows, columns = (
            np.linspace(side / 2, length - side / 2, max(1, math.ceil(1 + (length - side) / stride)))
            for length in image.shape[:2]
        )
        return [cls(x, y, side) for y in rows.tolist() for x in columns.tolist()]

    def cut(self, image: Image, size: int, border: int = cv2.BORDER_CONSTANT) -> Image:
        """Return the crop of a BGR picture as RGB, [size, size, 3]."""
        # OpenCV puts pixel centres at whole numbers, and we put pixel corners there.
        cos, sin = self.side / size * math.cos(self.angle), self.side / size * math.sin(self.angle)
        reach = (size - 1) / 2
        matrix = np.array(
            [[cos, -sin, self.x - 0.5 - reach * (cos - sin)], [sin, cos, self.y - 0.5 - reach * (sin + cos)]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cut = cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)
        return cast("Image", cv2.cvtColor(cut, cv2.COLOR_BGR2RGB))

    def to_image(self, points: Floats) -> Floats:
        """Map [..., 2] points from shares of the crop to pixels of the picture."""
        cos, sin = self.side * math.cos(self.angle), self.side * math.sin(self.angle)
        pixels: Floats = (points - 0.5) @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y)
        return pixels
