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


def fit_mesh(network: Network, image: Image, crop: Crop) -> Mesh:
    """Run the mesh network on one window of a BGR picture."""
    points, logit = network(crop.cut(image, network.size, cv2.BORDER_REPLICATE))
    shares = points / network.size
    return Mesh(np.column_stack([crop.to_image(shares[:, :2]), shares[:, 2] * crop.side]), float(logit[0]))
