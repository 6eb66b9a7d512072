"""Fit the 468-point mesh to a face, and read from it how the head is turned."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edged.models.networks import Network
from edged.records.arrays import Floats, Image
from edged.vision.crops import Crop

MARGIN = 1.5  # the mesh network was trained on face boxes grown by this
# Points by the side of the picture that they lie on: outer eye corners, cheeks, and top and bottom.
LEFT_EYE, RIGHT_EYE, LEFT_CHEEK, RIGHT_CHEEK, FOREHEAD, CHIN = 33, 263, 234, 454, 10, 152
# Eye corners and the base of the nose, and where the embedder expects them, as x + iy in shares of its input.
ANCHORS = (263, 362, 33, 133, 2)
TARGETS = np.array([0.7397 + 0.3090j, 0.5974 + 0.3193j, 0.2471 + 0.3092j, 0.3894 + 0.3194j, 0.4934 + 0.5852j])
# The window's scale, its shift toward where the face looks, and its shift down: the best of a sweep on FRMDB.
ZOOM, LEAD, DROP = 0.9, 0.05, 0.02


@dataclass(frozen=True, slots=True)
class Mesh:
    """A face's [468, 3] points, as x, y and depth in pixels, and the logit that it is a face at all."""

    points: Floats
    presence: float

    @property
    def angles(self) -> tuple[float, float]:
        """Yaw and pitch in degrees: positive toward the picture's right, and downward."""
        across = self.points[[RIGHT_EYE, RIGHT_CHEEK]].sum(0) - self.points[[LEFT_EYE, LEFT_CHEEK]].sum(0)
        down = self.points[CHIN] - self.points[FOREHEAD]
        yaw = math.atan2(across[2], math.hypot(*across[:2]))
        pitch = math.atan2(down[2], math.hypot(*down[:2]))
        return math.degrees(yaw), math.degrees(pitch)

    @property
    def crop(self) -> Crop:
        """The window in which the mesh network would see this face best."""
        flat = self.points[:, 0] + 1j * self.points[:, 1]
        roll = float(np.angle(flat[RIGHT_EYE] - flat[LEFT_EYE]))
        upright = flat * np.exp(-1j * roll)
        low = complex(upright.real.min(), upright.imag.min())
        high = complex(upright.real.max(), upright.imag.max())
        centre = (low + high) / 2 * np.exp(1j * roll)
        return Crop(centre.real, centre.imag, MARGIN * max((high - low).real, (high - low).imag), roll)

    @property
    def aligned(self) -> Crop:
        """The window that puts the eyes and nose where the embedder expects them.

        Its size comes from the points' spread in three dimensions. A fit in the picture's plane zooms in
        as the head turns, which costs a profile a third of its distance from other people.
        """
        anchors = self.points[list(ANCHORS)]
        middle = anchors.mean(axis=0)
        spread, wanted = anchors - middle, TARGETS - TARGETS.mean()
        side = ZOOM * float(np.linalg.norm(spread) / np.linalg.norm(wanted))
        # The eyes of a head that is both turned and bowed slope though it is upright; its midline does not.
        eyes = np.vdot(wanted, spread[:, 0] + 1j * spread[:, 1])
        midline = complex(*(self.points[CHIN] - self.points[FOREHEAD])[:2]) / 1j
        roll = float(np.angle(eyes) + np.angle(midline * eyes.conjugate()) / 2)
        shift = complex(LEAD * math.sin(math.radians(self.angles[0])), DROP)
        centre = complex(*middle[:2]) + side * np.exp(1j * roll) * (0.5 + 0.5j - TARGETS.mean() + shift)
        return Crop(centre.real, centre.imag, side, roll)


def fit_mesh(network: Network, image: Image, crop: Crop) -> Mesh:
    """Run the mesh network on one window of a BGR picture."""
    points, logit = network(crop.cut(image, network.size, cv2.BORDER_REPLICATE))
    shares = points / network.size
    return Mesh(np.column_stack([crop.to_image(shares[:, :2]), shares[:, 2] * crop.side]), float(logit[0]))
