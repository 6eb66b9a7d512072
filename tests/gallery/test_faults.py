"""The gallery loses nothing."""

import collections
import contextlib
import io
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from edged.errors import EdgedError
from edged.gallery import database
from edged.gallery.store import Gallery
from tests.support.disks import MEMORY, small_disk
from tests.support.galleries import exported, names, noise_visit
from tests.support.repository import REPOSITORY


def _changes(gallery: Gallery, export: bytes):
    return (
        lambda: gallery.enroll("Cat", [noise_visit(9, looks=900)]),
        lambda: gallery.rename("Beth", "Elizabeth"),
        lambda: gallery.forget("Beth"),
        lambda: gallery.merge(io.BytesIO(export)),
    )


@pytest.fixture
def export(other):
    other.enroll("Dan", [noise_visit(8, looks=900)])
    return exported(other)


def _household(gallery: Gallery) -> Gallery:
    gallery.enroll("Ann", [noise_visit(1, looks=300), noise_visit(2)])
    gallery.enroll("Beth", [noise_visit(3, looks=300)])
    return gallery


def test_200_kills_leave_each_change_whole_or_undone():
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        command = [sys.executable, "-m", "tests.gallery.kills", folder, "200"]
        result = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    kills = collections.Counter(result.stdout.split())
    assert all(kills[action] >= 20 for action in ("enrol", "rename", "forget", "import")), kills
    assert kills["mid-write"] >= 20, kills


def test_a_full_disk_is_named_and_nothing_is_lost(tmp_path, export):
    with small_disk(tmp_path / "disk", "1m"):
        gallery = _household(Gallery(tmp_path / "disk" / "gallery.sqlite"))
        before = exported(gallery)
        ballast = tmp_path / "disk" / "ballast"
        for free in (0, 8192, 65536):  # no room for the journal, for all of the journal, and for the visit
            ballast.write_bytes(b"")
            ballast.write_bytes(bytes(shutil.disk_usage(ballast).free - free))
            changes = _changes(gallery, export)
            for change in changes[::3] if free else changes:
                with pytest.raises(EdgedError, match=r"No space left.*Free some space"):
                    change()
                assert exported(gallery) == before
        ballast.unlink()
        for change in changes[::2]:
            change()
        assert set(names(gallery)) == {"ann", "cat"}


def test_a_read_only_disk_can_be_read_and_is_named_on_writing(tmp_path, export):
    with small_disk(tmp_path / "disk", "4m") as freeze:
        gallery = _household(Gallery(tmp_path / "disk" / "gallery.sqlite"))
        before = exported(gallery)
        freeze()
        unborn = Gallery(tmp_path / "disk" / "new" / "gallery.sqlite")
        for change in (*_changes(gallery, export), _changes(unborn, export)[0]):
            with pytest.raises(EdgedError, match="Read-only file system"):
                change()
        assert exported(gallery) == before


def test_writers_in_several_processes_and_threads_all_get_through(gallery):
    program = (
        "import sys, pathlib; from tests.support.galleries import *\n"
        "gallery, first = Gallery(pathlib.Path(sys.argv[1])), int(sys.argv[2])\n"
        "print(flush=True); input()\n"
        "for n in range(first, first + 10):\n"
        "    gallery.enroll('Ann', [noise_visit(n)])\n"
        "    gallery.forget(gallery.enroll(str(n), [noise_visit(n)]))"
    )
    with contextlib.ExitStack() as stack:
        options = {"cwd": REPOSITORY, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        writers = [
            stack.enter_context(
                subprocess.Popen([sys.executable, "-c", program, gallery.path, first], **options)
            )
            for first in ("100", "200")
        ]
        for writer in writers:
            writer.stdout.readline()
        with ThreadPoolExecutor(5) as pool:
            ends = [pool.submit(writer.communicate, b"\n") for writer in writers]
            list(pool.map(lambda seed: gallery.enroll("ANN", [noise_visit(seed)]), range(10)))
            [end.result() for end in ends]
    assert [writer.returncode for writer in writers] == [0, 0]
    assert [(person.id, len(person.visits)) for person in gallery.people()] == [("ann", 30)]


def test_a_writer_that_never_lets_go_is_named(gallery, monkeypatch):
    _household(gallery)
    monkeypatch.setattr(database, "BUSY_S", 0.05)
    with database.writing(gallery.path), pytest.raises(EdgedError, match="Another command"):
        gallery.rename("Ann", "Anne")


def _pragma(statement: str):
    def spoil(path: Path) -> None:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)

    return spoil


def _edit(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def _flip_a_measurement(content: bytes) -> bytes:
    measured = noise_visit(1, looks=300)[0].body.values[150, 0].tobytes()
    return content.replace(measured, bytes([measured[0] ^ 1]) + measured[1:])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (_edit(lambda _: b""), "damaged"),
        (_edit(lambda _: b"not a database\n" * 500), "damaged"),
        (_edit(lambda content: content[: len(content) // 2]), "damaged"),
        (_edit(lambda content: content[:65536] + bytes(4096) + content[69632:]), "damaged"),
        (_edit(_flip_a_measurement), "damaged in one visit of Ann"),
        (_pragma("PRAGMA application_id = 0"), "not a gallery"),
        (_pragma("PRAGMA user_version = 2"), "newer edged"),
    ],
    ids=["emptied", "text", "cut off", "zeroed page", "flipped bit", "another program's", "newer"],
)
def test_a_damaged_or_newer_file_is_reported_and_never_written(gallery, export, spoil, words):
    spoil(_household(gallery).path)
    spoilt = gallery.path.read_bytes()
    for action in (*_changes(gallery, export), gallery.people, gallery.verify, lambda: exported(gallery)):
        with pytest.raises(EdgedError, match=words):
            action()
    assert [path.read_bytes() for path in gallery.path.parent.iterdir()] == [spoilt]


def test_one_damaged_visit_can_be_forgotten_to_save_the_rest(gallery):
    _edit(_flip_a_measurement)(_household(gallery).path)
    with pytest.raises(EdgedError) as caught:
        gallery.verify()
    gallery.forget("Ann", str(caught.value).rpartition("--visit ")[2][:32])
    assert [len(person.visits) for person in gallery.people()] == [1, 1]


def test_garbling_any_byte_gives_the_true_measurements_or_a_plain_error(gallery):
    gallery.enroll("Ann", [noise_visit(1, looks=2)])
    whole, draw, refused = gallery.path.read_bytes(), random.Random(0), 0
    for place in draw.sample([index for index, byte in enumerate(whole) if byte], 400):
        gallery.path.write_bytes(whole[:place] + bytes([draw.randrange(256)]) + whole[place + 1 :])
        try:
            gallery.verify()
            (person,) = gallery.people()
        except EdgedError:
            refused += 1
        else:
            assert person.name == "Ann"
            assert (person.visits[0].visit.body.values == noise_visit(1, looks=2)[0].body.values).all()
    assert refused > 200
