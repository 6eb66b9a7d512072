"""Keeps Home Assistant's discovery topics in step with the gallery."""

from collections.abc import Collection, Iterator, Mapping

from edged.config import Config
from edged.mqtt import discovery
from edged.mqtt.topics import CLEARED, Topics, wildcard_in

# After the broker's restart Home Assistant may reconnect later than we do, and miss a removal. One is
# repeated if it says `online` this soon; any later, and we would hold on to a forgotten person's id.
REPEAT_REMOVAL_S = 600.0


class Announcer:
    """The node's device is ours alone. A room sensor is shared, so it is published only where it differs."""

    def __init__(self, topics: Topics) -> None:
        self._topics = topics
        self._device_on_broker = CLEARED
        self._device = CLEARED
        self._sensors: dict[str, bytes] = {}  # by person
        self._sensors_on_broker: dict[str, bytes] = {}
        self._unchecked: set[str] = set()  # people whose sensor may be missing or out of date
        self._repeat = False
        self._removed_entities: dict[str, str] = {}
        self._removed_sensors: set[str] = set()
        self._removed_at = 0.0

    def describe(self, config: Config, names: Mapping[str, str]) -> None:
        before, self._sensors, self._device = self._sensors, {}, CLEARED
        if config.mqtt.home_assistant:
            self._device = discovery.device(config, self._topics, names)
            self._sensors = {
                who: discovery.room_sensor(self._topics, who, name) for who, name in names.items()
            }
        self._unchecked.update(person for person, _ in self._sensors.items() - before.items())

    def named(self, person: str) -> None:
        if person not in self._sensors_on_broker:  # another board has forgotten them, and this one has not
            self._unchecked.add(person)

    def reconnected(self, found: Mapping[str, bytes]) -> None:
        self._device_on_broker = found.get(discovery.device_topic(self._topics), CLEARED)
        self._sensors_on_broker.clear()

    def heard(self, topic: str, payload: bytes) -> None:
        if person := wildcard_in(topic, discovery.room_sensor_topic(self._topics, "+")):
            self._sensors_on_broker[person] = payload
            if payload == CLEARED:
                del self._sensors_on_broker[person]

    def repeat_all(self) -> None:
        self._repeat = True
        self._unchecked.update(self._sensors)

    def changes(self, forgotten: Collection[str], now: float) -> Iterator[tuple[str, bytes]]:
        """Give the topics that are due, and count them as published."""
        if now - self._removed_at > REPEAT_REMOVAL_S:
            self._removed_entities.clear()
            self._removed_sensors.clear()
        yield from self._sensor_changes(forgotten, now)
        yield from self._device_changes(now)
        self._repeat = False

    def _sensor_changes(self, forgotten: Collection[str], now: float) -> Iterator[tuple[str, bytes]]:
        due = {
            person: self._sensors[person]
            for person in sorted(self._unchecked & self._sensors.keys())
            if self._sensors[person] != self._sensors_on_broker.get(person)
        }
        self._unchecked.clear()
        gone = self._sensors_on_broker.keys() & forgotten
        if gone:
            self._removed_sensors |= gone
            self._removed_at = now
        if self._repeat:
            gone |= self._removed_sensors - self._sensors_on_broker.keys()
        for person, payload in (dict.fromkeys(gone, CLEARED) | due).items():
            topic = discovery.room_sensor_topic(self._topics, person)
            self.heard(topic, payload)
            yield topic, payload

    def _device_changes(self, now: float) -> Iterator[tuple[str, bytes]]:
        if self._device == self._device_on_broker and not (self._repeat and self._device):
            return
        topic, kept = discovery.device_topic(self._topics), discovery.entities(self._device)
        gone = dict(discovery.entities(self._device_on_broker).items() - kept.items())
        if gone:
            self._removed_entities |= gone
            self._removed_at = now
        if self._repeat:
            gone = dict(self._removed_entities.items() - kept.items())
        if gone and self._device:
            yield topic, discovery.removal(self._device, gone)
        self._device_on_broker = self._device
        yield topic, self._device
