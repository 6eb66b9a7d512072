"""Joins an export into a gallery, by the rules in `ledger`."""

import sqlite3
from dataclasses import dataclass, replace

from edged.gallery import ledger, rows
from edged.gallery.exports import Export


@dataclass(frozen=True, slots=True)
class MergeReport:
    """What an import changed. `warnings` tell of names that clash, and of ids that had to change."""

    people_added: int = 0
    people_renamed: int = 0
    people_forgotten: int = 0
    visits_added: int = 0
    visits_forgotten: int = 0
    warnings: tuple[str, ...] = ()
    people_left_out: int = 0  # in the export, but forgotten here

    def __str__(self) -> str:
        counts = (
            (self.people_added, "person added", "people added"),
            (self.people_renamed, "person renamed", "people renamed"),
            (self.people_forgotten, "person forgotten", "people forgotten"),
            (self.visits_added, "visit added", "visits added"),
            (self.visits_forgotten, "visit forgotten", "visits forgotten"),
        )
        changes = [f"{count} {one if count == 1 else many}" for count, one, many in counts if count]
        return f"Imported: {', '.join(changes)}." if changes else "Nothing new to import."


def join(connection: sqlite3.Connection, export: Export) -> MergeReport:
    """Apply an export within the caller's transaction."""
    before = ledger.read_summaries(connection)
    forgotten = set(ledger.read_forgotten(connection))
    ledger.erase(connection, export.forgotten - forgotten)
    forgotten |= export.forgotten

    ours = {person.entry.uid: person.entry for person in before}
    for uid, theirs in export.entries.items():
        if uid not in forgotten and (entry := theirs.joined(ours.get(uid, theirs))) != ours.get(uid):
            ledger.write_entry(connection, entry)

    passed_over = forgotten | _visit_ids(before)
    for visit_id, uid, date_ms, series in export.visits():
        if visit_id not in passed_over and uid not in forgotten:
            rows.insert_visit(connection, visit_id, uid, date_ms, series)
            passed_over.add(visit_id)
    report = _report(before, ledger.read_summaries(connection))
    return replace(report, people_left_out=len(export.entries.keys() & forgotten))


def _visit_ids(people: list[ledger.Summary]) -> set[str]:
    return {visit.id for person in people for visit in person.visits}


def _report(before: list[ledger.Summary], after: list[ledger.Summary]) -> MergeReport:
    old = {person.entry.uid: person for person in before}
    stayed = [(old[person.entry.uid], person) for person in after if person.entry.uid in old]
    moved = [
        f"The id of {now.name} changed from {was.id} to {now.id}, since two boards gave out the same id. "
        "Update the automations that use it."
        for was, now in stayed
        if was.id != now.id
    ]
    return MergeReport(
        people_added=len(after) - len(stayed),
        people_renamed=sum(was.name != now.name for was, now in stayed),
        people_forgotten=len(before) - len(stayed),
        visits_added=len(_visit_ids(after) - _visit_ids(before)),
        visits_forgotten=len(_visit_ids(before) - _visit_ids(after)),
        warnings=(*map(ledger.describe_clash, ledger.clashes(after)), *moved),
    )
