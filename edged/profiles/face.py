"""The face cue: embeddings, corrected for the conditions that they were seen in and weighed by them.

A poor look's embedding shrinks toward a point that all poor looks share, and is noisy:

    look = drift(conditions) + gain(conditions) * person + noise(conditions)

Left uncorrected, two poor looks at different people resemble each other.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edged.profiles.cue import Block, Statistic, load_prior
from edged.records.arrays import Floats
from edged.records.observations import FACE_CONDITIONS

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
FLEETING = 0.2  # a view with a smaller share of the looks is dropped if it shows someone else

# A look's variance is 0.5 in a studio, 2 to 10 from a camera across a room, and more at under 20 pixels.
FAIR_VARIANCE = 3.0  # not worth complaining of
MAX_VARIANCE = 12.0  # worse looks say more of the camera than of the person

# Chosen at a threshold of 0.99, on people and whole sets that were left out of the prior's fit.
OTHER_DAY = 0.88  # the variance that no look removes; lower names more in one sitting, and fewer next week
LOOK_SCALE = 0.64  # of the looks' own variance, whose fit counts OTHER_DAY in already
SHARED = 0.35  # the share of a look's variance that the visit's other views do not average out
TILT = 0.3  # s grows as this power of B: what differs most between people also shifts most between cameras
WEIGHT = 0.67  # higher names more residents, and more strangers of an origin that the data lacks
KINSHIP = 0.3  # higher names fewer relatives, and fewer residents who are seen badly
TAILS = 80.0  # heavier tails cost residents on poor cameras, and spared no stranger
LIKENESS = 0.06  # about what two people of one set share
LENIENCY = 1.8  # lower calls more strangers so, and more residents


def flaws(conditions: Floats) -> Floats:
    """Turn [n, 7] `FACE_CONDITIONS` into [n, 8] `FLAWS`: 0 in a studio portrait, about 1 in a bad case."""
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

    def __init__(self, prior: Mapping[str, Floats] | None = None) -> None:
        self.prior = load_prior("face") if prior is None else prior
        between = self.prior["between"]
        self.blocks = (
            Block(
                "face",
                "face",
                between,
                kinship=KINSHIP,
                tails=TAILS,
                weight=WEIGHT,
                likeness=LIKENESS,
                leniency=LENIENCY,
            ),
        )
        self._shape = (between / np.median(between)) ** TILT

    def start(self) -> "FaceSummary":
        return FaceSummary(self)

    def statistic(self, estimates: Floats, variances: Floats) -> Statistic:
        """Pool the [n, d] estimates of distinct views, whose variances are [n]."""
        shares = 1 / variances / (1 / variances).sum()
        mean = shares @ estimates
        variance = float(SHARED * (shares @ np.sqrt(variances)) ** 2 + (1 - SHARED) * shares**2 @ variances)
        # A face nearer the population's mean than its conditions explain is a poor look all the same.
        variance /= float(np.clip(np.mean(mean**2 / (self.prior["between"] + variance)), 1e-3, 1.2))
        # New glasses or a hard shadow can disguise a resident in a look or two, so only a good view alarms.
        return Statistic(mean, (OTHER_DAY + LOOK_SCALE * variance) * self._shape, leniency=max(variance, 1.0))

    def strays(self, estimates: Floats, variances: Floats) -> NDArray[np.bool_]:
        """Mark the views that are clear enough to agree with all the others, and yet do not."""
        if len(variances) == 1:
            return np.zeros(1, bool)
        between, precisions = self.prior["between"], 1 / variances
        scaled = estimates / np.sqrt(between)
        others = precisions @ scaled - precisions[:, None] * scaled
        lengths = np.linalg.norm(scaled, axis=1) * np.linalg.norm(others, axis=1)
        usual = np.median(between)
        expected = usual / np.sqrt((usual + variances) * (usual + 1 / (precisions.sum() - precisions)))
        cosines = (scaled * others).sum(axis=1) / np.maximum(lengths, 1e-12)
        return np.asarray((expected > 0.5) & (cosines < expected / 2))

    def estimate(self, embeddings: Floats, flawed: Floats) -> tuple[Floats, Floats]:
        """Give each look's unbiased estimate of the person, [n, d], and its variance, [n]."""
        prior = self.prior
        gain = np.exp(-flawed @ prior["fading"])
        corrected = (embeddings - prior["centre"] - flawed @ prior["drift"]) @ prior["projection"]
        return corrected / gain[:, None], (prior["noise"][0] + flawed @ prior["noise"][1:]) / gain**2


@dataclass(slots=True)
class _View:
    """Looks that are too alike to count apart, averaged by their precisions."""

    embedding: Floats
    estimate: Floats
    weight: float  # the precision of one such look, however many there were
    total: float  # the sum of their precisions
    looks: int = 1

    def absorb(self, other: "_View") -> None:
        self.looks += other.looks
        self.total += other.total
        share = other.total / self.total
        self.embedding = self.embedding + share * (other.embedding - self.embedding)
        self.estimate = self.estimate + share * (other.estimate - self.estimate)
        self.weight += share * (other.weight - self.weight)


class FaceSummary:
    """The distinct views of one face."""

    def __init__(self, cue: FaceCue) -> None:
        self._cue = cue
        self._views: list[_View] = []
        self._best: tuple[float, Floats] | None = None  # the best look's variance and flaws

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
            if variance <= MAX_VARIANCE:
                self._take(_View(embedding, estimate, 1 / variance, 1 / variance))

    def statistics(self) -> dict[str, Statistic]:
        if not self._views:
            return {}
        estimates = np.array([view.estimate for view in self._views])
        variances = 1 / np.array([view.weight for view in self._views])
        looks = np.array([view.looks for view in self._views])
        kept = (looks >= FLEETING * looks.sum()) | ~self._cue.strays(estimates, variances)
        kept |= not kept.any()
        return {"face": self._cue.statistic(estimates[kept], variances[kept])}

    def lack(self) -> str | None:
        if self._best is None or self._best[0] <= FAIR_VARIANCE:
            return None
        prior = self._cue.prior
        costs = self._best[1] * (prior["noise"][1:] + 2 * prior["fading"])
        costs[FLAWS.index("the face is unclear")] /= 4  # any other flaw causes this one, and can be mended
        return FLAWS[int(np.argmax(costs))]

    def _take(self, view: _View) -> None:
        if self._views:
            distances = np.linalg.norm([each.embedding - view.embedding for each in self._views], axis=1)
            if distances.min() < SAME_VIEW:
                self._views[int(distances.argmin())].absorb(view)
                return
        self._views.append(view)
        if len(self._views) > MAX_VIEWS:
            del self._views[int(np.argmin([each.weight for each in self._views]))]
