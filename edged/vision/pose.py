"""One person's joints, from the pose network."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edged.models.networks import Network
from edged.records.arrays import Floats, Image
from edged.vision.crops import Crop
from edged.vision.detectors import Detection

NOSE = 0
EARS, SHOULDERS, HIPS, KNEES, ANKLES = [7, 8], [11, 12], [23, 24], [25, 26], [27, 28]
FACE = slice(0, 11)
JOINTS = 33  # the next two landmarks frame the crop for the following look
CROP_MARGIN = 1.25  # the margin that the network was trained with
HUDDLED = 1.2  # heights over widths
MOST_TILT = math.radians(115)  # a little past lying flat


@dataclass(frozen=True)
class Pose:
    """`joints` is [33, 7], laid out as `Look` describes. `crop` frames the person for the next look."""

    presence: float
    joints: Floats
    crop: Crop

    @property
    def points(self) -> Floats:
        return self.joints[:, :2]

    @property
    def visibility(self) -> Floats:
        return self.joints[:, 3]

    @cached_property
    def head(self) -> Floats:
        return self.middle([NOSE, NOSE, *EARS])

    @cached_property
    def head_side(self) -> float:
        """The side, in pixels, of a box around the head."""
        neck = math.dist(self.head, self.middle(SHOULDERS))
        return max(1.3 * float(np.ptp(self.points[FACE], axis=0).max()), 0.9 * neck, self.crop.side / 12)

    @property
    def faces_camera(self) -> bool:
        """Whether the nose is nearer than the ears, or at least not far behind them."""
        forward = self.joints[NOSE, 4:] - self.joints[EARS, 4:].mean(axis=0)
        return bool(forward[2] < 0.2 * np.linalg.norm(forward))

    @property
    def convincing(self) -> bool:
        """Whether this may start a track. A hand can pass for a tilted body, but with less presence."""
        tilt = abs(self.crop.angle)
        return tilt < MOST_TILT and self.presence > (0.98 if tilt < math.pi / 4 else 0.995)

    @property
    def huddled(self) -> bool:
        """Whether the figure is about as wide as it is tall, or wider."""
        left, top, right, bottom = self.bounds.tolist()
        return bool(bottom - top < HUDDLED * (right - left))

    @property
    def whole(self) -> bool:
        """Whether the figure stands in the picture from head to foot."""
        return bool(self.visibility[[NOSE, *ANKLES]].min() > 0) and not self.huddled

    def middle(self, joints: list[int]) -> Floats:
        middle: Floats = self.points[joints].sum(axis=0) / len(joints)
        return middle

    @cached_property
    def bounds(self) -> Floats:
        """The left, top, right and bottom of the whole figure, in pixels."""
        margin = self.head_side / 2
        points = np.vstack([self.points, self.head - margin, self.head + margin])
        flesh = margin * np.array([0.6, 0.2])
        return np.concatenate([points.min(axis=0) - flesh, points.max(axis=0) + flesh])

    def moved(self, by: Floats) -> Crop:
        return replace(self.crop, x=self.crop.x + float(by[0]), y=self.crop.y + float(by[1]))


def read_pose(network: Network, image: Image, crop: Crop) -> Pose:
    """Run the landmark network on a crop that should hold one upright person."""
    landmarks, presence, metric = network(crop.cut(image, network.size))
    points = crop.to_image(landmarks[:, :2] / network.size)
    height, width = image.shape[:2]
    in_picture = ((points >= 0) & (points < (width, height))).all(axis=1)
    visibility = in_picture / (1 + np.exp(-landmarks[:, 3].clip(-30, 30)))
    cos, sin = math.cos(crop.angle), math.sin(crop.angle)
    level = metric @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    joints = np.column_stack([points, landmarks[:, 2] * crop.side / network.size, visibility, level])
    return Pose(
        float(presence[0]), joints[:JOINTS].astype(np.float32), _framing(*points[JOINTS : JOINTS + 2])
    )


def crop_for(person: Detection) -> Crop:
    """Frame someone whom the person detector found."""
    return _framing(*person.points[:2])


def crop_under(face: Detection) -> Crop:
    """Frame the upright body that would carry a face."""
    centre, down = np.array(face.centre), np.array([0, face.side])
    return _framing(centre + 3.6 * down, centre - 0.9 * down)


def _framing(hips: Floats, top: Floats) -> Crop:
    across, down = (top - hips).tolist()
    side = max(2 * CROP_MARGIN * math.hypot(across, down), 1.0)
    return Crop(float(hips[0]), float(hips[1]), side, math.atan2(across, -down))
