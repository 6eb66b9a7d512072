"""From a place where a face seems to be, to its embedding and the conditions that it was seen in."""

import cv2
import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Floats, Image
from edged.records.observations import Look
from edged.vision.crops import Crop
from edged.vision.face_mesh import MARGIN, Mesh, fit_mesh

# Eye corners and the base of the nose, and where the embedder expects them, in shares of its input.
ANCHORS = (263, 362, 33, 133, 2)
TARGETS = (
    np.array(
        [0.85957 + 0.21350j, 0.64606 + 0.22897j, 0.12058 + 0.21373j, 0.33409 + 0.22906j, 0.49011 + 0.62780j]
    )
    + (0.25 + 0.25j)
) / 1.5
MIN_PRESENCE = 0.0  # lower embeds the backs of heads; higher loses blurred profiles
MIN_SIZE = 12.0  # faces that cover fewer pixels cost an embedding and tell nothing


class FaceReader:
    """Measures faces. It keeps nothing from one call to the next."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def read(
        self, image: Image, centre: tuple[float, float], side: float, roll: float, *, photo: bool
    ) -> Look | None:
        """Measure the face in a box of `side` pixels, or give None if there is no usable face."""
        mesh = fit_mesh(self._networks.face_mesh, image, Crop(*centre, MARGIN * side, roll))
        if photo:
            mesh = fit_mesh(self._networks.face_mesh, image, mesh.crop)
        crop = aligned(mesh)
        embedder = self._networks.face_embedder
        size = 100 * crop.side / embedder.size
        if mesh.presence < MIN_PRESENCE or size < MIN_SIZE:
            return None
        chip = crop.cut(image, embedder.size, cv2.BORDER_REPLICATE)
        sharpness, brightness, saturation = _levels(chip)
        conditions = (size, sharpness, *mesh.angles, mesh.presence, brightness, saturation)
        return Look(embedder.name, np.concatenate([embedder(chip)[0], conditions], dtype=np.float32))


def aligned(mesh: Mesh) -> Crop:
    """Find the window that puts the eyes and nose where the embedder expects them."""
    found: Floats = mesh.points[ANCHORS, 0] + 1j * mesh.points[ANCHORS, 1]
    seen, wanted = found - found.mean(), TARGETS - TARGETS.mean()
    turn = np.vdot(wanted, seen) / np.vdot(wanted, wanted)
    centre = found.mean() + turn * (0.5 + 0.5j - TARGETS.mean())
    return Crop(centre.real, centre.imag, abs(turn), float(np.angle(turn)))


def _levels(chip: Image) -> tuple[float, float, float]:
    quarter = len(chip) // 4
    middle = chip[quarter:-quarter, quarter:-quarter]
    grey = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).astype(np.float32)
    edges = cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1), cv2.CV_32F)
    saturation = cv2.cvtColor(middle, cv2.COLOR_RGB2HSV)[..., 1].mean()
    return float(edges.std() / (grey.std() + 1e-3)), float(grey.mean() / 255), float(saturation / 255)
