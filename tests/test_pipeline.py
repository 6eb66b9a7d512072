from dataclasses import replace

import numpy as np
import pytest

from edged.config import Config
from edged.errors import EdgedError
from edged.evaluation.trials import TODAY
from edged.identity.household import fit_household
from edged.pipeline import Pipeline
from edged.records.observations import Observation, Scene
from edged.records.people import EnrolledVisit, Person
from edged.records.tracks import Visit
from tests.support.walks import drawn_person, drawn_walk, scenes

CONFIG = Config()


@pytest.fixture(scope="module")
def household():
    return fit_household([drawn_person(number) for number in (1, 2, 3)], CONFIG.identity, TODAY)


def play(pipeline, person, start_s=0.0, seconds=6.0):
    walk = drawn_walk(person, 9, seconds)
    return [
        event for scene in scenes(replace(walk, t=walk.t + start_s)) for event in pipeline.step(scene).events
    ]


def test_skeletons_need_no_networks_and_closing_ends_every_track(household):
    pipeline = Pipeline(Config(models_dir="/nonexistent"), household, first_track=40)
    assert [(each.sighting.track, each.sighting.name) for each in play(pipeline, 1)] == [
        (40, None),
        (40, "P1"),
    ]
    closed = pipeline.close("paused")
    assert [(each.event_type, each.reason, each.sighting.name) for each in closed.events] == [
        ("left", "paused", "P1")
    ]
    assert closed.snapshot.sightings == ()
    back = play(pipeline, 1, start_s=106)[1]
    assert (back.sighting.track, round(back.away_for)) == (41, 100)


def test_a_track_in_view_can_be_enrolled_and_is_named_at_once(household):
    pipeline = Pipeline(CONFIG, household)
    play(pipeline, 5, seconds=12.0)
    new = Person("eve", "Eve", (EnrolledVisit("new", TODAY, pipeline.visit(1)),))
    step = pipeline.use(fit_household([drawn_person(1), new], CONFIG.identity, TODAY, household.visits))
    assert step.snapshot.sightings[0].name == "Eve"
    with pytest.raises(EdgedError, match="no longer in view"):
        pipeline.visit(2)


def test_visits_that_were_fitted_before_are_not_read_again(household):
    person = drawn_person(1)
    hollow = replace(person, visits=tuple(replace(each, visit=Visit()) for each in person.visits))
    assert fit_household([hollow], CONFIG.identity, TODAY, household.visits).scorer.beliefs


def test_looks_from_a_network_that_is_gone_are_passed_over():
    old = Visit(replace(drawn_walk(1, 0), network="older-network"))
    household = fit_household([Person("a", "A", (EnrolledVisit("old", TODAY, old),))], CONFIG.identity, TODAY)
    pipeline = Pipeline(CONFIG, household)
    assert [each.event_type for each in play(pipeline, 1)] == ["entered"]
    assert "nobody is enrolled with" in pipeline.step(Scene(6.0)).snapshot.sightings[0].why[0]


@pytest.mark.parametrize("seed", range(6))
def test_names_follow_people_when_the_sensor_swaps_their_numbers_at_a_crossing(household, seed):
    """Two named people walk through each other at 6 s. Every second time the sensor mixes them up."""
    pipeline, people = Pipeline(CONFIG, household), np.random.default_rng(seed).permutation([1, 2, 3])[:2]
    walks = []
    for person, side in zip(people.tolist(), (-1, 1), strict=True):
        walk = drawn_walk(person, 10 + seed)
        values = walk.values - walk.values[:, 3:4] * (1, 0, 1)
        values[..., 0] += side * 0.6 * (walk.t[:, None] - 6)
        walks.append(scenes(replace(walk, values=values)))
    for pair in zip(*walks, strict=True):
        bodies = [scene.observations[0].body for scene in pair][:: -1 if seed % 2 and pair[0].t > 6 else 1]
        step = pipeline.step(
            Scene(pair[0].t, tuple(Observation(n, body=body) for n, body in enumerate(bodies)))
        )
    assert [each.name for each in step.snapshot.sightings] == [
        f"P{each}" for each in people[:: -1 if seed % 2 else 1]
    ]
