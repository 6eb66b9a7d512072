"""Fit the simulated depth-camera people to the depth prior. Run it after that prior changes.

`python -m fitting.simulator` needs no data. It finds the traits that come nearest to the population's mean,
and for each of the prior's leading directions the change of traits that moves a person along it.
"""

from dataclasses import astuple

import numpy as np

from edged.profiles.catalogue import shipped_cues
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR
from edged.simulator import skeletons
from edged.simulator.gait import Build

BLOCK = "depth.walk"
WAYS = 15
# Real people also differ in dozens of lesser ways, so all but the first few steps are longer than theirs.
STEPS = np.where(np.arange(WAYS) < 3, 1.1, 2.0)
RIDGE = 0.2  # less reaches the mean more closely, with stranger bodies
ROUNDS = 3
WALK_S = 12.0

# The mean and the spread of each trait over the Kinect Gait Biometry Dataset; the angles are estimates.
MEAN = Build(
    0.484, 0.385, 0.105, 0.41, 0.28, 0.31, 0.282, 0.245, 0.075, 0.098, 0.27, 0.035, 0.2, 0.2, 0.15, 0.04, 0.06
)
SPREAD = Build(
    0.04, 0.02, 0.012, 0.03, 0.03, 0.02, 0.02, 0.02, 0.01, 0.01, 0.05, 0.02, 0.08, 0.08, 0.1, 0.04, 0.07
)
SPEED_M_S, SPEED_SPREAD_M_S, MISPLACED_M = 1.0, 0.15, 0.015


def fit() -> tuple[Floats, Floats]:
    """Give the average traits, and [WAYS, traits] steps away from them."""
    cue = shipped_cues()[DEPTH_SENSOR]
    between = next(block.between for block in cue.blocks if block.name == BLOCK)
    joints = np.zeros(3 * len(DEPTH_JOINTS))
    start = np.concatenate([[SPEED_M_S], astuple(MEAN), joints])
    spread = np.concatenate([[SPEED_SPREAD_M_S], astuple(SPREAD), joints + MISPLACED_M])

    def profile(scores: Floats) -> Floats:
        walk = skeletons.walk_with(start + spread * scores, np.random.default_rng(0), WALK_S)
        summary = cue.start()
        summary.add(np.arange(len(walk)) / skeletons.FPS, walk)
        return summary.statistics()[BLOCK].mean

    scores, nudges = np.zeros(len(start)), 0.3 * np.eye(len(start))
    for _ in range(ROUNDS):
        here = profile(scores)
        slopes = np.array([profile(scores + nudge) - here for nudge in nudges]) / nudges.max()
        inverse = np.linalg.solve(slopes @ slopes.T + RIDGE * np.eye(len(start)), slopes)
        scores = inverse @ (scores @ slopes - here)
    print(f"Mean square of the average: {np.mean(profile(scores) ** 2 / (between + 1)):.2f}; of a person: 1")
    return start + spread * scores, (inverse * np.sqrt(between)).T[:WAYS] * STEPS[:, None] * spread


if __name__ == "__main__":
    average, ways = fit()
    np.savez_compressed(skeletons.POPULATION, average=average, ways=ways.astype(np.float32))
