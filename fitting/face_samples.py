"""Looks at the faces of the evaluation data, and at spoilt copies that stand in for far and dim cameras."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Floats, Image
from edged.vision.crops import Crop
from edged.vision.detectors import Detection
from edged.vision.face_mesh import CHIN, FOREHEAD, MARGIN, fit_mesh
from edged.vision.face_reader import FaceReader, shrunk
from edged.vision.photos import faces_in_photo

# Each set's photos, and the spoilt copies made of each. Sets with few photos of a person get more.
SETS = {"frmdb/*/posed/*": 4, "frmdb/*/cctv/*": 0, "orl/*/*": 2, "london/*/*": 4}


@dataclass(frozen=True)
class Samples:
    """n looks. `person` is like "orl/p01", and `photo` is the path under the data folder."""

    values: Floats
    person: np.ndarray
    photo: np.ndarray
    spoilt: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Samples":
        return Samples(self.values[rows], self.person[rows], self.photo[rows], self.spoilt[rows])


def collect(data: Path, networks: Networks) -> Samples:
    """Measure every photo and its spoilt copies. It takes a few minutes."""
    rows = [
        (values, "/".join(photo.parts[:2]), photo.as_posix(), spoilt)
        for pattern, copies in SETS.items()
        for number, photo in enumerate(sorted(path.relative_to(data) for path in data.glob(pattern)))
        for values, spoilt in _looks(cv2.imread(str(data / photo)), networks, copies, seed=number)
    ]
    return Samples(*(np.array(column) for column in zip(*rows, strict=True)))


def _looks(image: Image, networks: Networks, copies: int, seed: int) -> Iterator[tuple[Floats, bool]]:
    random = np.random.default_rng([seed, copies])
    for face, look in faces_in_photo(image, networks)[:1]:
        yield look.values, False
        for _ in range(copies):
            copy, scale = spoil(image, face, random)
            centre = scale * (np.array(face.centre) + random.normal(0, 0.04 * face.side, 2))
            if again := FaceReader(networks).read(
                copy, tuple(centre), scale * face.side, face.roll, photo=False
            ):
                yield again.values, True
        if copies:
            copy = with_glasses(image, face, networks, random)
            if again := FaceReader(networks).read(copy, face.centre, face.side, face.roll, photo=False):
                yield again.values, True


def with_glasses(image: Image, face: Detection, networks: Networks, random: np.random.Generator) -> Image:
    """Draw a pair of glasses. People put them on and off, and few in the data do so between photos."""
    window = Crop(*face.centre, MARGIN * face.side, face.roll)
    points = fit_mesh(networks.face_mesh, image, window).points
    eyes = np.array([points[[33, 133]].mean(axis=0), points[[362, 263]].mean(axis=0)])
    across, down = eyes[1] - eyes[0], points[CHIN] - points[FOREHEAD]
    apart = np.linalg.norm(across)
    down *= apart / np.linalg.norm(down)
    forward = np.cross(down, across) / apart
    turn = np.linspace(0, 2 * np.pi, 41)
    shape = np.column_stack([np.cos(turn), np.sin(turn)])
    shape = np.sign(shape) * np.abs(shape) ** random.uniform(0.45, 1) * (0.42, random.uniform(0.24, 0.38))
    rims = eyes[:, None] + shape @ np.array([across, down]) + 0.2 * forward + random.uniform(0, 0.1) * down
    bridge = np.array([rims[0, -4], rims[1, 23]])
    arms = [np.array([rims[0, 23], points[127]]), np.array([rims[1, -4], points[356]])]
    lenses, wires = (
        [np.round(16 * line[:, :2]).astype(np.int32) for line in part] for part in (rims, [bridge, *arms])
    )
    glare = cv2.fillPoly(image.copy(), lenses, [random.uniform(0, 255)] * 3, cv2.LINE_AA, shift=4)
    share = random.uniform(0, 0.25)
    thickness = max(1, round(apart * random.uniform(0.02, 0.09)))
    drawn = cv2.addWeighted(glare, share, image, 1 - share, 0)
    colour = [random.uniform(5, 70)] * 3
    cv2.polylines(drawn, lenses + wires, isClosed=False, color=colour, thickness=thickness, shift=4)
    return cv2.GaussianBlur(drawn, (0, 0), 0.6)


def spoil(image: Image, face: Detection, random: np.random.Generator) -> tuple[Image, float]:
    """Imitate a camera across a room, and give the picture with its scale."""
    scale = min(1.0, np.exp(random.uniform(np.log(16), np.log(80))) / face.side)
    if random.random() < 0.4:  # movement
        length = 2 * round(face.side * random.uniform(0.01, 0.06)) + 1
        image = cv2.blur(image, (length, 1) if random.random() < 0.7 else (1, length))
    light = cv2.GaussianBlur(shrunk(image, scale).astype(np.float32), (0, 0), random.uniform(0.3, 0.9))
    if random.random() < 0.2:  # night vision: no colour, and skin as pale as in red light
        light = light[..., [2, 2, 2]]
    else:
        light *= np.exp(random.normal(0, 0.08, 3))
    slope = random.normal(0, 0.4) * np.linspace(-1, 1, light.shape[1])[:, None]  # a window to one side
    light = light * np.exp(slope + random.uniform(np.log(0.3), np.log(1.3)))
    light += random.uniform(0, 30) + random.normal(0, random.uniform(0, 4), (*light.shape[:2], 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
    _, packed = cv2.imencode(".jpg", light.clip(0, 255).astype(np.uint8), quality)
    return cv2.imdecode(packed, cv2.IMREAD_COLOR), scale
