"""The topics as the real daemon publishes them."""

import signal

from tests.support.broker import needs_mosquitto
from tests.support.contract import assert_documented
from tests.support.sensor import Sensor
from tests.system import broker_restarts
from tests.system.broker_restarts import RESIDENTS, enrolled


def test_after_a_crash_the_will_is_sent_and_the_next_start_clears_the_presence(tmp_path, broker, heard):
    daemon = enrolled(tmp_path, broker)
    zoe = daemon.topic("person/zoe")
    with daemon, Sensor(daemon) as sensor:
        sensor.show(RESIDENTS["zoe"])
        heard.wait(daemon.topic("health"), lambda health: health["memory_mb"])
        seen = heard.wait_state(zoe, lambda person: person["present"])
        daemon.stop(signal.SIGKILL)
    heard.wait_state(daemon.topic("status"), "offline")
    with daemon, Sensor(daemon):
        heard.wait_state(daemon.topic("status"), "online")
        assert broker.retained()[zoe] == seen | {"present": False, "probability": None, "since": None}
        heard.wait_state(daemon.topic("occupancy"), lambda room: room["count"] == 0)
    assert assert_documented(heard.messages()) >= {
        "event",
        "person",
        "people",
        "occupancy",
        "gallery",
        "health",
    }


@needs_mosquitto
def test_every_event_of_a_replay_arrives_although_the_broker_restarts(tmp_path):
    broker_restarts.every_event_arrives(tmp_path, restarts=3)
