import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.errors import EdgedError
from edged.gallery.names import clean_name, name_key, new_stem
from tests.support.galleries import names, noise_visit

VALID_ID = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")


def test_names_are_kept_as_typed_and_get_distinct_readable_ids(gallery):
    expected = {
        "zoe": "Zoë",
        "zoe_2": "Zoe",
        "liming": "李明",
        "o_neil_jr": "O'Neil Jr.",
        "a_b": "a/b",
        "person": "+",
        "person_2": "#",
        "no": "no",
        "b_x_b": "<b>x</b>",
        "007": "007",
        "drop_table_people": "'; DROP TABLE people; --",
    }
    assert [gallery.enroll(name, [noise_visit(1)]) for name in expected.values()] == list(expected)
    assert names(gallery) == expected


@pytest.mark.parametrize(
    "again",
    ["ZOË O'NEIL", unicodedata.normalize("NFD", "Zoë O'Neil"), " zoë  o’neil ", "Ｚoë\u00a0O'Neil\u200e"],
)
def test_another_case_or_form_is_the_same_person(gallery, again):
    first = gallery.enroll("Zoë O'Neil", [noise_visit(1)])
    assert gallery.enroll(again, [noise_visit(2)]) == first
    assert names(gallery) == {first: "Zoë O'Neil"}
    assert len(gallery.get(again).visits) == 2


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "a\nb", "a\x1b[2J", "\udcff", "x" * 201])
def test_what_cannot_be_shown_is_no_name(gallery, name):
    with pytest.raises(EdgedError, match="name"):
        gallery.enroll(name, [noise_visit(1)])
    assert not gallery.path.parent.exists()


@given(st.lists(st.text(max_size=60), max_size=12))
def test_any_names_give_valid_distinct_ids(texts):
    taken = set()
    for text in texts:
        stem = new_stem(text, taken)
        assert VALID_ID.fullmatch(stem)
        assert stem not in taken
        taken.add(stem)


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=20))
def test_a_printable_name_is_accepted_and_equals_its_other_forms(name):
    assert clean_name(name) == name
    assert {name_key(unicodedata.normalize(form, name)) for form in ("NFC", "NFD", "NFKC")} == {
        name_key(name)
    }


def test_an_old_name_that_lives_on_as_an_id_catches_nobody_else(gallery):
    gallery.enroll("Ann", [noise_visit(1)])
    gallery.rename("Ann", "Beth")
    assert gallery.enroll("ann", [noise_visit(2)]) == "ann_2"
    with pytest.raises(EdgedError, match="ann_2 or Beth"):
        gallery.forget("ann")
    assert names(gallery) == {"ann": "Beth", "ann_2": "ann"}
