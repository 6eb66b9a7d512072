import io
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from edged.config import IdentityConfig
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.identity import household, stored
from edged.identity.stored import keep_sums, load_household
from edged.records.observations import FACE_NETWORK
from edged.records.tracks import Series, Visit
from edged.simulator import skeletons
from tests.support.cli import write_config
from tests.support.galleries import DAY, exported
from tests.support.walks import drawn_walk

DEFAULT = IdentityConfig()
CLEAR_VIEW = (80, 0.2, 0, 5, 25, 0.5, 0.3)


@pytest.fixture
def gallery(tmp_path):
    gallery = Gallery(tmp_path / "state" / "gallery.sqlite")
    for number, name in enumerate(("Ann", "Ben")):
        embedding = np.random.default_rng(number).normal(0, 0.1, 128)
        face = Series(FACE_NETWORK, np.zeros(1), np.array([[*embedding, *CLEAR_VIEW]], np.float32))
        gallery.enroll(name, [(Visit(drawn_walk(number, 0), face), DAY), (Visit(drawn_walk(number, 1)), DAY)])
    return gallery


@pytest.fixture
def summed(monkeypatch):
    """The visits that have been summed up for a household."""
    visits, summarise = [], household.summarise
    monkeypatch.setattr(
        household, "summarise", lambda *given: (visits.append(given[0]), summarise(*given))[1]
    )
    return visits


def spelled(fitted):
    return {
        (visit, block): (each.mean.tolist(), each.variance.tolist(), each.trust, each.leniency)
        for visit, statistics in fitted.visits.items()
        for block, each in statistics.items()
    }


def change(gallery, statement):
    with closing(sqlite3.connect(gallery.path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize("cues", [("body", "face"), ("body",), ("face",)])
def test_kept_sums_give_the_very_same_household_without_summing(gallery, summed, cues):
    settings = IdentityConfig(cues=cues)
    afresh = load_household(gallery, settings)
    keep_sums(gallery)
    recalled = load_household(gallery, settings)
    assert len(summed) == 4
    assert spelled(recalled) == spelled(afresh) != {}
    assert recalled.with_faces == ("face" in cues)


def test_the_published_rules_sum_up_in_their_own_way(gallery):
    afresh = load_household(gallery, IdentityConfig(model="shared"))
    keep_sums(gallery)
    assert spelled(load_household(gallery, IdentityConfig(model="shared"))) == spelled(afresh)


def test_sums_made_by_other_code_are_not_used_and_are_then_replaced(gallery, summed, monkeypatch):
    keep_sums(gallery)
    monkeypatch.setattr(stored, "_method", lambda: 7)
    load_household(gallery, DEFAULT)
    assert len(summed) == 4
    keep_sums(gallery)
    load_household(gallery, DEFAULT)
    assert len(summed) == 4


def test_damaged_sums_are_worked_out_again(gallery):
    afresh = load_household(gallery, DEFAULT)
    keep_sums(gallery)
    change(gallery, "UPDATE sums SET data = zeroblob(length(data))")
    assert spelled(load_household(gallery, DEFAULT)) == spelled(afresh)


def test_a_damaged_visit_is_reported_although_its_sums_are_kept(gallery):
    keep_sums(gallery)
    change(gallery, "UPDATE series SET data = zeroblob(length(data)) WHERE cue = 'face'")
    with pytest.raises(EdgedError, match="damaged"):
        load_household(gallery, DEFAULT)


def test_loading_writes_nothing_and_sums_reach_no_export(gallery):
    before, export = gallery.path.read_bytes(), exported(gallery)
    load_household(gallery, DEFAULT)
    assert gallery.path.read_bytes() == before
    keep_sums(gallery)
    assert exported(gallery) == export
    kept = gallery.path.read_bytes()
    keep_sums(gallery)
    assert gallery.path.read_bytes() == kept != before


def test_no_byte_of_the_sums_outlasts_forgetting(gallery):
    keep_sums(gallery)
    sums = gallery.sums(stored._method())
    own = {visit.id: sums[visit.id] for visit in gallery.get("Ann").visits}
    traces = [data[start : start + 16] for data in own.values() for start in (24, 120, 240)]
    assert any(trace in gallery.path.read_bytes() for trace in traces)
    gallery.forget("Ann")
    gallery.keep_sums(stored._method(), own)  # as a command would that summed them up just before
    left = b"".join(path.read_bytes() for path in gallery.path.parent.iterdir())
    assert [trace for trace in traces if trace in left] == []
    assert len(gallery.sums(stored._method())) == 2


def test_enroll_and_import_keep_the_sums(gallery, tmp_path, edged, summed):
    (export := tmp_path / "people.edged").write_bytes(exported(gallery))
    config = write_config(tmp_path / "other")
    other = Gallery(tmp_path / "other" / "state" / "gallery.sqlite")
    edged("-c", config, "people", "import", export)
    assert len(load_household(other, DEFAULT).visits) == 4
    edged("-c", config, "enroll", "Cy", skeletons.write_walk(tmp_path / "walk.jsonl", 5))
    assert len(load_household(other, DEFAULT).visits) == 5
    assert summed == []


def test_an_imported_visit_whose_times_run_backwards_can_be_summed_up(gallery, tmp_path):
    walk = drawn_walk(3, 0)
    gallery.enroll("Cy", [(Visit(replace(walk, t=walk.t[::-1])), DAY)])
    other = Gallery(tmp_path / "other.sqlite")
    other.merge(io.BytesIO(exported(gallery)))
    keep_sums(other)
    assert load_household(other, DEFAULT).names == ("Ann", "Ben", "Cy")
