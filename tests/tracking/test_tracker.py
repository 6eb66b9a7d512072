"""The tracker on bare coordinates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.records.observations import DEPTH_SENSOR, Box, Look, Observation, Scene
from edged.tracking.tracker import Tracker
from edged.tracking.trails import MAX_BODY_LOOKS
from edged.tracking.zones import inside

RED, GREEN, BLACK = (50, 60, 40), (50, -50, 30), (10, 0, 0)


def person(x, colour=RED, **more):
    clothes = np.array([[*colour, 5]] * 2, dtype=float)
    box = Box(x - 0.05, 0.2, 0.1, 0.6)
    return Observation(box=box, head=(x, 0.25), outline=np.zeros((33, 3)), clothes=clothes, **more)


def skeleton(number, x):
    return Observation(number, body=Look(DEPTH_SENSOR, np.full((20, 3), (x, 0, 2.0))))


def play(scenes, kind="video", fps=10, **options):
    tracker = Tracker(**options)
    return [
        tracker.update(Scene(n / fps, tuple(seen), kind=kind, aspect=16 / 9)) for n, seen in enumerate(scenes)
    ]


def doubts(steps, number):
    return [track.doubt for tracks in steps for track in tracks if track.id == number and track.doubt]


def meeting(left, right, *, turn_back):
    """Two walk to the middle, where only one can be seen, and walk on or back."""
    for n in range(41):
        step = 0.015 * (20 - n)
        away = abs(step) if turn_back else step
        yield [person(0.5 - away, left), person(0.5 + away, right)][: 1 if abs(step) < 0.04 else 2]


def test_one_glimpse_is_not_a_person():
    steps = play([[person(0.5)], *[[]] * 5])
    assert not any(track.confirmed for tracks in steps for track in tracks)
    assert steps[-1] == ()


def test_what_never_moves_is_not_a_person():
    assert not play([[person(0.5, alive=False)] for _ in range(50)])[-1][0].confirmed


def test_a_track_bridges_a_short_gap_and_ends_after_a_long_one():
    steps = play([[person(0.5)] if n < 5 or n == 12 else [] for n in range(30)])
    assert [(track.id, track.fresh) for track in steps[12]] == [(1, True)]
    assert steps[-1] == ()


def test_after_a_gap_the_clothes_decide_whether_a_track_goes_on():
    same, duller, other = (
        play([*([person(0.5)] for _ in range(5)), *[[]] * 10, [person(0.5, colour)]])
        for colour in (RED, (50, 47, 35), GREEN)
    )
    assert max(doubts(same, 1)) < 0.01
    assert max(doubts(duller, 1)) > 0.3
    assert [track.id for track in other[-1] if track.fresh] == [2]


def test_a_guess_that_slept_passes_nothing_on_to_whoever_wakes_it():
    tracker, face = Tracker(), Look("face", np.zeros(135))
    tracker.update(Scene(0, (person(0.1, face=face, alive=False),), kind="video"))
    tracker.update(Scene(5, unwatched=frozenset({1}), kind="video"))
    (track,) = tracker.update(Scene(10, (person(0.1, follows=1),), kind="video"))
    assert (track.doubt, track.visit().face) == (1, None)


def test_whoever_comes_in_where_another_walked_out_is_a_new_track():
    steps = play([*([person(0.8 + 0.015 * n)] for n in range(11)), *[[]] * 8, [person(0.95)]])
    assert [track.id for track in steps[-1]] == [2]


@pytest.mark.parametrize("turn_back", [False, True])
def test_clothes_carry_tracks_through_a_meeting(turn_back):
    steps = play(meeting(RED, GREEN, turn_back=turn_back))
    assert {track.id: tuple(track.last.clothes[0, :3]) for track in steps[-1]} == {1: RED, 2: GREEN}
    assert 0 < max(doubts(steps, 1)) < 0.02


def test_two_in_black_are_both_doubted_and_their_visits_start_again():
    steps = play(meeting(BLACK, BLACK, turn_back=True))
    assert min(max(doubts(steps, number)) for number in (1, 2)) >= 0.5
    assert {track.rivals for tracks in steps for track in tracks if track.doubt} == {
        frozenset({1}),
        frozenset({2}),
    }


def test_a_zone_holds_what_its_edges_enclose():
    notched = [(0, 0), (1, 0), (1, 1), (0.5, 0.4), (0, 1)]
    assert inside((0.5, 0.2), notched)
    assert not inside((0.5, 0.8), notched)


def test_a_skeleton_that_jumps_is_doubted_and_its_visit_starts_again():
    (track,) = play([[skeleton(7, 0 if n < 10 else 3)] for n in range(11)], "skeletons")[-1]
    assert track.doubt > 0.5
    assert len(track.visit().body.t) == 1


def test_skeletons_that_pass_each_other_are_doubted():
    steps = play([[skeleton(1, n / 10), skeleton(2, 2 - n / 10)] for n in range(20)], "skeletons")
    assert len(doubts(steps, 1)) == len(doubts(steps, 2)) == 1
    assert all(track.crowded for track in steps[10])


def test_a_sensors_number_that_returns_much_later_is_a_new_track():
    assert [track.id for track in play([[skeleton(1, 0)]] * 2, "skeletons", fps=0.1, first_id=5)[-1]] == [6]


def test_a_visit_is_bounded():
    (track,) = play([[skeleton(1, 0)]] * (MAX_BODY_LOOKS + 50), "skeletons")[-1]
    assert track.visit().body.values.shape == (MAX_BODY_LOOKS, 20, 3)


def test_photos_of_someone_alone_are_one_track_and_a_group_never_joins_it():
    steps = play([[person(0.2)], [person(0.3), person(0.6)], [person(0.9)]], "photo")
    assert [[track.id for track in tracks if track.fresh] for tracks in steps] == [[1], [2, 3], [1]]
    assert all(track.confirmed for tracks in steps for track in tracks)


@given(st.lists(st.lists(st.tuples(st.floats(0.05, 0.95), st.sampled_from([RED, GREEN, BLACK])), max_size=4)))
def test_each_observation_feeds_one_track_and_ended_tracks_never_return(scenes):
    scenes = [[person(*each) for each in seen] for seen in scenes]
    ended, living = set(), set()
    for seen, tracks in zip(scenes, play(scenes), strict=True):
        assert sorted(id(track.last) for track in tracks if track.fresh) == sorted(map(id, seen))
        assert all(0 <= track.doubt <= 1 for track in tracks)
        now = {track.id for track in tracks}
        assert not now & ended
        ended, living = ended | (living - now), now
