"""Who is in a gallery, and the rules by which galleries merge.

A merge is a join: people and visits are united by their random ids, the later naming wins, and a forgotten id
beats everything. `person` ids are not stored but worked out from the result, so that no order of merges can
make two boards disagree about them.
"""

import difflib
import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from edged.errors import EdgedError
from edged.gallery.names import name_key

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MILLISECOND = timedelta(milliseconds=1)
DIGEST_LENGTH = 16
SUFFIX_LENGTH = 6


def to_ms(moment: datetime) -> int:
    """Count milliseconds since 1970."""
    return (moment.astimezone(timezone.utc) - _EPOCH) // _MILLISECOND


def from_ms(milliseconds: int) -> datetime:
    """Undo `to_ms`."""
    return _EPOCH + milliseconds * _MILLISECOND


class Entry(NamedTuple):
    """A row of the table `people`."""

    uid: str  # random, and all that is left of someone forgotten
    stem: str  # the `person` id that they were given at enrolment
    created_ms: int
    displaced: bool  # the stem was someone else's who has been forgotten since, and is not to be inherited
    name: str
    named_ms: int  # rises with each rename, even where the clock does not

    def joined(self, other: "Entry") -> "Entry":
        """Reconcile two boards' rows for one person."""
        created_ms, stem = min((self.created_ms, self.stem), (other.created_ms, other.stem))
        named_ms, name = max((self.named_ms, self.name), (other.named_ms, other.name))
        return Entry(self.uid, stem, created_ms, self.displaced or other.displaced, name, named_ms)


@dataclass(frozen=True, slots=True)
class VisitSummary:
    """A stored visit without its measurements. `looks` counts them by cue."""

    id: str
    date: datetime
    looks: dict[str, int]


@dataclass(frozen=True, slots=True)
class Summary:
    """Someone enrolled, without their measurements."""

    id: str
    entry: Entry
    visits: tuple[VisitSummary, ...]

    @property
    def name(self) -> str:
        return self.entry.name


def read_entries(connection: sqlite3.Connection) -> list[Entry]:
    """List everyone, the earliest enrolled first."""
    rows = connection.execute("SELECT * FROM people ORDER BY created_ms, uid")
    return [
        Entry(uid, stem, created, bool(displaced), *naming) for uid, stem, created, displaced, *naming in rows
    ]


def write_entry(connection: sqlite3.Connection, entry: Entry) -> None:
    """Add a person's row, or change it."""
    connection.execute(
        "INSERT INTO people VALUES (:uid, :stem, :created_ms, :displaced, :name, :named_ms) "
        "ON CONFLICT (uid) DO UPDATE SET stem = :stem, created_ms = :created_ms, "
        "displaced = :displaced, name = :name, named_ms = :named_ms",
        entry._asdict(),
    )


def read_forgotten(connection: sqlite3.Connection) -> list[str]:
    """List the ids of forgotten people and visits."""
    return [each for (each,) in connection.execute("SELECT id FROM forgotten ORDER BY id")]


def erase(connection: sqlite3.Connection, ids: Iterable[str]) -> None:
    """Delete these people or visits, and keep the ids so that no merge brings them back."""
    rows = [(each,) for each in ids]
    connection.executemany("INSERT OR IGNORE INTO forgotten VALUES (?)", rows)
    connection.executemany("DELETE FROM visits WHERE id = ?", rows)
    connection.executemany("DELETE FROM people WHERE uid = ?", rows)


def person_ids(entries: Sequence[Entry]) -> dict[str, str]:
    """Map uids to `person` ids. Where boards gave out one stem twice, whoever was enrolled first keeps it."""
    owners: dict[str, str] = {}
    for entry in entries:
        if not entry.displaced:
            owners.setdefault(entry.stem, entry.uid)
    for entry in entries:
        if owners.get(entry.stem) != entry.uid:
            suffixed = f"{entry.stem}_{entry.uid[:SUFFIX_LENGTH]}"
            while suffixed in owners:
                suffixed += f"_{entry.uid}"
            owners[suffixed] = entry.uid
    return {uid: person_id for person_id, uid in owners.items()}


def read_summaries(connection: sqlite3.Connection) -> list[Summary]:
    """List everyone by id, and their visits by date."""
    looks: dict[str, dict[str, int]] = defaultdict(dict)
    for visit, cue, count in connection.execute("SELECT visit, cue, CAST(shape AS INTEGER) FROM series"):
        looks[visit][cue] = count
    visits = defaultdict(list)
    for visit, person, date_ms in connection.execute("SELECT * FROM visits ORDER BY date_ms, id"):
        visits[person].append(VisitSummary(visit, from_ms(date_ms), looks[visit]))
    entries = read_entries(connection)
    ids = person_ids(entries)
    people = (Summary(ids[entry.uid], entry, tuple(visits[entry.uid])) for entry in entries)
    return sorted(people, key=lambda person: person.id)


def digest_of(people: Sequence[Summary]) -> str:
    """Fingerprint the people and their visits. It rests on random ids, so it gives no name away."""
    facts = [(each.id, each.entry.uid, each.name, [visit.id for visit in each.visits]) for each in people]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:DIGEST_LENGTH]


def clashes(people: Sequence[Summary]) -> list[list[Summary]]:
    """Group those who share a name, which only a merge can bring about."""
    groups = defaultdict(list)
    for person in people:
        groups[name_key(person.name)].append(person)
    return [namesakes for namesakes in groups.values() if len(namesakes) > 1]


def describe_clash(namesakes: Sequence[Summary]) -> str:
    """Say who clashes, and both ways out."""
    first, second, *_ = sorted(namesakes, key=lambda person: person.entry.created_ms)
    return (
        f"{len(namesakes)} people are called {first.name}, and are kept apart: "
        f"{', '.join(person.id for person in namesakes)}.\n"
        f"Run `edged people rename {second.id} NEW`, or, if they are one person, "
        f"`edged people join {first.id} {second.id}`."
    )


def by_name(people: Sequence[Summary], name: str) -> Summary | None:
    """Find the one person with this name, in any case or Unicode form."""
    key = name_key(name)
    namesakes = [person for person in people if name_key(person.name) == key]
    if len(namesakes) > 1:
        raise EdgedError(describe_clash(namesakes))
    return next(iter(namesakes), None)


def by_id_or_name(people: Sequence[Summary], text: str) -> Summary | None:
    """Take `text` as an id first, since programs send ids, but never guess between two people."""
    owner = next((person for person in people if person.id == text), None)
    if owner is None:
        return by_name(people, text)
    rival = next((person for person in people if person.name == text), None)
    if rival and name_key(owner.name) != text:
        raise EdgedError(f"{text} is both a name and the id of {owner.name}. Say {rival.id} or {owner.name}.")
    return owner


def required(people: Sequence[Summary], text: str) -> Summary:
    """Find someone by id or name, or say who might have been meant."""
    if person := by_id_or_name(people, text):
        return person
    names = {name_key(person.name): person.name for person in people}
    close = difflib.get_close_matches(name_key(text), names, 1)
    fix = f"Did you mean {names[close[0]]}?" if close else "`edged people list` shows who is."
    raise EdgedError(f"Nobody called {text} is enrolled. {fix}")
