"""From priors to a decision: `ml`, `map` and `bayes`."""

from collections.abc import Sequence

import numpy as np

from edged.config import IdentityConfig
from edged.gallery.names import name_key
from edged.records.arrays import Floats

RETURNING = 4.0  # how much likelier someone who has just left is; more slows the naming of everyone else
RETURNING_S = 1800.0  # the time in which that advantage falls by a factor of e
RELEASE_ODDS = 20.0  # a name is revoked this far below its bar; less makes names flicker


class Rule:
    """The settings, applied to H names. Arrays of H + 1 have the stranger last."""

    def __init__(self, settings: IdentityConfig, names: Sequence[str]) -> None:
        self._settings = settings
        special = {name_key(name): cost for name, cost in settings.costs.people.items()}
        self._wrong = np.array(
            [special.get(name_key(name), settings.costs.wrong) for name in names], np.float64
        )

    def prior(self, away_s: Floats) -> Floats:
        """Share out the prior, given how long each person has been away (inf: not seen)."""
        if not len(away_s):
            return np.ones(1)
        stranger = self._settings.stranger_prior
        if self._settings.rule == "ml":
            stranger, weights = max(stranger, 1 / (len(away_s) + 1)), np.ones(len(away_s))
        else:
            weights = 1 + (RETURNING - 1) * np.exp(-away_s / RETURNING_S)
        return np.append(weights * ((1 - stranger) / weights.sum()), stranger)

    def choose(self, posterior: Floats) -> int | None:
        """Pick the person to name, if any."""
        if len(posterior) == 1:
            return None
        if self._settings.rule == "bayes":
            best = int(np.argmin(self._wrong * (1 - posterior[:-1])))
        else:
            best = int(np.argmax(posterior[:-1]))
        return best if posterior[best] > self.bar(best, posterior) else None

    def bar(self, index: int, posterior: Floats) -> float:
        """Give the probability above which a person, or the stranger, is accepted."""
        costs = self._settings.costs
        if self._settings.rule != "bayes":
            return self._settings.threshold
        if index == len(self._wrong):
            return max(costs.wrong / (costs.wrong + costs.silent), 0.5)
        # Naming costs `wrong` unless it is right. Silence costs `silent` unless this is a stranger.
        return max(1 - costs.silent * (1 - float(posterior[-1])) / float(self._wrong[index]), 0.0)

    def holds(self, index: int, posterior: Floats) -> bool:
        """Tell whether what was accepted earlier may stand."""
        bar = min(self.bar(index, posterior), 1 - 1e-9)
        if self._settings.rule == "bayes" and index < len(self._wrong):
            # The bar of `bayes` rises as the stranger does, so a name is held to the bar that it passed.
            bar = self._wrong[index] / (self._wrong[index] + self._settings.costs.silent)
        floor = bar / (bar + RELEASE_ODDS * (1 - bar))
        chosen = self.choose(posterior)
        return bool(posterior[index] >= floor) if chosen is None else chosen == index
