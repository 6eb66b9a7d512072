"""Which face belongs to whom, and when it is worth reading."""

import math
from dataclasses import dataclass

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Focus, Look
from edged.vision import pace
from edged.vision.face_reader import FaceReader
from edged.vision.sights import Sight, faces_near

LEAST_HEAD_PIXELS = 24.0  # the reader would refuse the face of a smaller head
CLOSER = 1.25  # a head this much larger than any read so far is worth a look at once


@dataclass(slots=True)
class FaceLog:
    """What has been tried on one person's face."""

    tried_t: float = -math.inf
    reads: int = 0
    misses: int = 0  # since the last read
    largest_head: float = 0.0

    def due(self, t: float, focus: Focus, sight: Sight) -> bool:
        if sight.head_side < LEAST_HEAD_PIXELS or (sight.pose and not sight.pose.faces_camera):
            return False
        closer = sight.head_side > CLOSER * self.largest_head
        return t - self.tried_t >= pace.face_gap_s(focus, 0 if closer else self.reads, self.misses)

    def note(self, t: float, sight: Sight, look: Look | None) -> None:
        self.tried_t = t
        if look is None:
            self.misses += 1
        else:
            self.reads, self.misses = self.reads + 1, 0
            self.largest_head = max(self.largest_head, sight.head_side)


def read_face(
    networks: Networks, image: Image, sight: Sight, others: list[Sight], *, fresh: bool
) -> Look | None:
    """Read the face on this head, unless it lies nearer to another. `fresh`: the sight is from this image."""
    faces = [sight.face] if fresh and sight.face else faces_near(networks, image, sight)
    if not faces or not sight.has_head_at(faces[0].centre):
        return None
    face = faces[0]
    if any(math.dist(other.head, face.centre) < math.dist(sight.head, face.centre) for other in others):
        return None
    return FaceReader(networks).read(image, face.centre, face.side, face.roll, photo=False)
