from dataclasses import replace
from datetime import datetime, timezone
from itertools import groupby

import numpy as np
import pytest

from edged.config import IdentityConfig
from edged.identity.coaching import Review, different, review, sitting, strength
from edged.identity.household import fit_household
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR
from edged.records.people import EnrolledVisit, Person
from edged.records.tracks import Series, Visit
from edged.simulator import skeletons
from fitting.depth import read_kgbd
from tests.support.faces import FAR, face_looks, face_visit

NOW = datetime(2026, 1, 1, tzinfo=timezone.utc)


def walk(person, visit=0, seconds=12.0, hidden=()):
    joints = skeletons.walk(person, visit, seconds).astype(np.float32)
    joints[:, [n for n, joint in enumerate(DEPTH_JOINTS) if joint.endswith(hidden)]] = np.nan
    return Visit(body=Series(DEPTH_SENSOR, np.arange(len(joints)) / skeletons.FPS, joints))


def household(model="visit", **visits):
    people = [
        Person(name.lower(), name, (EnrolledVisit(name, NOW, visit),)) for name, visit in visits.items()
    ]
    return fit_household(people, IdentityConfig(model=model), NOW)


def test_a_clear_photo_is_a_good_face_and_no_body():
    got = strength([face_visit(1)])
    assert got["face"].advice == "good"
    assert got["body"].level == 0
    assert "walk" in got["body"].advice


def test_a_far_face_is_weak_and_asked_to_come_closer():
    got = strength([face_visit(1, **FAR)])["face"]
    assert 0 < got.level < strength([face_visit(1)])["face"].level / 1.5
    assert "closer" in got.advice


def test_ten_photos_of_one_sitting_are_worth_less_than_two_visits():
    one_sitting = strength([face_visit(1, count=10)])["face"].level
    assert one_sitting < strength([face_visit(1, 0), face_visit(1, 1)])["face"].level


def test_the_same_visit_enrolled_ten_times_counts_once():
    assert strength([face_visit(1)] * 10) == strength([face_visit(1)])


def test_one_walk_asks_for_another_and_three_are_good(data):
    walks = [Visit(body=series) for series in next(iter(read_kgbd(data).values()))]
    assert strength(walks[:1])["body"].advice == "walk across the room once more"
    assert strength(walks[:3])["body"].advice == "good"
    assert strength(walks[:1] * 3)["body"].advice == "add a walk from another day"


def test_a_walk_is_as_strong_for_someone_of_unusual_build():
    levels = [strength([walk(person)])["body"].level for person in range(16)]
    assert min(levels) > 0.8 * max(levels)


def test_hidden_legs_ask_for_the_whole_body():
    hidden = walk(1, hidden=("knee", "ankle", "foot"))
    assert "head to foot" in strength([hidden])["body"].advice
    assert "feet" in sitting(hidden)["body"].advice


@pytest.mark.parametrize("visit", [Visit(), Visit(face=Series("other", np.zeros(1), np.zeros((1, 9))))])
def test_nothing_usable_has_no_strength(visit):
    assert {each.level for each in (*strength([visit]).values(), *sitting(visit).values())} == {0}


def test_a_sitting_fills_as_it_goes_on():
    faces = [sitting(face_visit(1, count=n, yaw=30.0))["face"].level for n in (1, 3, 60)]
    bodies = [sitting(walk(1, seconds=seconds))["body"].level for seconds in (0.5, 2, 20)]
    for first, second, last in (faces, bodies):
        assert 0 < first < second < last == 1


def test_a_poor_face_never_fills_a_sitting():
    got = sitting(face_visit(1, count=100, **FAR))["face"]
    assert got.level < 1
    assert got.advice == "Come closer to the camera."


@pytest.mark.parametrize("seen", [face_visit, walk])
def test_a_visit_of_someone_enrolled_is_plainly_them_unless_it_is_for_them(seen):
    home = household(Ann=seen(1), Bo=seen(2))
    assert review(seen(1, 1), None, home).plainly == "Ann"
    assert review(seen(1, 1), "bo", home).plainly == "Ann"
    assert review(seen(1, 1), "ann", home) == Review()
    assert review(seen(3), None, home) == Review()


def test_a_growing_likeness_is_first_warned_of_and_then_refused():
    home, nobody = household(Ann=face_visit(1)), face_visit(2).face
    blends = [nobody.values + share * (face_looks(1, 1) - nobody.values) for share in np.linspace(0, 1, 41)]
    reviews = [review(Visit(face=replace(nobody, values=blend)), None, home) for blend in blends]
    assert [each for each, _ in groupby(reviews)] == [Review(), Review(None, ("Ann",)), Review("Ann")]


def test_nobody_is_resembled_in_an_empty_house_or_under_a_published_rule():
    assert review(face_visit(1), None, household()) == Review()
    assert review(walk(1, 1), None, household("shared", Ann=walk(1), Bo=walk(2))) == Review()


def test_two_people_are_different_and_one_seen_badly_is_not():
    assert sum(different(face_visit(n), face_visit(n + 50)) for n in range(20)) >= 16
    assert not any(different(face_visit(n), face_visit(n, 1, **FAR)) for n in range(20))
    assert not different(face_visit(1), walk(2))
