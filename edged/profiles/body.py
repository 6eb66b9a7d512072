"""The body cue: a running mean of measurements, weighted by time spent moving.

Each sensor supplies a `Geometry`. Its views are blocks fitted on fewer and fewer measurements, so that hidden
legs or a chair drop a person to a poorer view and poison nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from edged.profiles.cue import Block, Statistic
from edged.records.arrays import Floats

FIRST_LOOK_S = 0.07  # what a look is worth that follows no other
LONGEST_LOOK_S = 0.25  # a look stands for the time since the last, up to this; beyond it they are no fresher
MOVING_FOR_S = 0.4  # looks count this long after a change of pose; shorter would favour some phases of a step
WALKING_FOR_S = 1.0  # a little over one slow step
ONE_VIEWPOINT_S = 3.0  # who does not walk is seen from one side, whose errors never average out
VARIANCE_GRID_S = (0.07, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)  # where the prior tabulates s


class Posture(IntEnum):
    """What the person is doing. A view takes the looks of its own posture and of those after it."""

    ANY = 0
    UPRIGHT = 1
    WALKING = 2


@dataclass(frozen=True, slots=True)
class Measures:
    """What n looks show. NaN marks whatever cannot be seen."""

    features: Floats  # [n, f]
    upright: NDArray[np.bool_]  # [n]
    pose: Floats  # [n, p], scaled so that a root mean square change of 1 is more than jitter
    stride: Floats  # [n, q], scaled so that such a change is part of a step


@dataclass(frozen=True, slots=True)
class View:
    """The features that make one block, and the least posture in which they mean anything."""

    name: str
    posture: Posture
    columns: NDArray[np.intp]
    replaces: tuple[str, ...] = ()
    lack: str | None = None  # what to tell the user when this is the best view to be had


@dataclass(frozen=True, slots=True)
class Geometry:
    """How one sensor's joints become features. `views` come richest first."""

    measure: Callable[[Floats], Measures]
    views: tuple[View, ...]
    trust: Mapping[str, float]  # fields of `Block`


class _Motion:
    """Tells how long ago a vector last moved away from where it had been."""

    def __init__(self) -> None:
        self._anchor: Floats | None = None
        self._moved_t = -np.inf

    def quiet_s(self, t: float, vector: Floats) -> float:
        if self._anchor is None:
            self._anchor = vector
        change = vector - self._anchor
        square, count = float(change @ change), len(change)
        if np.isnan(square):
            self._anchor = np.where(np.isnan(self._anchor), vector, self._anchor)
            change = change[~np.isnan(change)]
            square, count = float(change @ change), len(change)
        if square > count:
            self._anchor, self._moved_t = vector, t
        return t - self._moved_t


class Pacing:
    """Weighs looks by change: standing still, a repeated frame or a faster camera adds next to nothing."""

    def __init__(self) -> None:
        self._pose, self._stride = _Motion(), _Motion()
        self._last_t: float | None = None

    def weigh(self, t: Floats, measures: Measures) -> tuple[Floats, NDArray[np.intp]]:
        """Give each look its worth in seconds, and its posture."""
        worth_s, postures = [], []
        for now, pose, stride, upright in zip(
            t.tolist(), measures.pose, measures.stride, measures.upright.tolist(), strict=True
        ):
            moving = self._pose.quiet_s(now, pose) <= MOVING_FOR_S
            stepping = self._stride.quiet_s(now, stride) <= WALKING_FOR_S
            if self._last_t is None:
                worth_s.append(FIRST_LOOK_S)
            else:
                worth_s.append(min(max(now - self._last_t, 0.0), LONGEST_LOOK_S) * moving)
            postures.append(upright * (1 + stepping))
            self._last_t = now
        return np.array(worth_s), np.array(postures, np.intp)


class BodyCue:
    """One sensor's geometry with the population statistics that `fitting/body.py` measured for it."""

    def __init__(self, geometry: Geometry, prior: Mapping[str, Floats]) -> None:
        self.geometry, self.prior = geometry, prior
        self.blocks = tuple(
            Block(view.name, "body", prior[f"{view.name}.between"], replaces=view.replaces, **geometry.trust)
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
        return Statistic(
            mean @ self.prior[f"{view.name}.projection"], shorter + (longer - shorter) * (place - row)
        )


class BodySummary:
    """Sums of each feature and of its weights, for each least posture."""

    def __init__(self, cue: BodyCue) -> None:
        self._cue = cue
        self._pacing = Pacing()
        self._sums = np.zeros((len(Posture), len(cue.prior["centre"])))
        self._watched_s = np.zeros_like(self._sums)

    def add(self, t: Floats, values: Floats) -> None:
        measures = self._cue.geometry.measure(values)
        worth_s, postures = self._pacing.weigh(t, measures)
        weights = (postures >= np.arange(len(Posture))[:, None]) * worth_s
        features = standardise(measures.features, self._cue.prior)
        seen = ~np.isnan(features)
        self._sums += weights @ np.where(seen, features, 0.0)
        self._watched_s += weights @ seen

    def statistics(self) -> dict[str, Statistic]:
        means = self._sums / np.maximum(self._watched_s, 1e-12)
        return {
            view.name: self._cue.statistic(view, means[view.posture, view.columns], watched_s)
            for view, watched_s in self._views()
        }

    def lack(self) -> str | None:
        views = self._views()
        return views[0][0].lack if views else "too little of the body is in view"

    def _views(self) -> list[tuple[View, float]]:
        watched = [
            (view, float(self._watched_s[view.posture, view.columns].min()))
            for view in self._cue.geometry.views
        ]
        # A glimpse of a rich view must not displace a long look at a poor one.
        enough_s = min(1.0, max(seconds for _, seconds in watched) / 2)
        return [(view, seconds) for view, seconds in watched if seconds > 0 and seconds >= enough_s]


def standardise(features: Floats, prior: Mapping[str, Floats]) -> Floats:
    """Centre and scale each feature, and limit it, so that one wild look cannot carry a mean away."""
    return np.clip((features - prior["centre"]) / prior["scale"], -prior["limit"], prior["limit"])
