"""Clothes through the real networks. A made-up face, shown on one visit only, earns the name."""

from dataclasses import replace

import pytest

from edged.evaluation.corpus import perceive
from edged.perception import Perception
from edged.records.observations import Look
from edged.simulator.cast import BROAD, CHILD, LONG_LEGGED
from edged.simulator.play import Play, Walk
from tests.support.models import networks
from tests.support.rooms import CUES, Room, point

(FACE_NETWORK,) = CUES


def show(room, steps, face_of):
    """Replay tracks. `face_of` gives the name whose face a track shows, if any."""
    start, start_t = len(room.events), room.t
    for t, tracks in steps:
        room.t = start_t + t
        shown = []
        for track in tracks:
            face = Look(FACE_NETWORK, point(name)) if (name := face_of(track.id)) else None
            shown.append(replace(track, seen_t=start_t + track.seen_t, last=replace(track.last, face=face)))
        room.events += room.recogniser.update(room.t, shown).events
    room.close()
    return room.events[start:]


def walked(figure, places):
    walk, perception = Walk.through(figure, places), Perception(networks, ("body", "clothes"))
    seen = ((frame.t, perception.see(frame)) for frame in Play([walk], walk.end_s, 640, 360, noise=2))
    return [(t, tracks) for t, tracks in seen if tracks is not None]


@pytest.mark.parametrize("figure", [CHILD, LONG_LEGGED, BROAD], ids=["yellow", "red", "green"])
def test_someone_named_a_minute_ago_is_named_from_behind_within_two_seconds(figure):
    room = Room("Ann", "Bob", "Cy", "Dee", "Eve")
    show(room, walked(figure, [(-1.5, 0.5), (0.5, -0.3)]), lambda _: "Ann")
    room.wait(60)
    left_t = room.t
    events = show(room, walked(figure, [(1.0, -0.7), (0.4, 1.2)]), lambda _: None)
    (named,) = [each for each in events if each.event_type == "identified"]
    assert named.sighting.name == "Ann"
    assert named.offset - left_t <= 2


def test_six_people_three_of_them_in_black_never_get_one_anothers_names(data):
    steps = perceive(data / "clips" / "one-by-one.mp4", networks(), ("body", "clothes")).steps
    six = sorted({track.id for _, tracks in steps for track in tracks if track.confirmed})
    assert len(six) == 6
    for taught in six:
        room = Room("Ann")  # with one resident, the prior is as kind to a mistake as it can be
        own = [(t, [track for track in tracks if track.id == taught]) for t, tracks in steps]
        assert "Ann" in {each.sighting.name for each in show(room, own, lambda _: "Ann")}
        others = [(t, [track for track in tracks if track.id != taught]) for t, tracks in steps]
        events = show(room, others, lambda _: None)
        assert {each.event_type for each in events} == {"entered", "left"}
        assert any("clothes" in each.sighting.evidence for each in events)
