"""The published rules: one maximum-likelihood Gaussian for each person, and no stranger."""

from collections.abc import Sequence

import numpy as np

from edged.identity.beliefs import Statistics
from edged.identity.graphs import open_graph
from edged.identity.scoring import NEVER, Scores
from edged.profiles.cue import Statistic
from edged.profiles.plain import pool
from edged.records.arrays import Floats

RIDGE = 1e-10  # in square metres; far below a limb's variance, so that it matters only where S is singular


def gaussian_inputs(model: str, people: Sequence[Statistic]) -> dict[str, Floats]:
    """Fit each person's moments, as the inputs of the graph `shared` or `per_person`."""
    means = np.array([person.mean for person in people])
    covariances = np.array([person.variance for person in people]) + RIDGE * np.eye(means.shape[1])
    if model == "per_person":
        return {
            "person_mean": means[:, None],
            "precision": np.linalg.inv(covariances),
            "log_determinant": np.linalg.slogdet(covariances)[1],
        }
    shares = _shares(people)
    centre = shares @ means
    slope = np.linalg.solve(np.tensordot(shares, covariances, 1), (means - centre).T)
    return {"centre": centre, "slope": slope, "offset": -0.5 * ((means - centre).T * slope).sum(axis=0)}


def _shares(people: Sequence[Statistic]) -> Floats:
    counts = np.array([person.trust for person in people], np.float64)
    shares: Floats = counts / counts.sum()
    return shares


class PublishedScorer:
    """Scores a track on the first kind of profile that it shares with anyone, among those who have it."""

    def __init__(self, model: str, people: Sequence[Sequence[Statistics]], *, use_priors: bool) -> None:
        self._model, self._count = model, len(people)
        self.inputs: dict[str, dict[str, Floats]] = {}
        self.members: dict[str, list[int]] = {}
        self._log_priors: dict[str, Floats] = {}
        for name in sorted({name for visits in people for visit in visits for name in visit}):
            parts = [[visit[name] for visit in visits if name in visit] for visits in people]
            moments = [pool(own) for own in parts if own]
            self.members[name] = [index for index, own in enumerate(parts) if own]
            self.inputs[name] = gaussian_inputs(model, moments)
            self._log_priors[name] = np.log(_shares(moments)) * use_priors

    def score(self, tracks: Sequence[Statistics], log_priors: Sequence[Floats]) -> list[Scores]:  # noqa: ARG002
        """Score each track. The priors are the enrolled shares, whatever is offered."""
        return [self._score(statistics) for statistics in tracks]

    def _score(self, statistics: Statistics) -> Scores:
        log_posterior, log_ratio = np.full(self._count + 1, NEVER), np.zeros(self._count)
        name = next((name for name in self.inputs if name in statistics), None)
        if name is None:
            log_posterior[:-1] = -np.log(max(self._count, 1))
            return Scores(log_posterior, log_ratio, (), np.zeros((0, self._count)))
        own = statistics[name]
        track = {
            "mean": own.mean[None],
            "count": np.array([[own.trust]], np.float64),
            "log_prior": self._log_priors[name][None],
        }
        if self._model == "per_person":
            track["covariance"] = own.variance[None]
        (posterior,), (likelihood,) = open_graph(self._model).run(None, self.inputs[name] | track)
        log_posterior[self.members[name]] = posterior
        # With no stranger to compare with, the evidence is against the runner-up.
        log_ratio[self.members[name]] = likelihood - np.sort(likelihood)[-2:][0]
        return Scores(log_posterior, log_ratio, (name.partition(".")[0],), log_ratio[None])
