"""Recorded walks, changed as other sensors and other days would change them, and tried on people left out."""

from dataclasses import replace
from functools import cache

import numpy as np

from edged.config import IdentityConfig
from edged.evaluation.corpus import Take
from edged.evaluation.draws import draw_households
from edged.evaluation.rates import MEASURES, delay, rate
from edged.evaluation.trials import TODAY, run_trials
from edged.profiles.body import BodyCue
from edged.profiles.depth import GEOMETRY
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR, Look, Observation, Scene
from edged.records.people import EnrolledVisit, Person
from edged.records.tracks import Series, Visit
from edged.simulator import skeletons
from edged.simulator.gait import turn
from edged.tracking.tracker import Tracker
from fitting.body import fit_prior
from fitting.depth import RECIPE


def joints(*endings):
    return [index for index, name in enumerate(DEPTH_JOINTS) if name.endswith(endings)]


@cache
def drawn_walk(person, visit, seconds=12.0):
    values = skeletons.walk(person, visit, seconds).astype(np.float32)
    return Series(DEPTH_SENSOR, np.arange(len(values)) / skeletons.FPS, values)


def drawn_person(number):
    visits = (EnrolledVisit(f"{number}/{each}", TODAY, Visit(drawn_walk(number, each))) for each in range(3))
    return Person(f"p{number}", f"P{number}", tuple(visits))


def as_recorded(walk, chance):
    return walk


def turned(walk, chance):
    return replace(walk, values=walk.values @ turn(chance.uniform(0, 2 * np.pi)) + chance.uniform(-3, 3, 3))


def at_5_fps(walk, chance):
    return replace(walk, t=walk.t[::3], values=walk.values[::3])


def at_30_fps(walk, chance):
    def doubled(rows):
        return np.insert(rows, range(1, len(rows)), (rows[1:] + rows[:-1]) / 2, axis=0)

    return replace(walk, t=doubled(walk.t), values=doubled(walk.values))


def tilted(walk, chance):
    """The sensor looks 10 degrees further down, at everyone alike."""
    cos, sin = np.cos(np.radians(10)), np.sin(np.radians(10))
    return replace(walk, values=walk.values @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]))


def without(*endings):
    def hide(walk, chance):
        values = walk.values.copy()
        values[:, joints(*endings)] = np.nan
        return replace(walk, values=values)

    return hide


def flickering(walk, chance):
    """Each joint is absent from one frame in ten."""
    return replace(walk, values=np.where(chance.random((len(walk.t), 20, 1)) < 0.1, np.nan, walk.values))


def standing_still(walk, chance):
    frame = walk.values[chance.integers(len(walk.t))]
    return replace(walk, values=frame + chance.normal(0, 0.005, walk.values.shape))


def seated(walk, chance):
    """The thighs point forward, and the rest goes on moving."""
    values, axes = walk.values.copy(), _axes(walk)
    for side in ("left_", "right_"):
        hip, knee, ankle, foot = joints(*(side + name for name in ("hip", "knee", "ankle", "foot")))
        thigh = values[:, knee] - values[:, hip]
        forward = axes[:, 2] * np.linalg.norm(thigh, axis=1, keepdims=True)
        values[:, [knee, ankle, foot]] += (forward - thigh)[:, None]
    return replace(walk, values=values)


def on_other_days(people):
    """Add to each walk what sets another walk apart from its owner's mean, which doubles V."""
    offsets = []
    for walks in people.values():
        if len(walks) > 1:
            own = [
                np.einsum("nak,njk->nja", _axes(each), each.values - each.values[:, 3:4]) for each in walks
            ]
            means = np.array([np.nanmean(each, axis=0) for each in own])
            offsets += list((means - means.mean(axis=0)) * np.sqrt(len(walks) / (len(walks) - 1)))

    def change(walk, chance):
        offset = offsets[chance.integers(len(offsets))]
        return replace(walk, values=walk.values + np.einsum("ja,nak->njk", offset, _axes(walk)))

    return change


def _axes(walk):
    """Give the body's sideways, upward and forward directions in each frame."""
    left, right = (
        walk.values[:, joints(f"{side}_shoulder", f"{side}_hip")].sum(axis=1) for side in ("left", "right")
    )
    sideways = np.nan_to_num(left - right, nan=1) * (1, 0, 1)
    sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
    up = np.broadcast_to([0.0, 1.0, 0.0], sideways.shape)
    return np.stack([sideways, up, np.cross(sideways, up)], axis=1)


def scenes(walk):
    for t, values in zip(walk.t.tolist(), walk.values.astype(np.float32), strict=True):
        yield Scene(t, (Observation(follows=1, body=Look(DEPTH_SENSOR, values)),))


def split(people, tested):
    """Fit a prior on everyone but the tested. Gives their walks, and the cues to try them with."""
    prior = fit_prior(GEOMETRY, [walks for person, walks in people.items() if person not in tested], RECIPE)
    return {person: people[person] for person in tested}, {DEPTH_SENSOR: BodyCue(GEOMETRY, prior)}


def try_walks(fold, protocol, change=as_recorded, *, enrolled_too=True, settings=None):
    """Run the real tracker and recogniser on one result of `split`."""
    (people, cues), chance, takes = fold, np.random.default_rng(protocol.seed), []
    for person, walks in people.items():
        for number, walk in enumerate(walks):
            changed, tracker = change(walk, chance), Tracker()
            steps = tuple((scene.t, tracker.update(scene)) for scene in scenes(changed))
            takes.append(Take(person, str(number), False, steps, Visit(changed if enrolled_too else walk)))
    settings = settings or IdentityConfig()
    return list(
        run_trials(draw_households(takes, protocol), settings, cues if settings.model == "visit" else None)
    )


def shares(trials):
    """Give each of the report's rates, and the median seconds to a name."""
    rates = {name: rate(trials, measure).rate for name, measure in MEASURES.items()}
    return rates | {"seconds": taken.median if (taken := delay(trials)) else None}
