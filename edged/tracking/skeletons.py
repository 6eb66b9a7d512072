"""Tracks from a depth camera, which numbers people itself but is not always right."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from edged.records.observations import DEPTH_JOINTS, Observation, Scene
from edged.records.tracks import Track
from edged.tracking.trails import Trail

CONFIRM_LOOKS = 3  # sensors report a chair for a frame or two
LOST_S = 1.5  # longer bridges more drop-outs, and delays `left`
JUMP_M, SPRINT_M_S = 1.0, 3.0  # a skeleton that moves further than a jump plus a sprint is someone else
TOUCHING_M, APART_M = 0.35, 0.5  # people this close may exchange numbers; the gap keeps that from flickering
PASSING_DOUBT = 0.1
JUMP_DOUBT = 0.9
TRUNK = [DEPTH_JOINTS.index(joint) for joint in ("pelvis", "spine", "neck", "head")]


@dataclass(slots=True, eq=False)
class _Skeleton:
    trail: Trail
    place: tuple[float, float] | None = None  # on the floor, in metres
    looks: int = 0
    touched: set[int] = field(default_factory=set)


class SkeletonTracks:
    """Follows the sensor's numbers, and doubts them where a skeleton jumps or two people meet."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._skeletons: dict[int | None, _Skeleton] = {}

    def update(self, scene: Scene) -> list[Track]:
        self._skeletons = {
            number: known
            for number, known in self._skeletons.items()
            if scene.t - known.trail.seen_t <= LOST_S
        }
        seen = {self._locate(scene.t, observation): observation for observation in scene.observations}
        near: dict[_Skeleton, float] = {}
        for one, other in itertools.permutations(self._skeletons.values(), 2):
            if one.place and other.place:
                distance = math.dist(one.place, other.place)
                near[one] = min(distance, near.get(one, math.inf))
                if distance < TOUCHING_M:
                    one.touched.add(other.trail.id)
        for skeleton, observation in seen.items():
            trail = skeleton.trail
            trail.crowded = bool(skeleton.touched) and near.get(skeleton, math.inf) < APART_M
            if skeleton.touched and not trail.crowded:
                trail.doubt, trail.rivals = max(trail.doubt, PASSING_DOUBT), frozenset(skeleton.touched)
                skeleton.touched.clear()
            skeleton.looks += 1
            trail.confirmed = skeleton.looks >= CONFIRM_LOOKS
            trail.see(scene.t, observation)
        return [skeleton.trail.report() for skeleton in self._skeletons.values()]

    def _locate(self, t: float, observation: Observation) -> _Skeleton:
        if observation.follows not in self._skeletons:
            self._skeletons[observation.follows] = _Skeleton(Trail(next(self._ids), observation, t))
        skeleton = self._skeletons[observation.follows]
        place = _place(observation)
        reach_m = JUMP_M + SPRINT_M_S * (t - skeleton.trail.seen_t)
        if place and skeleton.place and math.dist(place, skeleton.place) > reach_m:
            skeleton.trail.doubt = JUMP_DOUBT
        skeleton.place = place
        return skeleton


def _place(observation: Observation) -> tuple[float, float] | None:
    if observation.body is not None:
        for joint in TRUNK:
            x, _, z = observation.body.values[joint].tolist()
            if not math.isnan(x):
                return x, z
    return None
