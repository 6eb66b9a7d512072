"""Turns the picture of a camera that is mounted on its side or upside down."""

from typing import cast

import cv2

from edged.records.arrays import Image

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def rotated(image: Image, degrees: int) -> Image:
    """Turn clockwise by 0, 90, 180 or 270 degrees."""
    return cast("Image", cv2.rotate(image, _TURNS[degrees])) if degrees else image
