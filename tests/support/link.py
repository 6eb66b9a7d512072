"""A real `Link` driven as the daemon drives it."""

import time
from datetime import datetime, timedelta, timezone

from edged.config import Config
from edged.mqtt.link import Link
from edged.records.events import Event, Origin, Sighting, Snapshot

HOUSEHOLD = {"zoe": "Zoë", "ann": "Ann"}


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
