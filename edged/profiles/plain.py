"""The profiles of the published rules: limb lengths or a bare embedding, with every frame counted in full."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged.profiles.cue import Block, Statistic
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS, FACE_CONDITIONS, VISIBLE

_DEPTH_LIMBS = (
    ("neck", "*shoulder"), ("*shoulder", "*elbow"), ("*elbow", "*wrist"), ("neck", "head"),
    ("neck", "pelvis"), ("pelvis", "*hip"), ("*hip", "*knee"), ("*knee", "*ankle"),
)  # fmt: skip
_DEPTH_ENDS = np.array(
    [
        [[DEPTH_JOINTS.index(joint.replace("*", side)) for joint in limb] for limb in _DEPTH_LIMBS]
        for side in ("left_", "right_")
    ]
)
# Shoulders, upper arm, forearm, flank, hips, thigh and shin, by the pose network's landmarks.
_POSE_ENDS = np.array(
    [
        [(11, 12), (11, 13), (13, 15), (11, 23), (23, 24), (23, 25), (25, 27)],
        [(11, 12), (12, 14), (14, 16), (12, 24), (23, 24), (24, 26), (26, 28)],
    ]
)


def _limb_lengths(joints: Floats, ends: NDArray[np.intp]) -> Floats:
    lengths = np.linalg.norm(joints[:, ends[..., 0]] - joints[:, ends[..., 1]], axis=-1)
    left, right = lengths[:, 0], lengths[:, 1]
    mean: Floats = (np.fmin(left, right) + np.fmax(left, right)) / 2  # one side stands in for a missing other
    return mean


def depth_limbs(joints: Floats) -> Floats:
    """Give [n, 8] lengths in metres: collar, upper arm, forearm, neck, trunk, hip, thigh and shin."""
    return _limb_lengths(joints, _DEPTH_ENDS)


def pose_limbs(landmarks: Floats) -> Floats:
    """Give [n, 7] lengths between the pose network's metric landmarks."""
    return _limb_lengths(np.where(landmarks[..., 3:4] >= VISIBLE, landmarks[..., 4:], np.nan), _POSE_ENDS)


def embedding(faces: Floats) -> Floats:
    """Drop the conditions under which each face was seen."""
    return faces[:, : -len(FACE_CONDITIONS)]


@dataclass(frozen=True, slots=True)
class PlainCue:
    """A cue with no population behind it, and so no blocks."""

    name: str
    profile: Callable[[Floats], Floats]
    blocks: tuple[Block, ...] = ()

    def start(self) -> "Moments":
        return Moments(self)


class Moments:
    """Mean, [d, d] covariance and, as `trust`, count of the complete profiles. A Gaussian needs no more."""

    def __init__(self, cue: PlainCue) -> None:
        self._cue = cue
        self._so_far: dict[str, Statistic] = {}

    def add(self, t: Floats, values: Floats) -> None:  # noqa: ARG002
        profiles = self._cue.profile(values.astype(np.float64))
        profiles = profiles[np.isfinite(profiles).all(axis=1)]
        if count := len(profiles):
            mean = profiles.mean(axis=0)
            batch = Statistic(mean, (profiles - mean).T @ (profiles - mean) / count, count)
            self._so_far = {self._cue.name: pool([*self._so_far.values(), batch])}

    def statistics(self) -> dict[str, Statistic]:
        return self._so_far

    def lack(self) -> str | None:
        return None


def pool(parts: list[Statistic]) -> Statistic:
    """Give the moments of several sets of profiles taken together."""
    count = sum(part.trust for part in parts)
    mean = np.sum([part.mean * (part.trust / count) for part in parts], axis=0)
    scatter = [(part.variance + np.outer(part.mean - mean, part.mean - mean)) * part.trust for part in parts]
    return Statistic(mean, np.sum(scatter, axis=0) / count, count)
