"""Everything that can be done to a gallery. Each change happens whole or not at all."""

import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

from edged.errors import EdgedError
from edged.gallery import database, ledger, rows, sums
from edged.gallery.ledger import Entry, Summary
from edged.gallery.names import clean_name, new_stem

if TYPE_CHECKING:
    from edged.gallery.exports import StoredVisit
    from edged.gallery.merging import MergeReport
    from edged.records.people import Person
    from edged.records.tracks import Visit

SPOOL_BYTES = 16 * 1024**2  # a larger import waits in a nameless temporary file, not in memory
SHORTEST_VISIT_PREFIX = 4


class Gallery:
    """Holds no connection, so any number of threads and processes may share one file.

    Where a method takes `who`, that is a name or a `person` id.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sound_at: tuple[int, ...] | None = None

    def revision(self) -> tuple[int, ...] | None:
        """Give something that differs after any process has changed the gallery, for the cost of a stat."""
        return database.revision(self.path)

    def summaries(self) -> list[Summary]:
        with database.reading(self.path) as connection:
            return self._summaries(connection)

    def find(self, who: str) -> Summary | None:
        return ledger.by_id_or_name(self.summaries(), who)

    def get(self, who: str) -> Summary:
        return ledger.required(self.summaries(), who)

    def named(self, name: str) -> Summary | None:
        """Find the person that `enroll` would add to. Ids do not count, since they may spell an old name."""
        return ledger.by_name(self.summaries(), name)

    def digest(self) -> str:
        return ledger.digest_of(self.summaries())

    def people(self, *, lazy: bool = False) -> "list[Person]":
        """Give everyone who has a visit. A lazy one reads the file at each use, and is empty once erased."""
        from edged.gallery.packing import LazyVisit, unpack
        from edged.records.people import EnrolledVisit, Person

        with database.reading(self.path) as connection:

            def load(visit: ledger.VisitSummary) -> EnrolledVisit:
                if lazy:
                    return EnrolledVisit(visit.id, visit.date, LazyVisit(partial(self._series, visit.id)))
                return EnrolledVisit(
                    visit.id, visit.date, unpack(rows.read_series(connection, self.path, visit.id))
                )

            everyone = self._summaries(connection)
            return [Person(one.id, one.name, tuple(map(load, one.visits))) for one in everyone if one.visits]

    def verify(self) -> None:
        """Read every byte, and raise if any is damaged."""
        revision = self.revision()
        with database.reading(self.path) as connection:
            database.check_structure(connection, self.path)
            rows.check_series(connection, self.path)
        self._sound_at = revision

    def sums(self, method: int) -> dict[str, bytes]:
        """Give what `keep_sums` was given for this method, by the visit's id."""
        with database.reading(self.path) as connection:
            return sums.read_sums(connection, method)

    def keep_sums(self, method: int, by_visit: Mapping[str, bytes]) -> None:
        """Keep what was worked out from some visits, for as long as they last."""
        with self._changing() as (connection, _):
            sums.write_sums(connection, method, by_visit)

    def enroll(self, name: str, visits: "Sequence[tuple[Visit, datetime]]", *, replace: bool = False) -> str:
        """Add visits to the person with this name, who may be new, and give their id. Repeats are skipped."""
        from edged.gallery.packing import pack

        name = clean_name(name)
        packed = [(pack(visit), max(0, ledger.to_ms(date))) for visit, date in visits]
        if not packed or not all(series for series, _ in packed):
            raise EdgedError(f"There is nothing to enrol for {name}: no face and no body was measured.")
        with self._changing() as (connection, people):
            person = ledger.by_name(people, name)
            if person is None:
                stem = new_stem(name, {text for one in people for text in (one.id, one.entry.stem)})
                now_ms = _now_ms()
                person = Summary(stem, Entry(rows.new_id(), stem, now_ms, False, name, now_ms), ())  # noqa: FBT003
                ledger.write_entry(connection, person.entry)
            if replace:
                ledger.erase(connection, (visit.id for visit in person.visits))
            for series, date_ms in packed:
                _add_visit(connection, person, date_ms, series)
        return person.id

    def rename(self, who: str, new: str) -> Summary:
        """Change a name and keep the id. Gives the person as they were."""
        new = clean_name(new)
        self.get(who)  # so that a mistake makes no file
        with self._changing() as (connection, people):
            person = ledger.required(people, who)
            if holder := ledger.by_name([one for one in people if one is not person], new):
                raise EdgedError(
                    f"{holder.name} is enrolled already. Choose another name, or, if they are one person, "
                    f"run `edged people join {holder.id} {person.id}`."
                )
            if new != person.name:
                named_ms = max(_now_ms(), person.entry.named_ms + 1)
                ledger.write_entry(connection, person.entry._replace(name=new, named_ms=named_ms))
        return person

    def forget(self, who: str, visit_id: str | None = None) -> Summary:
        """Erase a person, or one visit; with their last visit goes the person. Gives them as they were."""
        self.get(who)
        with self._changing() as (connection, people):
            person = ledger.required(people, who)
            doomed = None if visit_id is None else find_visit(person, visit_id)
            if doomed and len(person.visits) > 1:
                ledger.erase(connection, [doomed.id])
            else:
                _erase_person(connection, people, person)
        return person

    def join(self, who: str, double: str) -> Summary:
        """Give `who` the visits of `double`, the same person enrolled twice, and forget `double`."""
        self.get(who)
        with self._changing() as (connection, people):
            person, other = ledger.required(people, who), ledger.required(people, double)
            if person is other:
                raise EdgedError(f"Both of those are {person.name}. `edged people list` shows everyone's id.")
            for visit in other.visits:
                series = rows.read_series(connection, self.path, visit.id)
                _add_visit(connection, person, ledger.to_ms(visit.date), series)
            _erase_person(connection, people, other)
        return person

    def export(self, stream: IO[bytes]) -> None:
        """Write everything that a merge needs. No lock is held while `stream` blocks."""
        from edged.gallery.exports import write_export

        with database.reading(self.path) as connection:
            database.check_structure(connection, self.path)
            people, forgotten = self._summaries(connection), ledger.read_forgotten(connection)

        def visits() -> "Iterator[StoredVisit]":
            for person in people:
                for visit in person.visits:
                    if series := self._series(visit.id):
                        yield visit.id, person.entry.uid, ledger.to_ms(visit.date), series

        write_export(stream, (person.entry for person in people), forgotten, visits())

    def merge(self, stream: IO[bytes]) -> "MergeReport":
        """Take in an export. Doing so twice, or in another order, gives the same gallery."""
        from edged.gallery import exports, merging

        with tempfile.SpooledTemporaryFile(SPOOL_BYTES) as spool:
            export = exports.read_export(stream, spool)
            if not export.entries and not export.forgotten and self.revision() is None:
                return merging.MergeReport()
            with self._changing() as (connection, _):
                return merging.join(connection, export)

    def _series(self, visit_id: str, cue: str | None = None) -> list[rows.Packed]:
        with database.reading(self.path) as connection:
            return rows.read_series(connection, self.path, visit_id, cue)

    def _summaries(self, connection: sqlite3.Connection) -> list[Summary]:
        try:
            return ledger.read_summaries(connection)
        except (TypeError, OverflowError):  # a garbled row holds values of other types
            raise database.DamagedError(self.path) from None

    @contextmanager
    def _changing(self) -> Iterator[tuple[sqlite3.Connection, list[Summary]]]:
        """Never write to a damaged file, unless the change removes the damage. Scrub what it erases."""
        with database.writing(self.path) as connection:
            unchecked = self._sound_at != self.revision()
            if unchecked:
                database.check_structure(connection, self.path)
            forgotten = len(ledger.read_forgotten(connection))
            yield connection, self._summaries(connection)
            if unchecked:
                rows.check_series(connection, self.path)
            erased = len(ledger.read_forgotten(connection)) > forgotten
            unscrubbed = database.has_free_pages(connection)  # an earlier erasure may have been interrupted
        if erased or unscrubbed:
            database.compact(self.path)
        self._sound_at = self.revision()


def find_visit(person: Summary, visit_id: str) -> ledger.VisitSummary:
    """Find a visit by its id, or by enough of its start."""
    matches = [visit for visit in person.visits if visit.id.startswith(visit_id.lower())]
    if len(matches) != 1 or len(visit_id) < SHORTEST_VISIT_PREFIX:
        raise EdgedError(
            f"{person.name} has no visit {visit_id}. `edged people show {person.id}` lists them."
        )
    return matches[0]


def _now_ms() -> int:
    return ledger.to_ms(datetime.now(timezone.utc))


def _add_visit(connection: sqlite3.Connection, to: Summary, date_ms: int, series: list[rows.Packed]) -> None:
    if not rows.has_visit(connection, to.entry.uid, series):
        rows.insert_visit(connection, rows.new_id(), to.entry.uid, date_ms, series)


def _erase_person(connection: sqlite3.Connection, people: list[Summary], person: Summary) -> None:
    """Keep everyone else's id as it is, or this person's automations would pass to a namesake."""
    for other in people:
        if other.entry.stem == person.entry.stem and other.id != other.entry.stem:
            ledger.write_entry(connection, other.entry._replace(displaced=True))
    ledger.erase(connection, [person.entry.uid])
