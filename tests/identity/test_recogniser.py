import gc
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.records.events import Origin
from edged.records.people import Person
from tests.support.rooms import BLACK, GREEN, NOW, RED, SIZE, Room, person, point, seen

GREY = [[45, np.nan, np.nan, 3]] * 2


@pytest.fixture
def room():
    return Room("Ann", "Bob", "Cy")


def test_a_resident_enters_is_named_and_leaves_with_the_name(room):
    room.show(seen(1, "Ann"), seconds=2)
    room.show()
    assert room.told() == [("entered", 1, None), ("identified", 1, "Ann"), ("left", 1, "Ann")]
    entered, identified, left = room.events
    assert entered.sighting.probability is None
    assert identified.sighting.probability > 0.99
    assert identified.sighting.evidence["face"] > 5
    assert (identified.away_for, left.reason) == (None, "gone")


def test_a_visitor_gets_no_name_and_then_stranger(room):
    assert room.show(seen(1, "Visitor"), seconds=5) == [("entered", 1, None), ("stranger", 1, None)]
    assert room.events[-1].sighting.probability > 0.99
    room.close()
    assert room.events[-1].sighting.probability is None


def test_an_empty_gallery_has_no_strangers():
    room = Room()
    assert room.show(seen(1, "Visitor"), seconds=5) == [("entered", 1, None)]
    assert room.sightings[1].why == ("nobody is enrolled",)


def test_nobody_is_a_stranger_while_one_resident_lacks_the_cue():
    room = Room("Ann", "Bob", Person("dee", "Dee", ()), stranger_prior=0.999)
    assert room.show(seen(1, "Dee"), seconds=5) == [("entered", 1, None)]
    assert room.sightings[1].stranger_probability > 0.99


def test_a_resident_seen_badly_is_no_stranger(room):
    garbled = point("Ann") + np.random.default_rng(0).normal(0, 3.2, SIZE)
    assert room.show(seen(1, garbled), seconds=10) == [("entered", 1, None)]


def test_someone_facing_away_is_counted_and_the_reason_is_given(room):
    assert room.show(seen(1), seconds=2) == [("entered", 1, None)]
    assert room.sightings[1].why == ("the face has not been seen",)


def test_an_unconfirmed_track_tells_nothing_but_its_looks_count(room):
    assert room.show(seen(1, "Ann", confirmed=False), seconds=1) == []
    assert room.show(seen(1)) == [("entered", 1, None), ("identified", 1, "Ann")]


def test_a_long_look_at_twins_never_becomes_certainty():
    room = Room("Ann", person("Ada", like="Ann"))
    assert room.show(seen(1, "Ann"), seconds=120) == [("entered", 1, None)]
    assert room.sightings[1].why[0] in ("could be Ann or Ada", "could be Ada or Ann")


def test_one_frame_of_another_face_does_not_outweigh_the_track(room):
    room.show(seen(1, "Ann"), seconds=3)
    room.show(seen(1), seconds=3)
    assert room.show(seen(1, "Bob")) + room.show(seen(1, wearing=RED), seconds=20) == []


def test_a_name_from_one_lucky_frame_is_revoked(room):
    room.show(seen(1, "Ann"))
    assert room.show(seen(1, "Visitor"), seconds=10) == [("revoked", 1, "Ann"), ("stranger", 1, None)]


@pytest.mark.parametrize(
    ("first", "then", "told"),
    [
        ("Ann", "Bob", [("revoked", 1, "Ann"), ("identified", 1, "Bob")]),
        ("Ann", "Visitor", [("revoked", 1, "Ann"), ("stranger", 1, None)]),
        ("Visitor", "Bob", [("revoked", 1, None), ("identified", 1, "Bob")]),
    ],
)
def test_a_track_that_silently_passes_to_another_is_put_right_within_seconds(room, first, then, told):
    room.show(seen(1, first), seconds=120)
    assert room.show(seen(1, then), seconds=7) == told


def test_one_name_stays_on_one_track_until_it_is_free(room):
    room.show(seen(1, "Ann"), seconds=1)
    room.show(seen(1, "Ann"), seen(2, "Ann"), seconds=3)
    assert room.names() == {1: "Ann", 2: None}
    assert room.sightings[2].why[0] == "looks like Ann, who is already in view"
    assert room.show(seen(2, "Ann")) == [("left", 1, "Ann"), ("identified", 2, "Ann")]


def test_a_face_takes_its_name_back_from_a_track_that_only_inherited_it(room):
    room.show(seen(1, "Ann"), seconds=1)
    room.show(seen(1, doubt=0.1))
    told = room.show(seen(1), seen(2, "Ann"), seconds=1)
    assert told == [("entered", 2, None), ("revoked", 1, "Ann"), ("identified", 2, "Ann")]


def _cross(room, doubt):
    room.show(seen(1, "Ann"), seen(2, "Bob"), seconds=2)
    return room.show(seen(1, doubt=doubt, rivals={2}), seen(2, doubt=doubt, rivals={1}))


def test_a_clear_crossing_keeps_both_names(room):
    assert _cross(room, 0.03) == []
    assert room.sightings[1].probability == pytest.approx(0.97, abs=0.005)


def test_a_doubtful_crossing_takes_both_names_until_they_are_earned_again(room):
    assert _cross(room, 0.4) == [("revoked", 1, "Ann"), ("revoked", 2, "Bob")]
    room.show(seen(1, "Bob"), seen(2, "Ann"), seconds=1)
    assert room.names() == {1: "Bob", 2: "Ann"}


def test_small_doubts_add_up(room):
    room.show(seen(1, "Ann"), seconds=1)
    assert room.show(seen(1, doubt=0.015), seconds=6) == [("revoked", 1, "Ann")]


def test_crossings_do_not_count_the_same_likeness_twice(room):
    relative = 0.78 * point("Ann") + 0.62 * point("Visitor")
    room.show(seen(1, relative), seconds=5)
    once = room.sightings[1].posterior["Ann"]
    for _ in range(10):
        room.show(seen(1, relative, doubt=0.1))
        room.show(seen(1, relative), seconds=4.8)
    assert 0.05 < once < 0.99
    assert room.sightings[1].posterior["Ann"] == pytest.approx(once, abs=0.02)


def test_nothing_is_learnt_while_two_people_overlap(room):
    assert room.show(seen(1, "Ann", crowded=True), seconds=3) == [("entered", 1, None)]
    assert "is too close to someone else" in room.sightings[1].why


def test_someone_who_just_left_is_likelier_and_the_stranger_no_less(room):
    room.show(seen(1, "Ann"), seconds=1)
    room.wait(60)
    room.show(seen(2))
    back = room.sightings[2]
    assert back.posterior["Ann"] > 3 * back.posterior["Bob"]
    assert back.stranger_probability == pytest.approx(0.5)
    room.show(seen(2, "Ann"), seconds=1)
    assert room.events[-1].away_for == pytest.approx(60, abs=1)


@pytest.mark.parametrize(("prior", "expected"), [(0.5, 0.5), (0.9, 0.9), (0.0, 0.25)])
def test_ml_ignores_who_was_here_and_never_lowers_the_stranger(prior, expected):
    room = Room("Ann", "Bob", "Cy", rule="ml", stranger_prior=prior)
    room.show(seen(1, "Ann"), seconds=1)
    room.show(seen(2))
    assert room.sightings[2].posterior["Ann"] == pytest.approx(room.sightings[2].posterior["Bob"])
    assert room.sightings[2].stranger_probability == pytest.approx(expected)


def test_bayes_weighs_the_cost_of_each_wrong_name():
    room = Room("Ann", "Bob", rule="bayes", costs={"people": {"ann": 1e12}})
    room.show(seen(1, "Ann"), seen(2, "Bob"), seconds=3)
    assert room.names() == {1: None, 2: "Bob"}


def test_no_name_is_given_on_the_prior_alone():
    assert Room("Ann", stranger_prior=0).show(seen(1), seconds=2) == [("entered", 1, None)]


def test_without_the_sequential_test_each_frame_is_judged_alone():
    room = Room("Ann", "Bob", sequential=False)
    room.show(seen(1, "Ann"), seconds=10)
    assert room.show(seen(1, "Bob")) == [("revoked", 1, "Ann"), ("identified", 1, "Bob")]


def test_the_gallery_is_followed_through_rename_forget_and_enrol(room):
    room.show(seen(1, "Ann"), seen(2, "Dee"), seconds=3)
    assert room.use(Person("ann", "Anna", person("Ann").visits), "Bob", "Cy") == []
    assert room.names() == {1: "Anna", 2: None}
    assert room.use("Bob", "Cy")[0] == ("revoked", 1, "Anna")
    assert room.use("Bob", "Cy", "Dee")[-2:] == [("revoked", 2, None), ("identified", 2, "Dee")]
    assert ("revoked", 2, "Dee") in room.use()
    assert not any(each.stranger or each.name for each in room.sightings.values())


def test_namesakes_keep_apart():
    room = Room("Ann", Person("ann_2", "Ann", person("Other").visits))
    room.show(seen(1, "Other"), seconds=2)
    assert (room.sightings[1].person, room.sightings[1].name) == ("ann_2", "Ann")
    assert list(room.sightings[1].posterior) == ["Ann (ann)", "Ann (ann_2)"]


def test_only_undecided_tracks_ask_for_attention(room):
    room.show(seen(1, "Ann"), seen(2), seconds=2)
    assert (room.recogniser.settled, room.recogniser.faces_wanted) == ({1}, {2})


def _teach(room, wearing=RED, away_s=60):
    room.show(seen(1, "Ann", wearing=wearing), seconds=3)
    room.wait(away_s)


def test_distinctive_clothes_name_someone_again_from_behind(room):
    _teach(room)
    assert room.show(seen(2, wearing=RED), seconds=2) == [("entered", 2, None), ("identified", 2, "Ann")]
    assert set(room.events[-1].sighting.evidence) == {"clothes"}


@pytest.mark.parametrize(
    ("taught", "worn", "away_s"),
    [(RED, GREEN, 60), (BLACK, BLACK, 60), (RED, RED, 12 * 3600), (GREY, GREY, 60)],
    ids=["other clothes", "both in black", "next morning", "grey night video"],
)
def test_clothes_neither_name_nor_accuse(room, taught, worn, away_s):
    _teach(room, taught, away_s)
    assert room.show(seen(2, wearing=worn), seconds=20) == [("entered", 2, None)]


def test_clothes_give_no_name_back_after_a_crossing_with_someone_in_the_same(room):
    room.show(seen(1, "Ann", wearing=RED), seen(2, wearing=RED), seconds=3)
    room.show(seen(1, wearing=RED, doubt=0.5, rivals={2}), seen(2, wearing=RED, doubt=0.5, rivals={1}))
    room.show(seen(1, wearing=RED), seen(2, wearing=RED), seconds=5)
    assert room.names() == {1: None, 2: None}


def test_clothes_give_a_name_back_to_a_track_that_was_lost_and_found(room):
    room.show(seen(1, "Ann", wearing=RED), seconds=3)
    assert room.show(seen(1, doubt=0.5)) == [("revoked", 1, "Ann")]
    assert room.show(seen(1, wearing=RED), seconds=1) == [("identified", 1, "Ann")]


def test_a_face_overrules_borrowed_clothes(room):
    _teach(room)
    room.show(seen(2, "Bob", wearing=RED), seconds=3)
    assert room.names() == {2: "Bob"}


def test_clothes_never_score_the_track_that_taught_them(room):
    room.show(seen(1, "Ann", wearing=RED), seconds=10)
    assert set(room.sightings[1].evidence) == {"face"}


def test_a_name_from_clothes_does_not_keep_the_clothes_alive(room):
    _teach(room, away_s=5 * 3600)
    room.show(seen(2, wearing=RED), seconds=10)
    assert room.names() == {2: "Ann"}
    room.wait(2 * 3600)
    assert room.show(seen(3, wearing=RED), seconds=5) == [("entered", 3, None)]


@pytest.mark.parametrize("how", ["revoke", "forget", "cue off"])
def test_clothes_go(how):
    room = Room("Ann", "Bob", cues=["face"] if how == "cue off" else ["face", "clothes"])
    _teach(room)
    if how == "revoke":
        room.show(seen(2, wearing=RED), seconds=2)
        assert ("revoked", 2, "Ann") in room.show(seen(2, "Visitor", wearing=RED), seconds=6)
        room.show()
    if how == "forget":
        room.use("Bob")
        room.use("Ann", "Bob")
    assert room.show(seen(3, wearing=RED), seconds=5) == [("entered", 3, None)]


def test_memory_is_flat_over_many_visits_and_one_long_stay(room):
    def pass_time(first):
        for track in range(first, first + 100):
            room.show(seen(0, "Cy", wearing=GREEN), seen(track, "Ann", wearing=RED), seconds=0.6)
            room.events.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    pass_time(1)
    tracemalloc.start()
    try:
        early = pass_time(101)
        assert pass_time(201) - early < 20_000
    finally:
        tracemalloc.stop()


NAMES = ["Ann", "Bob", "Cy"]
TRACK = st.fixed_dictionaries(
    {
        "who": st.sampled_from([*NAMES, "Visitor", None]),
        "wearing": st.sampled_from([None, RED, BLACK]),
        "doubt": st.sampled_from([0.0, 0.0, 0.0, 0.01, 0.1, 0.9, 1.0]),
        "rivals": st.frozensets(st.integers(0, 3), max_size=2),
        "crowded": st.sampled_from([False, False, True]),
        "fresh": st.sampled_from([True, True, False]),
    }
)
SPELL = st.tuples(st.dictionaries(st.integers(0, 2), TRACK), st.sampled_from([0.2, 0.6, 2.4]))
GALLERY = st.lists(st.sampled_from(NAMES), unique=True)


@settings(max_examples=80)
@given(st.lists(SPELL | SPELL | GALLERY, max_size=12), st.sampled_from(["map", "ml", "bayes"]), st.booleans())
def test_any_sequence_gives_well_formed_events_and_one_track_to_a_name(spells, rule, sequential):
    room, numbers = Room(*NAMES, rule=rule, sequential=sequential), {}
    for count, spell in enumerate(spells):
        if isinstance(spell, list):
            room.use(*spell)
            continue
        places, seconds = spell
        numbers = {place: numbers.get(place, 3 * count + place) for place in places}
        room.show(*(seen(numbers[place], **track) for place, track in places.items()), seconds=seconds)
        for sighting in room.sightings.values():
            assert sum(sighting.posterior.values()) + sighting.stranger_probability == pytest.approx(1)
            assert bool(sighting.why) == (sighting.name is None)
    room.close()

    held = {}
    for event in room.events:
        json.dumps(event.message(Origin("node", "room", "source"), NOW, explain=True), allow_nan=False)
        kind, track, name = event.event_type, event.sighting.track, event.sighting.name
        assert (track in held) != (kind == "entered")
        if kind in ("identified", "stranger"):
            assert held[track] is None
            assert name is None or name not in held.values()
            held[track] = name or "stranger"
        elif kind == "revoked":
            assert held[track] == (name or "stranger")
            held[track] = None
        elif kind == "left":
            assert held.pop(track) in ((name,) if name else (None, "stranger"))
        else:
            held[track] = None
    assert held == {}
