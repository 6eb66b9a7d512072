"""Fit the depth camera's prior on the Kinect Gait Biometry Dataset: `python -m fitting.depth DATA`."""

import sys
from pathlib import Path

import numpy as np

from edged.profiles.depth import GEOMETRY
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR
from edged.records.tracks import Series
from fitting.body import Recipe, fit_prior
from fitting.projection import save_prior

KGBD_FPS = 15
KGBD_JOINTS = (
    "head", "neck",
    *(f"{side}_{joint}" for joint in ("shoulder", "elbow", "wrist", "hand") for side in ("right", "left")),
    "spine", "pelvis",
    *(f"{side}_{joint}" for joint in ("hip", "knee", "ankle", "foot") for side in ("right", "left")),
)  # fmt: skip


def mirror(joints: Floats) -> Floats:
    """Give [n, 20, 3] skeletons as a mirror shows them."""
    other = {"left": "right", "right": "left"}
    names = ("_".join(other.get(word, word) for word in joint.split("_")) for joint in DEPTH_JOINTS)
    return joints[:, [DEPTH_JOINTS.index(name) for name in names]] * (-1, 1, 1)


RECIPE = Recipe(mirror, keep=64, limit=3.0, short_s=4.0, shrink=0.05, shrink_between=0.0, other_day=2.0)


def read_kgbd(data: Path) -> dict[str, list[Series]]:
    """Give each person's walks."""
    order = [KGBD_JOINTS.index(joint) for joint in DEPTH_JOINTS]
    people: dict[str, list[Series]] = {}
    for key, millimetres in sorted(np.load(data / "kgbd.npz").items()):
        joints = millimetres[:, order].astype(np.float32) / 1000
        joints[~joints.any(axis=-1)] = np.nan
        walk = Series(DEPTH_SENSOR, np.arange(len(joints)) / KGBD_FPS, joints)
        people.setdefault(key.split("/")[0], []).append(walk)
    return people


if __name__ == "__main__":
    save_prior("depth", fit_prior(GEOMETRY, list(read_kgbd(Path(sys.argv[1])).values()), RECIPE))
