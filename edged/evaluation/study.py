"""One whole evaluation: the headline figures, and the further runs that the report's plots need."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from edged.config import IdentityConfig
from edged.evaluation import curves, rates
from edged.evaluation.corpus import Take
from edged.evaluation.draws import (
    Draw,
    Protocol,
    candidates,
    draw_households,
    household_size,
    largest_household,
)
from edged.evaluation.trials import Trial, run_trials

THRESHOLDS = (0.5, 0.9, 0.95, 0.99, 0.999, 0.9999)
CURVE_THRESHOLDS = tuple((1 - np.geomspace(0.5, 1e-8, 80)).tolist())
SIZES = (1, 2, 3, 5, 10, 25, 60)
RIVALS: dict[str, dict[str, Any]] = {
    "published rule, single frame": {"model": "shared", "sequential": False, "rule": "map"},
    "published rule, sequential": {"model": "shared", "sequential": True, "rule": "map"},
    "default": {"model": "visit", "sequential": True, "rule": "map"},
}

# Wraps a long loop, given a few words on what it does, so that the caller can show progress.
Progress: TypeAlias = Callable[[Sequence[Draw], str], Iterable[Draw]]


def _quietly(draws: Sequence[Draw], _: str) -> Iterable[Draw]:
    return draws


@dataclass(frozen=True)
class Study:
    """Perceived recordings, a protocol and the settings to try."""

    takes: Sequence[Take]
    protocol: Protocol
    settings: IdentityConfig
    progress: Progress = _quietly

    def trials(self, doing: str = "Testing households") -> list[Trial]:
        draws = list(draw_households(self.takes, self.protocol))
        return list(run_trials(self.progress(draws, doing), self.settings))

    def summary(self, trials: Sequence[Trial]) -> dict[str, Any]:
        """Give the figures of `--json`."""
        seed, prior = self.protocol.seed, self.settings.stranger_prior
        people = {take.person for take in self.takes}
        delay = rates.delay(trials, seed)
        thresholds = sorted({*THRESHOLDS, self.settings.threshold})
        return {
            "people": len(people),
            "recordings": len(self.takes),
            "protocol": asdict(replace(self.protocol, household=household_size(self.takes, self.protocol))),
            "settings": self.settings.model_dump(mode="json"),
            **{key: asdict(rates.rate(trials, measure, seed)) for key, measure in rates.MEASURES.items()},
            "seconds_to_name": None if delay is None else asdict(delay),
            "thresholds": [asdict(point) for point in curves.operating_points(trials, thresholds, prior)],
            "calibration": [asdict(each) for each in curves.calibration(trials, prior)],
            "mistakes": [asdict(each) for each in curves.mistakes(trials)],
            "never_residents": sorted(people - candidates(self.takes, self.protocol).keys()),
            "not_enrollable": [take.id for take in self.takes if take.visit is None],
        }

    def rivals(self, trials: Sequence[Trial]) -> dict[str, list[curves.Operating]]:
        """Trace each rule over the threshold, on the very households that `trials` came from."""
        traced = {}
        for label, changes in RIVALS.items():
            settings = self.settings.model_copy(update=changes)
            own = (
                trials
                if settings == self.settings
                else replace(self, settings=settings).trials(label.capitalize())
            )
            traced[label] = curves.operating_points(
                own, sorted({*CURVE_THRESHOLDS, settings.threshold}), self.settings.stranger_prior
            )
        return traced

    def by_size(self, trials: Sequence[Trial]) -> dict[int, dict[str, rates.Rate]]:
        """Measure other sizes of household, each on about as many residents as `trials`."""
        size, largest = (
            household_size(self.takes, self.protocol),
            largest_household(self.takes, self.protocol),
        )
        measured = {}
        for other in sorted({size, *(each for each in SIZES if each <= largest)}):
            draws = max(1, self.protocol.draws * size // max(other, size))
            study = replace(self, protocol=replace(self.protocol, household=other, draws=draws))
            own = trials if other == size else study.trials(f"Households of {other}")
            measured[other] = {
                key: rates.rate(own, rates.MEASURES[key], self.protocol.seed)
                for key in ("right", "wrong", "strangers_named")
            }
        return measured
