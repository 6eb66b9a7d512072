"""One person in one picture: a posed body, or a face with no body in view."""

import math
from dataclasses import dataclass

import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Floats, Image
from edged.records.observations import POSE_NETWORK, Box, Look, Observation
from edged.vision.clothes import has_colour, read_clothes
from edged.vision.crops import Crop
from edged.vision.detectors import Detection, detect
from edged.vision.pose import SHOULDERS, Pose, crop_for, crop_under, read_pose

PRESENT = 0.5
SURE_PERSON = (
    0.65  # the person detector gives a table leg up to 0.56, and people seen from behind 0.7 or more
)
SURE_FACE = 0.7
HEAD_CROP = 2.6  # head sides: the face is found even when the pose is half a head off
SAME_HEAD = 0.7  # head sides
SAME_BODY = 0.07  # crop sides, between matching joints


@dataclass(frozen=True, slots=True)
class Sight:
    """Where someone is, in pixels. `proven` means that a detector, not only the pose network, saw a person."""

    head: Floats
    head_side: float
    confidence: float
    box: Box
    pose: Pose | None = None
    face: Detection | None = None
    proven: bool = False

    @classmethod
    def of_pose(
        cls, image: Image, pose: Pose, face: Detection | None = None, *, proven: bool = False
    ) -> "Sight":
        return cls(pose.head, pose.head_side, pose.presence, _box(image, pose.bounds()), pose, face, proven)

    @classmethod
    def of_face(cls, image: Image, face: Detection) -> "Sight":
        centre = np.array(face.centre)
        bounds = np.tile(centre, 2) + face.side * np.array([-0.7, -0.9, 0.7, 0.8])
        return cls(
            centre, 1.2 * face.side, face.score, _box(image, bounds), None, face, face.score > SURE_FACE
        )

    def same_person(self, other: "Sight") -> bool:
        if self.pose is None or other.pose is None:
            return self.has_head_at(other.head) or other.has_head_at(self.head)
        side = max(self.pose.crop.side, other.pose.crop.side)
        apart = np.linalg.norm(self.pose.points - other.pose.points, axis=1)
        shoulders = math.dist(self.pose.middle(SHOULDERS), other.pose.middle(SHOULDERS))
        one_trunk = self.has_head_at(other.head) and shoulders < self.head_side
        return one_trunk or float(np.median(apart[11:])) < SAME_BODY * side

    def has_head_at(self, point: Floats | tuple[float, float]) -> bool:
        return math.dist(self.head, point) < SAME_HEAD * self.head_side

    def observation(
        self, image: Image, face: Look | None, follows: int | None = None, *, proven: bool, alive: bool
    ) -> Observation:
        size = np.array(image.shape[1::-1])
        x, y = (self.head / size).tolist()
        outline = body = clothes = None
        if self.pose is not None:
            outline = np.column_stack([self.pose.points / size, self.pose.visibility])
            body = Look(POSE_NETWORK, self.pose.joints)
            clothes = read_clothes(image, self.pose, colour=has_colour(image))
        confidence = self.confidence if proven else 0.0
        return Observation(follows, self.box, (x, y), outline, confidence, alive, body, face, clothes)


def pose_in(networks: Networks, image: Image, crop: Crop, *, proven: bool = False) -> Sight | None:
    """Read the joints of whoever the crop frames."""
    pose = read_pose(networks.pose_landmarks, image, crop)
    sight = Sight.of_pose(image, pose, proven=proven)
    return sight if pose.presence > PRESENT and sight.box.width * sight.box.height > 0 else None


def people_in(networks: Networks, image: Image, crop: Crop, known: list[Sight]) -> list[Sight]:
    """Detect people, however they are turned, and read the joints of those who are not known."""
    found = (
        pose_in(networks, image, crop_for(person), proven=person.score > SURE_PERSON)
        for person in detect(networks.pose_detector, image, crop)
        if not any(sight.has_head_at(person.centre) for sight in known)
    )
    return [sight for sight in found if sight is not None]


def owner_of(networks: Networks, image: Image, face: Detection) -> Sight:
    """Find the body under a face, or make do with the face."""
    body = pose_in(networks, image, crop_under(face))
    if body is None or body.pose is None or not body.has_head_at(face.centre):
        return Sight.of_face(image, face)
    return Sight.of_pose(image, body.pose, face, proven=face.score > SURE_FACE)


def faces_near(networks: Networks, image: Image, sight: Sight) -> list[Detection]:
    """Detect the faces around someone's head, the nearest first."""
    angle = sight.face.roll if sight.face else sight.pose.crop.angle if sight.pose else 0.0
    crop = Crop(float(sight.head[0]), float(sight.head[1]), HEAD_CROP * sight.head_side, angle)
    faces = detect(networks.near_face_detector, image, crop)
    return sorted(faces, key=lambda face: math.dist(face.centre, sight.head))


def is_a_person(networks: Networks, image: Image, sight: Sight) -> bool:
    """Ask the detectors for a second opinion, since the pose network will follow furniture too."""
    faces = faces_near(networks, image, sight)
    if faces and faces[0].score > SURE_FACE and sight.has_head_at(faces[0].centre):
        return True
    if sight.pose is None:
        return False
    crop = sight.pose.crop
    people = detect(
        networks.pose_detector, image, Crop(crop.x, crop.y, 1.3 * crop.side, crop.angle), SURE_PERSON
    )
    return any(math.dist(person.centre, sight.head) < 1.5 * sight.head_side for person in people)


def _box(image: Image, bounds: Floats) -> Box:
    left, top, right, bottom = (bounds / np.tile(image.shape[1::-1], 2)).clip(0, 1).tolist()
    return Box(left, top, right - left, bottom - top)
