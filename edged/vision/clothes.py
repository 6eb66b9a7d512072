"""The colours of a person's torso and legs."""

import math

import cv2
import numpy as np

from edged.records.arrays import Floats, Image
from edged.records.observations import VISIBLE
from edged.vision.pose import HIPS, KNEES, SHOULDERS, Pose

GREY_CHROMA = 2.0  # a picture whose channels differ by less is infrared, or black and white
LEAST_SAMPLES = 14
ACROSS, DOWN = (grid.reshape(-1, 1) for grid in np.meshgrid(np.linspace(-1, 1, 9), np.linspace(0.2, 0.8, 7)))
THIGH = np.linspace(0.3, 1.0, 16).reshape(-1, 1, 1)
# In trunk lengths, either side of a line: a trunk seen side-on, and an arm, which is often bare.
HALF_TRUNK, HALF_ARM = 0.17, 0.08
ARMS = np.array([(11, 13), (13, 15), (12, 14), (14, 16)])


def has_colour(image: Image) -> bool:
    """Tell a colour picture from a grey or infrared one."""
    step = max(image.shape[0] // 24, 1)
    channels = image[::step, ::step].reshape(-1, 3).T.copy()
    return bool(np.count_nonzero(np.ptp(channels, axis=0) > 3 * GREY_CHROMA) > channels.shape[1] / 10)


def read_clothes(image: Image, pose: Pose, *, colour: bool) -> Floats:
    """Return [2, 4]: for torso and legs the median CIE L, a and b, and the spread of L. NaN is unknown."""
    height, width = image.shape[:2]
    clothes = np.full((2, 4), np.nan, dtype=np.float32)
    thighs = (pose.points[HIPS] + THIGH * (pose.points[KNEES] - pose.points[HIPS])).reshape(-1, 2)
    for row, (samples, needed) in enumerate(((_torso(pose), SHOULDERS), (thighs, KNEES))):
        points = samples[((samples >= 0) & (samples < (width, height))).all(axis=1)].astype(int)
        if pose.visibility[needed].max() > VISIBLE and len(points) >= LEAST_SAMPLES:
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


def _torso(pose: Pose) -> Floats:
    """Spread samples over the trunk, clear of the neck, the outline and the arms."""
    top, spine = pose.middle(SHOULDERS), pose.middle(HIPS) - pose.middle(SHOULDERS)
    length = max(math.hypot(*spine), 1.0)
    half = max(HALF_TRUNK, 0.27 * math.dist(*pose.points[SHOULDERS]) / length)
    points: Floats = top + DOWN * spine + ACROSS * half * np.array([spine[1], -spine[0]])
    starts, ends = pose.points[ARMS[pose.visibility[ARMS[:, 1]] > VISIBLE].T]
    bones, offsets = ends - starts, points[:, None] - starts
    along = ((offsets * bones).sum(axis=2) / np.maximum((bones**2).sum(axis=1), 1.0)).clip(0, 1)
    clear = np.linalg.norm(offsets - along[..., None] * bones, axis=2) > HALF_ARM * length
    return points.compress(clear.all(axis=1), axis=0)
