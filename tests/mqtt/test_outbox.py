import json
import time

import pytest

from edged.mqtt import outbox as outbox_module
from edged.mqtt.clock import Clock
from edged.mqtt.outbox import CAPACITY, Outbox
from edged.mqtt.topics import Topics
from edged.records.times import parse_timestamp

TOPICS = Topics("edged", "hall")


def event(number, kind="entered", person=None):
    return {
        "event_type": kind,
        "id": number,
        "person": person,
        "name": person and person.title(),
        "time": "x",
    }


def taken(outbox, now=0):
    return [json.loads(message.payload) for _, message in outbox.take(TOPICS, now)]


def test_a_full_outbox_drops_the_oldest_and_counts_them():
    outbox = Outbox(Clock())
    for number in range(CAPACITY + 7):
        outbox.put(event(number), 0)
    assert [each["id"] for each in taken(outbox)] == list(range(7, CAPACITY + 7))
    assert outbox.dropped == 7


@pytest.mark.parametrize(("age", "topic"), [(0, "event"), (outbox_module.FRESH_S, "event"), (10, "late")])
def test_the_age_at_sending_picks_the_topic(age, topic):
    outbox = Outbox(Clock())
    outbox.put(event(1), 100)
    assert [message.topic for _, message in outbox.take(TOPICS, 100 + age)] == [f"edged/hall/{topic}"]


def test_only_the_unacknowledged_are_sent_again_and_they_may_have_turned_late():
    outbox = Outbox(Clock())
    outbox.put(event(1), 0)
    outbox.put(event(2), 0)
    (first, _), _ = outbox.take(TOPICS, 0)
    outbox.acknowledge(first)
    assert taken(outbox) == []
    outbox.rewind()
    ((_, again),) = outbox.take(TOPICS, 60)
    assert (again.topic, json.loads(again.payload)["id"]) == ("edged/hall/late", 2)


def test_a_purge_leaves_others_alone_and_every_left_in_place():
    outbox = Outbox(Clock())
    for number, (kind, person) in enumerate([("identified", "zoe"), ("identified", "ann"), ("left", "zoe")]):
        outbox.put(event(number, kind, person), 0)
    outbox.purge({"zoe"}, keep_revocations=False)
    assert [(each["event_type"], each["name"]) for each in taken(outbox)] == [
        ("identified", "Ann"),
        ("left", None),
    ]


def test_a_jump_of_the_clock_dates_waiting_events_again_and_does_not_age_them(monkeypatch):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() - 86_400)
    outbox = Outbox(Clock())
    captured, true_date = time.monotonic(), true_time()
    outbox.put(event(1), captured)
    monkeypatch.undo()
    ((_, message),) = outbox.take(TOPICS, captured + 1)
    assert message.topic == "edged/hall/event"
    assert parse_timestamp(json.loads(message.payload)["time"]).timestamp() == pytest.approx(true_date, abs=5)
