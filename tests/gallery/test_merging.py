import contextlib
import io
import itertools
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.errors import EdgedError
from edged.gallery.store import Gallery
from tests.support.disks import MEMORY
from tests.support.galleries import exported, names, noise_visit, sync


def test_a_person_has_one_id_on_every_board(gallery, other):
    gallery.enroll("Zoë", [noise_visit(1), noise_visit(2)])
    gallery.rename("Zoë", "Zo")
    assert str(sync(gallery, other)) == "Imported: 1 person added, 2 visits added."
    assert names(other) == {"zoe": "Zo"}
    assert (other.digest(), exported(other)) == (gallery.digest(), exported(gallery))
    assert str(sync(gallery, other)) == "Nothing new to import."


def test_an_old_export_brings_nothing_back(gallery):
    gallery.enroll("Ann", [noise_visit(1)])
    gallery.enroll("Beth", [noise_visit(2), noise_visit(3)])
    gallery.enroll("Cat", [noise_visit(4)])
    old = exported(gallery)
    gallery.forget("Ann")
    gallery.forget("Beth", gallery.get("Beth").visits[0].id)
    gallery.rename("Beth", "Elizabeth")
    gallery.enroll("Cat", [noise_visit(5)], replace=True)
    before = exported(gallery)
    gallery.merge(io.BytesIO(old))
    assert exported(gallery) == before


def test_forgetting_beats_a_visit_added_elsewhere_but_not_a_fresh_enrolment(gallery, other):
    gallery.enroll("Ann", [noise_visit(1)])
    sync(gallery, other)
    gallery.forget("Ann")
    other.enroll("Ann", [noise_visit(2)])
    gallery.enroll("Ann", [noise_visit(3, looks=5)])
    sync(other, gallery)
    assert sync(gallery, other).people_forgotten == 1
    assert [visit.looks["body"] for visit in other.get("ann").visits] == [5]


def test_a_rename_wins_even_if_the_clock_went_back(gallery, other, monkeypatch):
    gallery.enroll("Zed", [noise_visit(1)])
    sync(gallery, other)
    monkeypatch.setattr("edged.gallery.store._now_ms", lambda: 0)
    other.rename("Zed", "Abe")
    assert sync(other, gallery).people_renamed == 1


@pytest.fixture
def namesakes(gallery, other):
    """The id of the later of two people called Zoë, after each board has heard of the other."""
    gallery.enroll("Zoë", [noise_visit(1)])
    other.enroll("zoë", [noise_visit(2)])
    sync(other, gallery)
    clash, moved = sync(gallery, other).warnings
    (later,) = set(names(gallery)) - {"zoe"}
    assert later in clash
    assert f"from zoe to {later}" in moved
    return later


def test_namesakes_from_two_boards_are_reported_and_kept_apart(gallery, other, namesakes):
    assert names(gallery) == names(other) == {"zoe": "Zoë", namesakes: "zoë"}
    for guess in (lambda: gallery.forget("Zoë"), lambda: gallery.enroll("Zoë", [noise_visit(3)])):
        with pytest.raises(EdgedError, match="2 people are called"):
            guess()
    gallery.rename(namesakes, "Zoë B")
    assert sync(gallery, other).warnings == ()
    assert names(other) == {"zoe": "Zoë", namesakes: "Zoë B"}


def test_a_namesake_does_not_inherit_the_id_of_someone_forgotten(gallery, other, namesakes):
    gallery.forget("zoe")
    sync(gallery, other)
    assert names(gallery) == names(other) == {namesakes: "zoë"}


def test_one_person_enrolled_on_two_boards_can_be_joined(gallery, other, namesakes):
    gallery.join("zoe", namesakes)
    sync(gallery, other)
    assert [(person.id, len(person.visits)) for person in other.people()] == [("zoe", 2)]


def test_someone_whose_visits_were_forgotten_on_two_boards_is_listed_but_not_scored(gallery, other):
    gallery.enroll("Ann", [noise_visit(1), noise_visit(2)])
    sync(gallery, other)
    for board, visit in zip((gallery, other), gallery.get("Ann").visits, strict=True):
        board.forget("Ann", visit.id)
    sync(other, gallery)
    assert (names(gallery), gallery.people()) == ({"ann": "Ann"}, [])


ACTIONS = ("enrol", "enrol", "replace", "rename", "forget", "forget visit", "join", "merge", "merge")
NAMES = ("Zoë", "ZOË", "Zoe", "Zoe 2", "+", "#")
STEPS = st.tuples(st.sampled_from(ACTIONS), st.integers(0, 2), st.sampled_from(NAMES), st.integers(0, 99))


def _apply(boards: list[Gallery], seed: int, step: tuple, forgotten: set[str]) -> None:
    action, index, name, pick = step
    board = boards[index]
    people = board.summaries()
    if action in ("enrol", "replace"):
        board.enroll(name, [noise_visit(seed, looks=1)], replace=action == "replace")
    elif action == "merge":
        sync(boards[pick % 3], board)
    elif people:
        person = people[pick % len(people)]
        if action == "rename":
            board.rename(person.id, name)
        elif action == "join":
            board.join(person.id, people[0].id)
        elif action == "forget":
            board.forget(person.id)
            forgotten.add(person.entry.uid)
        elif person.visits:
            board.forget(person.id, person.visits[0].id)
            forgotten.add(person.visits[0].id)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=8, max_size=24))
def test_any_history_on_three_boards_ends_with_one_digest(steps):
    with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
        boards = [Gallery(Path(folder, str(number))) for number in range(3)]
        forgotten: set[str] = set()
        stale = []
        for seed, step in enumerate(steps):
            stale.append(exported(boards[step[1]]))
            with contextlib.suppress(EdgedError):  # a name that is taken or ambiguous
                _apply(boards, seed, step, forgotten)

        exports = [exported(board) for board in boards]
        fresh = [Gallery(Path(folder, f"fresh{number}")) for number in range(3)]
        for board, order in zip(boards + fresh, itertools.permutations(exports), strict=True):
            for content in (*order, order[0], stale[len(stale) // 2]):
                board.merge(io.BytesIO(content))

        assert len({(board.digest(), exported(board)) for board in boards + fresh}) == 1
        people = boards[0].summaries()
        assert len({person.id for person in people}) == len(people)
        assert forgotten.isdisjoint(person.entry.uid for person in people)
        assert forgotten.isdisjoint(visit.id for person in people for visit in person.visits)
