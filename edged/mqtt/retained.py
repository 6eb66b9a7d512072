"""What the broker should retain for this node, and the messages that make it so."""

from collections.abc import Iterator, Mapping
from typing import Any

from edged.config import Config
from edged.mqtt import discovery
from edged.mqtt.announcer import Announcer
from edged.mqtt.clock import Clock
from edged.mqtt.presence import Presence
from edged.mqtt.topics import CLEARED, OFFLINE, ONLINE, Message, Topics, decode, encode, wildcard_in
from edged.mqtt.whereabouts import Whereabouts
from edged.records.events import CameraState


class RetainedState:
    """State is never queued. It is compared with what this connection has published, so none arrives stale.

    What earlier runs left behind is learned from the broker, which is how someone forgotten while the
    daemon was down is still cleared.
    """

    def __init__(self, config: Config, clock: Clock) -> None:
        self.topics = Topics(config.mqtt.base_topic, config.node)
        self.presence = Presence(clock, config.presence.hold)
        self.whereabouts = Whereabouts(clock, config.node, config.room)
        self.camera: CameraState = "offline"
        self.names: Mapping[str, str] | None = None  # until it is known, nobody is announced or cleared
        self._config = config
        self._clock = clock
        self._clock_offset_s = clock.offset_s
        self._everyone_due = True  # otherwise only those who came or went are looked at
        self._digest = ""
        self._health = CLEARED
        self._announcer = Announcer(self.topics)
        self._on_broker: dict[str, bytes] = {}  # this node's own topics
        self._repeat: set[str] = set()  # topics to publish even if they have not changed

    def reconfigure(self, config: Config) -> None:
        self._config = config
        if (topics := Topics(config.mqtt.base_topic, config.node)) != self.topics:
            self.topics = topics
            self.whereabouts = Whereabouts(self._clock, config.node, config.room)
            self._announcer = Announcer(topics)
        self.presence.hold_s = config.presence.hold
        self.whereabouts.room = config.room
        self.set_gallery(self.names, self._digest)

    def set_gallery(self, names: Mapping[str, str] | None, digest: str) -> None:
        before, self.names, self._digest = self.names or {}, names, digest
        if names is None:
            return
        for person in before.keys() - names.keys():
            self.presence.forget(person)
            self.whereabouts.forget(person)
        self._everyone_due = True
        self._announcer.describe(self._config, names)

    def set_health(self, health: Mapping[str, Any]) -> None:
        self._health = encode(health)
        self._repeat.add(self.topics.own("health"))

    def named(self, person: str, track: int, moment: float) -> None:
        self.whereabouts.named(person, track, moment)
        self._announcer.named(person)

    @property
    def leftovers(self) -> list[str]:
        """Filters for this node's own topics that are read once on connecting."""
        return [self.topics.person("+"), discovery.device_topic(self.topics)]

    @property
    def shared(self) -> list[str]:
        """Filters for the topics that other boards write too."""
        return [self.topics.whereabouts("+"), discovery.room_sensor_topic(self.topics, "+")]

    def reconnected(self, found: Mapping[str, bytes]) -> None:
        """Start again from what the broker was `found` to hold."""
        self._on_broker.clear()
        self._announcer.reconnected(found)
        self.whereabouts.reconnected()
        for topic, payload in found.items():
            self.heard(topic, payload)
            if payload and (person := wildcard_in(topic, self.topics.person("+"))):
                self._on_broker[topic] = payload
                if self.names is None or person in self.names:
                    self.presence.recall(person, decode(payload))
        self.repeat_all()

    def heard(self, topic: str, payload: bytes) -> None:
        """Follow the shared topics, and pass over any other."""
        if person := wildcard_in(topic, self.topics.whereabouts("+")):
            self.whereabouts.heard(person, payload)
        self._announcer.heard(topic, payload)

    def repeat_all(self) -> None:
        self._repeat.update(self._on_broker)
        self._everyone_due = True
        self._announcer.repeat_all()

    def changes(self, now: float) -> list[Message]:
        """List what must be published, in order, and count it as published."""
        self.presence.expire(now)
        if self._clock_offset_s != self._clock.offset_s:
            self._clock_offset_s, self._everyone_due = self._clock.offset_s, True
        changes = [] if self.names is None else list(self._people_changes(self.names, now))
        for topic, payload in self._wanted().items():
            if payload != self._on_broker.get(topic) or topic in self._repeat:
                self._on_broker[topic] = payload
                changes.append((topic, payload))
        self._repeat.clear()
        self.presence.changed.clear()
        self._everyone_due = False
        return [Message(topic, payload, retain=True) for topic, payload in changes]

    def farewell(self, topics: Topics) -> list[Message]:
        """List the last messages under `topics`. A node that has moved to other topics leaves nothing."""
        if topics == self.topics:
            return [Message(topics.own("status"), OFFLINE, retain=True)]
        device = [discovery.device_topic(topics)] if self._config.mqtt.home_assistant else []
        return [Message(topic, CLEARED, retain=True) for topic in (*device, *self._on_broker)]

    def _wanted(self) -> dict[str, bytes]:
        """Order the topics so that a subscriber never takes an old or unknown state for a true one."""
        own = self.topics.own
        camera = {own("camera"): self.camera.encode()}
        watching = self.camera == "online"
        occupancy = self.presence.occupancy(self.names or {})
        wanted = {} if watching else dict(camera)
        wanted[own("occupancy")] = encode(occupancy if watching else occupancy | {"count": None})
        if self.names is not None:
            for person in self.names if self._everyone_due else self.presence.changed & self.names.keys():
                wanted[self.topics.person(person)] = encode(self.presence.person(person, self.names[person]))
            wanted[own("gallery")] = encode({"count": len(self.names), "digest": self._digest})
        return wanted | {own("health"): self._health} | camera | {own("status"): ONLINE}

    def _people_changes(self, names: Mapping[str, str], now: float) -> Iterator[tuple[str, bytes]]:
        """Announce and place the enrolled, and clear the forgotten.

        A person's own topic on the broker is the evidence that this board once knew them, so it goes last.
        """
        topics = self._on_broker if self._everyone_due else ()
        known = (wildcard_in(topic, self.topics.person("+")) for topic in topics)
        forgotten = {person for person in known if person and person not in names}
        yield from self._announcer.changes(forgotten, now)
        for person, payload in self.whereabouts.changes(names, forgotten):
            yield self.topics.whereabouts(person), payload
        for person in forgotten:
            del self._on_broker[self.topics.person(person)]
            yield self.topics.person(person), CLEARED
