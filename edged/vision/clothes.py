"""The colours of a person's torso and legs."""

import cv2
import numpy as np

from edged.records.arrays import Floats, Image
from edged.vision.pose import HIPS, KNEES, SHOULDERS, VISIBLE, Pose

GREY_CHROMA = 2.0  # a picture whose channels differ by less is infrared, or black and white
LEAST_IN_PICTURE = 0.4  # of a garment's samples


def _torso_weights() -> Floats:
    """Spread samples between the shoulders and the hips, clear of the neck and the outline."""
    across, down = (grid.ravel() for grid in np.meshgrid(np.linspace(0.2, 0.8, 7), np.linspace(0.2, 0.8, 9)))
    return np.column_stack(
        [(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down]
    )


def _thigh_weights() -> Floats:
    down = np.linspace(0.3, 1.0, 16)
    return np.kron(np.column_stack([1 - down, down]), np.eye(2)).astype(np.float64)


# Each garment: its corner joints, how they mix into sample points, and which of them must be seen.
GARMENTS = ((SHOULDERS + HIPS, _torso_weights(), SHOULDERS), (HIPS + KNEES, _thigh_weights(), KNEES))


def has_colour(image: Image) -> bool:
    """Tell a colour picture from a grey or infrared one."""
    step = max(image.shape[0] // 24, 1)
    return float(np.percentile(np.ptp(image[::step, ::step], axis=2), 90)) > 3 * GREY_CHROMA


def read_clothes(image: Image, pose: Pose, *, colour: bool) -> Floats:
    """Return [2, 4]: for torso and legs the median CIE L, a and b, and the spread of L. NaN is unknown."""
    height, width = image.shape[:2]
    clothes = np.full((2, 4), np.nan, dtype=np.float32)
    for row, (corners, weights, needed) in enumerate(GARMENTS):
        points = (weights @ pose.points[corners]).astype(int)
        points = points[((points >= 0) & (points < (width, height))).all(axis=1)]
        if pose.visibility[needed].max() > VISIBLE and len(points) > LEAST_IN_PICTURE * len(weights):
            lab = cv2.cvtColor(image[None, points[:, 1], points[:, 0]], cv2.COLOR_BGR2Lab)[0]
            ordered = np.sort(lab, axis=0) * (100 / 255, 1, 1) - (0, 128, 128)
            quarter = len(ordered) // 4
            clothes[row] = (
                *ordered[len(ordered) // 2],
                (ordered[-quarter - 1, 0] - ordered[quarter, 0]) / 1.35,
            )
    if not colour:
        clothes[:, 1:3] = np.nan
    return clothes
