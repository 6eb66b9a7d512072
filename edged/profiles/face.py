"""The face cue: embeddings, corrected for the conditions that they were seen in and weighed by them.

A poor look's embedding shrinks toward a point that all poor looks share, and is noisy:

    look = drift(conditions) + gain(conditions) * person + noise(conditions)

Left uncorrected, two poor looks at different people resemble each other.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from edged.profiles.cue import Block, Statistic, load_prior
from edged.records.arrays import Floats
from edged.records.observations import FACE_CONDITIONS

NETWORK = "dlib-resnet-v1"

# What to tell the user when each of `flaws` is the worst.
FLAWS = (
    "the face is too small",
    "the face is blurred",
    "the face is turned away",
    "the head is bowed",
    "the head is tipped back",
    "the face is unclear",
    "the face is too dark",
    "the face has no colour",
)
SAME_VIEW = 0.25  # embeddings closer than this show nothing new; lower lets sensor noise pass for evidence
MAX_VIEWS = 12  # more would hardly lower the variance
FAIR_VARIANCE = 3.0  # of a look that is good enough not to complain of


@dataclass(frozen=True, slots=True)
class Tuning:
    """The constants that cross-validation chose: `python -m fitting.face --check` measures them."""

    scale: float = 1.5  # multiplies every variance; lower names more residents, and more strangers
    shared: float = 0.5  # the share of a look's variance that other views of the visit do not average out
    enrol_limit: float = 8.0  # looks with a larger variance are not enrolled
    limit: float = 40.0  # nor, above this, scored
    kinship: float = 0.6
    tails: float = 15.0
    leniency: float = 2.0


def flaws(conditions: Floats) -> Floats:
    """Turn [n, 7] `FACE_CONDITIONS` into the [n, 8] `FLAWS`: 0 for a studio portrait, about 1 for a bad case."""
    size, sharpness, yaw, pitch, presence, brightness, saturation = conditions.T
    raw = (
        np.log(60 / np.maximum(size, 1)),
        np.log(0.16 / np.maximum(sharpness, 0.01)),
        (yaw / 45) ** 2,
        (np.maximum(pitch - 5, 0) / 35) ** 2,
        (np.minimum(pitch - 5, 0) / 35) ** 2,
        (25 - presence) / 25,
        np.log(0.35 / np.maximum(brightness, 0.01)),
        1 - saturation / 0.08,
    )
    return np.stack(raw, axis=1).clip(0, 3)


def split(values: Floats) -> tuple[Floats, Floats]:
    """Part [n, 135] looks into their embeddings and their flaws."""
    return values[:, : -len(FACE_CONDITIONS)], flaws(values[:, -len(FACE_CONDITIONS) :])


class FaceCue:
    """The population statistics that `fitting/face.py` measured for the embedder."""

    def __init__(self, prior: Mapping[str, Floats] | None = None, tuning: Tuning = Tuning()) -> None:  # noqa: B008
        self.prior, self.tuning = load_prior("face") if prior is None else prior, tuning
        self.blocks = (
            Block(
                "face",
                "face",
                self.prior["between"],
                kinship=tuning.kinship,
                tails=tuning.tails,
                leniency=tuning.leniency,
            ),
        )

    def start(self, *, enrolling: bool = False) -> "FaceSummary":
        return FaceSummary(self, self.tuning.enrol_limit if enrolling else self.tuning.limit)

    def estimate(self, embeddings: Floats, flawed: Floats) -> tuple[Floats, Floats]:
        """Give each look's unbiased estimate of the person, [n, d], and its variance, [n]."""
        prior = self.prior
        gain = np.exp(-flawed @ prior["fading"])
        corrected = (embeddings - prior["centre"] - flawed @ prior["drift"]) @ prior["projection"]
        return corrected / gain[:, None], (prior["noise"][0] + flawed @ prior["noise"][1:]) / gain**2


@dataclass(slots=True)
class _View:
    """Looks that are too alike to count apart. Only the best few would matter, so each counts by its weight."""

    embedding: Floats
    estimate: Floats
    weight: float  # the mean precision of its looks, itself weighted by precision
    total: float  # the sum of their precisions

    def absorb(self, other: "_View") -> None:
        self.total += other.total
        share = other.total / self.total
        self.embedding = self.embedding + share * (other.embedding - self.embedding)
        self.estimate = self.estimate + share * (other.estimate - self.estimate)
        self.weight += share * (other.weight - self.weight)


class FaceSummary:
    """The distinct views of one face."""

    def __init__(self, cue: FaceCue, limit: float) -> None:
        self._cue, self._limit = cue, limit
        self._views: list[_View] = []
        self._best: tuple[float, Floats] | None = (
            None  # the least variance of any look, and that look's flaws
        )

    @property
    def views(self) -> int:
        return len(self._views)

    def add(self, t: Floats, values: Floats) -> None:  # noqa: ARG002
        embeddings, flawed = split(values[np.isfinite(values).all(axis=1)].astype(np.float64))
        estimates, variances = self._cue.estimate(embeddings, flawed)
        for embedding, own, estimate, variance in zip(
            embeddings, flawed, estimates, variances.tolist(), strict=True
        ):
            if self._best is None or variance < self._best[0]:
                self._best = variance, own
            if variance <= self._limit:
                self._take(_View(embedding, estimate, 1 / variance, 1 / variance))

    def statistics(self) -> dict[str, Statistic]:
        if not self._views:
            return {}
        tuning, between = self._cue.tuning, self._cue.prior["between"]
        weights = np.array([view.weight for view in self._views])
        shares = weights**2 / (weights**2).sum()
        mean = shares @ np.array([view.estimate for view in self._views])
        apart = (shares**2 / weights).sum()
        together = (shares / np.sqrt(weights)).sum() ** 2
        variance = tuning.scale * (tuning.shared * together + (1 - tuning.shared) * apart)
        # A face nearer the population's mean than its conditions explain is a poor look all the same.
        variance /= np.clip(np.mean(mean**2 / (between + variance)), 1e-3, 1)
        mean /= np.sqrt(max(np.mean(mean**2 / (between + variance)), 1e-3))
        return {"face": Statistic(mean, np.full_like(mean, variance))}

    def lack(self) -> str | None:
        if self._best is None or self._best[0] <= FAIR_VARIANCE:
            return None
        prior = self._cue.prior
        return FLAWS[int(np.argmax(self._best[1] * (prior["noise"][1:] + 2 * prior["fading"])))]

    def _take(self, view: _View) -> None:
        if self._views:
            distances = np.linalg.norm([each.embedding - view.embedding for each in self._views], axis=1)
            if distances.min() < SAME_VIEW:
                self._views[int(distances.argmin())].absorb(view)
                return
        self._views.append(view)
        if len(self._views) > MAX_VIEWS:
            del self._views[int(np.argmin([each.weight for each in self._views]))]
