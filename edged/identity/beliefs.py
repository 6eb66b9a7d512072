"""What enrolment teaches in one block: where each person lies, and what this camera does to everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from edged.profiles.cue import Block, Statistic
from edged.records.arrays import Floats

Statistics: TypeAlias = Mapping[str, Statistic]  # by the block's name

OLDEST_YEARS = 10.0  # a board whose clock is wrong must not forget everyone
# Two visits differ by a mean square of about 1. Far below that they are one sitting, and count once.
SAME_SITTING, COPY = 0.1, 0.02
LATER_VISITS = 2.0  # differ from the enrolled ones this much more than those do from each other
STEADY, UNSTEADY, UNSTEADIEST = 0.45, 0.7, 3.0  # a block that adapts has no ceiling below the first
CEILING = 1.5  # on its log-likelihood ratio above the second; more lets one viewpoint pass for one person
MOST_ALIKE = 0.8  # the household's own centre is never trusted beyond this correlation
FAR_OUT = 2.0  # people beyond this mean square are put there by the camera rather than by nature
MOST_UNUSUAL = 2.0  # the allowance for bad tracking stops here, so that a giant can still be a stranger


@dataclass(frozen=True, slots=True, eq=False)
class Beliefs:
    """Each of H people's posterior N(m, P), measured from `centre`."""

    block: Block
    mean: Floats  # [d, H]
    variance: Floats  # [d, H]
    has: Floats  # [H], 0 for those who lack the block
    centre: Floats  # [d], the mean of the people whom this household and camera are drawn from
    steadiness: float  # V, which is 1 in the prior; the rest of s is frame noise, and stays

    @property
    def damping(self) -> float:
        """One over the bound that the block's log-likelihood ratio approaches."""
        return float(np.interp(self.steadiness, (STEADY, UNSTEADY), (0, 1 / CEILING))) * self.block.adapts

    def lenient(self, track: Statistic) -> Statistic:
        """Widen a track's variance to allow for a resident who is seen badly."""
        square = float(np.mean((track.mean - self.centre) ** 2 / (self.block.between + track.variance)))
        unusual = min(max(square / self.block.usual, 1.0), MOST_UNUSUAL)
        factor = self.block.leniency * track.leniency * unusual**2
        return Statistic(track.mean, track.variance * factor, track.trust)


def believe(block: Block, people: Sequence[Sequence[tuple[Statistics, float]]]) -> Beliefs:
    """Fit one block to each person's visits, given with their ages in years."""
    visits = [[(visit[block.name], years) for visit, years in own if block.name in visit] for own in people]
    has = np.array([bool(own) for own in visits], bool)
    apart = {index: _apart([visit for visit, _ in own]) for index, own in enumerate(visits) if len(own) > 1}
    steadiness = _steadiness(list(apart.values())) if block.adapts else 1.0

    precision = np.zeros((len(people), len(block.between)))
    pulled = np.zeros_like(precision)
    for index, own in enumerate(visits):
        copies = (
            (apart[index] < SAME_SITTING * min(steadiness, 1)).sum(axis=1)
            if index in apart
            else [1] * len(own)
        )
        for (visit, years), count in zip(own, copies, strict=True):
            drift = min(max(years, 0.0), OLDEST_YEARS) * block.drift_per_year * block.between
            weight = 1 / (count * ((visit.variance + (steadiness - 1)) * block.enrolled + drift))
            precision[index] += weight
            pulled[index] += weight * visit.mean
    centre = _centre(block, (pulled / (precision + 1 / block.between))[has])
    pulled -= precision * centre
    # The population has heavy tails. Drawn toward it as others are, a child would land on a larger child.
    squares = pulled**2 / np.maximum(precision * (1 + precision * block.between), 1e-300)
    variance = 1 / (precision + 1 / (block.between * np.maximum(squares.mean(axis=1, keepdims=True), 1)))
    return Beliefs(
        block, (variance * pulled).T.copy(), variance.T.copy(), has.astype(np.float64), centre, steadiness
    )


def _apart(visits: Sequence[Statistic]) -> Floats:
    """Give the [v, v] mean squares between one person's visits, in units of what their variances allow."""
    means, variances = np.array([each.mean for each in visits]), np.array([each.variance for each in visits])
    return np.array(
        [((means - each.mean) ** 2 / (variances + each.variance)).mean(axis=1) for each in visits]
    )


def _steadiness(apart: Sequence[Floats]) -> float:
    """Measure how these visits repeat, where the prior's data is 1. The prior counts as one pair."""
    pairs = [
        square for own in apart for square in own[np.triu_indices(len(own), 1)].tolist() if square > COPY
    ]
    return min((1 + LATER_VISITS * sum(pairs)) / (1 + len(pairs)), UNSTEADIEST)


def _centre(block: Block, means: Floats) -> Floats:
    """Estimate what the household shares, from how alike its [n, d] means are and how far out they lie."""
    count = len(means)
    if block.likeness is None or not count:
        return np.zeros_like(block.between)
    scores = means / np.sqrt(block.between)
    squares = np.maximum((scores**2).mean(axis=1), 1e-12)
    directions = scores / np.sqrt(squares * len(block.between))[:, None]
    cosines = (float((directions.sum(axis=0) ** 2).sum()) - count) / 2
    likeness = block.likeness + cosines / (count * (count - 1) / 2 + 1)
    likeness = min(max(likeness, 1 - FAR_OUT / float(squares.min()), 0.0), MOST_ALIKE)
    centre: Floats = means.sum(axis=0) * likeness / (1 + (count - 1) * likeness)
    return centre
