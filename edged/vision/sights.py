"""One person in one picture: a posed body, or a face or head whose body cannot be read."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Floats, Image
from edged.records.observations import POSE_NETWORK, Box, Look, Observation
from edged.vision.clothes import has_colour, read_clothes
from edged.vision.crops import Crop
from edged.vision.detectors import Detection, detect
from edged.vision.pose import ANKLES, HIPS, KNEES, MOST_TILT, SHOULDERS, Pose, crop_for, crop_under, read_pose

PRESENT = 0.5
SURE_PERSON = 0.65  # the detector gives a table leg up to 0.56, and people seen from behind 0.7 or more
PLAIN_PERSON, UPRIGHT = 0.8, math.radians(30)  # the detector is believed alone, as when legs are out of view
SURE_FACE = 0.7
HEAD_CROP = 2.6  # head sides: the face is found even when the pose is half a head off
SAME_HEAD = 0.7  # head sides
SAME_PART = 0.06  # crop sides
OFF_CENTRE = 0.1  # crop sides
# Of a box. Lower loses someone who walks beside another, but the readings of a huddled body differ more.
INSIDE, INSIDE_HUDDLED = 0.75, 0.55


@dataclass(frozen=True, slots=True)
class Sight:
    """Where someone is, in pixels. `proven`: a detector, and not only the pose network, saw a person."""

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
        return cls(pose.head, pose.head_side, pose.presence, _box(image, pose.bounds), pose, face, proven)

    @classmethod
    def of_face(cls, image: Image, face: Detection) -> "Sight":
        centre = np.array(face.centre)
        bounds = np.tile(centre, 2) + face.side * np.array([-0.7, -0.9, 0.7, 0.8])
        return cls(
            centre, 1.2 * face.side, face.score, _box(image, bounds), None, face, face.score > SURE_FACE
        )

    @classmethod
    def of_head(cls, image: Image, person: Detection) -> "Sight":
        x, y = person.points[0]
        across, down = crop_for(person).side * np.array([0.13, 0.4])
        box = _box(image, np.array([x - across, y - down, x + across, y + down]))
        return cls(np.array(person.centre), 0.7 * person.side, PLAIN_PERSON, box, proven=True)

    def same_person(self, other: "Sight") -> bool:
        if self.pose is None or other.pose is None:
            return self.has_head_at(other.head) or other.has_head_at(self.head)
        parts = (SHOULDERS, HIPS, KNEES, ANKLES)
        near = SAME_PART * max(self.pose.crop.side, other.pose.crop.side)
        shoulders, *lower = (
            math.dist(self.pose.middle(part), other.pose.middle(part)) < near for part in parts
        )
        return (shoulders and self.has_head_at(other.head)) or shoulders + sum(lower) >= 3

    def part_of(self, other: "Sight") -> bool:
        """Whether this may be no more than a second reading of the other, or of some of their limbs."""
        if self.face is not None or self.pose is None or other.pose is None:
            return False
        return self.box.covered_by(other.box.grown(0.05)) > (INSIDE_HUDDLED if other.pose.huddled else INSIDE)

    def is_at(self, person: Detection) -> bool:
        """Whether the person detector found this same person."""
        if self.pose and math.dist(self.pose.middle(HIPS), person.points[0]) < self.head_side:
            return math.dist(self.head, person.centre) < 2 * self.head_side
        return self.has_head_at(person.centre)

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


def pose_in(networks: Networks, image: Image, crop: Crop) -> Sight | None:
    """Read the joints of whoever the crop frames."""
    pose = read_pose(networks.pose_landmarks, image, crop)
    sight = Sight.of_pose(image, pose)
    return sight if pose.presence > PRESENT and sight.box.width * sight.box.height > 0 else None


def follow_pose(networks: Networks, image: Image, crop: Crop) -> Sight | None:
    """Read the joints, and once more if the person proves to be off the crop's middle, where they err."""
    sight = pose_in(networks, image, crop)
    if sight and sight.pose and math.dist(sight.pose.middle(HIPS), (crop.x, crop.y)) > OFF_CENTRE * crop.side:
        return pose_in(networks, image, sight.pose.crop)
    return sight


def people_in(networks: Networks, image: Image, crop: Crop, known: list[Sight]) -> list[Sight]:
    """Detect people, upright or lying, and read the joints of those who are not known."""
    found = []
    for person in detect(networks.pose_detector, image, crop):
        framing = crop_for(person)
        if abs(framing.angle) > MOST_TILT or any(sight.is_at(person) for sight in known):
            continue
        sight = pose_in(networks, image, framing)
        if sight and sight.pose:
            found.append(replace(sight, proven=person.score > SURE_PERSON and sight.pose.convincing))
        elif person.score > PLAIN_PERSON and abs(framing.angle) < UPRIGHT:
            found.append(Sight.of_head(image, person))
    return found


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


def is_a_person(networks: Networks, image: Image, sight: Sight, *, known: bool) -> bool:
    """Ask the detectors for a second opinion, since the pose network will follow furniture too."""
    faces = faces_near(networks, image, sight)
    if faces and faces[0].score > SURE_FACE and sight.has_head_at(faces[0].centre):
        return True
    if sight.pose is None or not (known or sight.pose.convincing):
        return False
    crop = sight.pose.crop
    people = detect(
        networks.pose_detector, image, Crop(crop.x, crop.y, 1.3 * crop.side, crop.angle), SURE_PERSON
    )
    return any(math.dist(person.centre, sight.head) < 1.5 * sight.head_side for person in people)


def _box(image: Image, bounds: Floats) -> Box:
    left, top, right, bottom = (bounds / np.tile(image.shape[1::-1], 2)).clip(0, 1).tolist()
    return Box(left, top, right - left, bottom - top)
