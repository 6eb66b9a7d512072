"""The demo's verdict on itself can fail."""

import pytest

from edged.demo import script

PLAY = script.performance()


def event(kind, figure, name=None):
    walk = next(walk for walk in PLAY.walks if walk.figure.name == figure)
    t = walk.route[0][0] + 5
    return {"event_type": kind, "name": name, "offset": t, "box": list(PLAY.truth(t)[figure])}


ENTERED = [event("entered", walk.figure.name) for walk in PLAY.walks]
NAMED = [event("identified", name, name) for name in ("Mia", "Zoë", "Omar")]


@pytest.mark.parametrize(
    ("events", "faults"),
    [
        (ENTERED + NAMED, []),
        ([*ENTERED, *NAMED, event("stranger", "Visitor")], []),
        (ENTERED + NAMED[:2], ["Omar was not named"]),
        ([*ENTERED, *NAMED, event("identified", "Visitor", "Omar")], ["Visitor was taken for Omar"]),
        (
            [*ENTERED, *NAMED[1:], event("identified", "Zoë", "Mia")],
            ["Mia was not named", "Zoë was taken for Mia"],
        ),
        (ENTERED[:2] + ENTERED[3:] + NAMED, ["Visitor was not seen"]),
    ],
)
def test_events_are_held_against_what_was_drawn(events, faults):
    assert script.faults(PLAY, events) == faults
