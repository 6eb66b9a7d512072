"""A real `Link` driven as the daemon drives it, and the documented contract that its messages must keep."""

import copy
import json
import re
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from jsonschema import Draft202012Validator

from edged.config import Config
from edged.mqtt.link import Link
from edged.records.events import Event, Origin, Sighting, Snapshot

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "mqtt.md").read_text(encoding="utf-8")
SCHEMA = json.loads((DOCS / "mqtt.schema.json").read_text(encoding="utf-8"))
HOUSEHOLD = {"zoe": "Zoë", "ann": "Ann"}


def kind_of(topic: str) -> str:
    """Name the schema of a topic under a one-level base."""
    _, node, name, *_ = topic.split("/")
    return "people" if node == "people" else name


RETAINED = {
    kind_of(topic if topic.startswith("<") else f"base/node/{topic}"): retained == "yes"
    for topic, retained in re.findall(r"^\| `(.*?)` \| (yes|no) \|", PAGE, re.MULTILINE)
}


def validate(kind: str, value) -> None:
    """Hold a payload to the schema, and refuse the keys that it does not list too."""
    schema = copy.deepcopy(SCHEMA) | {"$ref": f"#/$defs/{kind}"}
    for definition in schema["$defs"].values():
        definition["additionalProperties"] = "properties" not in definition
    Draft202012Validator(schema).validate(value)


def assert_documented(messages) -> set[str]:
    """Check every message of the daemon among `messages`, and give the kinds that there were."""
    ours = [message for message in messages if not message.topic.startswith("homeassistant/")]
    for message in ours:
        kind = kind_of(message.topic)
        assert kind in RETAINED, f"{message.topic} is not in docs/mqtt.md"
        if message.value is not None and kind != "command":
            assert message.qos == 1
            validate(kind, message.value)
    return {kind_of(message.topic) for message in ours}


def assert_whole_stays(events) -> None:
    """Check that each track begins with `entered` and ends with `left`, once each."""
    for track in {event["track"] for event in events}:
        kinds = [event["event_type"] for event in events if event["track"] == track]
        assert (kinds[0], kinds[-1]) == ("entered", "left"), kinds
        assert kinds.count("entered") == kinds.count("left") == 1, kinds


class Node:
    """One board with its camera online. `mqtt` holds further keys of that section."""

    def __init__(self, port, node="hall", *, names=HOUSEHOLD, hold=0, on_command=None, **mqtt):
        self.commands: list[dict] = []
        self.sent: list[dict] = []
        self.config = Config(
            node=node, presence={"hold": hold}, mqtt={"host": "127.0.0.1", "port": port, **mqtt}
        )
        self.link = Link(self.config, on_command or self.commands.append)
        self._view: dict[int, Sighting] = {}
        self.enrol(names)
        self.link.camera("online")

    def __enter__(self):
        self.link.start()
        return self

    def __exit__(self, *_):
        self.link.stop()

    def connected(self) -> bool:
        return self.link.status()["connected"]

    def enrol(self, names):
        self._names = names
        self.link.gallery(names, digest="+".join(names.values()))

    def enter(self, track, *, age=0.0):
        self._tell("entered", Sighting(track), Sighting(track), age)

    def name(self, track, person, *, age=0.0):
        named = Sighting(
            track, person=person, name=self._names[person], probability=0.995, evidence={"body": 6}
        )
        self._tell("identified", named, named, age)

    def arrive(self, track, person, *, age=0.0):
        self.enter(track, age=age)
        self.name(track, person, age=age)

    def revoke(self, track):
        self._tell("revoked", self._view[track], Sighting(track), 0)

    def leave(self, track, *, age=0.0):
        self._tell("left", self._view[track], None, age)

    def _tell(self, kind, sighting, afterwards, age):
        event = Event(kind, 1.0, sighting, reason="gone" if kind == "left" else None)
        origin = Origin(self.config.node, self.config.room, "camera")
        self.sent.append(event.message(origin, datetime.now(timezone.utc) - timedelta(seconds=age)))
        self.link.event(self.sent[-1], time.monotonic() - age)
        self._view.pop(sighting.track, None)
        if afterwards:
            self._view[sighting.track] = afterwards
        self.link.update(Snapshot(1.0, tuple(self._view.values())))
