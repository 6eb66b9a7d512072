from edged.records.observations import Box
from edged.vision.motion import Blob
from edged.vision.ration import LONGEST_REST_S, Ration

NEAR = Box(0.4, 0.1, 0.2, 0.8)
LOOK_S = 0.125


def searches(box_at, seconds, people=(NEAR,), *, solid=True):
    """Give the times at which a blob is searched, each time in vain."""
    ration, times = Ration(), []
    for t in (look * LOOK_S for look in range(round(seconds / LOOK_S))):
        ration.advance(t, 4 / 3, people)
        if ration.grants(blob := Blob(box_at(t), solid)):
            ration.missed(blob)
            times.append(t)
    return times


def fold(t):
    return Box(0.1, 0.2, 0.04, 0.2 + 0.02 * (t % 0.5))


def far_walker(t):
    return Box(0.7 + 0.08 * t, 0.3, 0.05, 0.25)


def test_a_small_thing_that_stays_in_place_is_searched_only_now_and_then():
    assert searches(fold, 12) == [LONGEST_REST_S, 2 * LONGEST_REST_S]
    assert searches(fold, 12, solid=False) == []


def test_someone_far_away_is_searched_for_as_soon_as_they_have_walked_their_own_width():
    assert searches(far_walker, 2)[0] <= 0.5
    assert searches(far_walker, 2, solid=False)[0] <= 0.5


def test_what_is_as_large_as_the_people_here_is_searched_at_once():
    assert searches(lambda t: Box(0.7, 0.2, 0.15, 0.6), 1)[0] == 0
    assert searches(fold, 1, people=[Box(0.5, 0.5, 0.05, 0.2)])[0] == 0
    assert searches(fold, 1, people=[])[0] == 0


def test_searches_that_find_nobody_are_rationed_wherever_they_go():
    assert len(searches(lambda t: Box(t * 2 % 0.8, t * 0.3 % 0.4, 0.1, 0.6), 60, people=[])) < 2 * 60
