"""The daemon as a process, against a real broker."""

import shutil
import signal
import sys
import uuid

import pytest

from edged import __version__
from edged.control.channel import SOCKET_NAME
from edged.models import catalogue, shelf
from edged.simulator import skeletons
from edged.simulator.play import Play
from tests.support.broker import Broker, Subscriber, needs_mosquitto
from tests.support.cli import COMMAND
from tests.support.daemon import Daemon
from tests.support.disks import files_under
from tests.support.events import event
from tests.support.models import models_dir
from tests.support.sensor import Sensor
from tests.support.waiting import wait_for

EVENTS = "edged/hall/event"
# The runtime lists CUDA as a GPU build does, and the networks then step down to the CPU.
LIST_CUDA = """
import edged.cli, onnxruntime
onnxruntime.get_available_providers = lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
edged.cli.main()
"""


def empty_room(folder):
    return Play([], 9, 160, 90).write_video(folder / "room.mp4")


def test_a_visit_is_published_and_sigterm_ends_it_cleanly(daemon, broker, heard):
    with daemon, Sensor(daemon) as sensor:
        sensor.show(1)
        heard.wait(EVENTS, event("identified", name="Zoë", person="zoe", room="hall", source="-"))
        heard.wait_state(daemon.topic("occupancy"), lambda now: now["people"] == ["zoe"])
        health = heard.wait(daemon.topic("health"), lambda now: now["fps"])
        assert daemon.stop() == 0
    heard.wait_state(daemon.topic("status"), "offline")
    assert [each["event_type"] for each in heard.values(EVENTS)] == ["entered", "identified", "left"]
    assert (heard.values(EVENTS)[-1]["reason"], heard.values(EVENTS)[-1]["name"]) == ("stopped", "Zoë")
    assert broker.retained()[daemon.topic("person/zoe")]["present"] is False
    assert min(health["fps"], health["memory_mb"], health["latency_ms"]) > 0
    assert (health["version"], health["provider"], health["dropped_frames"]) == (__version__, None, 0)
    assert not (daemon.node_dir / SOCKET_NAME).exists()


def test_visits_write_nothing_to_the_disk_or_the_log(daemon, heard):
    with daemon, Sensor(daemon, speed=4) as sensor:
        heard.wait_state(daemon.topic("camera"), "online")
        files, log = files_under(daemon.state_dir), daemon.log()
        sensor.show(1, 5)
        heard.wait(EVENTS, event("identified", name="Zoë"))
        sensor.show()
        heard.wait(EVENTS, event("left", name="Zoë", reason="gone"))
        assert (files_under(daemon.state_dir), daemon.log()) == (files, log)


def test_changes_to_the_gallery_are_followed_and_no_name_is_logged(daemon, heard, tmp_path):
    with daemon, Sensor(daemon) as sensor:
        daemon.enrol("Benedict", 2)
        sensor.show(2)
        heard.wait(EVENTS, event("identified", name="Benedict"))
        daemon.cli("people", "rename", "Benedict", "Bennet")
        heard.wait_state(daemon.topic("person/benedict"), lambda now: now["name"] == "Bennet")
        daemon.cli("people", "forget", "Bennet")
        heard.wait_state(daemon.topic("gallery"), lambda now: now["count"] == 1)
        heard.wait_state(daemon.topic("occupancy"), lambda now: (now["count"], now["people"]) == (1, []))
    assert not any(name in daemon.log().lower() for name in ("bened", "bennet", "zoë", "zoe"))
    assert len(daemon.log().splitlines()) <= 8


def test_systemd_hears_the_start_the_loop_and_the_stop(tmp_path):
    with Daemon(tmp_path, env={"WATCHDOG_USEC": "400000"}) as daemon:
        wait_for(lambda: daemon.notices.count("WATCHDOG=1") >= 2, "pings while no sensor speaks")
        daemon.cli("pause")
        before = daemon.notices.count("WATCHDOG=1")
        wait_for(lambda: daemon.notices.count("WATCHDOG=1") >= before + 2, "pings while paused")
        assert daemon.stop(signal.SIGINT) == 0
        wait_for(lambda: "STOPPING=1" in daemon.notices)
    keys = [notice.partition("=")[0] for notice in daemon.notices]
    assert keys.index("READY") < keys.index("WATCHDOG")
    assert "EXTEND_TIMEOUT_USEC" not in keys


@pytest.mark.parametrize(
    ("missing", "cues", "command", "asks"),
    [
        pytest.param(None, ["face"], COMMAND, False, id="all there"),
        pytest.param(catalogue.FACE_EMBEDDER, ["body"], COMMAND, False, id="all that it needs"),
        pytest.param(catalogue.FACE_MESH, ["body"], COMMAND, True, id="one to convert"),
        pytest.param(None, ["body"], (sys.executable, "-c", LIST_CUDA), True, id="a GPU"),
    ],
)
def test_it_asks_systemd_for_time_only_if_the_warm_up_may_be_long(tmp_path, missing, cues, command, asks):
    models = shutil.copytree(models_dir(), tmp_path / "models")
    if missing:
        shelf.find_converted(models, missing).unlink()
    keys = {"camera": {"source": empty_room(tmp_path)}, "identity": {"cues": cues}, "models_dir": models}
    with Daemon(tmp_path, command=command, **keys) as daemon:
        before_ready = daemon.notices[: daemon.notices.index("READY=1")]
    assert any(notice.startswith("EXTEND_TIMEOUT_USEC=") for notice in before_ready) == asks


def test_a_stop_during_the_warm_up_is_clean_too(daemon, tmp_path):
    daemon.configure(camera={"source": empty_room(tmp_path)})
    daemon.start(wait=False)
    wait_for(lambda: daemon.notices, "the warm-up to begin")
    assert daemon.stop() == 0


def test_people_are_named_although_the_socket_cannot_be_made(daemon, heard):
    (daemon.node_dir / SOCKET_NAME).mkdir(parents=True)
    with daemon, Sensor(daemon) as sensor:
        sensor.show(1)
        heard.wait(EVENTS, event("identified"))
    assert "No control socket" in daemon.log()


def test_sighup_takes_a_good_file_and_survives_a_bad_one(daemon, heard):
    with daemon, Sensor(daemon) as sensor, Broker() as other, Subscriber(other) as heard_there:
        sensor.show(1)
        track = heard.wait(EVENTS, event("identified"))["track"]
        daemon.config_path.write_text("room: porch\nidentity:\n  treshold: 0.5\n")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "old configuration keeps running" in daemon.log())
        assert "line 3" in daemon.log()
        assert daemon.ask("status")["room"] == "hall"

        daemon.configure(room="porch", mqtt={"port": other.port})
        daemon.process.send_signal(signal.SIGHUP)
        heard_there.wait_state(daemon.topic("occupancy"), lambda now: now["people"] == ["zoe"])
        heard.wait_state(daemon.topic("status"), "offline")
        sensor.show()
        heard_there.wait(EVENTS, event("left", room="porch", track=track, reason="gone"))
    said = [notice for notice in daemon.notices if notice in ("READY=1", "RELOADING=1")]
    assert said == ["READY=1", "RELOADING=1", "READY=1", "RELOADING=1", "READY=1"]


def test_pause_ends_the_tracks_and_outlasts_a_crash(daemon, heard):
    with daemon:
        with Sensor(daemon) as sensor:
            sensor.show(1)
            first = heard.wait(EVENTS, event("entered"))["track"]
            assert "camera is closed" in daemon.cli("pause").stdout
            heard.wait(EVENTS, event("left", reason="paused"))
            heard.wait_state(daemon.topic("occupancy"), lambda now: now["count"] is None)
        daemon.start()
        with Sensor(daemon) as sensor:
            assert daemon.ask("status")["camera"] == "paused"
            assert "paused" in daemon.cli("enroll", "Ann", status=1).stderr
            sensor.show(1)
            daemon.cli("resume")
            again = heard.wait(
                EVENTS, lambda each: each["event_type"] == "entered" and each["track"] != first
            )
    assert abs(again["track"] - first) > 1000
    assert again["track"] < 2**53


def test_a_pause_asked_for_while_it_is_stopped_holds_at_the_next_start(daemon, heard):
    assert "will start without the camera" in daemon.cli("pause").stdout
    with daemon:
        heard.wait_state(daemon.topic("camera"), "paused")
    assert "not running" in daemon.cli("resume").stdout
    with daemon, Sensor(daemon):
        heard.wait_state(daemon.topic("camera"), "online")


def test_commands_from_the_broker_use_the_same_control(daemon, heard):
    daemon.configure(mqtt={"commands": ["pause", "enroll", "forget", "reload"]})

    def command(number, **keys):
        heard.publish(daemon.topic("command"), {"id": number, **keys})
        return heard.wait(daemon.topic("response"), lambda response: response["id"] == number)

    with daemon, Sensor(daemon, speed=4) as sensor:
        heard.wait_state(daemon.topic("camera"), "online")
        assert "Nobody is in view" in command("1", action="enroll", name="Ben")["error"]
        sensor.show(2)
        wait_for(lambda: command(uuid.uuid4().hex, action="enroll", name="Ben")["ok"], "enough to be seen")
        assert command("3", action="forget", person="zoe")["ok"]
        assert command("4", action="reload")["ok"]
        assert command("5", action="pause")["ok"]
        assert daemon.ask("status")["camera"] == "paused"
    listed = daemon.cli("people", "list").stdout
    assert "Ben" in listed
    assert "Zoë" not in listed


def test_a_second_daemon_needs_its_own_node_and_then_shares_the_gallery(daemon, broker, heard, tmp_path):
    porch = Daemon(tmp_path / "porch", broker_port=broker.port, node="porch", state_dir=daemon.state_dir)
    with daemon, porch, Sensor(daemon) as in_hall, Sensor(porch) as on_porch:
        assert "already runs here as node hall" in daemon.cli("run", status=1).stderr
        in_hall.show(2)
        assert "Ben: 1 visit added" in daemon.cli("enroll", "Ben").stdout
        on_porch.show(2, visit=3)
        heard.wait(porch.topic("event"), event("identified", name="Ben"))
        daemon.cli("pause")
        assert porch.ask("status")["camera"] == "online"


def test_a_recording_plays_to_its_end_and_the_daemon_exits(daemon, heard, tmp_path):
    walk = skeletons.write_walk(tmp_path / "walk.jsonl", 5, seconds=2)
    daemon.configure(camera={"source": walk}, identity={"model": "shared"})
    with daemon:
        assert daemon.wait() == 0
    heard.wait(EVENTS, event("left", source=str(walk)))
    assert heard.values(EVENTS)[0]["offset"] == pytest.approx(2 / skeletons.FPS, abs=0.1)
    assert "shared is for study" in daemon.log()


@needs_mosquitto
def test_a_frozen_broker_does_not_hold_up_the_stop(daemon, broker, heard):
    with daemon, Sensor(daemon) as sensor:
        sensor.show(1)
        heard.wait(EVENTS)
        broker.freeze()
        try:
            assert daemon.stop() == 0
        finally:
            broker.thaw()


@pytest.mark.parametrize(
    ("keys", "status", "words"),
    [
        ({"camera": {"source": "absent.mp4"}}, 1, "absent.mp4 does not exist"),
        ({"camera": {"sorce": "auto"}}, 78, "did you mean camera.source"),
        ({"mqtt": {"password_file": "absent"}}, 78, "absent"),
        ({"state_dir": "config.yaml/state"}, 1, "config.yaml"),
    ],
)
def test_what_cannot_work_is_refused_before_ready(daemon, keys, status, words):
    daemon.configure(**keys)
    assert daemon.start(wait=False).wait() == status
    assert words in daemon.log()
    assert len(daemon.log().splitlines()) <= 2
    assert "READY=1" not in daemon.notices
