"""A broker that is absent, restarted, wiped or frozen."""

import threading
import time

import pytest

from edged.mqtt import connection, link, outbox, session
from tests.support.broker import Broker, Subscriber, needs_mosquitto, on_each_broker
from tests.support.events import arrivals, assert_whole_stays, delivered
from tests.support.link import Node
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(link, "LONGEST_RETRY_S", 0.1)


@pytest.fixture
def stored():
    """A broker that keeps its store across restarts, and a subscriber that misses nothing."""
    with Broker(persistence=True) as broker, Subscriber(broker, persistent=True) as heard:
        yield broker, heard


def take_down(broker, node):
    wait_for(
        lambda: broker.retained().get("edged/hall/status") == "online" and not node.link.status()["waiting"]
    )
    broker.stop()
    wait_for(lambda: not node.connected())


@needs_mosquitto
def test_old_events_go_to_late_and_fresh_ones_follow_online(stored):
    broker, heard = stored
    with Node(broker.port) as node:
        take_down(broker, node)
        heard.clear()
        node.arrive(1, "zoe", age=11)
        node.leave(1)
        broker.start()
        heard.wait("edged/hall/event", node.sent[-1])
        assert [each.topic.rpartition("/")[2] for each in arrivals(heard)] == ["late", "late", "event"]
        assert delivered(heard) == node.sent
        assert [m.value for m in heard.messages() if m.value in ("online", node.sent[0])][-1] == node.sent[0]
        assert not any(zoe["present"] for zoe in heard.values("edged/hall/person/zoe"))


@needs_mosquitto
def test_no_event_is_lost_or_reordered_across_restarts(stored):
    broker, heard = stored
    done = threading.Event()

    def visits():
        for track in range(250):
            node.arrive(track, "zoe")
            node.leave(track)
            if done.wait(0.01):
                return

    with Node(broker.port) as node:
        camera = threading.Thread(target=visits)
        camera.start()
        for _ in range(6):
            wait_for(node.connected)
            time.sleep(0.05)
            broker.stop()
            broker.start()
        done.set()
        camera.join()
        wait_for(lambda: node.sent[-1] in delivered(heard))
    assert delivered(heard) == node.sent


@on_each_broker
def test_retained_state_is_right_again_each_time_the_store_is_lost(broker):
    def state():
        return {topic: value for topic, value in broker.retained().items() if "health" not in topic}

    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        wait_for(lambda: state().get("edged/hall/status") == "online")
        before = state()
        assert before["edged/hall/person/zoe"]["present"]
        assert "edged/people/zoe" in before
        for _ in range(2):
            broker.kill()
            broker.start()
            wait_for(lambda: state() == before)


@needs_mosquitto
@pytest.mark.parametrize("revoked_first", [True, False])
def test_someone_forgotten_while_the_broker_was_down_leaves_no_trace(stored, revoked_first):
    broker, heard = stored
    with Node(broker.port) as node:
        node.arrive(1, "zoe")
        node.leave(1)
        heard.wait("edged/hall/event", node.sent[-1])
        take_down(broker, node)
        heard.clear()
        node.arrive(2, "zoe")
        node.leave(2)
        node.arrive(3, "zoe")
        steps = [lambda: node.revoke(3), lambda: node.enrol({"ann": "Ann"})]
        for step in steps if revoked_first else reversed(steps):
            step()
        node.leave(3)
        broker.start()
        wait_for(lambda: node.sent[-1] in delivered(heard))
        held_back = [event for event in delivered(heard) if event["track"] > 1]
        assert_whole_stays(held_back)
        assert "zo" not in f"{held_back}{broker.retained()}".lower()


@needs_mosquitto
def test_an_event_is_not_left_to_age_in_a_frozen_broker(broker, heard, monkeypatch):
    monkeypatch.setattr(outbox, "FRESH_S", 0.3)
    with Node(broker.port) as node:
        heard.wait("edged/hall/status", "online")
        time.sleep(2 * session.TRUSTED_S)
        broker.freeze()
        time.sleep(2 * session.TRUSTED_S)
        node.arrive(1, "zoe")
        time.sleep(0.6)
        broker.thaw()
        heard.wait("edged/hall/late", node.sent[-1])
        assert heard.values("edged/hall/event") == []


@needs_mosquitto
def test_a_frozen_broker_is_given_up_and_found_again(broker, heard, monkeypatch):
    with Node(broker.port) as node:
        heard.wait("edged/hall/status", "online")
        with monkeypatch.context() as impatient:
            impatient.setattr(connection, "ANSWER_S", 0.2)
            broker.freeze()
            node.arrive(1, "zoe")
            wait_for(lambda: "does not answer" in str(node.link.status()["error"]))
        broker.thaw()
        wait_for(lambda: node.sent[-1] in delivered(heard))
        wait_for(lambda: broker.retained().get("edged/hall/status") == "online")


@needs_mosquitto
def test_no_call_waits_for_a_frozen_broker(broker, heard, monkeypatch, caplog):
    monkeypatch.setattr(connection, "ANSWER_S", 3600)  # a call that waited would hit the test's timeout
    monkeypatch.setattr(link, "STOP_S", 0.1)
    with Node(broker.port) as node:
        heard.wait("edged/hall/status", "online")
        broker.freeze()
        for track in range(2 * outbox.CAPACITY):
            node.arrive(track, "zoe")
            node.leave(track)
        assert node.link.status()["waiting"] == outbox.CAPACITY
    assert f"{outbox.CAPACITY} events that the broker has not taken" in caplog.text
    broker.thaw()


def test_a_stop_tries_once_more_without_waiting_for_the_next_retry(broker, monkeypatch):
    monkeypatch.setattr(link, "FIRST_RETRY_S", 3600)
    monkeypatch.setattr(link, "LONGEST_RETRY_S", 3600)
    broker.stop()
    with Node(broker.port) as node:
        wait_for(lambda: node.link.status()["error"])
        node.enter(1)
        broker.start()
        heard = Subscriber(broker)
    with heard:
        heard.wait("edged/hall/event", node.sent[0])
