"""From a sensor's joints to a stream of features, each look weighted by how much it can add."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from edged.records.arrays import Floats

FIRST_LOOK_S = 0.07  # what a look is worth that follows no other
LONGEST_LOOK_S = 0.25  # a look stands for the time since the last, up to this; beyond it they are no fresher
MOVING_FOR_S = 0.4  # looks count this long after a change of pose; shorter would favour some phases of a step
WALKING_FOR_S = 1.0  # a little over one slow step
HELD_S = 0.45  # a joint that flickers out keeps its last measurements this long
LAGS_S = (0.2, 0.6)  # changes over part of a step and over a whole one show pace and rhythm at any frame rate


class Posture(IntEnum):
    """What the person is doing. Each includes those before it."""

    ANY = 0
    UPRIGHT = 1
    WALKING = 2


@dataclass(frozen=True, slots=True)
class Measures:
    """What n looks show. NaN marks whatever cannot be seen."""

    features: Floats  # [n, f]
    swinging: int  # how many of the last features swing with each step
    upright: NDArray[np.bool_]  # [n]
    pose: Floats  # [n, p], scaled so that a root mean square change of 1 is more than jitter
    stride: Floats  # [n, q], scaled so that such a change is part of a step


@dataclass(frozen=True, slots=True)
class Looks:
    """The features, followed by the change in the swinging ones over each of `LAGS_S`."""

    features: Floats  # [n, f + swinging * lags]
    worth_s: Floats  # [n]; standing still, a repeated frame or a faster camera adds next to nothing
    postures: NDArray[np.intp]  # [n]


class _Motion:
    """Tells how long ago a vector last moved away from where it had been."""

    def __init__(self) -> None:
        self._anchor: Floats | None = None
        self._moved_t = -np.inf

    def quiet_s(self, t: float, vector: Floats) -> float:
        if self._anchor is None:
            self._anchor = vector
        change = vector - self._anchor
        square = float(change @ change)
        if np.isnan(square):
            self._anchor = np.where(np.isnan(self._anchor), vector, self._anchor)
            change = change[~np.isnan(change)]
            square = float(change @ change)
        if square > len(change):
            self._anchor, self._moved_t = vector, t
        return t - self._moved_t


class Reader:
    """Reads one person's looks. How they are cut into batches makes no difference."""

    def __init__(self, measure: Callable[[Floats], Measures]) -> None:
        self._measure = measure
        self._pose, self._stride = _Motion(), _Motion()
        self._last_t: float | None = None
        self._past: tuple[Floats, Floats] | None = None  # the times and features that later looks refer to

    def read(self, t: Floats, values: Floats) -> Looks:
        measures = self._measure(values)
        times, features = t, measures.features
        if self._past is not None:
            times, features = np.concatenate([self._past[0], t]), np.concatenate([self._past[1], features])
        # With a clock that stands still, time alone would not bound the past.
        kept = max(int(np.searchsorted(times, t[-1] - max(LAGS_S) - HELD_S)) - 1, len(times) - 256, 0)
        self._past = times[kept:], features[kept:]
        features = _hold(times, features)
        swinging = features[:, features.shape[1] - measures.swinging :]
        changes = [np.abs(swinging[-len(t) :] - _at(t - lag_s, times, swinging)) for lag_s in LAGS_S]
        return Looks(np.concatenate([features[-len(t) :], *changes], axis=1), *self._weigh(t, measures))

    def _weigh(self, t: Floats, measures: Measures) -> tuple[Floats, NDArray[np.intp]]:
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


def _hold(times: Floats, features: Floats) -> Floats:
    missing = np.isnan(features)
    if not missing.any():
        return features
    last = np.maximum.accumulate(np.arange(len(times))[:, None] * ~missing)
    return np.where(times[:, None] - times[last] <= HELD_S, np.take_along_axis(features, last, 0), np.nan)


def _at(wanted: Floats, times: Floats, rows: Floats) -> Floats:
    """Interpolate between rows."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
    between: Floats = rows[before] + (rows[after] - rows[before]) * (place - before)[:, None]
    return between
