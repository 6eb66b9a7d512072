"""Fit a body prior: for each view a projection, B, and s as a function of the time watched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edged.profiles.body import VARIANCE_GRID_S, Geometry, Pacing, View, standardise
from edged.records.arrays import Floats
from edged.records.tracks import Series
from fitting.projection import diagonalise

FOLDS = 5


@dataclass(frozen=True)
class Recipe:
    """The choices of one sensor's fit."""

    keep: int  # directions
    limit: float  # on one look, in deviations
    short_s: float  # the projection is made best for a watch this long
    shrink: float  # share of the within-person covariance that is moved to its diagonal
    other_day: float  # V is multiplied by this, since the data's visits are more alike than real ones


@dataclass(frozen=True)
class _Means:
    """One person's means: of whole visits [v, f], and of each length of window [w, f] with its visit [w]."""

    visits: Floats
    windows: list[tuple[Floats, np.ndarray]]


def fit_prior(geometry: Geometry, people: Sequence[Sequence[Series]], recipe: Recipe) -> dict[str, Floats]:
    """Fit on each person's visits, of which there must be two or more."""
    measured = [[(series.t, geometry.measure(series.values)) for series in visits] for visits in people]
    every = np.concatenate([measures.features for visits in measured for _, measures in visits])
    prior = {
        "centre": np.nanmean(every, axis=0),
        "scale": np.nanstd(every, axis=0),
        "limit": np.array(recipe.limit),
    }
    looks = [
        [(standardise(measures.features, prior), *Pacing().weigh(t, measures)) for t, measures in visits]
        for visits in measured
    ]
    for view in geometry.views:
        means = [person for visits in looks if (person := _means(view, visits)) is not None]
        prior |= {f"{view.name}.{key}": array for key, array in _fit_view(means, recipe).items()}
    return prior


def _means(view: View, visits: Sequence[tuple[Floats, Floats, np.ndarray]]) -> _Means | None:
    wholes, windows = [], [[] for _ in VARIANCE_GRID_S]
    for features, worth_s, postures in visits:
        rows = features[:, view.columns]
        used = (postures >= view.posture) & (worth_s > 0) & ~np.isnan(rows).any(axis=1)
        clock = np.r_[0, np.cumsum(worth_s[used])]
        if clock[-1] < 1:
            continue
        sums = np.vstack([np.zeros(rows.shape[1]), np.cumsum(rows[used] * worth_s[used, None], axis=0)])
        for found, wanted_s in zip(windows, VARIANCE_GRID_S, strict=True):
            length_s = min(wanted_s * 0.95, clock[-1])
            starts = np.searchsorted(clock, np.linspace(0, clock[-1] - length_s, 10), side="right") - 1
            starts = np.minimum(starts, len(clock) - 2)
            ends = np.minimum(np.searchsorted(clock, clock[starts] + length_s), len(clock) - 1)
            found.append((sums[ends] - sums[starts]) / (clock[ends] - clock[starts])[:, None])
        wholes.append(sums[-1] / clock[-1])
    if len(wholes) < 2:
        return None
    owners = np.repeat(np.arange(len(wholes)), 10)
    return _Means(np.array(wholes), [(np.vstack(found), owners) for found in windows])


def _project(people: Sequence[_Means], recipe: Recipe) -> Floats:
    row = VARIANCE_GRID_S.index(recipe.short_s)
    errors = np.vstack([person.windows[row][0] - person.visits.mean(axis=0) for person in people])
    offsets = np.vstack([person.visits - person.visits.mean(axis=0) for person in people])
    within = errors.T @ errors / len(errors) + recipe.other_day * offsets.T @ offsets / len(offsets)
    within += recipe.shrink * (np.diag(np.diag(within)) - within)
    centres = np.array([person.visits.mean(axis=0) for person in people])
    return diagonalise(centres.T @ centres / len(centres), within, min(recipe.keep, len(people) - 1))


def _variances(people: Sequence[_Means], projection: Floats) -> Floats:
    """Give B, then V, then s for each length of window, as rows."""
    rows = []
    for person in people:
        visits = person.visits @ projection
        count = len(visits)
        offset = visits.var(axis=0, ddof=1)
        others = (visits.sum(axis=0) - visits) / (count - 1)
        misses = [
            ((means @ projection - others[owners]) ** 2).mean(axis=0) for means, owners in person.windows
        ]
        rows.append(
            [visits.mean(axis=0) ** 2 - offset / count, offset, *(np.array(misses) - offset / (count - 1))]
        )
    return np.mean(rows, axis=0)


def _fit_view(people: Sequence[_Means], recipe: Recipe) -> Mapping[str, Floats]:
    """Correct the fit's own variances by what the same fit, made on fewer people, shows on the rest."""
    inside, outside = [], []
    for fold in range(FOLDS):
        fitted = [person for index, person in enumerate(people) if index % FOLDS != fold]
        trial = _project(fitted, recipe)
        inside.append(_variances(fitted, trial))
        outside.append(_variances(people[fold::FOLDS], trial))
    keep = min(rows.shape[1] for rows in inside)
    seen, unseen = (np.mean([rows[:, :keep] for rows in side], axis=0) for side in (inside, outside))
    ranks = np.arange(keep)
    nearby = np.exp(-0.5 * ((ranks[:, None] - ranks) / 3) ** 2)  # directions of like rank are alike
    ratios = np.clip(unseen / np.maximum(seen, 1e-6), 0.05, 5) @ nearby / nearby.sum(axis=0)

    projection = _project(people, recipe)[:, :keep]
    between, offset, *curve = _variances(people, projection) * ratios
    variance = np.minimum.accumulate(np.maximum(curve, offset)) + (recipe.other_day - 1) * offset
    unit = variance[-1]
    return {
        "projection": projection / np.sqrt(unit),
        "between": np.maximum(between / unit, 0.01),
        "variance": variance / unit,
    }
