"""Measurements of the pose network's landmarks: proportions and carriage, and nothing of size or place.

One colour camera knows no lengths, and foreshortens what it sees. Only a whole, upright figure is measured,
and carriage only from the side. A figure is first mirrored to face right, with its near limbs called left.
"""

import numpy as np

from edged.profiles.body import Geometry, View
from edged.profiles.cue import Block
from edged.profiles.looks import Measures, Posture
from edged.records.arrays import Floats
from edged.records.observations import VISIBLE

JITTER = 0.02  # in body lengths; a smaller change of pose is taken for noise
STEP = 0.08  # a smaller change between the ankles is taken for shuffling
UPRIGHT_TRUNK, UPRIGHT_THIGHS = 0.94, 0.85  # cosines to the picture's vertical
SIDEWAYS = 0.5  # the sine of the turn away from the camera; lower takes more looks, and more distorted ones

# Landmarks. Those of a pair are the left one's, and the right one follows it.
NOSE, EYES, EAR, MOUTH = 0, [2, 5], 7, 9
SHOULDER, ELBOW, WRIST, FINGER, HIP, KNEE, ANKLE, HEEL, TOE = 11, 13, 15, 19, 23, 25, 27, 29, 31
_OTHER_SIDE = [0, 4, 5, 6, 1, 2, 3, *(each + 1 if each % 2 else each - 1 for each in range(7, 33))]

PROPORTIONS = 13  # the first features, which can be measured from any side
CARRIAGE = 87


def _spans() -> Floats:
    """Give the [22, 33] weights that take landmarks to each length's two sides, or to its one side twice."""
    at = np.eye(len(_OTHER_SIDE))

    def both(start: int, end: int) -> Floats:
        sides: Floats = at[start : start + 2] - at[end : end + 2]
        return sides

    shoulders, hips, ears, mouth = (at[left : left + 2].mean(axis=0) for left in (SHOULDER, HIP, EAR, MOUTH))
    spans = (
        shoulders - hips, both(HIP, KNEE), both(KNEE, ANKLE), ears - shoulders,
        at[SHOULDER] - at[ELBOW], at[ELBOW] - at[WRIST],
        both(HEEL, TOE), both(ANKLE, HEEL), at[NOSE] - ears, at[WRIST] - at[FINGER],
        at[EYES].mean(axis=0) - mouth,
    )  # fmt: skip
    return np.concatenate([np.broadcast_to(span, (2, len(at))) for span in spans])


_SPANS = _spans()


def _middle(points: Floats, left: int) -> Floats:
    middle: Floats = (points[:, left] + points[:, left + 1]) / 2
    return middle


def _length(vectors: Floats) -> Floats:
    length: Floats = np.sqrt((vectors * vectors).sum(axis=-1))
    return length


def _lengths(points: Floats) -> Floats:
    """Give trunk, thigh, shin, neck, upper arm and forearm, then foot, heel, face, hand and brow to mouth."""
    lengths: Floats = _length(_SPANS @ points).reshape(len(points), -1, 2).mean(axis=2)
    return lengths


def _slant(vectors: Floats) -> Floats:
    slant: Floats = np.arctan2(vectors[..., 0], vectors[..., 1])
    return slant


def _facing_right(landmarks: Floats) -> Floats:
    metric = landmarks[..., 4:]
    ahead = metric[:, NOSE] - _middle(metric, EAR) + 2 * (_middle(metric, TOE) - _middle(metric, HEEL))
    across = metric[:, [SHOULDER, HIP]].sum(axis=1) - metric[:, [SHOULDER + 1, HIP + 1]].sum(axis=1)
    turned = np.where(across[:, 2, None, None] > 0, landmarks[:, _OTHER_SIDE], landmarks)
    turned[..., [0, 4]] *= np.where(ahead[:, :1, None] < 0, -1, 1)
    return turned


def _carriage(flat: Floats, metric: Floats, depth: Floats) -> Floats:
    """`flat` and `depth` are in body lengths, about the hips."""
    shoulders, ears = _middle(flat, SHOULDER), _middle(flat, EAR)
    thighs = _slant(flat[:, KNEE : KNEE + 2] - flat[:, HIP : HIP + 2])
    knees = thighs - _slant(flat[:, ANKLE : ANKLE + 2] - flat[:, KNEE : KNEE + 2])
    slants = [
        -shoulders,
        shoulders - ears,
        flat[:, NOSE] - ears,
        flat[:, ELBOW] - flat[:, SHOULDER],
        flat[:, WRIST] - flat[:, ELBOW],
    ]
    return np.column_stack(
        [
            *map(_slant, slants),
            np.sort(knees, axis=1),
            thighs.mean(axis=1),
            *(
                flat[:, each]
                for each in (NOSE, SHOULDER, SHOULDER + 1, ELBOW, ELBOW + 1, WRIST, WRIST + 1, FINGER)
            ),
            *(_middle(flat, each) for each in (EAR, MOUTH, KNEE, ANKLE, HEEL, TOE)),
            *(np.abs(flat[:, each] - flat[:, each + 1]) for each in (ELBOW, WRIST, KNEE, ANKLE, TOE)),
            *(metric[:, each] for each in (NOSE, SHOULDER, SHOULDER + 1, ELBOW, WRIST)),
            *(_middle(metric, each) for each in (EAR, KNEE, ANKLE)),
            depth[:, [NOSE, EAR, SHOULDER, SHOULDER + 1, ELBOW, WRIST, HIP]],
        ]
    )


def measure(landmarks: Floats) -> Measures:
    """Measure [n, 33, 7] looks."""
    landmarks = _facing_right(landmarks.astype(np.float64))
    seen, metric = landmarks[..., 3], landmarks[..., 4:]
    pixels = landmarks[..., :2] - _middle(landmarks[..., :2], HIP)[:, None]
    lengths, metric_lengths = _lengths(pixels), _lengths(metric)
    size = np.maximum(lengths[:, :3].sum(axis=1, keepdims=True), 1e-6)
    flat, lengths = pixels / size[..., None], lengths / size
    across = metric[:, SHOULDER] - metric[:, SHOULDER + 1]

    proportions = np.column_stack([lengths[:, :6], metric_lengths[:, :6], _length(across)])
    ankles = seen[:, ANKLE : ANKLE + 2]
    whole = (np.minimum(ankles.min(axis=1), seen[:, NOSE]) > 0) & (ankles.max(axis=1) > VISIBLE)
    side_on = whole & (np.abs(across[:, 2]) >= SIDEWAYS * _length(across))
    features = np.full((len(landmarks), PROPORTIONS + CARRIAGE), np.nan)
    features[:, :PROPORTIONS] = proportions
    if side_on.any():  # most looks in a home are not, and carriage is half the work
        carriage = _carriage(flat, metric, landmarks[..., 2] / size)
        further = np.hstack([lengths[:, 6:], metric_lengths[:, 6:], carriage])
        features[side_on, PROPORTIONS:] = further[side_on]
    features[~whole] = np.nan

    trunk, thighs = -_middle(flat, SHOULDER), _middle(flat, KNEE)
    return Measures(
        features,
        swinging=0,
        upright=whole
        & (trunk[:, 1] > UPRIGHT_TRUNK * _length(trunk))
        & (thighs[:, 1] > UPRIGHT_THIGHS * _length(thighs)),
        pose=flat[:, SHOULDER:].reshape(len(flat), -1) / JITTER,
        stride=(flat[:, ANKLE] - flat[:, ANKLE + 1]) / STEP,
    )


GEOMETRY = Geometry(
    measure,
    views=(
        View("pose.walk", Posture.WALKING, np.arange(PROPORTIONS + CARRIAGE), ("pose.stand",)),
        View("pose.stand", Posture.UPRIGHT, np.arange(PROPORTIONS), lack="has not walked past side-on"),
    ),
    block=Block(
        "pose",
        "body",
        np.empty(0),
        fluke=0.05,
        leniency=4.0,
        likeness=0.0,
        tails=10.0,
        adapts=True,
        drift_per_year=0.05,
    ),
    unseen="is not standing in view from head to foot",
)
