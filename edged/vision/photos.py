"""Find every face in a still picture, from a tight head crop to a small figure in a large photo."""

import math
from collections.abc import Sequence
from dataclasses import replace

from edged.models.networks import Network, Networks
from edged.records.arrays import Image
from edged.records.observations import FACE_CONDITIONS, Look
from edged.vision.crops import Crop
from edged.vision.detectors import Detection, detect
from edged.vision.face_reader import CLEAR_PRESENCE, FaceReader, shrunk

MIN_SCORE = 0.3  # low, because the mesh has the last word on what is a face
PADDING = 1.6  # the detectors expect a margin round a head, which tight crops lack
TILINGS = (2.5, 6.0)  # tiles across the picture; a face must fill about a twelfth of a tile to be found
MIN_TILE_PX = 240  # a smaller tile shows no face that is large enough to use
TURNS = tuple(math.radians(degrees) for degrees in (45, -45, 90, -90, 180))
# A further face must be plain, and not far smaller than the first. A false one would bar an enrolment.
OTHER_SCORE, OTHER_PRESENCE, OTHER_SIDE = 0.5, 6.0, 0.2

Found = tuple[Detection, Look]


def faces_in_photo(image: Image, networks: Networks) -> list[Found]:
    """Find and measure the faces of a BGR picture, the most prominent first."""
    reader, whole = FaceReader(networks), Crop.whole(image)
    far = networks.face_detector
    detections = _search(far, image, [replace(whole, side=PADDING * whole.side)])
    detections += _search(networks.near_face_detector, image, [replace(whole, side=1.2 * whole.side)])
    detections += _search(far, image, [whole])
    for side in (whole.side / across for across in TILINGS):
        if side >= MIN_TILE_PX:
            detections += _search(far, image, Crop.tiles(image, side, overlap=0.25))
    found = _read(reader, image, detections)
    if not any(_presence(look) >= CLEAR_PRESENCE for _, look in found):
        # Someone lies down, or the photo is on its side. So many more tries need a higher bar.
        turned = _search(far, image, [Crop(whole.x, whole.y, 1.3 * whole.side, turn) for turn in TURNS])
        found += [face for face in _read(reader, image, turned) if _presence(face[1]) >= CLEAR_PRESENCE]
    return _real(found)


def _search(network: Network, image: Image, crops: Sequence[Crop]) -> list[Detection]:
    """Run a detector on crops of one size, in a copy shrunk enough that fine detail does not alias."""
    scale = min(1.0, 1.5 * network.size / crops[0].side)
    small = shrunk(image, scale)
    return [
        Detection(
            face.score,
            (face.centre[0] / scale, face.centre[1] / scale),
            face.side / scale,
            face.points / scale,
        )
        for crop in crops
        for face in detect(
            network, small, Crop(scale * crop.x, scale * crop.y, scale * crop.side, crop.angle), MIN_SCORE
        )
    ]


def _read(reader: FaceReader, image: Image, detections: list[Detection]) -> list[Found]:
    """Measure each detection, the surest first, unless a clear face is already known there."""
    found: list[Found] = []
    for face in sorted(detections, key=lambda face: -face.score):
        if any(_overlap(face, known) and _presence(look) >= CLEAR_PRESENCE for known, look in found):
            continue
        if look := reader.read(image, face.centre, face.side, face.roll, photo=True):
            found.append((face, look))
    return found


def _real(found: list[Found]) -> list[Found]:
    """Keep the best reading of each face, and drop what is only doubtfully a further one."""
    distinct: list[Found] = []
    for face, look in sorted(found, key=lambda each: -_presence(each[1])):
        if not any(_overlap(face, known) for known, _ in distinct):
            distinct.append((face, look))
    plain = [
        each for each in distinct if each[0].score >= OTHER_SCORE and _presence(each[1]) >= OTHER_PRESENCE
    ]
    ranked = sorted(plain or distinct[:1], key=lambda each: -each[0].side)
    return [each for each in ranked if each[0].side >= OTHER_SIDE * ranked[0][0].side]


def _overlap(one: Detection, other: Detection) -> bool:
    return math.dist(one.centre, other.centre) < 0.6 * max(one.side, other.side)


def _presence(look: Look) -> float:
    return float(look.values[FACE_CONDITIONS.index("presence") - len(FACE_CONDITIONS)])
