"""The questions that are put to the scorer about a track."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from edged.config import IdentityConfig
from edged.identity.beliefs import Beliefs, Statistics
from edged.identity.case import STRANGER, Case
from edged.identity.household import Household
from edged.identity.recall import Recall
from edged.identity.rules import Rule
from edged.identity.scoring import NEVER, Scores, VisitScorer
from edged.records.arrays import Floats

# Before the alarm, every single resident must be this much less likely than a stranger. In a large household
# the posterior alone would overlook the one resident who lacks the cue.
EXCLUDED = math.log(0.05)
CONTRADICTED = -4.0  # a few seconds' log-likelihood ratio against the name; nearer 0 revokes true names
OVERLOOKED = 0.01  # a person below this on the whole stretch, yet named by its end, has taken the track over


def split_clothes(statistics: Statistics) -> tuple[Statistics, Statistics]:
    """Part what lasts, face and body, from what is worn."""
    worn = {name: each for name, each in statistics.items() if name.startswith("clothes")}
    return {name: each for name, each in statistics.items() if name not in worn}, worn


class Judge:
    """One household under one rule. It changes no case."""

    def __init__(self, settings: IdentityConfig, household: Household, recall: Recall) -> None:
        self.household = household
        self.rule = Rule(settings, household.names)
        self.columns = {person: column for column, person in enumerate((*household.ids, STRANGER))}
        self._recall = recall
        self._scorer = household.scorer
        self._clothes: Mapping[str, Beliefs] = {}
        self._plain_prior = _log(self.rule.prior(np.full(len(household.ids), math.inf)))

    def score(self, cases: Sequence[Case], t: float) -> list[Scores]:
        """Weigh all the evidence of each case."""
        clothes = self._recall.clothes(t)
        if clothes is not self._clothes and isinstance(self.household.scorer, VisitScorer):
            self._clothes, self._scorer = clothes, VisitScorer({**self.household.scorer.beliefs, **clothes})
        prior = self.rule.prior(self._recall.away_s(t))
        log_priors = [_log(self._inherit(prior, case.carried)) for case in cases]
        return self._scorer.score([case.evidence.statistics() for case in cases], log_priors)

    def upholds(self, held: str, scores: Scores) -> bool:
        """Tell whether an accepted name, or `stranger`, may stand."""
        return bool(self.household.ids) and self.rule.holds(self.columns[held], np.exp(scores.log_posterior))

    def is_stranger(self, case: Case, scores: Scores) -> bool:
        """Tell whether face and body rule out every resident, even one who is seen badly."""
        return self._excludes(scores) and self._excludes(self._leniently(case.evidence.statistics()))

    def named_by_self(self, statistics: Statistics) -> str | None:
        """Give the person whom face and body name with no help from clothes or from who was here before."""
        (scores,) = self.household.scorer.score([split_clothes(statistics)[0]], [self._plain_prior])
        best = self.rule.choose(np.exp(scores.log_posterior))
        return None if best is None or not scores.cues else self.household.ids[best]

    def contradicts(self, case: Case, recent: Statistics) -> bool | None:
        """Tell whether the last seconds show someone other than the stretch does. None: they do not say."""
        if case.held not in (None, STRANGER):
            ratios = self._leniently(recent).log_ratio
            own = ratios[self.columns[case.held]]
            margin = own - max(ratios.max(), 0.0)
            return True if margin < CONTRADICTED else False if own > 1 else None
        person = self.named_by_self(recent)
        if person is None or case.scores is None:
            return False
        return math.exp(case.scores.log_posterior[self.columns[person]]) < OVERLOOKED

    def _excludes(self, scores: Scores) -> bool:
        posterior = np.exp(scores.log_posterior)
        passes = posterior[-1] > self.rule.bar(self.columns[STRANGER], posterior)
        return bool(scores.cues and passes and scores.log_ratio.max() < EXCLUDED)

    def _leniently(self, statistics: Statistics) -> Scores:
        scorer = self.household.scorer
        if isinstance(scorer, VisitScorer):
            statistics = scorer.lenient(statistics)
        return scorer.score([statistics], [self._plain_prior])[0]

    def _inherit(self, prior: Floats, carried: Mapping[str, float]) -> Floats:
        owed = {self.columns[person]: share for person, share in carried.items() if person in self.columns}
        if not owed:
            return prior
        # What is not owed is the chance of somebody else, so those owed get none of it.
        others = prior.copy()
        others[[column for column in owed if column != self.columns[STRANGER]]] = 0
        others *= max(1 - sum(owed.values()), 0.0) / (others.sum() or 1.0)
        others[list(owed)] += list(owed.values())
        return others / others.sum() if others.any() else prior


def _log(probabilities: Floats) -> Floats:
    logs: Floats = np.log(probabilities, out=np.full_like(probabilities, NEVER), where=probabilities > 0)
    return logs
