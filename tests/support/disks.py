"""What a program may write and has written: a small disk, a user who is not root, a folder's state."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

NOBODY = 65534
MEMORY = "/dev/shm"  # for tests of thousands of transactions, which would wait on a real disk


@contextmanager
def small_disk(folder: Path, size: str) -> Iterator[Callable[[], None]]:
    """Mount a disk at `folder`, and give a function that turns it read-only. Skips where it may not."""
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", f"size={size}", "edged", folder], check=False
    ).returncode:
        pytest.skip("needs the right to mount a disk of its own")
    try:
        yield lambda: subprocess.run(["mount", "-o", "remount,ro", folder], check=True)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def files_under(folder):
    """Every file and folder with its time of change, to show that nothing was written."""
    return {path: path.lstat().st_mtime_ns for path in (Path(folder), *Path(folder).rglob("*"))}


def run_unprivileged(*arguments) -> subprocess.CompletedProcess:
    """Run `edged` so that permissions hold.

    Root first runs another command, for its imports, since Python may be installed in root's home.
    """
    program = (
        "import os, sys, edged.cli.app\n"
        "sys.stderr = None\n"
        "edged.cli.app.app(['people', 'list'], standalone_mode=False)\n"
        "sys.stderr = sys.__stderr__\n"
        f"if os.geteuid() == 0: os.setuid({NOBODY})\n"
        "edged.cli.main()"
    )
    command = [sys.executable, "-c", program, *map(os.fspath, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)
