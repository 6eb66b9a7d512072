"""What enrolment teaches in one block: where each person lies, and what this camera does to everyone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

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
    precision: Floats  # [H], what their visits alone give, on average over the directions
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
    visits = [
        (owner, visit[block.name], years)
        for owner, own in enumerate(people)
        for visit, years in own
        if block.name in visit
    ]
    owners = np.array([owner for owner, _, _ in visits], np.intp)
    means = np.reshape([visit.mean for _, visit, _ in visits], (-1, len(block.between)))
    variances = np.reshape([visit.variance for _, visit, _ in visits], means.shape)
    ages = np.clip([years for _, _, years in visits], 0.0, OLDEST_YEARS)

    pairs, apart = _apart(owners, means, variances)
    steadiness = _steadiness(apart) if block.adapts else 1.0
    copies = 1 + np.bincount(pairs[apart < SAME_SITTING * min(steadiness, 1)].ravel(), minlength=len(owners))
    drift = np.outer(ages * block.drift_per_year, block.between)
    weights = 1 / (copies[:, None] * ((variances + (steadiness - 1)) * block.enrolled + drift))

    present, starts = np.unique(owners, return_index=True)
    precision, pulled = np.zeros((2, len(people), len(block.between)))
    precision[present], pulled[present] = np.add.reduceat([weights, weights * means], starts, axis=1)
    centre = _centre(block, (pulled / (precision + 1 / block.between))[present])
    pulled -= precision * centre
    # The population has heavy tails. Drawn toward it as others are, a child would land on a larger child.
    squares = pulled**2 / np.maximum(precision * (1 + precision * block.between), 1e-300)
    variance = 1 / (precision + 1 / (block.between * np.maximum(squares.mean(axis=1, keepdims=True), 1)))
    has = np.isin(np.arange(len(people)), present).astype(np.float64)
    return Beliefs(
        block,
        (variance * pulled).T.copy(),
        variance.T.copy(),
        has,
        precision.mean(axis=1),
        centre,
        steadiness,
    )


def _apart(owners: NDArray[np.intp], means: Floats, variances: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Give the [p, 2] pairs of one person's visits, and their mean squares in units of the variances."""
    pairs, squares = [np.empty((0, 2), np.intp)], [np.empty(0)]
    # One person's visits lie side by side. Taking one gap at a time keeps the memory linear.
    for gap in range(1, np.bincount(owners).max(initial=0)):
        first = np.flatnonzero(owners[:-gap] == owners[gap:])
        second = first + gap
        pairs.append(np.column_stack([first, second]))
        squares.append(((means[first] - means[second]) ** 2 / (variances[first] + variances[second])).mean(1))
    return np.concatenate(pairs), np.concatenate(squares)


def _steadiness(apart: Floats) -> float:
    """Measure how these visits repeat, where the prior's data is 1. The prior counts as one pair."""
    distinct = apart[apart > COPY]
    return min((1 + LATER_VISITS * float(distinct.sum())) / (1 + len(distinct)), UNSTEADIEST)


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
