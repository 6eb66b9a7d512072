"""How often to look. Every number here trades CPU against how soon and how surely people are named."""

import math

from edged.records.observations import Focus

IDLE_S = 0.19  # between thumbnails of an empty room
BUSY_S = 0.115  # between thumbnails while someone moves
URGENT_S = 0.095  # the same, while someone arrives or two people cross
MOVING, STIRRING = 0.15, 0.03  # shares of a person's box that changed since their joints were read
WALKING = 0.2  # body heights a second
EAGER_S = 8.0  # a track that is undecided after this long is unlikely to be decided by haste

FIRST_FACE_GAP_S = 0.18
FACE_GAP_GROWTH = 1.25  # each further face of one visit tells less
SLOWEST_FACE_GAP_S = 3.0
MISS_GAP_GROWTH, SLOWEST_MISS_GAP_S = 1.05, 0.7  # a miss is cheap, and the head may turn at any moment


def walking(focus: Focus) -> bool:
    """Whether the person is going somewhere."""
    return math.hypot(*focus.velocity) > WALKING * (focus.last.box.height if focus.last.box else 1)


def pose_gap_s(focus: Focus, age_s: float, changed: float, *, whole: bool) -> float:
    """The time to let pass between two readings of the joints. `whole`: upright, from head to foot."""
    if focus.studied:
        return BUSY_S if changed > STIRRING else 0.22
    eager = not focus.settled and age_s < EAGER_S
    if changed > MOVING and walking(focus):
        return BUSY_S if eager and whole else 0.22  # only a whole walker's carriage says who they are
    if changed > MOVING:
        return 0.33 if whole else 0.45  # someone on their feet may be setting off
    if changed > STIRRING:
        return 0.9
    return 2.5 if eager else 4.0


def face_gap_s(focus: Focus, reads: int, misses: int) -> float:
    """The time to let pass between two tries at a face. Decided tracks are still checked, to catch a swap."""
    if focus.studied:
        return FIRST_FACE_GAP_S
    if not focus.face_wanted:
        return SLOWEST_FACE_GAP_S
    if misses:
        return min(FIRST_FACE_GAP_S * MISS_GAP_GROWTH ** min(misses, 50), SLOWEST_MISS_GAP_S)
    return min(FIRST_FACE_GAP_S * FACE_GAP_GROWTH ** min(reads, 50), SLOWEST_FACE_GAP_S)
