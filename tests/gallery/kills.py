"""Kills a writer at random moments: `python -m tests.gallery.kills FOLDER COUNT`.

It is a program of its own so that it can fork, which saves starting Python for each kill. Prints what each
kill interrupted, and `mid-write` where it left a journal behind.
"""

import io
import os
import random
import shutil
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from edged.gallery.store import Gallery
from tests.support.galleries import exported, noise_visit, sync


def contents(gallery: Gallery) -> list:
    """Everything but the random ids, which differ from one attempt to the next."""
    gallery.verify()
    return [
        (person.id, person.name, sorted(each.visit.body.values.tobytes() for each in person.visits))
        for person in gallery.people()
    ]


def killed_during(change: Callable[[], object], delay_s: float) -> bool:
    ready, told = os.pipe()
    if (child := os.fork()) == 0:
        os.write(told, b".")
        change()
        os._exit(0)
    os.read(ready, 1)
    time.sleep(delay_s)
    os.kill(child, signal.SIGKILL)
    os.close(ready)
    os.close(told)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def main(folder: Path, count: int) -> None:
    start, other, gallery = (Gallery(folder / name) for name in ("start", "other", "gallery"))
    start.enroll("Ann", [noise_visit(1, looks=300), noise_visit(2, looks=300)])
    start.enroll("Beth", [noise_visit(3, looks=300)])
    sync(start, other)
    other.forget("Beth")
    other.enroll("Dan", [noise_visit(4, looks=300), noise_visit(5, looks=300)])
    export, visits = exported(other), [noise_visit(6, looks=300), noise_visit(7, looks=300)]
    changes = {
        "enrol": lambda: gallery.enroll("Ann", visits, replace=True),
        "rename": lambda: gallery.rename("Beth", "Elizabeth"),
        "forget": lambda: gallery.forget("Ann"),
        "import": lambda: gallery.merge(io.BytesIO(export)),
    }
    before, draw = contents(start), random.Random(0)
    for action, change in changes.items():
        shutil.copy(start.path, gallery.path)
        change()
        after, kills, window_s = contents(gallery), 0, 0.01
        while kills < count / len(changes):
            shutil.copy(start.path, gallery.path)
            killed = killed_during(change, draw.uniform(0, window_s))
            journal = Path(f"{gallery.path}-journal").exists()
            found = contents(gallery)
            assert found == after or (killed and found == before), f"a killed {action} left half of itself"
            if found == before:
                change()
                assert contents(gallery) == after
            gallery.rename("dan" if action == "import" else "beth", "Someone")
            assert not Path(f"{gallery.path}-journal").exists(), (
                "a journal of old pages outlived the next change"
            )
            window_s *= (
                1.1 if killed else 0.7
            )  # settles where kills fall all through the change, on any machine
            kills += killed
            if killed:
                print(action, "mid-write" * journal, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
