"""A pinhole view of the room, and shaded shapes to draw in it.

The room is in metres: x runs to the right, y up from the floor, and z toward the camera.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from edged.records.arrays import Floats, Image

Colour = tuple[int, int, int]  # blue, green, red

CAMERA = np.array([0.0, 1.25, 4.2])
FOCAL_LENGTH = 1.3  # in picture heights
HORIZON = 0.4  # how far down the picture the camera's own height lies
_SUBPIXEL_BITS = 4
_ANGLES = np.linspace(0, 2 * np.pi, 20, endpoint=False)
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
# A round thing is drawn several times, each smaller and lighter: (share of its size, brightness).
_SHADES = ((1.0, 0.74), (0.84, 0.88), (0.6, 1.0))
_LIGHT = np.array([-0.6, -0.4])  # where on a shape the lightest part lies


def project(points: ArrayLike, width: int, height: int) -> Floats:
    """Take [..., 3] points of the room to [..., 2] pixels."""
    seen = np.asarray(points) - CAMERA
    flat = seen[..., :2] * (1, -1) / -seen[..., 2:]
    pixels: Floats = flat * FOCAL_LENGTH * height + (width / 2, HORIZON * height)
    return pixels


def shade(colour: Colour, brightness: float) -> Colour:
    """Darken or lighten a colour."""
    blue, green, red = (min(255, round(level * brightness)) for level in colour)
    return blue, green, red


@dataclass(frozen=True, slots=True)
class Canvas:
    """Draws into a picture. What is drawn later covers what was drawn before."""

    image: Image

    def pixels(self, points: ArrayLike) -> Floats:
        return project(points, self.image.shape[1], self.image.shape[0])

    def disc(self, centre: ArrayLike, across_m: float, up_m: float | None = None) -> Floats:
        """Give the outline, in pixels, of a ball or an egg with these radii."""
        ring = np.column_stack(
            [CIRCLE * (across_m, across_m if up_m is None else up_m), np.zeros(len(CIRCLE))]
        )
        return self.pixels(np.asarray(centre) + ring)

    def fill(self, outline: Floats, colour: Colour) -> None:
        """Fill the convex hull of some pixels."""
        hull = cv2.convexHull(_fixed(outline))
        cv2.fillConvexPoly(self.image, hull, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def panel(self, corners: ArrayLike, colour: Colour) -> None:
        """Fill a flat shape in the room."""
        self.fill(self.pixels(corners), colour)

    def line(self, points: ArrayLike, colour: Colour, width_m: float) -> None:
        first = np.asarray(points)[0]
        width = np.ptp(self.disc(first, width_m / 2)[:, 0])
        path = [_fixed(self.pixels(points))]
        cv2.polylines(self.image, path, False, colour, max(1, round(width)), cv2.LINE_AA, _SUBPIXEL_BITS)  # noqa: FBT003

    def solid(self, rings: list[Floats], colour: Colour) -> None:
        """Draw one outline, or the body that joins each to the next, shaded as a whole."""
        outlines = np.array(rings)
        middles = outlines.mean(axis=1, keepdims=True)
        lit = middles + _LIGHT * np.ptp(outlines, axis=1, keepdims=True) / 2
        for size, brightness in _SHADES:
            shrunk = lit + size * (outlines - lit)
            for first in range(max(1, len(rings) - 1)):
                self.fill(shrunk[first : first + 2].reshape(-1, 2), shade(colour, brightness))

    def limb(self, points: list[Floats], radii_m: Floats, colour: Colour) -> None:
        self.solid([self.disc(*ball) for ball in zip(points, radii_m.tolist(), strict=True)], colour)

    def shadow(self, x: float, z: float, radius_m: float) -> None:
        """Darken the floor under something, softly."""
        ring = np.column_stack([x + radius_m * CIRCLE[:, 0], 0 * _ANGLES, z + 0.7 * radius_m * CIRCLE[:, 1]])
        outline = self.pixels(ring)
        left, top = np.clip(outline.min(axis=0), 0, None).astype(int)
        right, bottom = np.clip(outline.max(axis=0), 0, None).astype(int)
        floor = self.image[top:bottom, left:right]
        rows, columns = np.ogrid[top : top + floor.shape[0], left : left + floor.shape[1]]
        (centre_x, centre_y), (half_x, half_y) = outline.mean(axis=0), np.ptp(outline, axis=0) / 2
        far = ((columns - centre_x) / half_x) ** 2 + ((rows - centre_y) / half_y) ** 2
        floor[:] = floor * (1 - 0.3 * np.clip(1 - far, 0, 1))[..., None]


def _fixed(pixels: Floats) -> NDArray[np.int32]:
    return np.round(pixels * (1 << _SUBPIXEL_BITS)).astype(np.int32)
