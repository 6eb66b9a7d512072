"""What the same trials say of other thresholds, of calibration, and of who is taken for whom."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.evaluation.trials import Trial
from edged.records.arrays import Floats

CALIBRATION_EDGES = (0.0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1.0)


@dataclass(frozen=True, slots=True)
class Operating:
    """The rates at one threshold. `precision` is the share of named visits that are right."""

    threshold: float
    right: float
    wrong: float
    strangers_named: float | None
    precision: float | None


@dataclass(frozen=True, slots=True)
class Bin:
    """Visits that ended with their likeliest name at about `claimed`, and the share in which it was true."""

    claimed: float
    observed: float
    count: int


@dataclass(frozen=True, slots=True)
class Mistake:
    """In `count` trials, `person` was called `name`."""

    person: str
    name: str
    count: int


def _weights(trials: Sequence[Trial], stranger_prior: float) -> Floats:
    """Weigh trials so that strangers call as often as the configuration expects, not as they were drawn."""
    resident = np.array([trial.resident for trial in trials])
    share = float(resident.mean())
    if share == 1:
        return np.ones(len(trials))
    return np.where(resident, (1 - stranger_prior) / share, stranger_prior / (1 - share))


def operating_points(
    trials: Sequence[Trial], thresholds: Sequence[float], stranger_prior: float
) -> list[Operating]:
    """Judge every visit again at each threshold, by the highest probability that each name ever had."""
    resident = np.array([trial.resident for trial in trials])
    own = np.array([trial.peaks.get(trial.person, 0.0) for trial in trials])
    other = np.array(
        [
            max((peak for name, peak in trial.peaks.items() if name != trial.person), default=0.0)
            for trial in trials
        ]
    )
    weights, points = _weights(trials, stranger_prior), []
    for threshold in thresholds:
        misnamed = other > threshold
        right = (own > threshold) & ~misnamed
        named = weights @ (right | misnamed)
        points.append(
            Operating(
                threshold,
                float(right[resident].mean()),
                float(misnamed[resident].mean()),
                None if resident.all() else float(misnamed[~resident].mean()),
                float(weights @ right / named) if named else None,
            )
        )
    return points


def calibration(trials: Sequence[Trial], stranger_prior: float) -> list[Bin]:
    """Compare the probability that each visit ended on with how often that name was true."""
    claimed = np.array([max(trial.final.values(), default=np.nan) for trial in trials])
    true = np.array([trial.favourite == trial.person for trial in trials])
    weights = _weights(trials, stranger_prior)
    places = np.where(np.isnan(claimed) | (weights == 0), -1, np.digitize(claimed, CALIBRATION_EDGES[1:-1]))
    return [
        Bin(
            float(np.average(claimed[inside], weights=weights[inside])),
            float(np.average(true[inside], weights=weights[inside])),
            int(inside.sum()),
        )
        for inside in (places == place for place in np.unique(places[places >= 0]))
    ]


def mistakes(trials: Sequence[Trial]) -> list[Mistake]:
    """List who was given whose name, the most frequent first."""
    counts = Counter(
        (trial.person, name) for trial in trials for name in sorted(trial.names - {trial.person})
    )
    return [Mistake(person, name, count) for (person, name), count in counts.most_common()]


def closest_calls(trials: Sequence[Trial]) -> dict[tuple[str, str], float]:
    """Give, for each person and each other name that they met, the highest probability that it reached."""
    closest: dict[tuple[str, str], float] = {}
    for trial in trials:
        for name, peak in trial.peaks.items():
            if name != trial.person:
                closest[trial.person, name] = max(closest.get((trial.person, name), 0.0), peak)
    return closest
