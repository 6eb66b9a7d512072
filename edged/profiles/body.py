"""The body cue: a running mean of measurements, weighted by the time spent moving.

Each sensor supplies a `Geometry`. Its views are blocks fitted on fewer and fewer measurements, so that hidden
legs or a chair drop a person to a poorer view and poison nothing.
"""

from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edged.profiles.cue import Block, Statistic
from edged.profiles.looks import Looks, Measures, Posture, Reader
from edged.records.arrays import Floats

ONE_VIEWPOINT_S = 3.0  # who does not walk is seen from one side, whose errors never average out
VARIANCE_GRID_S = (0.07, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)  # where the prior tabulates s
USUAL_LOOK = 0.8  # a look whose mean square in the whitened features is above this counts for less


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """The features that make one block, and the least posture in which they mean anything."""

    name: str
    posture: Posture
    columns: NDArray[np.intp]
    replaces: tuple[str, ...] = ()
    lack: str | None = None  # what to tell the user when this is the best view to be had


@dataclass(frozen=True, slots=True, eq=False)
class Geometry:
    """How one sensor's joints become features."""

    measure: Callable[[Floats], Measures]
    views: tuple[View, ...]  # richest first
    block: Block  # how far to trust each view; its name, B and `replaces` are filled in
    unseen: str  # what to tell the user when there is no view at all


class BodyCue:
    """One sensor's geometry with the population statistics that `fitting/body.py` measured for it."""

    def __init__(self, geometry: Geometry, prior: Mapping[str, Floats]) -> None:
        self.geometry, self.prior = geometry, prior
        self.blocks = tuple(
            replace(
                geometry.block, name=view.name, between=prior[f"{view.name}.between"], replaces=view.replaces
            )
            for view in geometry.views
        )
        features = np.arange(len(prior["centre"]))
        self.needs = np.array([np.isin(features, view.columns) for view in geometry.views], np.float64)
        self.postures = np.array([[view.posture] for view in geometry.views])

    def start(self) -> "BodySummary":
        return BodySummary(self)

    def statistic(self, view: View, mean: Floats, watched_s: float) -> Statistic:
        """Project the mean of a view's features, and look up how far it may be off after this long."""
        if view.posture is not Posture.WALKING:
            watched_s = min(watched_s, ONE_VIEWPOINT_S)
        row = min(max(bisect(VARIANCE_GRID_S, watched_s), 1), len(VARIANCE_GRID_S) - 1)
        before_s, after_s = VARIANCE_GRID_S[row - 1 : row + 1]
        share = min(max((watched_s - before_s) / (after_s - before_s), 0.0), 1.0)
        variance = np.dot((1 - share, share), self.prior[f"{view.name}.variance"][row - 1 : row + 1])
        return Statistic(mean @ self.prior[f"{view.name}.projection"], variance)


class BodySummary:
    """For each view, sums over the looks that show it. A look has a worth w and a reliability r."""

    def __init__(self, cue: BodyCue) -> None:
        self._cue = cue
        self._reader = Reader(cue.geometry.measure)
        self._sums = np.zeros((len(cue.blocks), len(cue.prior["centre"])))  # of w r x
        self._weights = np.zeros(len(cue.blocks))  # of w r
        self._squares = np.zeros(len(cue.blocks))  # of w r^2

    def add(self, t: Floats, values: Floats) -> None:
        cue = self._cue
        looks = standardise(self._reader.read(t, values), cue.prior)
        missing = np.isnan(looks.features)
        features = np.where(missing, 0.0, looks.features)
        shown = (cue.needs @ missing.T == 0) & (looks.postures >= cue.postures)
        richest, reliability = shown.argmax(axis=0), np.ones(len(t))
        for index in set(richest.tolist()):
            view, own = cue.geometry.views[index], richest == index
            reliability[own] = reliabilities(
                features[own][:, view.columns], cue.prior[f"{view.name}.whitening"]
            )
        weights = shown * (looks.worth_s * reliability)
        self._sums += weights @ features
        self._weights += weights.sum(axis=1)
        self._squares += weights @ reliability

    def statistics(self) -> dict[str, Statistic]:
        return {
            view.name: self._cue.statistic(
                view, self._sums[index][view.columns] / self._weights[index], watched_s
            )
            for index, view, watched_s in self._views()
        }

    def lack(self) -> str | None:
        views = self._views()
        return views[0][1].lack if views else self._cue.geometry.unseen

    def _views(self) -> list[tuple[int, View, float]]:
        """Give the views that count, each with the time of equally reliable looks that would do as well."""
        watched_s = (self._weights**2 / np.maximum(self._squares, 1e-300)).tolist()
        # A glimpse of a rich view must not displace a long look at a poor one.
        enough_s = min(1.0, max(watched_s) / 2) or 1.0
        views = self._cue.geometry.views
        return [(index, views[index], own) for index, own in enumerate(watched_s) if own >= enough_s]


def standardise(looks: Looks, prior: Mapping[str, Floats]) -> Looks:
    """Centre and scale each feature, and limit it, so that one wild look cannot carry a mean away."""
    scores = (looks.features - prior["centre"]) / prior["scale"]
    return Looks(
        np.minimum(np.maximum(scores, -prior["limit"]), prior["limit"]), looks.worth_s, looks.postures
    )


def reliabilities(rows: Floats, whitening: Floats) -> Floats:
    """Give 1 to a look whose features fit together as a body's do, and less to a garbled one."""
    white = rows @ whitening
    oddness = np.einsum("nf,nf->n", white, white) / (USUAL_LOOK * whitening.shape[1])
    reliability: Floats = np.maximum(oddness, 1.0) ** -2
    return reliability
