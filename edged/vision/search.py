"""Find people who are not followed yet: around motion at once, and everywhere now and then."""

import itertools
import math
from collections import deque

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Box
from edged.vision.crops import Crop
from edged.vision.detectors import detect
from edged.vision.motion import Blob, Motion
from edged.vision.ration import Ration
from edged.vision.sights import SURE_FACE, Sight, owner_of, people_in, pose_in

SWEEP_EVERY_S = 40.0  # for people who have hardly moved since the camera opened or the light came on
TILE = 0.62  # of the picture's shorter side; smaller finds farther faces, with more tiles
TILES_A_LOOK = 3
BLOBS_A_LOOK = 3
LEAST_BLOB_SIDE = 0.08  # of the picture's height
FRINGE = 0.6  # a blob this much shorter than the person whom it touches is their limb or shadow
WALKER_PRESENCE = 0.8
# Widths over heights: the edge of a curtain, and someone who is only beginning to come in from the side.
SLIVER, ENTERING = 0.15, 0.22


class Search:
    """Decides where to run the detectors."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._sweep: deque[Crop | None] = deque()
        self._swept_t = -math.inf
        self._ration = Ration()

    @property
    def sweeping(self) -> bool:
        return bool(self._sweep)

    def find(
        self, t: float, image: Image, motion: Motion, known: list[Sight], taken: list[Box]
    ) -> list[Sight]:
        """Return people other than the `known`. Motion inside the `taken` boxes is accounted for."""
        found: list[Sight] = []

        def keep(sights: list[Sight]) -> bool:
            before = len(found)
            for sight in sights:
                if not any(sight.same_person(other) or sight.part_of(other) for other in (*known, *found)):
                    found.append(sight)
            return len(found) > before

        self._ration.advance(t, image.shape[1] / image.shape[0], [sight.box for sight in known])
        blobs = sorted(motion.blobs(taken), key=lambda blob: (not blob.solid, not _tall(image, blob.box)))
        granted = (
            blob
            for blob in blobs
            if _could_be_someone(image, blob, taken + [sight.box for sight in found])
            and self._ration.grants(blob)
        )
        for blob in itertools.islice(granted, BLOBS_A_LOOK):
            if not keep(self._around(image, blob.box, known + found)):
                self._ration.missed(blob)

        if not self._sweep and t - self._swept_t > (2.0 if motion.upheaval else SWEEP_EVERY_S):
            self._sweep, self._swept_t = deque([None, *_tiles(image)]), t
        for _ in range(min(TILES_A_LOOK, len(self._sweep))):
            keep(self._in_tile(image, self._sweep.popleft(), known + found))
        return found

    def _around(self, image: Image, box: Box, known: list[Sight]) -> list[Sight]:
        """A tall blob frames a walker well enough to do without the detector."""
        height, width = image.shape[:2]
        x, y = box.centre[0] * width, box.centre[1] * height
        across, down = box.width * width, box.height * height
        if _tall(image, box):
            walker = pose_in(self._networks, image, Crop(x, y, 1.35 * down))
            if walker is not None and walker.confidence > WALKER_PRESENCE:
                return [walker]
        side = min(max(1.8 * max(across, down), 0.3 * height), max(width, height))
        return people_in(self._networks, image, Crop(x, y, side), known)

    def _in_tile(self, image: Image, tile: Crop | None, known: list[Sight]) -> list[Sight]:
        """Look for bodies in the whole picture, or for faces in one tile."""
        if tile is None:
            return people_in(self._networks, image, Crop.whole(image), known)
        return [
            owner_of(self._networks, image, face)
            for face in detect(self._networks.face_detector, image, tile, SURE_FACE)
            if not any(sight.has_head_at(face.centre) for sight in known)
        ]


def _tall(image: Image, box: Box) -> bool:
    return bool(box.height * image.shape[0] > 1.4 * box.width * image.shape[1])


def _could_be_someone(image: Image, blob: Blob, people: list[Box]) -> bool:
    box, solid = blob
    across = box.width * image.shape[1] / image.shape[0]
    if (
        max(across, box.height) < LEAST_BLOB_SIDE
        or across < (ENTERING if box.at_side else SLIVER) * box.height
    ):
        return False
    touched = [person for person in people if box.covered_by(person.grown(0.1)) > 0]
    return not touched or (solid and all(box.height > FRINGE * person.height for person in touched))


def _tiles(image: Image) -> list[Crop]:
    """The whole picture, for large faces, and then overlapping squares that cover it."""
    height, width = image.shape[:2]
    side = max(TILE * min(height, width), max(height, width) / 6)
    # The detector sees a small picture at full detail already.
    tiles = Crop.tiles(image, side, overlap=0.2) if max(height, width) > 256 else []
    return [Crop.whole(image), *tiles]
