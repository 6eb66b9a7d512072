"""A visit's measurements as bytes in the table `series`. Nothing here needs NumPy, so listing stays quick."""

import os
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edged.errors import EdgedError


class Packed(NamedTuple):
    """One cue of one visit: n little-endian float64 times, then float32 values of `shape`, as in `9x20x3`."""

    cue: str
    network: str
    shape: str
    data: bytes

    @property
    def crc(self) -> int:
        return zlib.crc32(self.data, zlib.crc32(f"{self.cue} {self.network} {self.shape}".encode()))


def new_id() -> str:
    """Draw an id that no other board will."""
    return os.urandom(16).hex()


def insert_visit(
    connection: sqlite3.Connection, visit_id: str, uid: str, date_ms: int, series: Iterable[Packed]
) -> None:
    """Store one visit of the person `uid`."""
    connection.execute("INSERT INTO visits VALUES (?, ?, ?)", (visit_id, uid, date_ms))
    connection.executemany(
        "INSERT INTO series VALUES (?, ?, ?, ?, ?, ?)",
        [(visit_id, each.cue, each.network, each.shape, each.crc, each.data) for each in series],
    )


def has_visit(connection: sqlite3.Connection, uid: str, series: Iterable[Packed]) -> bool:
    """Tell whether the person already has a visit with just these measurements."""
    query = (
        "SELECT visit FROM series JOIN visits ON visit = id "
        "WHERE person = ? AND cue = ? AND crc = ? AND data = ?"
    )
    matches = [set(connection.execute(query, (uid, each.cue, each.crc, each.data))) for each in series]
    return bool(set.intersection(*matches))


def read_series(
    connection: sqlite3.Connection, path: Path, visit_id: str, cue: str | None = None
) -> list[Packed]:
    """Read one cue of a visit, or all of them. SQLite does not notice a flipped bit, so this does."""
    rows = connection.execute(
        "SELECT cue, network, shape, CAST(data AS BLOB), crc FROM series "
        "WHERE visit = ? AND cue = coalesce(?, cue) ORDER BY cue",
        (visit_id, cue),
    )
    series = []
    for *fields, crc in rows.fetchall():
        series.append(packed := Packed(*fields))
        if packed.data is None or packed.crc != crc:
            query = "SELECT name FROM people JOIN visits ON person = uid WHERE id = ?"
            (name,) = connection.execute(query, (visit_id,)).fetchone() or ("?",)
            raise EdgedError(
                f"{path} is damaged in one visit of {name}, and has been left as it is.\n"
                f"Remove that visit with `edged people forget NAME --visit {visit_id}`."
            )
    return series


def check_series(connection: sqlite3.Connection, path: Path) -> None:
    """Read every measurement once."""
    for (visit_id,) in connection.execute("SELECT id FROM visits").fetchall():
        read_series(connection, path, visit_id)
