"""The body cue: a running mean of measurements, weighted by the time spent moving.

Each sensor supplies a `Geometry`. Its views are blocks fitted on fewer and fewer measurements, so that hidden
legs or a chair drop a person to a poorer view and poison nothing.
"""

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

    def start(self, *, enrolling: bool = False) -> "BodySummary":  # noqa: ARG002
        return BodySummary(self)

    def statistic(self, view: View, mean: Floats, watched_s: float) -> Statistic:
        """Project the mean of a view's features, and look up how far it may be off after this long."""
        if view.posture is not Posture.WALKING:
            watched_s = min(watched_s, ONE_VIEWPOINT_S)
        place = float(np.interp(watched_s, VARIANCE_GRID_S, range(len(VARIANCE_GRID_S))))
        row = min(int(place), len(VARIANCE_GRID_S) - 2)
        shorter, longer = self.prior[f"{view.name}.variance"][row : row + 2]
        variance = shorter + (longer - shorter) * (place - row)
        return Statistic(mean @ self.prior[f"{view.name}.projection"], variance)


@dataclass(slots=True)
class _Sums:
    """Of one view's looks, each of worth w and reliability r."""

    features: Floats | float = 0.0  # sum of w r x
    weights: float = 0.0  # sum of w r
    squares: float = 0.0  # sum of w r^2
    statistic: Statistic | None = None

    @property
    def watched_s(self) -> float:
        """The time of equally reliable looks that would give as steady a mean."""
        return self.weights**2 / self.squares


class BodySummary:
    """The running sums of each view that has been seen."""

    def __init__(self, cue: BodyCue) -> None:
        self._cue = cue
        self._reader = Reader(cue.geometry.measure)
        self._sums: dict[View, _Sums] = {}

    def add(self, t: Floats, values: Floats) -> None:
        looks = standardise(self._reader.read(t, values), self._cue.prior)
        for view in self._cue.geometry.views:
            rows, worth_s = select(looks, view)
            if len(rows):
                reliability = reliabilities(rows, self._cue.prior[f"{view.name}.whitening"])
                weights = worth_s * reliability
                sums = self._sums.setdefault(view, _Sums())
                sums.features = sums.features + weights @ rows
                sums.weights += float(weights.sum())
                sums.squares += float(weights @ reliability)
                sums.statistic = self._cue.statistic(view, sums.features / sums.weights, sums.watched_s)

    def statistics(self) -> dict[str, Statistic]:
        return {view.name: statistic for view in self._views() if (statistic := self._sums[view].statistic)}

    def lack(self) -> str | None:
        views = self._views()
        return views[0].lack if views else self._cue.geometry.unseen

    def _views(self) -> list[View]:
        # A glimpse of a rich view must not displace a long look at a poor one.
        enough_s = min(1.0, max((sums.watched_s for sums in self._sums.values()), default=0.0) / 2)
        views = self._cue.geometry.views
        return [view for view in views if view in self._sums and self._sums[view].watched_s >= enough_s]


def standardise(looks: Looks, prior: Mapping[str, Floats]) -> Looks:
    """Centre and scale each feature, and limit it, so that one wild look cannot carry a mean away."""
    scores = (looks.features - prior["centre"]) / prior["scale"]
    return Looks(
        np.minimum(np.maximum(scores, -prior["limit"]), prior["limit"]), looks.worth_s, looks.postures
    )


def select(looks: Looks, view: View) -> tuple[Floats, Floats]:
    """Give the view's features and the worth of those looks that show all of it."""
    rows = looks.features[:, view.columns]
    used = (looks.postures >= view.posture) & (looks.worth_s > 0) & ~np.isnan(rows.sum(axis=1))
    return rows[used], looks.worth_s[used]


def reliabilities(rows: Floats, whitening: Floats) -> Floats:
    """Give 1 to a look whose features fit together as a body's do, and less to a garbled one."""
    white = rows @ whitening
    oddness = np.einsum("nf,nf->n", white, white) / (USUAL_LOOK * whitening.shape[1])
    reliability: Floats = np.maximum(oddness, 1.0) ** -2
    return reliability
