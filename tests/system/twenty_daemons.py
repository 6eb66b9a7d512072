"""An office on one Mosquitto: `python -m tests.system.twenty_daemons`.

Every daemon has its own copy of one gallery and reads skeletons from its standard input. In each round
every room gets one visitor. It checks that each person's room follows them, and counts the messages.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.material import enrol_simulated
from edged.simulator import skeletons
from tests.support.broker import Broker, Subscriber
from tests.support.cli import write_config
from tests.support.contract import assert_documented, kind_of
from tests.support.daemon import Daemon
from tests.support.events import event
from tests.support.waiting import PATIENCE_S, wait_for

PEOPLE_A_ROOM = 3
VISIT_S, GAP_S = 15, 15  # the gap outlasts the default hold, so every visit costs all of its messages
RIGHT_SHARE = 0.9  # of visits; how well people are told apart is not the subject here


class Office:
    """Plays rounds to all daemons at their own pace."""

    def __init__(self, daemons: list[Daemon]):
        self._daemons = daemons
        self._frame = 0
        self._began = time.monotonic()

    def play(self, seconds: float, walks: list[list[dict]] | None = None) -> None:
        for step in range(round(seconds * skeletons.FPS)):
            t = self._frame / skeletons.FPS
            time.sleep(max(0, self._began + t - time.monotonic()))
            for room, daemon in enumerate(self._daemons):
                daemon.feed([{"t": t, "people": walks[room][step]["people"] if walks else []}])
            self._frame += 1


def rounds(rooms: int, laps: int) -> list[list[int]]:
    """Say who is in each room in each round. In a lap everyone visits one room."""
    chance, everyone = random.Random(0), rooms * PEOPLE_A_ROOM
    order = [person for _ in range(laps) for person in chance.sample(range(everyone), everyone)]
    return [order[start : start + rooms] for start in range(0, len(order), rooms)]


def start(folder: Path, broker: Broker, rooms: int, running: ExitStack) -> list[Daemon]:
    enrol_simulated(write_config(folder), range(rooms * PEOPLE_A_ROOM))
    daemons = []
    for room in range(rooms):
        shutil.copytree(folder / "state", folder / str(room) / "state")
        daemons.append(
            running.enter_context(Daemon(folder / str(room), broker_port=broker.port, node=f"room{room}"))
        )
    return daemons


def play_round(office: Office, heard: Subscriber, walks: list[list[dict]]) -> list[dict]:
    """Give the `left` event of each room's visit."""
    office.play(VISIT_S, walks)
    office.play(GAP_S)
    for _ in range(round(PATIENCE_S)):
        ends = list(filter(event("left"), heard.values("edged/+/event")))
        if len(ends) == len(walks):
            return ends
        office.play(1)
    raise AssertionError(f"{len(ends)} of {len(walks)} visits ended")


def check_rooms(broker: Broker, ends: list[dict], before: dict[str, str]) -> dict[str, str]:
    """Check that whoever left a room under a name is placed there, and that nobody else has moved."""
    placed = {topic.rpartition("/")[2]: at["room"] for topic, at in broker.retained("edged/people/+").items()}
    for person in placed.keys() | before.keys() | {end["person"] for end in ends if end["person"]}:
        rooms = [end["room"] for end in ends if end["person"] == person] or [before.get(person)]
        assert placed.get(person) in rooms, f"{person} is in {placed.get(person)}, not in {rooms}"
    return placed


def outcome(end: dict, visitors: list[int]) -> str:
    visitor = visitors[int(end["node"].removeprefix("room"))]
    return {None: "unnamed", f"Person {visitor}": "right"}.get(end["name"], "wrong")


def main(folder: Path, rooms: int, laps: int) -> None:
    plan = rounds(rooms, laps)
    walks = [[list(skeletons.records([who], 9 + n, VISIT_S)) for who in each] for n, each in enumerate(plan)]
    with Broker() as broker, Subscriber(broker) as heard, ExitStack() as running:
        daemons = start(folder, broker, rooms, running)
        office = Office(daemons)
        office.play(GAP_S)
        wait_for(
            lambda: list(broker.retained("edged/+/camera").values()) == ["online"] * rooms, "every camera"
        )
        galleries = broker.retained("edged/+/gallery").values()
        assert len({gallery["digest"] for gallery in galleries}) == 1
        assert len(broker.retained("homeassistant/sensor/#")) == rooms * PEOPLE_A_ROOM
        retained = broker.retained()
        print(f"retained: {len(retained)} topics, {len(json.dumps(retained)) / 1000:.0f} kB")

        began, messages, outcomes, placed = time.monotonic(), [], Counter(), {}
        for visitors, walking in zip(plan, walks, strict=True):
            heard.clear()
            ends = play_round(office, heard, walking)
            messages += heard.messages()
            placed = check_rooms(broker, ends, placed)
            outcomes.update(outcome(end, visitors) for end in ends)
        minutes, visits = (time.monotonic() - began) / 60, rooms * len(plan)
        assert all("same node" not in daemon.log() for daemon in daemons)
    assert_documented(messages)
    print(f"{rooms} daemons, {rooms * PEOPLE_A_ROOM} people, {visits} visits in {minutes:.1f} minutes")
    revoked = sum(each.value["event_type"] == "revoked" for each in messages if each.topic.endswith("/event"))
    print(f"the room followed every name; visits: {dict(outcomes)}; names taken back on the way: {revoked}")
    size_kb = sum(message.size for message in messages) / 1000
    print(f"{len(messages) / minutes:.0f} messages and {size_kb / minutes:.0f} kB of payload a minute")
    for kind, count in Counter(kind_of(message.topic) for message in messages).most_common():
        print(f"  {kind}: {count / minutes:.0f} a minute, {count / visits:.2f} a visit")
    assert outcomes["right"] >= RIGHT_SHARE * visits


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=20)
    parser.add_argument("--laps", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), options.rooms, options.laps)
