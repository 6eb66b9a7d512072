"""Counts and rates, with intervals that allow for how few people they rest on."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged.evaluation.trials import Trial

RESAMPLES = 2000
TAILS = (2.5, 97.5)
Z = 1.96


@dataclass(frozen=True, slots=True)
class Measure:
    """What one row of the report counts, and among which visits."""

    label: str
    among: Callable[[Trial], bool]
    counts: Callable[[Trial], bool]


def _resident(trial: Trial) -> bool:
    return trial.resident


def _stranger(trial: Trial) -> bool:
    return not trial.resident


MEASURES = {
    "right": Measure("Residents named rightly", _resident, lambda trial: trial.right),
    "wrong": Measure("Residents given a wrong name", _resident, lambda trial: trial.misnamed),
    "unnamed": Measure("Residents left unnamed", _resident, lambda trial: not trial.names),
    "residents_called_stranger": Measure(
        "Residents called stranger", _resident, lambda trial: trial.called_stranger
    ),
    "strangers_named": Measure("Strangers named", _stranger, lambda trial: trial.misnamed),
    "strangers_called_stranger": Measure(
        "Strangers called stranger", _stranger, lambda trial: trial.called_stranger
    ),
    "best_at_end": Measure(
        "Own name likeliest at the end", _resident, lambda trial: trial.favourite == trial.person
    ),
}


@dataclass(frozen=True, slots=True)
class Rate:
    """`count` of `total` trials, and a 95% interval. With no trials there is no rate."""

    count: int
    total: int
    rate: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Delay:
    """Seconds to a right name: the median with its 95% interval, and the time that nine in ten beat."""

    count: int
    median: float
    interval: tuple[float, float]
    ninth_decile: float


def rate(trials: Sequence[Trial], measure: Measure, seed: int = 0) -> Rate:
    """Count, and resample the people who were tested.

    Resampling finds no doubt in a rate of 0 or 100%, so the interval is never narrower than Wilson's for the
    number of distinct recordings.
    """
    among = [trial for trial in trials if measure.among(trial)]
    if not among:
        return Rate(0, 0)
    hits = np.array([measure.counts(trial) for trial in among])
    people, resampled = _resample(among, seed)
    low, high = np.percentile(
        resampled @ np.bincount(people, hits) / (resampled @ np.bincount(people)), TAILS
    )
    share = float(hits.mean())
    least, most = _wilson(share, len({trial.visit for trial in among}))
    return Rate(int(hits.sum()), len(among), share, (min(float(low), least), max(float(high), most)))


def delay(trials: Sequence[Trial], seed: int = 0) -> Delay | None:
    """Sum up the time to a name, if any visit with a time was named rightly."""
    timed = sorted(
        (
            (trial.seconds_to_name, trial)
            for trial in trials
            if trial.right and trial.seconds_to_name is not None
        ),
        key=lambda pair: pair[0],
    )
    if not timed:
        return None
    seconds = np.array([taken for taken, _ in timed])
    people, resampled = _resample([trial for _, trial in timed], seed)
    medians = [np.median(np.repeat(seconds, times[people])) for times in resampled]
    low, high = np.percentile(medians, TAILS).tolist()
    return Delay(len(seconds), float(np.median(seconds)), (low, high), float(np.percentile(seconds, 90)))


def _resample(trials: Sequence[Trial], seed: int) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Give each trial's person as an index, and how often each resample draws each person."""
    names, people = np.unique([trial.person for trial in trials], return_inverse=True)
    return people, np.random.default_rng(seed).multinomial(
        len(names), np.full(len(names), 1 / len(names)), RESAMPLES
    )


def _wilson(share: float, total: int) -> tuple[float, float]:
    pull = Z * Z / total
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)
