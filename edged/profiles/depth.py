"""Measurements of a depth camera's skeleton. None depends on where the person is or which way they face."""

from collections.abc import Iterable

import numpy as np

from edged.profiles.body import Geometry, View
from edged.profiles.cue import Block
from edged.profiles.looks import LAGS_S, Measures, Posture
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS

JITTER_M = 0.025  # a smaller change of pose is taken for sensor noise
STEP_M = 0.1  # a smaller change between the ankles is taken for shuffling
UPRIGHT_COSINE = 0.8  # of trunk and thighs to the vertical; lower lets perching on a stool pass for standing


def _both(*pairs: tuple[str, str]) -> list[tuple[str, str]]:
    return [(a.replace("*", side), b.replace("*", side)) for a, b in pairs for side in ("left_", "right_")]


_BONES = [
    ("neck", "head"), ("spine", "neck"), ("pelvis", "spine"), ("pelvis", "neck"),
    *_both(("neck", "*shoulder"), ("*shoulder", "*elbow"), ("*elbow", "*wrist"), ("*wrist", "*hand")),
    *_both(("pelvis", "*hip"), ("*hip", "*knee"), ("*knee", "*ankle"), ("*ankle", "*foot")),
]  # fmt: skip
_SPANS = [
    ("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"),
    *_both(("*shoulder", "*hip"), ("head", "*shoulder")),
]  # fmt: skip
_GAPS = [(f"left_{joint}", f"right_{joint}") for joint in ("elbow", "wrist", "knee", "ankle")]
_PAIRS = _BONES + _SPANS + _GAPS
_FROM, _TO = np.array([[DEPTH_JOINTS.index(joint) for joint in pair] for pair in _PAIRS]).T
_RIGID = len(_BONES) + len(_SPANS)
_SHOULDERS, _HIPS = len(_BONES), len(_BONES) + 1
_THIGHS = [_PAIRS.index(pair) for pair in _both(("*hip", "*knee"))]
_FLANKS = [_PAIRS.index(pair) for pair in _both(("*shoulder", "*hip"))]
_ANKLES = [DEPTH_JOINTS.index(joint) for joint in ("left_ankle", "right_ankle")]
_RAISED = ("head", "neck", "spine", "pelvis", "left_shoulder", "right_shoulder", "left_hip", "right_hip",
           "left_knee", "right_knee")  # fmt: skip
_RAISED_AT = [DEPTH_JOINTS.index(joint) for joint in _RAISED]
_SWINGING = (
    _both(("*shoulder", "*elbow"), ("*elbow", "*wrist"), ("*hip", "*knee"), ("*knee", "*ankle")) + _GAPS
)
_SWINGING_AT = [_PAIRS.index(pair) for pair in _SWINGING]

# For each feature in the order of `measure`: its joints, and the least posture in which it says who this is.
_NEEDS: list[tuple[Iterable[str], Posture]] = [
    *((pair, Posture.ANY) for pair in _PAIRS[:_RIGID]),
    *(((joint, "left_ankle"), Posture.UPRIGHT) for joint in _RAISED),
    *((pair, Posture.WALKING) for pair in _BONES for _ in "xyz"),
    *((pair, Posture.WALKING) for _ in range(1 + len(LAGS_S)) for pair in _SWINGING for _ in "xz"),
]


def measure(joints: Floats) -> Measures:
    """Take lengths, heights, limb directions and their swing from [n, 20, 3] joints."""
    joints = joints.astype(np.float64)
    limbs = joints[:, _TO] - joints[:, _FROM]
    lengths = np.sqrt(np.einsum("npk,npk->np", limbs, limbs))
    heights = joints[:, _RAISED_AT, 1] - joints[:, _ANKLES, 1].min(axis=1, keepdims=True)

    across = limbs[:, _SHOULDERS] + limbs[:, _HIPS]
    heading = np.arctan2(across[:, 2], across[:, 0])[:, None]
    cos, sin = np.cos(heading), np.sin(heading)
    x, y, z = limbs[..., 0], limbs[..., 1], limbs[..., 2]
    own = np.stack([x * cos + z * sin, y, z * cos - x * sin], axis=-1)  # sideways, up, forward
    directions = own / np.maximum(lengths, 1e-6)[..., None]
    swing = np.abs(own[:, _SWINGING_AT, ::2])

    n = len(joints)
    down = -directions[..., 1]
    return Measures(
        np.concatenate(
            [lengths[:, :_RIGID], heights, directions[:, : len(_BONES)].reshape(n, -1), swing.reshape(n, -1)],
            axis=1,
        ),
        swinging=2 * len(_SWINGING),
        upright=np.minimum(np.fmax(*down[:, _THIGHS].T), np.fmax(*down[:, _FLANKS].T)) > UPRIGHT_COSINE,
        pose=limbs.reshape(n, -1) / JITTER_M,
        stride=limbs[:, -1] / STEP_M,
    )


_EXTRAS = ("hand", "foot", "spine")  # the joints that many cameras' software does not give
_ARMS = ("elbow", "wrist", "hand")
_LEGS = ("knee", "ankle", "foot")
_NO_LEGS = "is seated, or the legs are hidden"
# Each view's name, posture, the joints that it does without, and its lack. Each replaces all that follow it.
_VIEWS = (
    ("walk", Posture.WALKING, (), None),
    ("plain_walk", Posture.WALKING, _EXTRAS, None),
    ("armless_walk", Posture.WALKING, _EXTRAS + _ARMS, "an arm is hidden"),
    ("limbs_walk", Posture.WALKING, (*_EXTRAS, "head", "neck", "pelvis"), None),
    ("stand", Posture.UPRIGHT, _EXTRAS, "has not walked in view yet"),
    ("trunk", Posture.ANY, _EXTRAS + _LEGS, _NO_LEGS),
    ("shoulders", Posture.ANY, (*_EXTRAS, *_LEGS, "hip", "pelvis"), _NO_LEGS),
)


def _view(rank: int) -> View:
    name, posture, without, lack = _VIEWS[rank]
    columns = [
        column
        for column, (joints, least) in enumerate(_NEEDS)
        if least <= posture and not any(joint.endswith(without) for joint in joints)
    ]
    poorer = tuple(f"depth.{other}" for other, *_ in _VIEWS[rank + 1 :])
    return View(f"depth.{name}", posture, np.array(columns), poorer, lack)


GEOMETRY = Geometry(
    measure,
    views=tuple(map(_view, range(len(_VIEWS)))),
    # A higher kinship names fewer strangers, and residents later.
    block=Block(
        "depth",
        "body",
        np.empty(0),
        kinship=0.7,
        tails=30.0,
        enrolled=0.7,
        leniency=3.0,
        usual=0.9,
        likeness=0.0,
        drift_per_year=0.05,
    ),
    unseen="too few joints are in view",
)
