"""The SQLite file: its format, its transactions, and what to tell the user when it fails.

Never open the file by other means in this process: closing any descriptor of it drops SQLite's locks.
"""

import errno
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edged.errors import EdgedError
from edged.files import file_error, hand_over, locked, make_folder, sync_folder

log = logging.getLogger(__name__)

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"edgd", "big")
BUSY_S = 60.0  # how long to wait for another writer; a large import onto an SD card takes about this

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE people (
    uid TEXT PRIMARY KEY, stem TEXT NOT NULL, created_ms INTEGER NOT NULL, displaced INTEGER NOT NULL,
    name TEXT NOT NULL, named_ms INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE visits (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, date_ms INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX visits_by_person ON visits (person);
CREATE TABLE series (
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE, cue TEXT NOT NULL, network TEXT NOT NULL,
    shape TEXT NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (visit, cue)
);
CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class DamagedError(EdgedError):
    """The file cannot be trusted, so it is left exactly as it is."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is damaged or is not a gallery, and has been left as it is.\n"
            "Move it aside, then run `edged people import` on an export, or enrol again."
        )


def revision(path: Path) -> tuple[int, ...] | None:
    """Give something that changes with the file, without opening it. None means that there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise file_error("read", path, error) from None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Give one consistent view. A gallery that has no file yet reads as empty."""
    if revision(path) is None:
        with closing(sqlite3.connect(":memory:")) as empty:
            empty.executescript(_SCHEMA)
            yield empty
        return
    with _explained(path, "read"), closing(_connect(path)) as connection:
        connection.execute("BEGIN")
        _check_format(connection, path)
        yield connection


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """Give a transaction that happens whole or not at all. If it changes no row, it writes no byte."""
    with _explained(path, "write"):
        if revision(path) is None:
            _create(path)
        with closing(_connect(path)) as connection:
            _check_format(connection, path)
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            if connection.total_changes:
                connection.execute("COMMIT")
                with suppress(OSError):  # the kernel's own stamp is too coarse to tell quick changes apart
                    os.utime(path, ns=(time.time_ns(),) * 2)


def compact(path: Path) -> None:
    """Rebuild the file. Deleting zeroes a row, but not the copies that SQLite left when it moved the row."""
    try:
        with _explained(path, "compact"), closing(_connect(path)) as connection:
            connection.execute("VACUUM")
    except EdgedError as error:
        log.warning("%s Stray bytes of what was erased may remain until the next change.", error)


def has_free_pages(connection: sqlite3.Connection) -> bool:
    """Tell whether anything large was deleted since the file was last rebuilt."""
    return bool(connection.execute("PRAGMA freelist_count").fetchone()[0])


def check_structure(connection: sqlite3.Connection, path: Path) -> None:
    """Walk every page of the file."""
    if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise DamagedError(path)
    if connection.execute("PRAGMA foreign_key_check").fetchone():
        raise DamagedError(path)


def _connect(path: Path) -> sqlite3.Connection:
    # Readers ask for write access too, which they need to undo what a killed writer left half done.
    # There is no write-ahead log, since reading one writes to the disk, and it keeps erased pages.
    address = f"{path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(address, uri=True, timeout=BUSY_S, isolation_level=None)
    try:
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;"
        )
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if application == APPLICATION_ID and version > FORMAT:
        raise EdgedError(
            f"{path} is from a newer edged (format {version}; this one reads {FORMAT}), "
            "and has been left as it is. Upgrade edged."
        )
    if (application, version) != (APPLICATION_ID, FORMAT):
        raise DamagedError(path)


def _create(path: Path) -> None:
    """Put a whole empty gallery in place, so that a file of no length can only be a damaged one."""
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.new")
    with locked(path.parent):
        if path.exists():
            return
        try:
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600, exist_ok=False)
            hand_over(draft)
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(f"PRAGMA journal_mode = OFF; {_SCHEMA}")
            draft.rename(path)
            sync_folder(path.parent)
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def _explained(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise file_error(verb, path, error) from None
    except UnicodeDecodeError:  # SQLite's own complaint quoted a garbled schema
        raise DamagedError(path) from None
    except sqlite3.DatabaseError as error:
        raise _explain(path, verb, str(error)) from None


def _explain(path: Path, verb: str, complaint: str) -> EdgedError:
    """Go by SQLite's words, since Python gives its error codes only from 3.11."""
    if "locked" in complaint:
        return EdgedError(
            f"Another command has been using {path} for {BUSY_S:.0f} s. Try again when it ends."
        )
    if not any(word in complaint for word in ("full", "readonly", "unable to open", "I/O", "permission")):
        return DamagedError(path)
    if "full" in complaint or shutil.disk_usage(path.parent).free == 0:
        code = errno.ENOSPC
    elif os.statvfs(path.parent).f_flag & os.ST_RDONLY:
        code = errno.EROFS
    elif path.is_dir():
        code = errno.EISDIR
    else:
        code = errno.EIO if "I/O" in complaint else errno.EACCES
    return file_error(verb, path, OSError(code, os.strerror(code)))
