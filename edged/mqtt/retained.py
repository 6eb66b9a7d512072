"""What the broker should retain for this node, and the messages that make it so."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from edged.config import Config
from edged.mqtt import discovery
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
        self._digest = ""
        self._health = CLEARED
        self._device = CLEARED
        self._on_broker: dict[str, bytes] = {}  # this node's own topics
        self._repeat: set[str] = set()  # topics to publish even if they have not changed
        self._room_sensors: dict[str, bytes] = {}  # on the broker, from any board
        self._unchecked: set[str] = set()  # people whose room sensor may be missing or out of date

    def reconfigure(self, config: Config) -> None:
        self._config = config
        if (topics := Topics(config.mqtt.base_topic, config.node)) != self.topics:
            self.topics = topics
            self.whereabouts = Whereabouts(self._clock, config.node, config.room)
        self.presence.hold_s = config.presence.hold
        self.whereabouts.room = config.room
        self.set_gallery(self.names, self._digest)
        self._unchecked.update(self.names or ())

    def set_gallery(self, names: Mapping[str, str] | None, digest: str) -> None:
        before, self.names, self._digest = self.names or {}, names, digest
        if names is None:
            return
        for person in before.keys() - names.keys():
            self.presence.forget(person)
            self.whereabouts.forget(person)
        self._unchecked.update(person for person, name in names.items() if before.get(person) != name)
        announced = self._config.mqtt.home_assistant
        self._device = discovery.device(self._config, self.topics, names) if announced else CLEARED

    def set_health(self, health: Mapping[str, Any]) -> None:
        self._health = encode(health)
        self._repeat.add(self.topics.own("health"))

    def named(self, person: str, track: int, moment: float) -> None:
        self.whereabouts.named(person, track, moment)
        if person not in self._room_sensors:  # another board has forgotten them, and this one has not
            self._unchecked.add(person)

    @property
    def leftovers(self) -> list[str]:
        """Filters for this node's own topics that are read once on connecting."""
        return [self.topics.person("+"), discovery.device_topic(self.topics)]

    @property
    def shared(self) -> list[str]:
        """Filters for the topics that other boards write too."""
        return [self.topics.whereabouts("+"), discovery.room_sensor_topic(self.topics, "+")]

    def reconnected(self, found: Iterable[Message]) -> None:
        """Start again from what the broker was `found` to hold."""
        self._on_broker.clear()
        self._room_sensors.clear()
        self.whereabouts.reconnected()
        for topic, payload, _ in found:
            person = wildcard_in(topic, self.topics.person("+"))
            if payload and (person or topic == discovery.device_topic(self.topics)):
                self._on_broker[topic] = payload
            if person and (self.names is None or person in self.names):
                self.presence.recall(person, decode(payload))
            self.heard(topic, payload)
        self.repeat_all()

    def heard(self, topic: str, payload: bytes) -> None:
        """Follow the shared topics, and pass over any other."""
        if person := wildcard_in(topic, self.topics.whereabouts("+")):
            self.whereabouts.heard(person, payload)
        elif person := wildcard_in(topic, discovery.room_sensor_topic(self.topics, "+")):
            self._room_sensors[person] = payload
            if payload == CLEARED:
                del self._room_sensors[person]

    def repeat_all(self) -> None:
        self._repeat.update(self._on_broker)
        self._unchecked.update(self.names or ())

    def changes(self, now: float) -> list[Message]:
        """List what must be published, in order, and count it as published."""
        self.presence.expire(now)
        # A person's own topic is cleared last: it is the evidence that this board once knew them.
        changes = [*self._shared_changes(), *self._own_changes(), *self._cleared_people()]
        self._repeat.clear()
        return [Message(topic, payload, retain=True) for topic, payload in changes]

    def farewell(self, topics: Topics) -> list[Message]:
        """List the last messages under `topics`. A node that has moved to other topics leaves nothing."""
        if topics != self.topics:
            return [Message(topic, CLEARED, retain=True) for topic in self._on_broker]
        return [Message(topics.own("status"), OFFLINE, retain=True)]

    def _wanted(self) -> dict[str, bytes]:
        """Order the topics so that a subscriber never takes an old or unknown state for a true one."""
        own = self.topics.own
        camera = {own("camera"): self.camera.encode()}
        watching = self.camera == "online"
        occupancy = self.presence.occupancy(self.names or {})
        wanted = {} if watching else dict(camera)
        wanted[own("occupancy")] = encode(occupancy if watching else occupancy | {"count": None})
        if self.names is not None:
            for person, name in self.names.items():
                wanted[self.topics.person(person)] = encode(self.presence.person(person, name))
            wanted[own("gallery")] = encode({"count": len(self.names), "digest": self._digest})
            wanted[discovery.device_topic(self.topics)] = self._device
        return wanted | {own("health"): self._health} | camera | {own("status"): ONLINE}

    def _own_changes(self) -> Iterator[tuple[str, bytes]]:
        for topic, payload in self._wanted().items():
            before = self._on_broker.get(topic, CLEARED)
            if payload == before and topic not in self._repeat:
                continue
            if payload is self._device and (step := discovery.removal(before, payload)):
                yield topic, step
            yield topic, payload
            self._on_broker[topic] = payload
            if payload == CLEARED:
                del self._on_broker[topic]

    def _shared_changes(self) -> Iterator[tuple[str, bytes]]:
        if self.names is None:
            return
        forgotten = self._forgotten()
        sensors = dict.fromkeys(forgotten, CLEARED)
        if self._config.mqtt.home_assistant:
            for person in sorted(self._unchecked & self.names.keys()):
                sensors[person] = discovery.room_sensor(self.topics, person, self.names[person])
        self._unchecked.clear()
        for person, payload in sensors.items():
            if payload != self._room_sensors.get(person, CLEARED):
                topic = discovery.room_sensor_topic(self.topics, person)
                self.heard(topic, payload)
                yield topic, payload
        for person, payload in self.whereabouts.changes(self.names, forgotten):
            yield self.topics.whereabouts(person), payload

    def _cleared_people(self) -> Iterator[tuple[str, bytes]]:
        for person in self._forgotten():
            del self._on_broker[self.topics.person(person)]
            yield self.topics.person(person), CLEARED

    def _forgotten(self) -> list[str]:
        """Find the people who have a topic of this node on the broker, and no place in the gallery."""
        if self.names is None:
            return []
        people = (wildcard_in(topic, self.topics.person("+")) for topic in self._on_broker)
        return [person for person in people if person and person not in self.names]
