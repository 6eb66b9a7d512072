"""Simulated people as a depth camera reports them. The same numbers always give the same walk.

The lengths' means and spreads are pooled over the Kinect Gait Biometry Dataset (Andersson and Araujo, 2015).
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS
from edged.simulator.gait import Build, Joints, posture, turn

FPS = 15
SPEED_M_S = 1.1
SENSOR_HEIGHT_M = 0.8
JITTER_M = 0.012  # of each joint, from frame to frame
QUIRK_M = 0.013  # how far from its place the sensor puts each of one person's joints, on every visit
EXAGGERATION = 1.3  # of how much people differ, so that lookalikes are rarer than in life
VISIT_SPREAD = 0.08  # how much someone differs between visits, as a share of how much people differ

# Each trait's mean, its spread among people, and its correlation with overall size.
_TRAITS = {
    "thigh": (0.484, 0.037, 0.85),
    "shin": (0.385, 0.017, 0.8),
    "hips": (0.105, 0.012, 0.5),
    "torso": (0.41, 0.027, 0.8),
    "shoulders": (0.28, 0.033, 0.75),
    "neck": (0.31, 0.018, 0.6),
    "upper_arm": (0.282, 0.021, 0.85),
    "forearm": (0.245, 0.016, 0.75),
    "hand": (0.075, 0.008, 0.6),
    "foot": (0.098, 0.006, 0.75),
    "stride": (0.21, 0.025, 0.0),
    "stance": (0.035, 0.02, 0.0),
    "arm_swing": (0.22, 0.08, 0.0),
    "arm_spread": (0.2, 0.08, 0.0),
    "elbow_bend": (0.15, 0.1, 0.0),
    "lean": (0.04, 0.04, 0.0),
    "stoop": (0.06, 0.07, 0.0),
}

# How far, in millimetres, a Kinect's joints lie from this simple body's: head to pelvis, then the left side.
_MIDDLE_BIAS = [(0, -1, -2), (0, 1, 5), (0, -13, 14), (0, -3, 11)]
_LEFT_BIAS = [(-6, -9, -18), (-1, 11, -23), (14, 8, 5), (6, 6, 2),
              (-18, 8, 27), (13, -4, -7), (1, 10, 7), (7, -14, -19)]  # fmt: skip
_BIAS_M = np.vstack([_MIDDLE_BIAS, _LEFT_BIAS, np.multiply(_LEFT_BIAS, (-1, 1, 1))]) / 1000


def build_of(person: int, visit: int = 0) -> Build:
    """Draw person number `person`, as they are on this visit."""
    mean, spread, with_size = np.array(list(_TRAITS.values())).T
    own = np.random.default_rng([0, person])
    scores = with_size * own.normal() + np.sqrt(1 - with_size**2) * own.normal(size=len(mean))
    scores += VISIT_SPREAD * np.random.default_rng([1, person, visit]).normal(size=len(mean))
    return Build(**dict(zip(_TRAITS, (mean + EXAGGERATION * spread * scores).tolist(), strict=True)))


def _as_sensed(joints: Joints) -> Floats:
    """Add the joints that a depth camera places along the spine. Returns [20, 3]."""
    hips, chest, head = joints["hips"], joints["chest"], joints["head"]
    spine = {
        "pelvis": hips + 0.125 * (chest - hips),
        "spine": hips + 0.325 * (chest - hips) - (0, 0, 0.025),
        "neck": chest + 0.43 * (head - chest) - (0, 0, 0.04),
    }
    sensed: Floats = np.array([(joints | spine)[name] for name in DEPTH_JOINTS]) + _BIAS_M
    return sensed


def walk(person: int, visit: int = 0, seconds: float = 12.0, centre_x: float = 0.0) -> Floats:
    """Walk a circle before the sensor. Returns [frames, 20, 3]: `DEPTH_JOINTS` in metres, `FPS` a second."""
    build = build_of(person, visit)
    chance = np.random.default_rng([2, person, visit])
    start, radius_m = chance.uniform(0, 2 * math.pi), 1.0
    quirks = np.random.default_rng([3, person]).normal(0, QUIRK_M, (len(DEPTH_JOINTS), 3))
    frames = []
    for walked_m in np.arange(round(seconds * FPS)) / FPS * SPEED_M_S:
        angle = start + walked_m / radius_m
        place = (centre_x - radius_m * math.cos(angle), -SENSOR_HEIGHT_M, 3 + radius_m * math.sin(angle))
        frames.append((_as_sensed(posture(build, walked_m)) + quirks) @ turn(angle).T + place)
    clean = np.reshape(frames, (-1, len(DEPTH_JOINTS), 3))
    return clean + chance.normal(0, JITTER_M, clean.shape)


def records(people: Sequence[int], visit: int = 0, seconds: float = 12.0) -> Iterator[dict[str, Any]]:
    """Give the lines of a skeleton stream in which these people walk side by side, with ids from 1."""
    walks = [walk(person, visit, seconds, 2.5 * place) for place, person in enumerate(people)]
    for frame in range(round(seconds * FPS)):
        yield {
            "t": round(frame / FPS, 3),
            "people": [
                {
                    "id": place + 1,
                    "joints": dict(zip(DEPTH_JOINTS, joints[frame].round(3).tolist(), strict=True)),
                }
                for place, joints in enumerate(walks)
            ],
        }


def write_stream(path: Path, lines: Iterable[dict[str, Any]]) -> Path:
    """Write a skeleton stream, and return its path."""
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{json.dumps(line)}\n" for line in lines)
    return path


def write_walk(path: Path, person: int, visit: int = 0, seconds: float = 12.0) -> Path:
    """Write one person's visit as a skeleton stream, and return its path."""
    return write_stream(path, records([person], visit, seconds))
