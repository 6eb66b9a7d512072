"""From a sensor's joints to a stream of features, each look weighted by how much it can add."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from edged.records.arrays import Floats

FIRST_LOOK_S = 0.07  # what a look is worth that follows no other
LONGEST_LOOK_S = 0.25  # a look stands for the time since the last, up to this; beyond it they are no fresher
MOVING_FOR_S = 0.2  # looks count this long after a change of pose; none would favour some phases of a step
WALKING_FOR_S = 0.6  # likewise for the legs
MOST_PAST_LOOKS = 256  # bounds memory where a source's clock stands still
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


class Reader:
    """Reads one person's looks. How they are cut into batches makes no difference."""

    def __init__(self, measure: Callable[[Floats], Measures]) -> None:
        self._measure = measure
        self._past: list[Floats] = []  # the times, features, poses and strides that later looks refer to
        self._moved_t = self._stepped_t = -np.inf

    def read(self, t: Floats, values: Floats) -> Looks:
        measures, count = self._measure(values), len(t)
        rows = [t, measures.features, measures.pose, measures.stride]
        if self._past:
            rows = [np.concatenate(pair) for pair in zip(self._past, rows, strict=True)]
        times, features, pose, stride = rows
        first = int(np.searchsorted(times, t[-1] - max(LAGS_S) - HELD_S)) - 1
        self._past = [each[max(first, len(times) - MOST_PAST_LOOKS, 0) :].copy() for each in rows]

        features = _hold(times, features)
        swinging = features[:, features.shape[1] - measures.swinging :]
        places = [np.interp(t - lag_s, times, np.arange(len(times))) for lag_s in LAGS_S]
        changes = [np.abs(swinging[-count:] - _between(swinging, place)) for place in places]

        a_step_ago = places[-1].astype(int)
        moved_t = _last_change(t, measures.pose - pose[a_step_ago], self._moved_t)
        stepped_t = _last_change(t, measures.stride - stride[a_step_ago], self._stepped_t)
        self._moved_t, self._stepped_t = float(moved_t[-1]), float(stepped_t[-1])
        since_s = np.diff(times, prepend=np.nan)[-count:]
        worth_s = np.minimum(np.maximum(since_s, 0), LONGEST_LOOK_S) * (t - moved_t <= MOVING_FOR_S)
        worth_s[np.isnan(since_s)] = FIRST_LOOK_S
        postures = measures.upright * (1 + (t - stepped_t <= WALKING_FOR_S))
        return Looks(np.concatenate([features[-count:], *changes], axis=1), worth_s, postures)


def _last_change(t: Floats, changes: Floats, before_t: float) -> Floats:
    """Give, for each look, the last time that what can be seen changed by a root mean square above 1."""
    changed = np.nansum(changes * changes - 1, axis=1) > 0
    last_t: Floats = np.maximum.accumulate(np.where(changed, t, before_t))
    return last_t


def _hold(times: Floats, features: Floats) -> Floats:
    missing = np.isnan(features)
    if not missing.any():
        return features
    last = np.maximum.accumulate(np.arange(len(times))[:, None] * ~missing)
    return np.where(times[:, None] - times[last] <= HELD_S, np.take_along_axis(features, last, 0), np.nan)


def _between(rows: Floats, place: Floats) -> Floats:
    """Interpolate between rows."""
    before, after = place.astype(int), np.ceil(place).astype(int)
    between: Floats = rows[before] + (rows[after] - rows[before]) * (place - before)[:, None]
    return between
