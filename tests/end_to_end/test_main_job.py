"""Camera to name to MQTT on real people, driven by commands alone and at default settings."""

import shutil
import subprocess

import numpy as np
import pytest

from edged.records.observations import DEPTH_JOINTS
from edged.simulator.skeletons import write_stream
from fitting.depth import read_kgbd
from tests.support.cli import json_lines, run_edged, write_config
from tests.support.daemon import Daemon
from tests.support.events import named
from tests.support.models import models_dir
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def couple(data, tmp_path_factory):
    """The configuration of a home in which the woman and the man are enrolled."""
    config = write_config(tmp_path_factory.mktemp("couple"), models_dir=models_dir())
    for name in ("Woman", "Man"):
        run_edged("-c", config, "enroll", name, data / "clips" / f"{name.lower()}.mp4")
    return config


@pytest.mark.skipif(shutil.which("mosquitto_sub") is None, reason="mosquitto_sub is not installed")
def test_mosquitto_sub_hears_each_of_the_two_named_on_the_right_track(couple, data, broker, tmp_path):
    camera = {"source": data / "clips" / "woman-and-man.mp4"}
    received = tmp_path / "received"
    with received.open("w") as output:
        daemon = Daemon(tmp_path, broker_port=broker.port, camera=camera, state_dir=couple.parent / "state")
        address = ("-h", broker.host, "-p", str(broker.port), "-q", "1")
        subprocess.run(["mosquitto_pub", *address, "-r", "-t", "edged/x/event", "-m", "{}"], check=True)
        with subprocess.Popen(["mosquitto_sub", *address, "-t", "edged/+/event"], stdout=output) as listener:
            try:
                wait_for(received.read_text, "mosquitto_sub to subscribe")
                with daemon:
                    assert daemon.wait() == 0
                wait_for(lambda: received.read_text().count('"left"') >= 2, "both to leave")
            finally:
                listener.terminate()
    events = json_lines(received.read_text())[1:]
    sides = [(event["name"], event["box"][0] + event["box"][2] / 2 < 0.5) for event in named(events)]
    assert sorted(sides) == [("Man", False), ("Woman", True)]
    for track in {event["track"] for event in events}:
        story = [event["event_type"] for event in events if event["track"] == track]
        assert story == ["entered", "identified", "left"]


@pytest.mark.parametrize("clip", ["two-strangers", "classroom", "one-by-one"])
def test_other_people_are_seen_and_not_named(couple, data, clip):
    events = json_lines(run_edged("-c", couple, "identify", data / "clips" / f"{clip}.mp4").stdout)
    assert sum(event["event_type"] == "entered" for event in events) >= 2
    assert named(events) == []


@pytest.mark.parametrize(
    ("clip", "cause"), [("woman-and-man", "2 people are in view"), ("bottles", "nobody"), ("woman", "Woman")]
)
def test_a_recording_of_two_of_nobody_or_of_someone_else_is_not_enrolled(couple, data, clip, cause):
    gallery = couple.parent / "state" / "gallery.sqlite"
    before = gallery.read_bytes()
    assert cause in run_edged("-c", couple, "enroll", "Cy", data / "clips" / f"{clip}.mp4", status=1).stderr
    assert gallery.read_bytes() == before


def test_a_face_enrolled_from_the_live_camera_is_named_in_another_clip(data, tmp_path):
    with Daemon(tmp_path, camera={"source": data / "clips" / "man.mp4", "loop": True}) as daemon:
        this = daemon.ask("start_enrolment", name="Man")["id"]
        wait_for(lambda: daemon.ask("enrolment", id=this)["cues"]["face"] > 0.3, "the face's meter", 60)
        assert daemon.ask("finish_enrolment", id=this)["strength"]["face"]["level"] > 0
    events = json_lines(daemon.cli("identify", data / "clips" / "woman-and-man.mp4").stdout)
    assert [(event["name"], event["box"][0] > 0.3) for event in named(events)] == [("Man", True)]


def test_someone_who_walks_out_of_the_picture_and_back_is_one_visit(data, tmp_path):
    config = write_config(tmp_path, models_dir=models_dir())
    walk = min((data / "kth").glob("*/d1*"))
    assert "1 visit added" in run_edged("-c", config, "enroll", "Kay", walk).stdout


def test_a_folder_that_mixes_two_people_is_refused(data, tmp_path):
    config, album = write_config(tmp_path, models_dir=models_dir()), tmp_path / "album"
    first, second = sorted((data / "london").iterdir())[:2]
    shutil.copytree(first, album)
    assert "1 visit added" in run_edged("-c", config, "enroll", "Lou", album).stdout
    shutil.copy(photo := min(second.iterdir()), album / f"other{photo.suffix}")
    assert "one after the other" in run_edged("-c", config, "enroll", "Lou", album, status=1).stderr


def as_stream(path, walk):
    def joints(look):
        points = zip(DEPTH_JOINTS, look.astype(float).round(3).tolist(), strict=True)
        return {joint: point for joint, point in points if not np.isnan(point[0])}

    looks = zip(walk.t.tolist(), walk.values, strict=True)
    return write_stream(path, ({"t": t, "people": [{"id": 1, "joints": joints(look)}]} for t, look in looks))


def test_five_kinect_walkers_are_named_and_strangers_are_only_by_the_published_rule(data, tmp_path):
    people = list(read_kgbd(data).items())
    config = write_config(tmp_path)
    residents = {}
    for name, walks in people[:5]:
        paths = [as_stream(tmp_path / f"{name}-{n}.jsonl", walk) for n, walk in enumerate(walks)]
        run_edged("-c", config, "enroll", name, *paths[:3])
        residents |= dict.fromkeys(map(str, paths[3:]), name)
    strangers = [str(as_stream(tmp_path / f"{name}.jsonl", walks[0])) for name, walks in people[5:55]]

    def names_given(*paths):
        events = named(json_lines(run_edged("-c", config, "identify", *paths).stdout))
        return {path: {event["name"] for event in events if event["source"] == path} for path in paths}

    given = names_given(*residents, *strangers)
    assert np.mean([given[path] == {name} for path, name in residents.items()]) >= 0.8
    assert np.mean([bool(given[path]) for path in strangers]) <= 0.02

    write_config(tmp_path, identity={"model": "shared"})
    given = names_given(*residents, *strangers[:10])
    assert np.mean([name in given[path] for path, name in residents.items()]) >= 0.7
    assert all(given[path] for path in strangers[:10])
