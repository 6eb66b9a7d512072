"""The daemon under a Mosquitto that keeps going away: `python -m tests.system.broker_restarts`."""

import argparse
import itertools
import random
import tempfile
import time
from pathlib import Path

from edged.simulator import skeletons
from tests.support.broker import Broker, Subscriber
from tests.support.cli import json_lines
from tests.support.comings import RESIDENTS, VISIT_S, comings_and_goings
from tests.support.contract import assert_documented
from tests.support.daemon import Daemon
from tests.support.events import arrivals, assert_whole_stays, delivered
from tests.support.sensor import Sensor
from tests.support.waiting import wait_for

LONG_OUTAGE_S = 13.0  # every tenth, so that some events turn late
EVENT_AGE_S = 10.0


def enrolled(folder: Path, broker: Broker, **keys) -> Daemon:
    daemon = Daemon(folder, broker_port=broker.port, **keys)
    for name, person in RESIDENTS.items():
        daemon.enrol(name, person)
    return daemon


def essence(events: list[dict]) -> list[tuple]:
    return [(event["event_type"], event["person"], event["offset"]) for event in events]


def every_event_arrives(folder: Path, restarts: int) -> str:
    """Restart the broker during a replay, and compare what arrives with what `edged identify` prints."""
    chance = random.Random(0)
    plan = [
        (chance.uniform(0.3, 3), LONG_OUTAGE_S if number % 10 == 0 else chance.uniform(0, 1))
        for number in range(1, restarts + 1)
    ]
    replay = folder / "replay.jsonl"
    with Broker(persistence=True) as broker, Subscriber(broker, persistent=True) as heard:
        daemon = enrolled(folder, broker, camera={"source": replay})
        skeletons.write_stream(replay, comings_and_goings(sum(map(sum, plan)) + restarts / 2 + VISIT_S))
        expected = json_lines(daemon.cli("identify", replay).stdout)
        with daemon:
            for up_s, down_s in plan:
                time.sleep(up_s)
                wait_for(heard.connected)
                heard.catch_up()  # so that an event's age on arrival is its age when it was published
                broker.stop()
                time.sleep(down_s)
                broker.start()
            assert daemon.process.poll() is None, "the replay ended before the restarts did"
            assert daemon.wait(restarts + 60) == 0
        heard.wait_state(daemon.topic("status"), "offline")
        wait_for(heard.connected)
        heard.catch_up()
    assert_documented(heard.messages())
    events = delivered(heard)
    assert essence(events) == essence(expected)
    assert_whole_stays(events)
    oldest = max(each.age for each in heard.messages(daemon.topic("event")) if not each.redelivered)
    assert oldest <= EVENT_AGE_S, f"an event was {oldest:.1f} s old"
    late = len(heard.messages(daemon.topic("late")))
    assert late or restarts < 10, "no event turned late, so `late` was not tested"
    return (
        f"{restarts} restarts: all {len(events)} events arrived in order, {late} on `late` and "
        f"{len(arrivals(heard)) - len(events)} twice; the oldest on `event` was {oldest:.1f} s old"
    )


def state_is_right_again(folder: Path, kills: int) -> str:
    """Kill the broker with its store. Every other time, who is in the room changes while it is down."""

    def state() -> dict:
        retained = broker.retained()
        own = {topic.removeprefix(daemon.topic("")): value for topic, value in retained.items()}
        return {
            "topics": {topic for topic in own if not topic.startswith("edged/people/")},
            "up": (own.get("status"), own.get("camera"), own.get("gallery")),
            "present": [name for name in RESIDENTS if own.get(f"person/{name}", {}).get("present")],
            "occupancy": (own.get("occupancy", {}).get("count"), own.get("occupancy", {}).get("people")),
            "placed": {name for name in RESIDENTS if f"edged/people/{name}" in own},
        }

    with (
        Broker() as broker,
        enrolled(folder, broker, presence={"hold": 0}) as daemon,
        Sensor(daemon) as sensor,
    ):
        wait_for(lambda: state()["up"][:2] == ("online", "online"))
        wanted, turns = state(), itertools.cycle([["zoe"], ["ann"], []])
        for number in range(kills):
            broker.kill()
            if number % 2 == 0:
                here = next(turns)
                sensor.show(*(RESIDENTS[name] for name in here))
                placed = wanted["placed"].union(here)
                wanted |= {"present": here, "occupancy": (len(here), here), "placed": placed}
            time.sleep(number % 3)
            broker.start()
            wait_for(lambda wanted=wanted: state() == wanted, f"{wanted} after kill {number + 1}")
    return f"{kills} kills with the store lost: the retained state was right again each time"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=50)
    count = parser.parse_args().count
    for check in (every_event_arrives, state_is_right_again):
        with tempfile.TemporaryDirectory() as scratch:
            print("ok:", check(Path(scratch), count), flush=True)
