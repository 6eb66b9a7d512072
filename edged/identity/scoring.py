"""Feeds the `visit` graph: tracks' statistics against enrolled people's beliefs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edged.identity.beliefs import Beliefs, Statistics
from edged.identity.graphs import open_graph
from edged.profiles.cue import Statistic
from edged.records.arrays import Floats

# Shares of the stranger that lie around the enrolled. More names fewer lookalikes, and residents later.
RELATIVES = 0.05  # (k m, (1 - k^2) B + k^2 P), with the P of one visit
NEIGHBOURS = 0.05  # (m, 2 B), which is how any two people differ, wherever a camera has shifted them
RUN = 8  # as in the graph
NEVER = -1e300  # a log-probability of nothing that sums and JSON can still carry

_POPULATION = ((0, 0), (0, 1))  # pads its column on, after everyone's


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


def people_inputs(beliefs: Sequence[Beliefs]) -> dict[str, NDArray[Any]]:
    """Lay blocks end to end, as the graph's inputs that do not change from one track to the next."""
    blocks = [each.block for each in beliefs]
    sizes = np.array([len(block.between) for block in blocks])
    real = np.concatenate([np.arange(math.ceil(size / RUN) * RUN) < size for size in sizes])
    padded = np.cumsum(real) - 1

    def lay(parts: Sequence[Floats], padding: float) -> Floats:
        laid: Floats = np.concatenate(parts, dtype=np.float64)[padded]
        laid[~real] = padding
        return laid

    def column(values: Sequence[float]) -> Floats:
        return np.array(values, np.float64)[:, None]

    member = lay([np.repeat(np.eye(len(blocks)), sizes, axis=0)], 0).T.copy()
    between = lay([block.between for block in blocks], 1)
    kinship = np.array([block.kinship for block in blocks]) @ member
    relative = (1 - kinship**2) * between + kinship**2 * between / (1 + between)
    means = lay([np.pad(each.mean, _POPULATION) for each in beliefs], 0)
    variances = lay([np.column_stack([each.variance, each.block.between]) for each in beliefs], 1)
    people = len(beliefs[0].has)
    log_share = np.full((3, 1, people + 1), NEVER)
    log_share[0, 0, -1] = math.log(1 - RELATIVES - NEIGHBOURS)
    log_share[1:, 0, :-1] = np.log(column([RELATIVES, NEIGHBOURS]) / max(people, 1))
    return {
        "person_mean": means,
        "person_variance": variances,
        "person_powers": np.concatenate([-2 * means, means**2]),
        "person_has": np.pad([each.has for each in beliefs], _POPULATION),
        "member": member,
        "run_member": member[:, ::RUN].copy(),
        "padded": padded.astype(np.int64),
        "replaced_by": np.array([[float(poor.name in rich.replaces) for rich in blocks] for poor in blocks]),
        "centre": lay([each.centre for each in beliefs], 0),
        "real": real.astype(np.float64),
        "more_variance": np.array([each.steadiness - 1 for each in beliefs]) @ member,
        "tails": column([block.tails for block in blocks]),
        "power": column([block.tails + len(block.between) for block in blocks]),
        "weight": column([block.weight for block in blocks]),
        "damping": column([each.damping for each in beliefs]),
        "log_fluke": np.log(column([block.fluke for block in blocks])),
        "pull": np.array([kinship, np.ones_like(kinship)])[:, None],
        "spread": np.array([relative, 2 * between])[:, None],
        "log_share": log_share,
    }


class VisitScorer:
    """Scores tracks on the blocks that can count for them, and spends nothing on the rest."""

    def __init__(self, beliefs: Mapping[str, Beliefs]) -> None:
        self.beliefs = beliefs
        self._useful: dict[frozenset[str], tuple[str, ...]] = {}
        self._inputs: dict[tuple[str, ...], dict[str, NDArray[Any]]] = {}

    def score(self, tracks: Sequence[Statistics], log_priors: Sequence[Floats]) -> list[Scores]:
        """Score each track under its own [H + 1] log-prior."""
        groups = defaultdict(list)
        for index, statistics in enumerate(tracks):
            groups[self._blocks_for(frozenset(statistics))].append(index)
        scores = {index: unmoved(log_priors[index]) for index in groups.pop((), ())}
        for names, indices in groups.items():
            rows = [[tracks[index][name] for name in names] for index in indices]
            outputs = self._run(names, rows, np.array([log_priors[index] for index in indices]))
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

    def _blocks_for(self, offered: frozenset[str]) -> tuple[str, ...]:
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

    def _run(self, names: tuple[str, ...], rows: list[list[Statistic]], log_prior: Floats) -> list[Floats]:
        if names not in self._inputs:
            self._inputs[names] = people_inputs([self.beliefs[name] for name in names])
        flat = [each for row in rows for each in row]
        tracks = {
            "mean": np.concatenate([each.mean for each in flat], dtype=np.float64).reshape(len(rows), -1),
            "variance": np.concatenate([each.variance for each in flat], dtype=np.float64).reshape(
                len(rows), -1
            ),
            "trust": np.array([each.trust for each in flat], np.float64).reshape(len(rows), -1),
            "log_prior": log_prior,
        }
        outputs: list[Floats] = open_graph("visit").run(None, self._inputs[names] | tracks)
        return outputs
