import numpy as np
import pytest

from edged.control import guide
from edged.enrolment import SomeoneElseError
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from tests.support.sensor import walks
from tests.support.stage import ANN, BEN


def stored(control):
    (person,) = Gallery(control.config.gallery_path).people()
    (visit,) = person.visits
    return visit.visit.body


def test_the_meter_fills_and_the_person_is_named_at_their_next_visit(stage, control):
    progress = control.start_enrolment("Ann")
    assert (progress["state"], progress["savable"]) == ("waiting", False)
    assert "Nobody is in view" in progress["prompt"]
    levels = []
    for _ in range(25):
        stage.play(1, {1: ANN})
        levels.append(control.enrolment()["cues"]["body"])
    assert 0 < levels[3] < 1
    assert control.enrolment() | {"id": ""} == {
        "id": "",
        "name": "Ann",
        "track": 1,
        "state": "ready",
        "prompt": "That is enough.",
        "cues": {"body": 1},
        "savable": True,
    }
    assert control.finish_enrolment(progress["id"])["added"] == 1
    assert control.enrolment() is None
    stage.play(3)
    stage.play(12, {2: ANN}, visit=1)
    assert (2, "Ann") in [(event["track"], event["name"]) for event in stage.events("identified")]


def test_with_two_in_view_it_waits_until_one_is_picked(stage, control):
    stage.play(1, {1: ANN, 2: BEN})
    assert "2 people are in view" in control.start_enrolment("Ben")["prompt"]
    progress = control.start_enrolment("Ben", 2)
    stage.play(8, {1: ANN, 2: BEN})
    control.finish_enrolment(progress["id"])
    assert np.all(stored(control).values[:, 0, 0] > 2.5)


def test_whoever_comes_after_the_person_left_is_not_enrolled(stage, control):
    stage.play(1, {1: ANN})
    progress = control.start_enrolment("Ann")
    stage.play(4, {1: ANN})
    stage.play(12, {2: BEN})
    assert control.enrolment()["state"] == "ended"
    control.finish_enrolment(progress["id"])
    assert np.all(stored(control).values[:, 0, 0] < 1.5)


def test_a_track_that_passes_to_another_person_ends_the_enrolment(stage, control):
    stage.play(1, {1: ANN})
    progress = control.start_enrolment("Ann", 1)
    stage.play(4, {1: ANN})
    stage.play(12, {1: BEN})
    assert control.room.tracks() == [1]
    assert control.enrolment()["state"] == "ended"
    control.finish_enrolment(progress["id"])
    assert np.all(stored(control).values[:, 0, 0] < 1.5)


def test_a_visit_that_was_cut_short_replaces_nothing(stage, control):
    progress = control.start_enrolment("Ann", replace=True)
    stage.play(4, {1: ANN})
    assert control.enrolment()["savable"]
    stage.play(2)
    with pytest.raises(EdgedError, match="nothing is saved"):
        control.finish_enrolment(progress["id"])


def test_nothing_is_stored_when_nobody_came(control, monkeypatch):
    progress = control.start_enrolment("Ann")
    monkeypatch.setattr(guide, "WAIT_S", 0)
    control.tend()
    assert control.enrolment()["state"] == "ended"
    with pytest.raises(EdgedError, match="Nobody is in view"):
        control.finish_enrolment(progress["id"])
    assert not control.config.gallery_path.exists()


def test_when_time_is_up_what_was_gathered_will_do(stage, control, monkeypatch):
    control.start_enrolment("Ann")
    stage.play(4, {1: ANN})
    assert control.enrolment()["state"] == "gathering"
    monkeypatch.setattr(guide, "GATHER_S", 0)
    control.tend()
    assert (control.enrolment()["state"], control.enrolment()["savable"]) == ("ready", True)


def test_an_abandoned_enrolment_is_dropped(stage, control, monkeypatch):
    control.start_enrolment("Ann")
    stage.play(2, {1: ANN})
    monkeypatch.setattr(guide, "KEEP_S", 0)
    control.tend()
    assert control.enrolment() is None


def test_a_superseded_enrolment_can_neither_save_nor_cancel_the_new_one(stage, control):
    first, second = control.start_enrolment("Ann"), control.start_enrolment("Ben")
    stage.play(5, {1: BEN})
    with pytest.raises(EdgedError, match="Start again"):
        control.finish_enrolment(first["id"])
    control.cancel_enrolment(first["id"])
    assert control.enrolment(first["id"]) is None
    assert control.finish_enrolment(second["id"])["name"] == "Ben"


def test_someone_enrolled_under_another_name_is_refused_until_forced(stage, control, tmp_path):
    control.enroll_files("Ann", walks(tmp_path, 1))
    progress = control.start_enrolment("Twin")
    stage.play(15, {1: ANN})
    with pytest.raises(SomeoneElseError, match="Ann"):
        control.finish_enrolment(progress["id"])
    assert "Ann" in control.finish_enrolment(progress["id"], force=True)["warnings"][0]


def test_a_bad_name_a_gone_track_and_a_paused_camera_are_refused_at_the_start(control):
    with pytest.raises(EdgedError, match="name"):
        control.start_enrolment("  ")
    with pytest.raises(EdgedError, match="no longer in view"):
        control.start_enrolment("Ann", 7)
    control.paused = True
    with pytest.raises(EdgedError, match="paused"):
        control.start_enrolment("Ann")
