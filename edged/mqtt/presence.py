"""Who counts as being in the room: those in view, and those who left it a moment ago."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from edged.mqtt.clock import Clock
from edged.records.events import Sighting
from edged.records.times import parse_timestamp, timestamp


class _Verdict(NamedTuple):
    person: str | None
    stranger: bool


class _Arrival(NamedTuple):
    moment: float
    probability: float | None


class _Crowd(NamedTuple):
    """How many were in view just before somebody left it."""

    until: float
    size: int
    strangers: int


class Presence:
    """Turns snapshots into the payloads of `person/<person>` and `occupancy`. Moments are monotonic.

    Someone who leaves the view is held for `hold_s`. A name that is taken back is not: it was never true.
    """

    def __init__(self, clock: Clock, hold_s: float) -> None:
        self.hold_s = hold_s
        self.changed: set[str] = set()  # people who came or went, for the reader to clear
        self._clock = clock
        self._view: dict[int, _Verdict] = {}
        self._crowds: list[_Crowd] = []
        self._held_until: dict[str, float] = {}
        self._present: dict[str, _Arrival] = {}
        self._absent_since: dict[str, float] = {}
        self._last_seen: dict[str, float] = {}
        self._recalled: dict[str, dict[str, str]] = {}

    def update(self, sightings: Sequence[Sighting], now: float) -> bool:
        """Take in who is in view, and tell whether that changed."""
        view = {seen.track: _Verdict(seen.person, seen.stranger) for seen in sightings}
        if view == self._view:
            return False
        self.expire(now)
        if gone := [verdict for track, verdict in self._view.items() if track not in view]:
            strangers = _strangers(self._view.values()) if _strangers(gone) else 0
            self._crowds.append(_Crowd(now + self.hold_s, len(self._view), strangers))
        for person in _people(gone):
            self._last_seen[person] = now
            self._held_until[person] = now + self.hold_s
        self._view = view
        for seen in sightings:
            if seen.person and seen.person not in self._present:
                self._present[seen.person] = _Arrival(now, seen.probability)
                self.changed.add(seen.person)
        self.expire(now)
        return True

    def expire(self, now: float) -> None:
        """End the holds that have run out."""
        self._crowds = [crowd for crowd in self._crowds if crowd.until > now]
        self._held_until = {person: until for person, until in self._held_until.items() if until > now}
        for person in self._present.keys() - _people(self._view.values()) - self._held_until.keys():
            del self._present[person]
            self._absent_since[person] = now
            self.changed.add(person)

    @property
    def next_expiry(self) -> float:
        """When the next hold runs out. Every held person left with a crowd."""
        return min((crowd.until for crowd in self._crowds), default=math.inf)

    def blind(self, now: float) -> None:
        """Vouch for nobody any more, since the camera is gone."""
        self.update((), now)
        self._crowds.clear()
        self._held_until.clear()
        self.expire(now)

    def forget(self, person: str) -> None:
        for record in (self._held_until, self._present, self._absent_since, self._last_seen, self._recalled):
            record.pop(person, None)

    def recall(self, person: str, retained: Mapping[str, Any]) -> None:
        """Take over the dates that an earlier run left on the broker. Nothing is kept on disk."""
        keys = ["last_seen"] if retained.get("present") else ["last_seen", "since"]
        dates = {key: timestamp(date) for key in keys if (date := parse_timestamp(retained.get(key)))}
        self._recalled.setdefault(person, dates)

    def person(self, person: str, name: str) -> dict[str, Any]:
        """Describe one person. The payload stays the same throughout a stay."""
        arrival = self._present.get(person)
        probability = arrival.probability if arrival else None
        moments = {
            "since": arrival.moment if arrival else self._absent_since.get(person),
            "last_seen": arrival.moment if arrival else self._last_seen.get(person),
        }
        recalled = self._recalled.get(person, {})
        return {
            "present": arrival is not None,
            "name": name,
            "probability": None if probability is None else round(probability, 6),
        } | {
            key: recalled.get(key) if moment is None else timestamp(self._clock.date(moment))
            for key, moment in moments.items()
        }

    def occupancy(self, names: Mapping[str, str]) -> dict[str, Any]:
        """Count the room. Someone who is hidden and comes back as a new track counts once."""
        people = sorted(self._present.keys() & names.keys())
        strangers = max([_strangers(self._view.values()), *(crowd.strangers for crowd in self._crowds)])
        count = max(len(self._view), len(people) + strangers, *(crowd.size for crowd in self._crowds))
        return {
            "count": count,
            "people": people,
            "names": [names[person] for person in people],
            "strangers": strangers,
            "unidentified": count - len(people) - strangers,
        }


def _people(verdicts: Iterable[_Verdict]) -> set[str]:
    return {verdict.person for verdict in verdicts if verdict.person}


def _strangers(verdicts: Iterable[_Verdict]) -> int:
    return sum(verdict.stranger for verdict in verdicts)
