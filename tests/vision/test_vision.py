"""What vision makes of rooms that are built to fool it."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from edged.perception import Perception
from edged.records.frames import Frame
from edged.simulator.cast import BROAD, CHILD, LONG_LEGGED, MIDDLING
from edged.simulator.play import Play, Walk
from edged.sources.recordings import open_recording
from tests.support.crossings import crossing, who
from tests.support.models import networks
from tests.support.sight import stays

SIZE = 640, 360
EMPTY = Play([], 1, *SIZE).picture(0)
PORTRAIT = Play([Walk(MIDDLING, ((0, 0, 0.5), (9, 0, 0.5)))], 9, *SIZE).picture(4)


def film(picture_at, seconds, noise=2.0, fps=10):
    def grainy(t):
        grain = np.random.default_rng(round(t * 100)).normal(0, noise, (*SIZE[::-1], 1))
        return (picture_at(t) + grain).clip(0, 255).astype(np.uint8)

    return (Frame(n / fps, partial(grainy, n / fps)) for n in range(seconds * fps))


def shadowed(picture, t):
    shade = np.zeros(SIZE[::-1], np.float32)
    cv2.ellipse(shade, (round(100 * t), 200), (45, 140), 0, 0, 360, 0.4, -1)
    return picture * (1 - cv2.GaussianBlur(shade, (0, 0), 10))[..., None]


DISTURBANCES = {
    "noise at night": lambda room: film(lambda t: room * 0.2, 6, noise=12),
    "a light switched on": lambda room: film(lambda t: room * (0.3 if t < 3 else 1.0), 6),
    "a shadow": lambda room: film(partial(shadowed, room), 6),
}


@pytest.mark.parametrize("room", [EMPTY, PORTRAIT], ids=["empty", "portrait"])
@pytest.mark.parametrize("disturbance", DISTURBANCES)
def test_nobody_enters_a_room_where_only_the_light_changes(disturbance, room):
    assert stays(DISTURBANCES[disturbance](room)) == []


def test_a_photo_of_a_real_face_is_not_a_person(data):
    still = next(cv2.resize(frame.image, SIZE) for frame in open_recording(data / "clips/woman-and-man.mp4"))
    assert stays(film(lambda t: still, 6, noise=4)) == []


@pytest.mark.parametrize("z", [0.7, 1.1])
def test_someone_who_walks_past_a_portrait_neither_wakes_it_nor_stays_behind_on_it(z):
    play = Play([Walk(BROAD, ((2, -3.3, z), (8, 3.3, z)))], 12, *SIZE)

    def picture(t):
        walker = play.picture(t)
        return np.where(cv2.absdiff(walker, EMPTY).any(axis=2, keepdims=True), walker, PORTRAIT)

    (stay,) = stays(film(picture, 12))
    assert stay.left == pytest.approx(8, abs=1.5)


def test_a_portrait_that_is_knocked_crooked_does_not_stay_for_ever():
    crooked = PORTRAIT.copy()
    crooked[60:150, 290:350] = PORTRAIT[60:150, 293:353]
    (stay,) = stays(Frame(n / 2, lambda n=n: crooked if n > 4 else PORTRAIT) for n in range(2 * 200))
    assert stay.left is not None


def test_someone_who_stops_moving_stays_and_leaves_with_their_last_step():
    play = Play([Walk(MIDDLING, ((1, -3.3, 0), (4, 0, 0), (6, 0, 0), (9, 3.4, 0)))], 12, *SIZE)
    frozen_s = 60
    frames = film(lambda t: play.picture(min(t, 5) + max(t - 5 - frozen_s, 0)), 12 + frozen_s, fps=5)
    (stay,) = stays(frames)
    assert stay.left == pytest.approx(9 + frozen_s, abs=1.5)


def test_no_track_starts_in_an_ignored_zone_but_one_may_cross_it():
    screen = [[(0.55, 0), (1, 0), (1, 1), (0.55, 1)]]
    on_screen = Play([Walk.through(MIDDLING, [(1.2, 0), (2.0, 0), (1.2, 0)])], 2, *SIZE)
    assert len(stays(on_screen)) == 1
    assert stays(on_screen, ignore=screen) == []
    (stay,) = stays(Play([Walk.through(MIDDLING, [(-1, 0), (2, 0)])], 3.2, *SIZE), ignore=screen)
    assert stay.looks[-1][1].head[0] > 0.7


def test_someone_who_paces_to_and_fro_is_one_track():
    (stay,) = stays(Play([Walk.through(MIDDLING, [(0.6, 0.3), (2.3, 0.3)] * 4)], 13, *SIZE))
    assert (stay.left, stay.doubt) == (None, 0)


def test_a_board_that_manages_two_frames_a_second_still_follows_a_walker():
    play = Play([Walk.through(LONG_LEGGED, [(-2, 0), (2, 0), (-2, 0)])], 8, *SIZE, fps=2)
    assert [stay.left for stay in stays(play)] == [None]


def test_each_face_goes_to_its_own_body():
    adult = Walk(BROAD, ((0, -1.5, 0), (1.5, -0.1, 0), (5, -0.1, 0)))
    child = Walk(replace(CHILD, head_m=0.13), ((0, 1.5, 0.8), (1.5, 0.35, 0.8), (5, 0.35, 0.8)))
    play = Play([adult, child], 5, 1280, 720)
    faces = []
    for stay in stays(play):
        assert len({who(play, t, seen.box) for t, seen in stay.looks if seen.face}) == 1
        faces.append(np.array([seen.face.values[:128] for t, seen in stay.looks if seen.face and t > 2]))
    one, other = faces
    for own, others in ((one, other), (other, one)):
        assert (
            np.linalg.norm(own - own.mean(0), axis=1) < np.linalg.norm(own - others.mean(0), axis=1)
        ).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_track_comes_out_of_a_crossing_on_its_own_person_or_in_doubt(seed):
    play = crossing(seed)
    before = [stay for stay in stays(play) if stay.entered < 2]
    assert len(before) == 2
    for stay in before:
        first, last = (who(play, t, seen.box) for t, seen in (stay.looks[0], stay.looks[-1]))
        assert first == last or (seed >= 4 and stay.doubt > 0.3)


@pytest.mark.parametrize("seed", [34, 38, 130])
def test_two_who_pace_and_turn_back_are_never_counted_as_three(seed):
    perception = Perception(networks, ("body", "clothes"))
    looks = filter(None, map(perception.see, crossing(seed, laps=1)))
    assert max(sum(track.confirmed for track in tracks) for tracks in looks) == 2


def test_most_frames_of_an_empty_room_are_never_decoded():
    decoded = []
    perception = Perception(networks)
    for n in range(300):
        perception.see(Frame(n / 30, lambda n=n: decoded.append(n) or EMPTY))
    assert 40 < len(decoded) < 60


def test_a_camera_that_changes_its_size_is_followed_afresh():
    walk = Walk.through(MIDDLING, [(-2, 0), (2, 0)])
    small, large = Play([walk], 4.4, *SIZE), Play([walk], 4.4, 960, 540)
    found = stays(one if one.t < 2 else other for one, other in zip(small, large, strict=True))
    assert found[-1].left is None
    assert found[-1].looks[-1][0] > 4
