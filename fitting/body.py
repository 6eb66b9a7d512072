"""Fit a body prior: for each view a projection, B, and s as a function of the time watched."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged.profiles.body import VARIANCE_GRID_S, Geometry, View, reliabilities, standardise
from edged.profiles.looks import Looks, Posture, Reader
from edged.records.arrays import Floats
from edged.records.tracks import Series
from fitting.projection import diagonalise

FOLDS = 5
WINDOWS = 10  # of each length, from each visit
WHITENING_RIDGE = 0.05  # features that are nearly sums of others must not rule a look's reliability


@dataclass(frozen=True)
class Recipe:
    """The choices of one sensor's fit."""

    mirror: Callable[[Floats], Floats]
    keep: int  # directions
    limit: float  # on one look, in deviations
    short_s: float  # the projection is made best for a watch this long
    shrink: float  # share of the within-person covariance that is moved to its diagonal
    shrink_between: float  # likewise between people, where there are few of them
    other_day: float  # V is multiplied by this, since the data's visits are more alike than real ones


@dataclass(frozen=True)
class _Means:
    """One person's means: of whole visits [v, f], and of each length of window [w, f] with its visit [w]."""

    visits: Floats
    windows: list[tuple[Floats, NDArray[np.intp]]]


def fit_prior(geometry: Geometry, people: Sequence[Sequence[Series]], recipe: Recipe) -> dict[str, Floats]:
    """Fit on each person's visits. Those who have fewer than two usable ones add little."""
    raw = [[Reader(geometry.measure).read(each.t, each.values) for each in visits] for visits in people]
    every = np.concatenate(
        [each.features[each.postures >= Posture.UPRIGHT] for visits in raw for each in visits]
    )
    prior = {
        "centre": np.nanmean(every, axis=0),
        "scale": np.nanstd(every, axis=0),
        "limit": np.array(recipe.limit),
    }
    looks = [[standardise(each, prior) for each in visits] for visits in raw]
    reflection = _reflection(geometry, [visits[0] for visits in people], recipe)
    for view in geometry.views:
        chosen = [[_select(each, view) for each in visits] for visits in looks]
        whitening = _whitening(np.concatenate([rows for visits in chosen for rows, _ in visits]))
        means = [person for visits in chosen if (person := _means(visits, whitening)) is not None]
        fitted = _fit_view(means, reflection[np.ix_(view.columns, view.columns)], recipe)
        prior |= {f"{view.name}.{key}": array for key, array in {"whitening": whitening, **fitted}.items()}
    return prior


def _select(looks: Looks, view: View) -> tuple[Floats, Floats]:
    """Give the view's features and the worth of those looks that show all of it."""
    rows = looks.features[:, view.columns]
    used = (looks.postures >= view.posture) & (looks.worth_s > 0) & ~np.isnan(rows.sum(axis=1))
    return rows[used], looks.worth_s[used]


def _reflection(geometry: Geometry, visits: Sequence[Series], recipe: Recipe) -> Floats:
    """Find which feature each one becomes in a mirror, and with which sign, as an [f, f] matrix."""
    plain, mirrored = (
        np.concatenate([Reader(geometry.measure).read(each.t, turn(each.values)).features for each in visits])
        for turn in (np.asarray, recipe.mirror)
    )
    whole = ~np.isnan(plain + mirrored).any(axis=1)
    count = plain.shape[1]
    correlation = np.corrcoef(plain[whole].T, mirrored[whole].T)[:count, count:]
    best = np.arange(count)[:, None] == np.abs(correlation).argmax(axis=0)
    return np.where(best, np.sign(correlation), 0.0)


def _whitening(rows: Floats) -> Floats:
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    return np.asarray(directions / np.sqrt(variances + WHITENING_RIDGE))


def _means(visits: Sequence[tuple[Floats, Floats]], whitening: Floats) -> _Means | None:
    wholes: list[Floats] = []
    windows: list[list[Floats]] = [[] for _ in VARIANCE_GRID_S]
    for rows, worth_s in visits:
        if worth_s.sum() < 1:
            continue
        reliability = reliabilities(rows, whitening)
        weights = worth_s * reliability
        totals = np.r_[0, np.cumsum(weights)]
        sums = np.vstack([np.zeros(rows.shape[1]), np.cumsum(rows * weights[:, None], axis=0)])
        clock = totals * (totals[-1] / (weights @ reliability))  # ends at the visit's `watched_s`
        for found, wanted_s in zip(windows, VARIANCE_GRID_S, strict=True):
            length_s = min(wanted_s * 0.95, clock[-1])
            starts = np.searchsorted(clock, np.linspace(0, clock[-1] - length_s, WINDOWS), side="right") - 1
            starts = np.minimum(starts, len(clock) - 2)
            ends = np.minimum(np.searchsorted(clock, clock[starts] + length_s), len(clock) - 1)
            found.append((sums[ends] - sums[starts]) / (totals[ends] - totals[starts])[:, None])
        wholes.append(sums[-1] / totals[-1])
    if len(wholes) < 2:
        return None
    owners = np.repeat(np.arange(len(wholes)), WINDOWS)
    return _Means(np.array(wholes), [(np.vstack(found), owners) for found in windows])


def _project(people: Sequence[_Means], reflection: Floats, recipe: Recipe) -> Floats:
    """Everyone's mirror image is as likely a person, which doubles the people behind each covariance."""
    row = VARIANCE_GRID_S.index(recipe.short_s)
    errors = np.vstack([person.windows[row][0] - person.visits.mean(axis=0) for person in people])
    offsets = np.vstack([person.visits - person.visits.mean(axis=0) for person in people])
    within = errors.T @ errors / len(errors) + recipe.other_day * offsets.T @ offsets / len(offsets)
    within += recipe.shrink * (np.diag(np.diag(within)) - within)
    centres = np.array([person.visits.mean(axis=0) for person in people])
    between = centres.T @ centres / len(centres)
    between += recipe.shrink_between * (np.diag(np.diag(between)) - between)
    between, within = ((each + reflection.T @ each @ reflection) / 2 for each in (between, within))
    return diagonalise(between, within, recipe.keep)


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
    return np.asarray(np.mean(rows, axis=0))


def _fit_view(people: Sequence[_Means], reflection: Floats, recipe: Recipe) -> Mapping[str, Floats]:
    """Correct the fit's own variances by what the same fit, made on fewer people, shows on the rest."""
    inside, outside = [], []
    for fold in range(FOLDS):
        fitted = [person for index, person in enumerate(people) if index % FOLDS != fold]
        trial = _project(fitted, reflection, recipe)
        inside.append(_variances(fitted, trial))
        outside.append(_variances(people[fold::FOLDS], trial))
    seen, unseen = np.mean(inside, axis=0), np.mean(outside, axis=0)
    ranks = np.arange(seen.shape[1])
    nearby = np.exp(-0.5 * ((ranks[:, None] - ranks) / 3) ** 2)  # directions of like rank are alike
    ratios = np.clip(unseen / np.maximum(seen, 1e-6), 0.05, 5) @ nearby / nearby.sum(axis=0)

    projection = _project(people, reflection, recipe)
    between, offset, *curve = _variances(people, projection) * ratios
    variance = np.minimum.accumulate(np.maximum(curve, offset)) + (recipe.other_day - 1) * offset
    unit = variance[-1]
    return {
        "projection": projection / np.sqrt(unit),
        "between": np.maximum(between / unit, 0.01),
        "variance": variance / unit,
    }
