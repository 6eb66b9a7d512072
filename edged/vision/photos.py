"""Find every face in a still picture."""

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Look
from edged.vision.crops import Crop
from edged.vision.detectors import Detection, detect
from edged.vision.face_reader import FaceReader


def faces_in_photo(image: Image, networks: Networks) -> list[tuple[Detection, Look]]:
    """Find and measure the faces of a BGR picture."""
    reader = FaceReader(networks)
    whole = Crop.whole(image)
    for network, zoom in ((networks.face_detector, 1.0), (networks.near_face_detector, 1.5)):
        found = [
            (face, look)
            for face in detect(network, image, Crop(whole.x, whole.y, whole.side * zoom))
            if (look := reader.read(image, face.centre, face.side, face.roll, photo=True))
        ]
        if found:
            return found
    return []
