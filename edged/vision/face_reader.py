"""From a place where a face seems to be, to its embedding and the conditions that it was seen in."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Look
from edged.vision.crops import Crop
from edged.vision.face_mesh import MARGIN, Mesh, fit_mesh

HOPELESS = -6.0  # a first mesh with a lower logit is not worth a second
MIN_PRESENCE = 1.0  # lower embeds the backs of heads; higher loses blurred profiles and bowed heads
CLEAR_PRESENCE = 15.0  # a mesh this sure gains nothing from another try
MIN_SIZE = 16.0  # a face whose `size` is smaller costs an embedding and tells nothing
MAX_SIDE_PX = 220.0  # larger faces in photos are shrunk first, since cutting a crop does not average pixels
RETRY_SCALES = (0.8, 1.25)  # other sizes of box to try on a photo's doubtful face


class FaceReader:
    """Measures faces. It keeps nothing from one call to the next."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks

    def read(
        self, image: Image, centre: tuple[float, float], side: float, roll: float, *, photo: bool
    ) -> Look | None:
        """Measure the face in a box of `side` pixels, or give None if there is no usable face.

        A `photo` is worth more work: several meshes, and the embedding of its mirror image too.
        """
        scale = min(1.0, MAX_SIDE_PX / side) if photo else 1.0
        image = shrunk(image, scale)
        window = Crop(scale * centre[0], scale * centre[1], scale * MARGIN * side, roll)
        mesh = self._best_mesh(image, window) if photo else self._quick_mesh(image, window)
        if mesh.presence < MIN_PRESENCE:
            return None
        crop, embedder = mesh.aligned, self._networks.face_embedder
        size = 100 * crop.side / embedder.size / scale
        if size < MIN_SIZE:
            return None
        chip = crop.cut(image, embedder.size, cv2.BORDER_REPLICATE)
        chips = (chip, np.ascontiguousarray(chip[:, ::-1])) if photo else (chip,)
        embedding = np.mean([embedder(each)[0] for each in chips], axis=0)
        sharpness, brightness, saturation = _levels(chip)
        conditions = (size, sharpness, *mesh.angles, mesh.presence, brightness, saturation)
        return Look(embedder.name, np.concatenate([embedding, conditions], dtype=np.float32))

    def _quick_mesh(self, image: Image, window: Crop) -> Mesh:
        mesh = fit_mesh(self._networks.face_mesh, image, window)
        return self._refit(image, mesh) if HOPELESS < mesh.presence < CLEAR_PRESENCE else mesh

    def _best_mesh(self, image: Image, window: Crop) -> Mesh:
        meshes = []
        for scale in (1.0, *RETRY_SCALES):
            first = fit_mesh(self._networks.face_mesh, image, replace(window, side=scale * window.side))
            meshes.append(self._refit(image, first))
            if meshes[-1].presence >= CLEAR_PRESENCE:
                break
        return max(meshes, key=lambda mesh: mesh.presence)

    def _refit(self, image: Image, mesh: Mesh) -> Mesh:
        return fit_mesh(self._networks.face_mesh, image, mesh.crop)


def shrunk(image: Image, scale: float) -> Image:
    """Scale a picture down by averaging its pixels, keeping at least one each way."""
    if scale >= 1:
        return image
    height, width = (max(1, round(scale * length)) for length in image.shape[:2])
    return cast("Image", cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))


def _levels(chip: Image) -> tuple[float, float, float]:
    """Measure sharpness against contrast, brightness and saturation, in the middle of an aligned face."""
    quarter = len(chip) // 4
    middle = chip[quarter:-quarter, quarter:-quarter]
    grey = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).astype(np.float32)
    edges = cv2.Laplacian(cv2.GaussianBlur(grey, (0, 0), 1), cv2.CV_32F)
    saturation = cv2.cvtColor(middle, cv2.COLOR_RGB2HSV)[..., 1].mean()
    return float(edges.std() / (grey.std() + 1e-3)), float(grey.mean() / 255), float(saturation / 255)
