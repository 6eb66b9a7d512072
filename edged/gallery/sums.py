"""What identity has worked out from each visit, kept so that a start need not work it out again.

The bytes mean nothing here. They are no part of the format: the table may be missing or out of date, no
export carries it, and its rows go with their visits.
"""

import sqlite3
import zlib
from collections.abc import Mapping

_TABLE = """
CREATE TABLE IF NOT EXISTS sums (
    visit TEXT PRIMARY KEY REFERENCES visits ON DELETE CASCADE, crc INTEGER NOT NULL, data BLOB NOT NULL
)
"""


def read_sums(connection: sqlite3.Connection, method: int) -> dict[str, bytes]:
    """Give, by the visit's id, the sums that `method` made. Others, and damaged ones, fail the checksum."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'sums'").fetchone():
        return {}
    rows = connection.execute("SELECT visit, crc, CAST(data AS BLOB) FROM sums")
    return {visit: data for visit, crc, data in rows if data is not None and crc == zlib.crc32(data, method)}


def write_sums(connection: sqlite3.Connection, method: int, sums: Mapping[str, bytes]) -> None:
    """Keep the sums of those visits that have not been erased meanwhile."""
    connection.execute(_TABLE)
    connection.executemany(
        "INSERT OR REPLACE INTO sums SELECT id, ?, ? FROM visits WHERE id = ?",
        [(zlib.crc32(data, method), data, visit) for visit, data in sums.items()],
    )
