"""The shape that every cue has.

A cue turns looks into one running `Statistic` for each of its `Block`s. Within a block the population's
mean is zero and every covariance is diagonal, so that the scoring graph can treat all cues alike.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from typing import Protocol

import numpy as np

from edged.records.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """One projected space of d directions, and how far its evidence is trusted.

    With a track's statistic (x, s) and a person's posterior (m, P), Student-t densities are compared: the
    person (m, P + s), the population (0, B + s), and the lookalikes of `edged.identity.scoring`.
    """

    name: str  # distinct among all cues
    cue: str  # its key in an event's `evidence`
    between: Floats  # [d], B: the variance of people's means
    kinship: float = 0.6  # k: the correlation between a person's mean and a relative's
    tails: float = 15.0  # degrees of freedom
    weight: float = 1.0  # multiplies the log-likelihood ratio
    fluke: float = 1e-6  # the chance that the block says nothing; no ratio falls below this
    enrolled: float = 1.0  # multiplies an enrolled visit's s, where s allows for a later day already
    drift_per_year: float = 0.02  # an enrolled visit's variance grows by this share of B
    leniency: float = 2.0  # multiplies s before anyone is called a stranger
    usual: float = math.inf  # a mean square of x beyond which bad tracking is likelier than a rare person
    likeness: float | None = None  # the correlation expected between housemates; None: centre on nobody
    adapts: bool = False  # s follows how well enrolled visits repeat; until they do, it counts for little
    replaces: tuple[str, ...] = ()  # blocks that this one contains; they count only where it is missing


@dataclass(frozen=True, slots=True)
class Statistic:
    """A running mean x, and the variance s with which it misses the person's own mean. Both are [d]."""

    mean: Floats
    variance: Floats
    trust: float = 1.0  # multiplies this track's log-likelihood ratio
    leniency: float = 1.0  # multiplies the block's


class Summary(Protocol):
    """What the looks of one cue add up to, in bounded memory however many there are."""

    def add(self, t: Floats, values: Floats) -> None:
        """Take n looks in order of time: `t` is [n] and `values` is [n, ...], as in a `Series`."""

    def statistics(self) -> Mapping[str, Statistic]:
        """Give a statistic for each block that has been seen well enough, by the block's name."""

    def lack(self) -> str | None:
        """Say in a few plain words what keeps this cue from telling more, if anything does."""


class Cue(Protocol):
    """One way of telling people apart, for the looks of one network or sensor."""

    @property
    def blocks(self) -> tuple[Block, ...]: ...

    def start(self) -> Summary:
        """Begin an empty summary."""


def load_prior(name: str) -> dict[str, Floats]:
    """Read the population statistics that a script under `fitting/` wrote to `priors/<name>.npz`."""
    with (resources.files("edged.profiles") / "priors" / f"{name}.npz").open("rb") as file:
        return {key: array.astype(np.float64) for key, array in np.load(file).items()}
