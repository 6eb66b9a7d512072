"""Where each person was last named: the one topic that all boards write.

A broker keeps whichever message came last, so the boards keep the order themselves. Each listens to the
topic and publishes only what is newer, and the board with the newest record puts it back if it is lost
or overwritten.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from edged.mqtt.clock import Clock
from edged.mqtt.topics import CLEARED, decode, encode
from edged.records.times import parse_timestamp, timestamp

TICK = timedelta(milliseconds=1)


@dataclass(frozen=True, slots=True)
class Place:
    """The payload of `<base_topic>/people/<person>`."""

    room: str
    node: str
    time: datetime

    @classmethod
    def parse(cls, payload: bytes) -> "Place | None":
        fields = decode(payload)
        time = parse_timestamp(fields.get("time"))
        if time is None or time.year == datetime.max.year:  # noqa: DTZ901 - nothing could come after it
            return None
        return cls(str(fields.get("room")), str(fields.get("node")), time)

    def payload(self) -> bytes:
        return encode({"room": self.room, "node": self.node, "time": timestamp(self.time)})


@dataclass(slots=True)
class _Naming:
    """The latest naming of one person by this board."""

    track: int
    moment: float
    follows: Place | None  # the record before it
    published: Place | None = None


class Whereabouts:
    """One board's share in the `people` topics."""

    def __init__(self, clock: Clock, node: str, room: str) -> None:
        self.room = room
        self._clock = clock
        self._node = node
        self._on_broker: dict[str, Place] = {}
        self._ours: dict[str, Place] = {}  # records of this board that nothing newer has replaced
        self._unsent: dict[str, _Naming] = {}
        self._sent: dict[str, _Naming] = {}
        self._revoked: dict[str, _Naming] = {}

    def named(self, person: str, track: int, moment: float) -> None:
        self._unsent[person] = _Naming(track, moment, self._on_broker.get(person))

    def revoked(self, person: str, track: int) -> None:
        """Take back a room that rested on a wrong name."""
        if person in self._unsent and self._unsent[person].track == track:
            del self._unsent[person]
        elif person in self._sent and self._sent[person].track == track:
            self._revoked[person] = self._sent.pop(person)
            self._ours.pop(person, None)

    def forget(self, person: str) -> None:
        for record in (self._ours, self._unsent, self._sent, self._revoked):
            record.pop(person, None)

    def reconnected(self) -> None:
        """Assume nothing about the broker, which may have lost its store."""
        self._on_broker.clear()

    def heard(self, person: str, payload: bytes) -> None:
        place, ours = Place.parse(payload), self._ours.get(person)
        self._note(person, place)
        if place and ours and place.time < ours.time:
            return
        if place and place.node == self._node and not self._is_revoked(person, place):
            self._ours[person] = place
        elif place or payload == CLEARED:
            self._ours.pop(person, None)

    def changes(self, enrolled: Collection[str], forgotten: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Give each person whose topic is due, with its payload."""
        for person, place in list(self._on_broker.items()):
            # Someone whom only other boards know is theirs to clear.
            if person in forgotten or (place.node == self._node and person not in enrolled):
                self.forget(person)
                yield self._publish(person, None)
            elif self._is_revoked(person, place):
                yield self._publish(person, self._revoked[person].follows)
        for person in self._unsent.keys() & enrolled:
            self._date(person, self._unsent.pop(person))
        for person, place in self._ours.items():
            if person in enrolled and self._is_news(person, place):
                yield self._publish(person, place)

    def _date(self, person: str, naming: _Naming) -> None:
        time = self._clock.date(naming.moment)
        if naming.follows:  # it was heard before the naming, so it is older, whatever the two clocks say
            time = max(time, naming.follows.time + TICK)
        place = Place(self.room, self._node, time)
        if self._is_news(person, place):
            naming.follows = self._on_broker.get(person)
            naming.published = self._ours[person] = place
            self._sent[person] = naming

    def _is_news(self, person: str, place: Place) -> bool:
        return person not in self._on_broker or self._on_broker[person].time < place.time

    def _is_revoked(self, person: str, place: Place) -> bool:
        return person in self._revoked and self._revoked[person].published == place

    def _publish(self, person: str, place: Place | None) -> tuple[str, bytes]:
        self._note(person, place)
        return person, place.payload() if place else CLEARED

    def _note(self, person: str, place: Place | None) -> None:
        if place:
            self._on_broker[person] = place
        else:
            self._on_broker.pop(person, None)
