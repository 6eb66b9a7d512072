from datetime import datetime, timezone

import numpy as np
import pytest

from edged.config import load_config
from edged.gallery.store import Gallery
from edged.simulator import skeletons
from tests.support.cli import json_lines, write_config
from tests.support.walks import drawn_person


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    gallery = Gallery(load_config(write_config(folder, state_dir=str(folder / "state"))).gallery_path)
    for number, name in ((1, "Zoë"), (2, "Bob"), (3, "Cy")):
        gallery.enroll(
            name, [(each.visit, datetime.now(timezone.utc)) for each in drawn_person(number).visits]
        )
    skeletons.write_walk(folder / "walk.jsonl", 1, visit=9, seconds=8)
    return folder


@pytest.fixture
def identify(edged, home, tmp_path):
    def run(*arguments, status=0, **identity):
        config = write_config(tmp_path, state_dir=str(home / "state"), identity=identity)
        return edged("-c", config, "identify", *arguments, status=status)

    return run


def test_each_path_is_replayed_afresh_and_named_as_given(identify, home):
    paths = [str(home / "walk.jsonl"), f"{home}/./walk.jsonl"]
    events = json_lines(identify("--explain", *paths).stdout)
    assert [(each["event_type"], each["name"], each["source"]) for each in events] == [
        (kind, name, path)
        for path in paths
        for kind, name in (("entered", None), ("identified", "Zoë"), ("left", "Zoë"))
    ]
    first, second = events[1], events[4]
    assert first["track"] != second["track"]
    for key in ("offset", "probability", "posterior", "evidence", "away_for"):
        assert first[key] == second[key]
    assert all(set(each["posterior"]) == {"Zoë", "Bob", "Cy"} for each in events)


@pytest.mark.parametrize("model", ["visit", "shared"])
def test_trace_adds_every_frame_and_changes_no_event(identify, home, model):
    plain, traced = (
        json_lines(identify(*flag, home / "walk.jsonl", model=model).stdout) for flag in ([], ["--trace"])
    )
    frames = [each for each in traced if each["event_type"] == "trace"]
    assert len(frames) == 8 * skeletons.FPS
    assert all(each["profile"] for each in frames)
    last = frames[-1]
    assert np.exp(
        [*last["log_posterior"].values(), last["stranger_log_posterior"] or -np.inf]
    ).sum() == pytest.approx(1)
    assert [(each["event_type"], each["offset"], each["probability"]) for each in plain] == [
        (each["event_type"], each["offset"], each["probability"]) for each in traced if each not in frames
    ]


def test_a_stream_that_breaks_off_still_ends_its_tracks(identify, home, tmp_path):
    lines = (home / "walk.jsonl").read_text().splitlines()
    (tmp_path / "cut.jsonl").write_text("\n".join([*lines[:20], lines[20][:50], *lines[21:]]))
    result = identify(tmp_path / "cut.jsonl", status=1)
    assert json_lines(result.stdout)[-1]["event_type"] == "left"
    assert "line 21" in result.stderr


def test_a_missing_path_is_refused_before_any_is_replayed(identify, home):
    result = identify(home / "walk.jsonl", home / "absent.jsonl", status=1)
    assert result.stdout == ""
    assert "absent.jsonl does not exist" in result.stderr
