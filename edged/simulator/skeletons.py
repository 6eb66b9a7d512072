"""Simulated people as a depth camera reports them. The same numbers always give the same walk.

They differ in the ways that the depth prior says real people do (see `fitting/simulator.py`), and change
less between visits. So they test the plumbing, and say nothing about accuracy.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS
from edged.simulator.gait import Build, Joints, posture, turn

FPS = 15
SENSOR_HEIGHT_M = 0.8
RADIUS_M = 1.0  # of the circle that everyone walks
JITTER_M = 0.011  # of each joint, from frame to frame
VISIT_SPREAD = 0.1  # how much someone differs between visits, as a share of how much people differ
POPULATION = Path(__file__).with_name("population.npz")

# A person is a vector of traits: their speed, these fields of `Build`, and the sensor's bias at each joint.
BUILD_TRAITS = tuple(field.name for field in fields(Build))


@cache
def _population() -> tuple[Floats, Floats]:
    with np.load(POPULATION) as stored:
        return stored["average"], stored["ways"]


def traits_of(person: int, visit: int = 0) -> Floats:
    """Draw person number `person`, as they are on this visit."""
    average, ways = _population()
    # Everyone is one step up or down in each of 15 ways. Within each run of 16 numbers the steps form
    # a Hadamard code, so any two of those people differ in 8 ways and neither is the other's lookalike.
    code = np.array([(-1.0) ** (person % 16 & way).bit_count() for way in range(1, len(ways) + 1)])
    steps = code * np.random.default_rng([0, person // 16]).choice([-1, 1], len(ways))
    steps += VISIT_SPREAD * np.random.default_rng([1, person, visit]).normal(size=len(ways))
    traits: Floats = average + steps @ ways
    return traits


def _as_sensed(joints: Joints) -> Floats:
    """Add the joints that a depth camera places along the spine. Returns [20, 3]."""
    hips, chest, head = joints["hips"], joints["chest"], joints["head"]
    spine = {
        "pelvis": hips + 0.125 * (chest - hips),
        "spine": hips + 0.325 * (chest - hips) - (0, 0, 0.025),
        "neck": chest + 0.43 * (head - chest) - (0, 0, 0.04),
    }
    return np.array([(joints | spine)[name] for name in DEPTH_JOINTS])


def walk_with(traits: Floats, chance: np.random.Generator, seconds: float) -> Floats:
    """Walk a circle before the sensor. Returns [frames, 20, 3]: `DEPTH_JOINTS` in metres, `FPS` a second."""
    (speed_m_s,), lengths, misplaced = np.split(traits, [1, 1 + len(BUILD_TRAITS)])
    build, start = Build(*lengths.tolist()), chance.uniform(0, math.tau)
    frames = []
    for walked_m in np.arange(round(seconds * FPS)) / FPS * speed_m_s:
        angle = start + walked_m / RADIUS_M
        place = (-RADIUS_M * math.cos(angle), -SENSOR_HEIGHT_M, 3 + RADIUS_M * math.sin(angle))
        frames.append(
            (_as_sensed(posture(build, walked_m)) + misplaced.reshape(-1, 3)) @ turn(angle).T + place
        )
    clean = np.reshape(frames, (-1, len(DEPTH_JOINTS), 3))
    return clean + chance.normal(0, JITTER_M, clean.shape)


def walk(person: int, visit: int = 0, seconds: float = 12.0, centre_x: float = 0.0) -> Floats:
    """Give one visit of person number `person`, as `walk_with` does."""
    joints = walk_with(traits_of(person, visit), np.random.default_rng([2, person, visit]), seconds)
    joints[..., 0] += centre_x
    return joints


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
