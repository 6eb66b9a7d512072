"""The topics, against a real broker."""

import time

from edged.config import Config
from edged.mqtt.outbox import CAPACITY
from edged.records.events import Sighting, Snapshot
from tests.support.broker import Subscriber, on_each_broker
from tests.support.contract import RETAINED, kind_of
from tests.support.link import HOUSEHOLD, Node
from tests.support.waiting import wait_for

DEVICE = "homeassistant/device/edged_hall/config"


def present(value):
    return value["present"]


def absent(value):
    return not value["present"]


def settle(node, heard):
    """Return once all that the link was told has been heard."""
    mark = time.monotonic()
    node.link.health({"fps": mark})
    heard.wait(f"edged/{node.config.node}/health", lambda health: health["fps"] == mark)
    wait_for(lambda: node.link.status()["waiting"] == 0)
    heard.catch_up()


@on_each_broker
def test_a_visit_reaches_every_topic_and_the_documented_ones_are_retained(broker, heard):
    with Node(broker.port) as node:
        heard.wait("edged/hall/status", "online")
        node.arrive(1, "zoe")
        assert heard.wait_state("edged/hall/person/zoe", present)["name"] == "Zoë"
        heard.wait_state(
            "edged/hall/occupancy", lambda room: room["people"] == ["zoe"] and room["count"] == 1
        )
        heard.wait_state("edged/people/zoe", lambda place: place["room"] == "hall")
        node.leave(1)
        heard.wait_state("edged/hall/person/zoe", absent)
        settle(node, heard)
        assert heard.values("edged/hall/event") == node.sent
        kept = {kind_of(topic) for topic in broker.retained("edged/#")}
        assert kept == {kind for kind, retained in RETAINED.items() if retained}


def test_everyone_has_a_topic_and_an_entity_before_online(broker, heard):
    with Node(broker.port):
        heard.wait("edged/hall/status", "online")
        before = {message.topic: message.value for message in heard.messages()}
        assert list(before)[-1] == "edged/hall/status"
        assert absent(before["edged/hall/person/ann"])
        assert {"person_zoe", "person_ann"} <= before[DEVICE]["components"].keys()
        assert before["homeassistant/sensor/edged_people/ann/config"]["state_topic"] == "edged/people/ann"


def test_nothing_is_published_while_nothing_changes(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        heard.wait("edged/hall/event", node.sent[-1])
        settle(node, heard)
        heard.clear()
        for frame in range(300):
            moving = Sighting(1, person="zoe", name="Zoë", probability=0.99 + frame / 1e5)
            node.link.update(Snapshot(frame, (moving,)))
            node.link.camera("online")
            node.enrol(HOUSEHOLD)
        settle(node, heard)
        assert [message.topic for message in heard.messages()] == ["edged/hall/health"]


def test_the_hold_ends_with_no_further_frame(broker, heard):
    with Node(broker.port, hold=0.5) as node:
        node.arrive(1, "zoe")
        heard.wait_state("edged/hall/person/zoe", present)
        left = time.monotonic()
        node.leave(1)
        heard.wait_state("edged/hall/occupancy", lambda room: room["count"] == 0)
        assert heard.messages("edged/hall/occupancy")[-1].heard >= left + 0.5


def test_the_count_is_unknown_while_the_camera_is_down_and_never_passes_through_zero(broker, heard):
    with Node(broker.port, hold=60) as node:
        node.arrive(1, "zoe")
        heard.wait_state("edged/hall/person/zoe", present)
        heard.clear()
        node.leave(1)
        node.link.camera("offline")
        heard.wait_state("edged/hall/person/zoe", absent)
        order = [message.topic for message in heard.messages()]
        assert order.index("edged/hall/camera") < order.index("edged/hall/person/zoe")
        assert [room["count"] for room in heard.values("edged/hall/occupancy")] == [None]


@on_each_broker
def test_a_stop_right_after_the_start_still_delivers_the_events_and_then_offline(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        node.leave(1)
    heard.wait_state("edged/hall/status", "offline")
    assert heard.values("edged/hall/event") == node.sent
    assert heard.messages()[-1].topic == "edged/hall/status"
    assert broker.retained()["edged/hall/camera"] == "offline"


def test_a_rename_keeps_the_topic_and_reaches_home_assistant(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        heard.wait_state("edged/hall/person/zoe", present)
        node.enrol({"zoe": "李明", "ann": "Ann"})
        heard.wait_state("edged/hall/person/zoe", lambda zoe: zoe["present"] and zoe["name"] == "李明")
        settle(node, heard)
        assert broker.traces("Zoë") == []


@on_each_broker
def test_forgetting_clears_every_trace_and_removes_the_entity_in_two_steps(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        heard.wait("edged/people/zoe")
        settle(node, heard)
        node.enrol({"ann": "Ann"})
        node.revoke(1)
        heard.wait_state("edged/hall/person/zoe", None)
        settle(node, heard)
        assert broker.traces("zoe", "Zoë") == []
        steps = [device["components"].get("person_zoe") for device in heard.values(DEVICE)[-2:]]
        assert steps == [{"platform": "binary_sensor"}, None]
        assert heard.values("edged/hall/event")[-1]["person"] == "zoe"  # the name is taken back by name


@on_each_broker
def test_someone_forgotten_while_the_daemon_was_down_is_cleared_at_the_start(broker, heard):
    crowd = HOUSEHOLD | {f"guest_{number}": f"Guest {number}" for number in range(30)}
    with Node(broker.port, names=crowd) as node:
        node.arrive(1, "zoe")
        settle(node, heard)
    heard.wait_state("edged/hall/status", "offline")
    with Node(broker.port, names={"ann": "Ann"}):
        heard.wait_state("edged/hall/status", "online")
        wait_for(lambda: broker.traces("zoe", "Zoë", "guest") == [])
        assert heard.values(DEVICE)[-2]["components"]["person_zoe"] == {"platform": "binary_sensor"}


def test_last_seen_survives_a_restart(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        node.leave(1)
    before = heard.wait_state("edged/hall/person/zoe", lambda zoe: absent(zoe) and zoe["last_seen"])
    heard.wait_state("edged/hall/status", "offline")
    with Node(broker.port):
        heard.wait_state("edged/hall/status", "online")
        assert broker.retained()["edged/hall/person/zoe"] == before


def test_discovery_is_repeated_when_home_assistant_starts(broker, heard):
    with Node(broker.port):
        heard.wait("edged/hall/status", "online")
        heard.clear()
        heard.publish("homeassistant/status", "online")
        heard.wait(DEVICE)
        heard.wait("edged/hall/person/zoe")


def test_a_removal_is_repeated_for_a_home_assistant_that_reconnects_later(broker, heard):
    with Node(broker.port) as node:
        heard.wait("edged/hall/status", "online")
        node.enrol({"ann": "Ann"})
        heard.wait_state("edged/hall/person/zoe", None)
        settle(node, heard)
        heard.clear()
        heard.publish("homeassistant/status", "online")
        heard.wait("edged/hall/status", "online")
        assert heard.values(DEVICE)[0]["components"]["person_zoe"] == {"platform": "binary_sensor"}
        assert heard.values("homeassistant/sensor/edged_people/zoe/config") == [None]
        assert broker.traces("zoe") == []


def test_turning_home_assistant_off_removes_the_device(broker, heard):
    with Node(broker.port):
        heard.wait(DEVICE)
    with Node(broker.port, home_assistant=False):
        heard.wait_state(DEVICE, None)


def test_nothing_goes_to_home_assistant_when_it_is_off(broker, heard):
    with Node(broker.port, home_assistant=False) as node:
        node.arrive(1, "zoe")
    heard.wait_state("edged/hall/status", "offline")
    assert heard.messages("homeassistant/#") == []


def test_retained_dates_follow_a_jump_of_the_clock(broker, heard, monkeypatch):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() - 400 * 86_400)
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        wrong = heard.wait_state("edged/hall/person/zoe", present)["since"]
        monkeypatch.undo()
        settle(node, heard)
        heard.wait_state("edged/hall/person/zoe", lambda zoe: zoe["present"] and zoe["since"][:4] > wrong[:4])


def test_the_late_will_of_an_earlier_run_is_corrected(broker, heard):
    with Node(broker.port):
        heard.wait("edged/hall/status", "online")
        heard.publish("edged/hall/status", "offline", retain=True)
        wait_for(lambda: heard.values("edged/hall/status") == ["online", "offline", "online"])


def test_rubbish_left_on_the_broker_does_no_harm(broker):
    with Subscriber(broker) as heard:
        for topic, rubbish in {
            "edged/hall/person/zoe": b"\xff\xfe",
            "edged/hall/person/ann": "[" * 100_000,
            "edged/people/zoe": {"time": "9999-12-31T23:59:59.999Z"},
            "edged/people/ann": {"time": "0001-01-01T00:00:00+23:00", "room": None},
            DEVICE: {"components": {"x": 1, "y": {}}},
        }.items():
            heard.publish(topic, rubbish, retain=True)
        with Node(broker.port) as node:
            wait_for(node.connected)
            node.arrive(1, "zoe")
            node.arrive(2, "ann")
            for person in HOUSEHOLD:
                heard.wait_state(f"edged/people/{person}", lambda place: place.get("room") == "hall")
            assert node.link.status()["error"] is None


def test_dropped_events_are_counted_in_health(broker, heard):
    node = Node(broker.port)
    for track in range(CAPACITY + 5):
        node.enter(track)
        node._view.clear()
    with node:
        assert heard.wait("edged/hall/health")["dropped_events"] == 5
        wait_for(lambda: node.link.status()["waiting"] == 0)


def test_a_new_base_topic_takes_the_presence_along_and_leaves_nothing_behind(broker, heard):
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        heard.wait_state("edged/hall/person/zoe", present)
        node.link.reconfigure(
            Config(node="hall", mqtt={**node.config.mqtt.model_dump(), "base_topic": "home"})
        )
        heard.wait_state("home/hall/person/zoe", present)
        assert broker.retained("edged/hall/#") == {}
        assert DEVICE not in broker.retained()


@on_each_broker
def test_two_daemons_with_one_node_are_both_told_and_stay_connected(broker, heard, caplog):
    with Node(broker.port) as first:
        heard.wait("edged/hall/status", "online")
        with Node(broker.port, names=HOUSEHOLD) as second:
            for node in (first, second):
                assert "same node, hall" in wait_for(lambda node=node: node.link.status()["error"])
                assert node.connected()
            settle(second, heard)
            heard.clear()
        wait_for(lambda: heard.values("edged/hall/status")[-2:] == ["offline", "online"])
        assert broker.retained()["edged/hall/camera"] == "online"
        assert first.link.status()["error"] is None
    assert caplog.text.count("same node, hall") == 2


def test_a_restart_is_not_taken_for_a_second_daemon(broker, heard, caplog):
    for _ in range(2):
        with Node(broker.port) as node:
            settle(node, heard)
    assert "same node" not in caplog.text
