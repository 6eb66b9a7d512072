"""One picture to aim the camera by: a grid from 0 to 1, the ignore zones, and the faces found."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from edged.config import Config
from edged.control.node import read_zones
from edged.doctor.findings import Finding
from edged.files import write_private
from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.vision.photos import faces_in_photo

SMALL_FACE_PX = 60  # a narrower face counts for less
GRID, ZONE, GOOD, SMALL = (255, 255, 255), (40, 40, 230), (60, 200, 60), (0, 170, 255)  # BGR


def save_snapshot(path: Path, image: Image, config: Config, networks: Networks | None) -> Finding:
    """Write a JPEG or a PNG that only its owner can read. Faces are marked if there are `networks`."""
    faces = [face for face, _ in faces_in_photo(image, networks)] if networks else []
    drawn = _with_grid_and_zones(image, (*config.camera.ignore, *read_zones(config.node_dir)))
    for face in faces:
        corner = np.subtract(face.centre, face.side / 2).round().astype(int)
        colour = GOOD if face.side >= SMALL_FACE_PX else SMALL
        cv2.rectangle(drawn, corner.tolist(), (corner + round(face.side)).tolist(), colour, 2)
        _write(drawn, f"{face.side:.0f} px", corner[0], corner[1] - 6, colour)
    write_private(path, cv2.imencode(path.suffix, drawn)[1].tobytes())
    widths = ", ".join(f"{face.side:.0f}" for face in faces)
    text = f"saved {path}" + (f", with faces {widths} pixels wide" if faces else "")
    if faces and max(face.side for face in faces) < SMALL_FACE_PX:
        fix = f"A face counts for less under {SMALL_FACE_PX}: move the camera closer, or raise camera.width."
        return Finding("snapshot", "warn", f"{text}. {fix}")
    return Finding("snapshot", "ok", text)


def _with_grid_and_zones(image: Image, zones: Sequence[Sequence[tuple[float, float]]]) -> Image:
    height, width = image.shape[:2]
    marked = image.copy()
    for zone in zones:
        cv2.fillPoly(marked, [np.multiply(zone, (width, height)).round().astype(np.int32)], ZONE)
    tenths = [(f"0.{tenth}", width * tenth // 10, height * tenth // 10) for tenth in range(1, 10)]
    for _, x, y in tenths:
        marked[:, x] = marked[y] = GRID
    cv2.addWeighted(image, 0.6, marked, 0.4, 0, dst=marked)
    for label, x, y in tenths:
        _write(marked, label, x + 3, 16, GRID)
        _write(marked, label, 3, y - 4, GRID)
    return marked


def _write(image: Image, text: str, x: int, y: int, colour: tuple[int, int, int]) -> None:
    for ink, shift in (((0, 0, 0), 1), (colour, 0)):  # the shadow keeps it legible on any background
        cv2.putText(
            image, text, (int(x) + shift, int(y) + shift), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA
        )
