"""Private files that appear whole or not at all.

What root makes goes to the owner of the folder around it, so that `sudo edged ...` leaves files that the
service can still use.
"""

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edged.errors import EdgedError

# Where our own child processes start, since `python -m` imports from there first.
INSTALLED_IN = Path(__file__).parents[1]


def hand_over(path: Path) -> None:
    """Give what root just made to the owner of its folder."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        if folder.st_uid != 0:
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def make_folder(path: Path) -> None:
    """Make a folder, and any above it, for its owner alone."""
    for folder in reversed([path, *path.parents]):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
            hand_over(folder)


@contextmanager
def opened(folder: Path, flags: int = os.O_RDONLY) -> Iterator[int]:
    """Give a folder's descriptor."""
    descriptor = os.open(folder, flags | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a folder against other processes. The kernel lets go when this one ends, however it ends."""
    with opened(folder) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def sync_folder(path: Path) -> None:
    """Make the folder's list of names survive a power cut."""
    with opened(path) as descriptor:
        os.fsync(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a private file to write, which takes the place of `path` only if the block ends well."""
    try:
        make_folder(path.parent)
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".edged-", suffix=".partial")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                hand_over(draft)
                yield file
                file.flush()
                os.fsync(descriptor)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        raise file_error("write", path, error) from None


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` in one step, with a file that only its owner can read."""
    with replacing(path) as file:
        file.write(content)


def file_error(verb: str, path: Path | str, error: OSError) -> EdgedError:
    """Word a failure of the file system as its cause and its fix."""
    fixes = {
        errno.EACCES: "Run the command with sudo." if os.geteuid() else "Check its owner.",
        errno.ENOSPC: "Free some space.",
        errno.EDQUOT: "Free some space.",
        errno.EROFS: "Mount the disk for writing; a worn SD card turns read-only by itself.",
    }
    fix = fixes.get(error.errno or 0, "Check the path.")
    return EdgedError(f"Cannot {verb} {path}: {error.strerror or error}. {fix}")
