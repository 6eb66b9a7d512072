"""Find people who are not followed yet: around motion at once, and everywhere now and then."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Box
from edged.vision.crops import Crop
from edged.vision.detectors import detect
from edged.vision.motion import Blob, Motion
from edged.vision.sights import SURE_FACE, Sight, owner_of, people_in, pose_in

SWEEP_EVERY_S = 40.0  # for people who have hardly moved since the camera opened or the light came on
TILE = 0.62  # of the picture's shorter side; smaller finds farther faces, with more tiles
TILES_A_LOOK = 3
BLOBS_A_LOOK = 3
LEAST_BLOB_SIDE = 0.08  # of the picture's height
FRINGE = 0.6  # a blob this much shorter than the person whom it touches is their limb or shadow
# Searches that find nobody are rationed, so that a pet or a curtain cannot take the CPU.
MISSES_IN_A_ROW, MISSES_A_SECOND = 8.0, 1.5
FAINT_MISSES, FAINT_COST = 1.5, 3.0  # a likely shadow is searched only from a nearly full ration
FIRST_REST_S, LONGEST_REST_S = 0.15, 5.0
SAME_SPOT = 0.75  # of a blob, inside a place that was searched
WALKER_PRESENCE = 0.8
# Widths over heights: the edge of a curtain, and someone who is only beginning to come in from the side.
SLIVER, ENTERING = 0.15, 0.22


@dataclass(slots=True)
class _Spot:
    """A place that was searched. The more often, the longer it rests."""

    box: Box
    t: float
    rest_s: float


class Search:
    """Decides where to run the detectors."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._sweep: deque[Crop | None] = deque()
        self._swept_t = -math.inf
        self._spots: list[_Spot] = []
        self._misses, self._t = 0.0, 0.0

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

        self._misses, self._t = (
            max(self._misses - MISSES_A_SECOND * (1 + len(known) / 2) * (t - self._t), 0),
            t,
        )
        self._spots = [spot for spot in self._spots if t - spot.t < 2 * LONGEST_REST_S]
        searched = 0
        blobs = sorted(motion.blobs(taken), key=lambda blob: (not blob.solid, not _tall(image, blob.box)))
        for blob in blobs:
            if searched == BLOBS_A_LOOK or self._misses > (MISSES_IN_A_ROW if blob.solid else FAINT_MISSES):
                break
            people = taken + [sight.box for sight in found]
            if _could_be_someone(image, blob, people) and self._rested(t, blob.box):
                searched += 1
                if not keep(self._around(image, blob.box, known + found)):
                    self._misses += 1 if blob.solid else FAINT_COST
        if not self._sweep and t - self._swept_t > (2.0 if motion.upheaval else SWEEP_EVERY_S):
            self._sweep, self._swept_t = deque([None, *_tiles(image)]), t
        for _ in range(min(TILES_A_LOOK, len(self._sweep))):
            keep(self._in_tile(image, self._sweep.popleft(), known + found))
        return found

    def _rested(self, t: float, box: Box) -> bool:
        for spot in self._spots:
            if box.covered_by(spot.box.grown(0.1)) > SAME_SPOT and spot.box.covered_by(box) > 0.2:
                if t - spot.t < spot.rest_s:
                    return False
                spot.t, spot.rest_s = t, min(2 * spot.rest_s, LONGEST_REST_S)
                return True
        self._spots.append(_Spot(box, t, FIRST_REST_S))
        return True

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
    columns, rows = (
        np.linspace(side / 2, length - side / 2, math.ceil((length - side) / (0.8 * side)) + 1).tolist()
        for length in (width, height)
    )
    # The detector sees a small picture at full detail already.
    tiles = [Crop(x, y, side) for y in rows for x in columns] if max(height, width) > 256 else []
    return [Crop.whole(image), *tiles]
