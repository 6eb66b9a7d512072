"""Looks at faces of people who do not exist, drawn from the shipped prior."""

import functools

import numpy as np

from edged.profiles.cue import load_prior
from edged.profiles.face import flaws
from edged.records.observations import FACE_CONDITIONS, FACE_NETWORK
from edged.records.tracks import Series, Visit

STUDIO = dict(zip(FACE_CONDITIONS, (120.0, 0.2, 0.0, 5.0, 28.0, 0.5, 0.3), strict=True))
FAR = {"size": 28.0, "sharpness": 0.06, "presence": 12.0}


@functools.cache
def _prior():
    prior = load_prior("face")
    return prior | {"back": np.linalg.pinv(prior["projection"])}


def face_looks(person: int, visit: int = 0, count: int = 1, **conditions) -> np.ndarray:
    """Give [count, 135] looks, faded and noisy as their conditions say."""
    prior, seen = _prior(), np.array(list((STUDIO | conditions).values()))
    (flawed,) = flaws(seen[None])
    own = np.random.default_rng(person).normal(size=len(prior["between"])) * np.sqrt(prior["between"])
    noise = np.random.default_rng([person, visit, 1]).normal(size=(count, len(own)))
    spread = np.sqrt(prior["noise"][0] + flawed @ prior["noise"][1:])
    projected = np.exp(-flawed @ prior["fading"]) * own + spread * noise
    embeddings = prior["centre"] + flawed @ prior["drift"] + projected @ prior["back"]
    return np.hstack([embeddings, np.tile(seen, (count, 1))]).astype(np.float32)


def face_visit(person: int, visit: int = 0, count: int = 1, **conditions) -> Visit:
    return Visit(
        face=Series(FACE_NETWORK, np.arange(count) * 0.2, face_looks(person, visit, count, **conditions))
    )
