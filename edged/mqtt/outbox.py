"""Events that the broker has not acknowledged yet."""

import itertools
from collections import OrderedDict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from edged.mqtt.clock import Clock
from edged.mqtt.topics import Message, Topics, encode
from edged.records.times import timestamp

CAPACITY = 1000  # some 300 visits in 2 MB; Mosquitto keeps as many for a subscriber that is away
FRESH_S = 9.5  # `event` promises 10 s, and the rest is for the way to the broker


@dataclass(slots=True)
class _Entry:
    event: dict[str, Any]
    captured: float
    clock_offset_s: float
    in_flight: bool = False


class Outbox:
    """Keeps events in order, in memory, and drops the oldest when full."""

    def __init__(self, clock: Clock) -> None:
        self.dropped = 0
        self._clock = clock
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        self._tickets = itertools.count()

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, event: dict[str, Any], captured: float) -> None:
        if len(self._entries) == CAPACITY:
            self._entries.popitem(last=False)
            self.dropped += 1
        self._entries[next(self._tickets)] = _Entry(dict(event), captured, self._clock.offset_s)

    def take(self, topics: Topics, now: float) -> Iterator[tuple[int, Message]]:
        """Hand out waiting events, oldest first, each with the ticket that acknowledges it."""
        for ticket, entry in self._entries.items():
            if entry.in_flight:
                continue
            entry.in_flight = True
            if entry.clock_offset_s != self._clock.offset_s:
                entry.event["time"] = timestamp(self._clock.date(entry.captured))
            topic = topics.own("event" if now - entry.captured <= FRESH_S else "late")
            yield ticket, Message(topic, encode(entry.event))

    def acknowledge(self, ticket: int) -> None:
        self._entries.pop(ticket, None)

    def rewind(self) -> None:
        """Offer the unacknowledged again, since the connection that carried them is gone."""
        for entry in self._entries.values():
            entry.in_flight = False

    def purge(self, people: Collection[str], *, keep_revocations: bool) -> None:
        """Remove all trace of `people`. Their `left` stays, nameless, because every `entered` gets one.

        A subscriber that is listening now is owed the `revoked` that takes the name back.
        """
        for ticket, entry in list(self._entries.items()):
            kind = entry.event["event_type"]
            if entry.event.get("person") not in people or (kind == "revoked" and keep_revocations):
                continue
            if kind == "identified":
                del self._entries[ticket]
            else:
                entry.event.update(person=None, name=None, probability=None, away_for=None, evidence={})
