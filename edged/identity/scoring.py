"""Feeds the `visit` graph: tracks' statistics against enrolled people's beliefs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from edged.identity.beliefs import Beliefs, Statistics
from edged.identity.graphs import open_graph
from edged.profiles.cue import Statistic
from edged.records.arrays import Floats

# Shares of the stranger that lie around the enrolled. More names fewer lookalikes, and residents later.
RELATIVES = 0.05  # (k m, (1 - k^2) B + k^2 P), with the P of one visit
NEIGHBOURS = 0.05  # (m, 2 B), which is how any two people differ, wherever a camera has shifted them
RUN, MOST = 8, 1e4  # as in the graph
NEVER = -1e300  # a log-probability of nothing that sums and JSON can still carry


@dataclass(frozen=True, slots=True)
class Scores:
    """One track against H people."""

    log_posterior: Floats  # [H + 1], the stranger last
    log_ratio: Floats  # [H], against the stranger
    cues: tuple[str, ...]  # of each row of `block_ratio`
    block_ratio: Floats  # [K, H], against the population

    def evidence(self, person: int) -> dict[str, float]:
        """Split one person's log-likelihood ratio against the stranger among the cues that had a say."""
        sums: dict[str, float] = defaultdict(float)
        for cue, ratio in zip(self.cues, self.block_ratio[:, person].tolist(), strict=True):
            if ratio:
                sums[cue] += ratio
        # Lookalikes are mixed in after the sum, so what they take is shared in proportion.
        taken = sum(sums.values()) - float(self.log_ratio[person])
        size = sum(map(abs, sums.values())) or 1.0
        return {cue: ratio - taken * abs(ratio) / size for cue, ratio in sums.items()}


def unmoved(log_prior: Floats) -> Scores:
    """Give the scores of a track that shares no cue with anyone."""
    people = len(log_prior) - 1
    return Scores(log_prior, np.zeros(people), (), np.zeros((0, people)))


def people_inputs(beliefs: Sequence[Beliefs]) -> dict[str, Floats]:
    """Lay blocks end to end, as the graph's inputs that do not change from one track to the next."""
    blocks, people = [each.block for each in beliefs], len(beliefs[0].has)
    sizes = [len(block.between) for block in blocks]
    real = np.concatenate([np.arange(math.ceil(size / RUN) * RUN) < size for size in sizes])
    laying = np.eye(len(real))[real][:, np.arange(len(real)).reshape(-1, RUN).T.ravel()]
    padding = 1 - laying.sum(axis=0)

    def lay(parts: Sequence[Floats]) -> Floats:
        """Take each block's [..., d] to [..., D]."""
        laid: Floats = np.concatenate(parts, axis=-1).clip(-MOST, MOST) @ laying
        return laid

    def column(values: Sequence[float]) -> Floats:
        return np.array(values, np.float64)[:, None]

    member = lay([np.repeat(np.eye(len(blocks)), sizes, axis=1)])
    between, kinship = lay([block.between for block in blocks]), [block.kinship for block in blocks] @ member
    relative = (1 - kinship**2) * between + kinship**2 * between / (1 + between)
    more_variance = [each.steadiness - 1 for each in beliefs] @ member + padding
    means = np.vstack([lay([each.mean.T for each in beliefs]), 0 * between]).T
    variances = np.vstack([lay([each.variance.T for each in beliefs]), between])
    ceiling = 1 / column([each.damping for each in beliefs]).clip(min=1e-12)
    log_share = np.full((3, 1, people + 1), -1e30)
    log_share[0, 0, -1] = math.log(1 - RELATIVES - NEIGHBOURS)
    log_share[1:, 0, :-1] = np.log(column([RELATIVES, NEIGHBOURS]) / max(people, 1))
    inputs: dict[str, ArrayLike] = {
        "person_mean": means,
        "person_variance": (variances + more_variance).T,
        "person_powers": np.concatenate([-2 * means, means**2]),
        "person_has": [[*each.has, 0] for each in beliefs],
        "member": member,
        "run_member": member[:, : len(real) // RUN],
        "replaced_by": [[poor.name in rich.replaces for rich in blocks] for poor in blocks],
        "laying": laying,
        "centre": lay([each.centre for each in beliefs]),
        "tails": column([block.tails for block in blocks]),
        "power": column([block.tails + len(block.between) for block in blocks]),
        "gain": column([block.weight for block in blocks]) / (-2 * ceiling),
        "ceiling": ceiling,
        "log_fluke": np.log(column([block.fluke for block in blocks])),
        "pull": np.array([kinship, np.ones_like(kinship)])[:, None],
        "spread": np.array([relative, 2 * between])[:, None] + more_variance,
        "log_share": log_share,
    }
    return {name: np.ascontiguousarray(array, np.float32) for name, array in inputs.items()}


class VisitScorer:
    """Scores tracks on the blocks that can count for them, and spends nothing on the rest."""

    def __init__(self, beliefs: Mapping[str, Beliefs]) -> None:
        self.beliefs = beliefs
        self._useful: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._inputs: dict[tuple[str, ...], dict[str, Floats]] = {}

    def score(self, tracks: Sequence[Statistics], log_priors: Sequence[Floats]) -> list[Scores]:
        """Score each track under its own [H + 1] log-prior."""
        groups = defaultdict(list)
        for index, statistics in enumerate(tracks):
            groups[self._blocks_for(tuple(statistics))].append(index)
        scores = {index: unmoved(log_priors[index]) for index in groups.pop((), ())}
        for names, indices in groups.items():
            flat = [tracks[index][name] for index in indices for name in names]
            outputs = self._run(names, flat, np.array([log_priors[index] for index in indices]))
            cues = tuple(self.beliefs[name].block.cue for name in names)
            for index, posterior, ratio, blocks in zip(indices, *outputs, strict=True):
                scores[index] = Scores(posterior, ratio, cues, blocks)
        return [scores[index] for index in range(len(tracks))]

    def lenient(self, statistics: Statistics) -> Statistics:
        """Allow for a resident who is seen worse than the cues can tell."""
        return {
            name: self.beliefs[name].lenient(each)
            for name, each in statistics.items()
            if name in self.beliefs
        }

    def _blocks_for(self, offered: tuple[str, ...]) -> tuple[str, ...]:
        if offered not in self._useful:
            shared = [each for name, each in self.beliefs.items() if name in offered]
            self._useful[offered] = tuple(
                poor.block.name
                for poor in shared
                if np.any(
                    poor.has > sum(rich.has for rich in shared if poor.block.name in rich.block.replaces)
                )
            )
        return self._useful[offered]

    def _run(self, names: tuple[str, ...], flat: list[Statistic], log_prior: Floats) -> list[Floats]:
        """`flat` holds the named blocks of the first track, then those of the second, and so on."""
        if names not in self._inputs:
            self._inputs[names] = people_inputs([self.beliefs[name] for name in names])
        rows = (len(log_prior), -1)
        tracks = {
            "mean": np.concatenate([each.mean for each in flat], dtype=np.float64).reshape(rows),
            "variance": np.concatenate([each.variance for each in flat], dtype=np.float64).reshape(rows),
            "trust": np.array([each.trust for each in flat], np.float64).reshape(rows),
            "log_prior": log_prior,
        }
        outputs: list[Floats] = open_graph("visit").run(None, self._inputs[names] | tracks)
        return outputs
