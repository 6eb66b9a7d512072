"""Estimate the face cue's population statistics from looks at known people."""

import numpy as np
import scipy.optimize

from edged.profiles.face import split
from edged.records.arrays import Floats
from fitting.face_samples import Samples
from fitting.projection import diagonalise

DIRECTIONS = 77  # the embedder's other outputs are combinations of these
# How far each covariance is shrunk toward a sphere. Fewer people than twice the directions cannot fix B.
SHRINK_BETWEEN, SHRINK_WITHIN = 0.5, 0.5
SPOILT_WEIGHT = 0.3  # of a spoilt copy beside a real photo, whose flaws are the real thing
ROUNDS = 4
FOLDS = 6


def fit_prior(samples: Samples) -> dict[str, Floats]:
    """Fit everything that `FaceCue` reads."""
    embeddings, flawed = split(samples.values.astype(np.float64))
    people = np.unique(samples.person, return_inverse=True)[1]
    basis = np.linalg.eigh(np.cov(embeddings.T))[1][:, -DIRECTIONS:]
    origin = embeddings.mean(axis=0)
    looks = (embeddings - origin) @ basis
    counts = np.where(samples.spoilt, SPOILT_WEIGHT, 1.0)
    # A look is compared with the person's other real photos: its own copies share its accidents.
    others = (people[:, None] == people) & (samples.photo[:, None] != samples.photo) & ~samples.spoilt

    size = flawed.shape[1]
    drift: Floats = np.zeros((size, DIRECTIONS))
    fading: Floats = np.zeros(size)
    noise: Floats = np.ones(size + 1)
    centre: Floats = np.zeros(DIRECTIONS)
    for _ in range(ROUNDS):
        gain, variance = np.exp(-flawed @ fading), noise[0] + flawed @ noise[1:]
        estimates, precision = (looks - centre - flawed @ drift) / gain[:, None], gain**2 / variance
        means = _average(
            (np.arange(people.max() + 1)[:, None] == people) * precision * ~samples.spoilt, estimates
        )
        centre, estimates, means = centre + means.mean(0), estimates - means.mean(0), means - means.mean(0)
        reference, unsure = _average(others * precision, estimates), 1 / (others @ precision)
        spread = variance + gain**2 * unsure
        missed = looks - centre - gain[:, None] * reference
        root = np.sqrt(counts / spread)[:, None]
        drift = np.linalg.lstsq(root * flawed, root * missed, rcond=None)[0]
        residuals = root * (missed - flawed @ drift)
        within = residuals.T @ residuals / counts.sum()
        projection = _project(means, within)
        fading, noise = _fit_quality(
            (looks - centre - flawed @ drift) @ projection, reference @ projection, unsure, flawed, counts
        )
    return {
        "centre": origin + basis @ centre,
        "drift": drift @ basis.T,
        "fading": fading,
        "noise": noise,
        "projection": basis @ projection,
        "between": _between_left_out(means, within),
    }


def _average(weights: Floats, rows: Floats) -> Floats:
    average: Floats = weights @ rows / weights.sum(axis=1, keepdims=True)
    return average


def _shrunk(covariance: Floats, share: float) -> Floats:
    shrunk: Floats = (1 - share) * covariance + share * np.diag(covariance).mean() * np.eye(len(covariance))
    return shrunk


def _project(means: Floats, within: Floats) -> Floats:
    return diagonalise(_shrunk(np.cov(means.T), SHRINK_BETWEEN), _shrunk(within, SHRINK_WITHIN), DIRECTIONS)


def _between_left_out(means: Floats, within: Floats) -> Floats:
    """Measure the spread along the first, second, ... direction on people who had no part in choosing it."""
    fold = np.arange(len(means)) % FOLDS
    squares = np.concatenate(
        [(means[fold == k] @ _project(means[fold != k], within)) ** 2 for k in range(FOLDS)]
    )
    # Past the first few, neighbouring directions differ by chance alone.
    rank = np.log(np.arange(DIRECTIONS) + 1)
    return np.exp(np.polyval(np.polyfit(rank, np.log(squares.mean(axis=0)), 4), rank))


def _fit_quality(
    looks: Floats, reference: Floats, unsure: Floats, flawed: Floats, counts: Floats
) -> tuple[Floats, Floats]:
    """Find by maximum likelihood how each flaw fades the person and adds noise."""
    own, cross, theirs = (looks**2).mean(1), (looks * reference).mean(1), (reference**2).mean(1)
    kept = theirs.mean() / (theirs.mean() + unsure)  # a noisy reference overstates how unusual a person is
    size = flawed.shape[1]

    def cost(guess: Floats) -> float:
        gain = np.exp(-flawed @ guess[:size])
        spread = guess[size] + flawed @ guess[size + 1 :] + gain**2 * kept * unsure
        slope = gain * kept
        return float(counts @ (np.log(spread) + (own - 2 * slope * cross + slope**2 * theirs) / spread))

    bounds = [(0, None)] * size + [(0.05, None)] + [(0, None)] * size
    best = scipy.optimize.minimize(cost, np.r_[np.full(size, 0.1), np.ones(size + 1)], bounds=bounds).x
    return best[:size], best[size:]
