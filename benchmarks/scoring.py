"""Time the scoring graph: `python -m benchmarks.scoring`."""

import statistics
import time
from collections.abc import Sequence

import numpy as np

from edged.identity.beliefs import believe
from edged.identity.scoring import VisitScorer
from edged.profiles.catalogue import shipped_cues
from edged.profiles.clothes import ClothesCue
from edged.profiles.cue import Statistic

CAMERAS = {
    "depth camera": ("depth.walk",),
    "face and body": ("pose.walk", "face"),
    "face, body and the clothes of all": ("pose.walk", "face", "clothes.torso", "clothes.legs"),
}
REPEATS = 300


def scoring_ms(tracks: int, people: int, names: Sequence[str]) -> float:
    """Give the median CPU time from statistics to posteriors, where everyone has every named block."""
    cues = [*shipped_cues().values(), ClothesCue()]
    blocks = [block for cue in cues for block in cue.blocks if block.name in names]
    chance = np.random.default_rng(0)

    def draw() -> dict[str, Statistic]:
        return {
            block.name: Statistic(
                chance.normal(0, np.sqrt(block.between)), chance.uniform(1, 3, len(block.between))
            )
            for block in blocks
        }

    enrolled = [[(draw(), 0.0)] for _ in range(people)]
    scorer = VisitScorer({block.name: believe(block, enrolled) for block in blocks})
    seen, log_priors = [draw() for _ in range(tracks)], [np.full(people + 1, -np.log(people + 1))] * tracks
    spent_s = []
    for _ in range(REPEATS):
        start = time.process_time()
        scorer.score(seen, log_priors)
        spent_s.append(time.process_time() - start)
    return statistics.median(spent_s) * 1000


if __name__ == "__main__":
    for camera, names in CAMERAS.items():
        for tracks, people in ((1, 5), (8, 100), (8, 1000)):
            spent_ms = scoring_ms(tracks, people, names)
            print(f"{camera}, {tracks} tracks, {people} people: {spent_ms:.3f} ms")
