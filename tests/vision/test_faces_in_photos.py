import math

import cv2
import numpy as np
import pytest

from edged.records.observations import FACE_CONDITIONS
from edged.vision.face_reader import FaceReader
from edged.vision.photos import faces_in_photo
from tests.support.models import networks

SAME_PHOTO = 0.3  # different people lie 0.5 and more apart


@pytest.fixture(scope="module")
def portraits(data):
    return [cv2.imread(str(path)) for path in sorted(data.glob("london/*/neutral.jpg"))[:3]]


def only_face(image):
    ((detection, look),) = faces_in_photo(image, networks())
    return detection, look


def apart(one, other):
    return np.linalg.norm((one.values - other.values)[: -len(FACE_CONDITIONS)])


def condition(look, name):
    return look.values[FACE_CONDITIONS.index(name) - len(FACE_CONDITIONS)]


def turned(image, degrees):
    matrix = cv2.getRotationMatrix2D((len(image) / 2,) * 2, degrees, 1)
    return cv2.warpAffine(image, matrix, image.shape[:2], borderMode=cv2.BORDER_REPLICATE)


def in_a_large_photo(image):
    canvas = np.full((3000, 4000, 3), 200, np.uint8)
    canvas[2100:2550, 700:1150] = image
    return canvas


def without_margin(image):
    face, _ = only_face(image)
    x, y = (round(middle - 0.6 * face.side) for middle in face.centre)
    return image[y : y + round(1.2 * face.side), x : x + round(1.2 * face.side)]


CHANGES = {
    "tilted": lambda image: turned(image, 40),
    "on its side": lambda image: turned(image, 90),
    "upside down": lambda image: turned(image, 180),
    "mirrored": lambda image: image[:, ::-1].copy(),
    "tiny": lambda image: cv2.resize(image, (150, 150), interpolation=cv2.INTER_AREA),
    "huge": lambda image: cv2.resize(image, (3500, 3500)),
    "small in a large photo": in_a_large_photo,
    "without margin": without_margin,
}


@pytest.mark.parametrize("change", CHANGES)
def test_one_face_is_found_and_reads_the_same_however_the_photo_is_framed(portraits, change):
    for portrait in portraits[:2]:
        assert apart(only_face(CHANGES[change](portrait))[1], only_face(portrait)[1]) < SAME_PHOTO


def test_everyone_in_a_group_photo_is_found_where_they_are(portraits):
    found = sorted(faces_in_photo(np.hstack(portraits), networks()), key=lambda each: each[0].centre)
    assert len(found) == len(portraits)
    for (_, look), portrait in zip(found, portraits, strict=True):
        assert apart(look, only_face(portrait)[1]) < SAME_PHOTO


def test_a_passer_by_far_behind_is_not_a_second_person(portraits):
    photo = cv2.resize(portraits[0], (2000, 2000))
    photo[:300, :300] = cv2.resize(portraits[1], (300, 300))
    assert apart(only_face(photo)[1], only_face(portraits[0])[1]) < SAME_PHOTO


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (480, 640)])
def test_noise_of_any_shape_holds_no_face(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert faces_in_photo(noise, networks()) == []


def test_a_table_of_bottles_holds_no_face(data):
    assert faces_in_photo(cv2.VideoCapture(str(data / "clips/bottles.mp4")).read()[1], networks()) == []


def test_conditions_follow_the_picture(portraits):
    _, plain = only_face(portraits[0])
    _, half = only_face(cv2.resize(portraits[0], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    _, blurred = only_face(cv2.GaussianBlur(portraits[0], (0, 0), 3))
    _, night = only_face(portraits[0][..., [2, 2, 2]] // 3)
    assert condition(half, "size") == pytest.approx(condition(plain, "size") / 2, rel=0.05)
    assert condition(blurred, "sharpness") < condition(plain, "sharpness") / 2
    assert condition(night, "saturation") == 0
    assert condition(night, "brightness") < condition(plain, "brightness") / 2


def test_angles_tell_turned_from_bowed(data):
    posed = min(data.glob("frmdb/*/posed"))
    turned_away, bowed, raised = (only_face(cv2.imread(str(posed / f"{n}.jpg")))[1] for n in (23, 32, 34))
    assert abs(condition(turned_away, "yaw")) > 25
    assert condition(bowed, "pitch") > 20
    assert condition(raised, "pitch") < 0


def test_video_reads_a_face_as_a_photo_does_from_a_rough_box(portraits):
    face, look = only_face(portraits[0])
    rough = (face.centre[0] + 0.08 * face.side, face.centre[1])
    quick = FaceReader(networks()).read(portraits[0], rough, 1.15 * face.side, math.radians(12), photo=False)
    assert apart(quick, look) < SAME_PHOTO


def test_a_box_on_a_bare_wall_or_off_the_picture_is_refused():
    wall, reader = np.full((200, 200, 3), 180, np.uint8), FaceReader(networks())
    assert reader.read(wall, (100, 100), 60, 0, photo=False) is None
    assert reader.read(wall, (-500, 900), 60, 0, photo=False) is None
