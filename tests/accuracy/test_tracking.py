"""Who enters and leaves, on real video."""

import pytest

from edged.sources.recordings import open_recording
from tests.support.crowd import idf1
from tests.support.sight import stays

# When each comes and goes, in seconds; model-labelled.
ONE_BY_ONE = [(6, 19.5), (22.5, 44.5), (50.5, 69.5), (74.5, 86.5), (92, 119.5), (123.5, 135.5)]


def test_six_people_enter_and_leave_on_time_and_the_table_never_does(data):
    found = stays(open_recording(data / "clips/one-by-one.mp4"))
    assert [(stay.entered, stay.left) for stay in found] == [
        pytest.approx(span, abs=2) for span in ONE_BY_ONE
    ]


def test_bottles_and_a_hand_are_nobody(data):
    assert stays(open_recording(data / "clips/bottles.mp4")) == []


@pytest.mark.parametrize(("clip", "count"), [("classroom", 4), ("two-strangers", 2), ("woman-and-man", 2)])
def test_everyone_is_counted_once(data, clip, count):
    found = stays(open_recording(data / f"clips/{clip}.mp4"))
    assert [stay.left for stay in found] == [None] * count


def test_everyone_who_sits_bends_or_falls_at_home_stays_one_person(data):
    clips = sorted(data.glob("homes/*/*.mp4"))
    ends = {clip: [stay.left for stay in stays(open_recording(clip))] for clip in clips}
    assert clips
    assert ends == {clip: [None] for clip in clips}


def test_a_crowd_of_small_people_keeps_its_tracks(data):
    assert idf1(data / "pets") > 0.65
