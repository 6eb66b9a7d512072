"""Looks at the faces of the evaluation data, and at spoilt copies that stand in for far and dim cameras."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Floats, Image
from edged.vision.detectors import Detection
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
        for values, spoilt in _looks(
            cast("Image", cv2.imread(str(data / photo))), networks, copies, seed=number
        )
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


def spoil(image: Image, face: Detection, random: np.random.Generator) -> tuple[Image, float]:
    """Imitate a camera across a room, and give the picture with its scale."""
    scale = min(1.0, np.exp(random.uniform(np.log(16), np.log(80))) / face.side)
    if random.random() < 0.4:  # movement
        length = 2 * round(face.side * random.uniform(0.01, 0.06)) + 1
        image = cast("Image", cv2.blur(image, (length, 1) if random.random() < 0.7 else (1, length)))
    light = cast(
        "Floats", cv2.GaussianBlur(shrunk(image, scale).astype(np.float32), (0, 0), random.uniform(0.3, 0.9))
    )
    if random.random() < 0.2:  # night vision: no colour, and skin as pale as in red light
        light = light[..., [2, 2, 2]]
    else:
        light *= np.exp(random.normal(0, 0.08, 3))
    slope = random.normal(0, 0.4) * np.linspace(-1, 1, light.shape[1])[:, None]  # a window to one side
    light = light * np.exp(slope + random.uniform(np.log(0.3), np.log(1.3)))
    light += random.uniform(0, 30) + random.normal(0, random.uniform(0, 4), (*light.shape[:2], 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 90))]
    _, packed = cv2.imencode(".jpg", light.clip(0, 255).astype(np.uint8), quality)
    return cast("Image", cv2.imdecode(packed, cv2.IMREAD_COLOR)), scale
