import io
import json
import threading

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edged.control import node, requests, roster
from edged.control.actions import Control
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from tests.support.sensor import walks
from tests.support.stage import ANN, BEN

TRIANGLE = ((0.0, 0.0), (0.5, 0.0), (0.0, 0.5))


@pytest.fixture
def named(stage, control):
    """Ann is enrolled from an earlier visit, in view, and named."""
    stage.play(15, {1: ANN}, visit=0)
    control.enroll_track("Ann")
    stage.play(2)
    stage.play(10, {2: ANN})
    assert control.room.view.snapshot.sightings[0].name == "Ann"


def test_this_is_ann_adds_the_visit_of_the_chosen_track(stage, control):
    stage.play(10, {1: ANN, 2: BEN})
    assert control.enroll_track("Ben", 2)["visits"] == 1
    (ben,) = Gallery(control.config.gallery_path).people()
    assert np.all(ben.visits[0].visit.body.values[:, 0, 0] > 2.5)
    (listed,) = json.loads(json.dumps(control.people()))
    assert (listed["name"], listed["visits"][0]["cues"]) == ("Ben", ["body"])
    assert listed["strength"]["body"]["level"] > 0


def test_the_person_in_view_must_be_exactly_one(stage, control):
    with pytest.raises(EdgedError, match="Nobody is in view"):
        control.enroll_track("Ann")
    stage.play(5, {1: ANN, 2: BEN})
    with pytest.raises(EdgedError, match="2 people are in view"):
        control.enroll_track("Ann")
    with pytest.raises(EdgedError, match="no longer in view"):
        control.enroll_track("Ann", 3)
    assert control.people() == []


@pytest.mark.usefixtures("named")
def test_forgetting_revokes_the_name_and_purges_recent_events(stage, control):
    control.forget("ann")
    assert stage.events("revoked")[-1]["track"] == 2
    assert stage.heard[-1] == ("gallery", {})
    stage.play(2)
    assert "ann" not in json.dumps(control.status()).lower()


@pytest.mark.usefixtures("named")
def test_a_rename_reaches_those_in_view_and_recent_events(stage, control):
    control.rename("Ann", "Änne")
    assert control.room.view.snapshot.sightings[0].name == "Änne"
    assert {event["name"] for event in control.status()["events"]} == {None, "Änne"}
    assert control.people()[0]["name"] == "Änne"
    assert not stage.events("revoked")


@pytest.mark.usefixtures("named")
def test_an_export_can_be_merged_into_another_daemon(control, tmp_path):
    other = Control(control.config.model_copy(update={"state_dir": tmp_path / "other"}))
    control.export(stream := io.BytesIO())
    Gallery(other.config.gallery_path).merge(io.BytesIO(stream.getvalue()))
    other.tend()
    assert other.status()["gallery"] == control.status()["gallery"]


@pytest.mark.usefixtures("named")
def test_a_gallery_that_turns_unreadable_leaves_the_people_known(stage, control, caplog):
    control.config.gallery_path.write_bytes(b"not a database" * 100)
    stage.play(3, {2: ANN})
    assert control.room.view.snapshot.sightings[0].name == "Ann"
    assert caplog.text.count("already known") == 1


@pytest.mark.usefixtures("named")
def test_frames_go_on_while_the_gallery_is_refitted(stage, control, monkeypatch):
    fitting, done, fit = threading.Event(), threading.Event(), roster.load_household
    monkeypatch.setattr(
        roster, "load_household", lambda *given: (fitting.set(), done.wait(60), fit(*given))[2]
    )
    monkeypatch.setattr(control, "tend", lambda: None)
    forgetting = threading.Thread(target=control.forget, args=("Ann",))
    forgetting.start()
    assert fitting.wait(60)
    stage.play(1, {2: ANN, 3: BEN})
    assert (len(control.room.tracks()), stage.events("revoked")) == (2, [])
    done.set()
    forgetting.join()
    assert stage.events("revoked")


def test_uploads_are_enrolled_and_errors_hide_the_daemons_folder(control, tmp_path):
    (broken := tmp_path / "walk.jsonl").write_text("{]\n")
    with pytest.raises(EdgedError, match=r"^walk\.jsonl") as refusal:
        control.enroll_files("Ann", [*walks(tmp_path, 1, 1), broken])
    assert str(tmp_path) not in str(refusal.value)
    assert control.people() == []
    assert control.enroll_files("Ann", walks(tmp_path, 1, 2))["added"] == 2
    assert control.status()["gallery"]["count"] == 1


def test_the_camera_state_goes_out_before_the_room_empties(stage, control):
    stage.play(1, {1: ANN})
    stage.heard.clear()
    control.room.darken("offline", "camera", "unplugged")
    assert [what for what, _ in stage.heard] == ["camera", "event", "count"]
    assert stage.events("left")[0]["reason"] == "camera"


def test_a_viewer_is_woken_by_the_next_step_and_times_out_without_one(stage, control):
    serial = control.watch().serial
    assert control.watch(serial, 0.01) is None
    threading.Timer(0.05, stage.play, (1, {1: ANN})).start()
    assert control.watch(serial, 60).serial > serial


def test_drawn_zones_add_to_the_configured_and_outlast_a_restart(stage, control):
    configured = ((0.5, 0.5), (1.0, 0.5), (1.0, 1.0))
    text = stage.configure(camera={"source": "-", "ignore": [configured]}).read_text()
    control.reload()
    control.set_zones(json.loads(json.dumps([TRIANGLE])))
    for each in (control, Control(control.config)):
        assert each.zones() == {"configured": (configured,), "drawn": (TRIANGLE,)}
        assert tuple(each.room._pipeline.ignore) == (configured, TRIANGLE)
    assert control.config.path.read_text() == text


@pytest.mark.parametrize(
    "zones",
    [
        None,
        "x",
        [[[0, 0], [1, 1]]],
        [[[0, 0], [1, 1], [2, 0]]],
        [[[0, 0], [1, 1], [float("nan"), 0]]],
        [TRIANGLE] * 33,
    ],
)
def test_bad_zones_are_refused_and_the_old_ones_stay(control, zones):
    control.set_zones([TRIANGLE])
    with pytest.raises(EdgedError, match="corners"):
        control.set_zones(zones)
    assert node.read_zones(control.config.node_dir) == (TRIANGLE,)


def test_a_damaged_file_of_zones_does_not_stop_the_daemon(control, caplog):
    control.set_zones([TRIANGLE])
    (control.config.node_dir / node.ZONES_FILE).write_text("[[")
    assert Control(control.config).zones()["drawn"] == ()
    assert "Draw them again" in caplog.text


@pytest.mark.usefixtures("named")
def test_a_reload_that_leaves_identity_alone_ends_no_track(stage, control):
    stage.configure(room="Hall way")
    control.reload()
    assert control.room.tracks() == [2]
    stage.play(2)
    assert stage.events("left")[-1]["room"] == "Hall way"


@pytest.mark.usefixtures("named")
def test_other_identity_settings_apply_at_once_under_new_track_numbers(stage, control, caplog):
    stage.configure(identity={"model": "shared"})
    control.reload()
    assert (stage.events("left")[-1]["track"], stage.events("left")[-1]["name"]) == (2, "Ann")
    stage.play(3, {3: BEN})
    assert stage.events("identified")[-1]["track"] > 3
    assert "is for study" in caplog.text


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"identity": {"treshold": 0.5}}, "threshold"),
        ({"node": "porch"}, "node changes only with a restart"),
        ({"mqtt": {"password_file": "absent"}}, "absent"),
        ({"camera": {"source": "absent.mp4"}}, "absent.mp4"),
    ],
)
def test_a_reload_that_cannot_be_used_changes_nothing(stage, control, keys, words):
    before = control.config
    stage.configure(**keys)
    with pytest.raises(EdgedError, match=words):
        control.reload()
    assert control.config is before


VALUES = st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.lists(st.integers(), max_size=2)
ACTIONS = st.sampled_from(["forget", "enroll", "start_enrolment", "enrolment", "finish_enrolment", "x"])
KEYS = st.sampled_from(["name", "cues", "person", "track", "id", "visit", "force", "replace"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    VALUES
    | st.builds(
        lambda action, keys: {"action": action, **keys}, ACTIONS | VALUES, st.dictionaries(KEYS, VALUES)
    )
)
def test_any_request_is_answered_or_refused_in_words(control, request_):
    try:
        json.dumps(requests.answer(control, request_))
    except EdgedError as error:
        assert 1 <= len(str(error).splitlines()) <= 2  # noqa: PT017
    assert not control.config.gallery_path.exists()
