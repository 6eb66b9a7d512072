import os
import random
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.records.tracks import Visit
from tests.support.disks import MEMORY
from tests.support.galleries import DAY, exported, names, noise_visit, sync


@pytest.mark.parametrize("lazy", [False, True])
def test_a_visit_comes_back_as_it_went_in(gallery, lazy):
    visit, date = noise_visit(1)
    visit.body.values[3, 4] = np.nan
    gallery.enroll("Ann", [(visit, date), (replace(visit, face=None, body=noise_visit(2)[0].body), date)])
    (person,) = Gallery(gallery.path).people(lazy=lazy)
    (stored,) = [each for each in person.visits if each.visit.face]
    assert (person.id, person.name, len(person.visits), stored.date) == ("ann", "Ann", 2, DAY)
    for ours, theirs in ((stored.visit.body, visit.body), (stored.visit.face, visit.face)):
        assert ours.network == theirs.network
        np.testing.assert_array_equal(ours.t, theirs.t)
        np.testing.assert_array_equal(ours.values, theirs.values)


def test_reading_and_mistakes_make_no_file(gallery, other):
    assert (gallery.people(), gallery.summaries(), gallery.find("Ann")) == ([], [], None)
    gallery.verify()
    sync(other, gallery)
    for mistake in (
        lambda: gallery.forget("Ann"),
        lambda: gallery.rename("Ann", "Beth"),
        lambda: gallery.enroll("Ann", [(Visit(), DAY)]),
    ):
        with pytest.raises(EdgedError):
            mistake()
    assert not gallery.path.parent.exists()


def test_nothing_is_written_unless_something_changes(gallery):
    gallery.enroll("Ann", [noise_visit(1)])
    before = gallery.revision(), gallery.path.parent.stat().st_mtime_ns
    gallery.people()
    gallery.verify()
    sync(gallery, gallery)
    gallery.enroll("Ann", [noise_visit(1)])
    gallery.rename("Ann", "Ann")
    assert (gallery.revision(), gallery.path.parent.stat().st_mtime_ns) == before


def test_every_change_has_a_new_revision_and_digest(gallery):
    watcher = Gallery(gallery.path)
    seen = [(watcher.revision(), watcher.digest())]
    for number in range(20):
        gallery.rename("ann", f"Ann {number}") if number else gallery.enroll("Ann", [noise_visit(1)])
        seen.append((watcher.revision(), watcher.digest()))
    assert [len(set(column)) for column in zip(*seen, strict=True)] == [21, 21]


def test_only_the_owner_can_read_it(gallery):
    gallery.enroll("Ann", [noise_visit(1)])
    assert [path.stat().st_mode & 0o777 for path in (gallery.path.parent, gallery.path)] == [0o700, 0o600]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_enrols_belongs_to_the_service(gallery, tmp_path):
    os.chown(tmp_path, 1234, 1235)
    gallery.enroll("Ann", [noise_visit(1), noise_visit(2)])
    gallery.forget("Ann")
    assert {(path.stat().st_uid, path.stat().st_gid) for path in tmp_path.rglob("*")} == {(1234, 1235)}


def test_replace_starts_afresh_and_keeps_the_id(gallery):
    gallery.enroll("Ann", [noise_visit(1), noise_visit(2)])
    gallery.rename("Ann", "Beth")
    assert gallery.enroll("Beth", [noise_visit(3, looks=7)], replace=True) == "ann"
    assert [visit.looks for visit in gallery.get("Beth").visits] == [{"body": 7, "face": 2}]


def test_a_rename_cannot_take_a_name_but_can_mend_its_case(gallery):
    gallery.enroll("ann", [noise_visit(1)])
    gallery.enroll("Beth", [noise_visit(2)])
    with pytest.raises(EdgedError, match="enrolled already"):
        gallery.rename("Beth", "ANN")
    gallery.rename("ann", "Ann")
    assert names(gallery) == {"ann": "Ann", "beth": "Beth"}


def test_a_misspelt_name_is_met_with_the_nearest(gallery):
    gallery.enroll("Annabel", [noise_visit(1)])
    with pytest.raises(EdgedError, match="Did you mean Annabel"):
        gallery.forget("Anabel")


def test_visits_are_forgotten_one_by_one_and_the_person_with_the_last(gallery):
    gallery.enroll("Ann", [noise_visit(1), noise_visit(2)])
    gallery.enroll("Beth", [noise_visit(3)])
    first, second = (visit.id for visit in gallery.get("Ann").visits)
    for wrong in ("", gallery.get("Beth").visits[0].id):
        with pytest.raises(EdgedError, match="no visit"):
            gallery.forget("Ann", wrong)
    gallery.forget("Ann", first[:8])
    assert [visit.id for visit in gallery.get("Ann").visits] == [second]
    gallery.forget("Ann", second)
    assert names(gallery) == {"beth": "Beth"}


def test_a_lazy_visit_is_empty_once_forgotten(gallery):
    gallery.enroll("Ann", [noise_visit(1)])
    (person,) = gallery.people(lazy=True)
    gallery.forget("Ann")
    assert person.visits[0].visit.body is None


@pytest.mark.parametrize("how", ["forget", "import"])
def test_no_byte_of_a_forgotten_person_is_left(gallery, other, how):
    traces = [b"Wilhelmina", b"wilhelmina", b"Quackenbush"]
    for seed in range(60):
        visit = noise_visit(seed, looks=1 + seed % 23)
        gallery.enroll(f"Resident {seed}" if seed % 4 else "Wilhelmina", [visit])
        if seed % 4 == 0:
            measured = visit[0].body.values.tobytes() + visit[0].face.values.tobytes()
            traces += [measured[start : start + 16] for start in range(0, len(measured) - 16, 200)]
    gallery.rename("Wilhelmina", "Quackenbush")
    assert sum(trace in gallery.path.read_bytes() for trace in traces) > 0.9 * len(traces)

    if how == "forget":
        gallery.forget("Quackenbush")
    else:
        sync(gallery, other)
        other.forget("Quackenbush")
        sync(other, gallery)
    left = b"".join(path.read_bytes() for path in gallery.path.parent.iterdir()) + exported(gallery)
    assert [trace for trace in traces if trace in left] == []
    assert len(gallery.people()) == 45


def test_no_copy_is_left_where_sqlite_moved_a_row(monkeypatch):
    """With these ids and lengths, SQLite 3.40 leaves a copy of person 37 that deleting does not zero."""
    draw = random.Random(1)
    monkeypatch.setattr("edged.gallery.rows.new_id", lambda: draw.randbytes(16).hex())
    everyone = [f"Name{n:03}Z" + "x" * (n * 37 % 150) for n in range(80)]
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        gallery = Gallery(Path(folder, "gallery.sqlite"))
        for seed, name in enumerate(everyone):
            gallery.enroll(name, [noise_visit(seed, looks=1)])
        for name in everyone[:40]:
            gallery.forget(name)
            assert name[:8].encode() not in gallery.path.read_bytes()
