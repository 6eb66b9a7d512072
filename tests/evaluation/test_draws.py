from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.errors import EdgedError
from edged.evaluation.corpus import Take
from edged.evaluation.draws import Protocol, draw_households, largest_household
from edged.records.tracks import Visit


def corpus(*counts):
    return [
        Take(f"p{person}", f"v{visit}.mp4", photos=False, steps=(), visit=Visit())
        for person, count in enumerate(counts)
        for visit in range(count)
    ]


@given(
    st.lists(st.integers(1, 5), min_size=2, max_size=9),
    st.builds(
        Protocol,
        visits=st.integers(1, 6),
        draws=st.just(5),
        closed_set=st.booleans(),
        enroll=st.sampled_from(["*", "v0", "v[01]*"]),
        test=st.sampled_from(["*", "v1.mp4", "v[12]"]),
        seed=st.integers(0, 9),
    ),
)
def test_no_visit_is_both_enrolled_and_tested_and_every_resident_is_both(counts, protocol):
    takes = corpus(*counts)
    if not largest_household(takes, protocol):
        with pytest.raises(EdgedError, match="Too few people"):
            next(draw_households(takes, protocol))
        return
    for draw in draw_households(takes, protocol):
        tested = {take.person for take in draw.tests}
        for person, own in draw.enrolled.items():
            assert 1 <= len(own) <= protocol.visits
            assert not set(own) & set(draw.tests)
            assert person in tested
        assert not protocol.closed_set or tested == draw.enrolled.keys()


def test_everyone_is_a_resident_equally_often():
    draws = list(draw_households(corpus(*[2] * 12), Protocol(draws=24)))
    assert {len(draw.enrolled) for draw in draws} == {5}
    counts = Counter(person for draw in draws for person in draw.enrolled).values()
    assert len(counts) == 12
    assert set(counts) == {10}


def test_the_seed_decides_the_draws():
    takes = corpus(*[4] * 9)
    first, again, other = (list(draw_households(takes, Protocol(seed=seed))) for seed in (1, 1, 2))
    assert first == again != other


def test_a_small_corpus_keeps_one_stranger_back():
    assert len(next(draw_households(corpus(2, 2, 2), Protocol())).enrolled) == 2
    assert len(next(draw_households(corpus(2, 2, 2), Protocol(closed_set=True))).enrolled) == 3


def test_too_large_a_household_is_refused_with_the_largest_possible():
    with pytest.raises(EdgedError, match=r"at most 2, not 3.*--closed-set"):
        next(draw_households(corpus(2, 2, 2), Protocol(household=3)))


def test_a_visit_that_cannot_be_enrolled_is_still_tested():
    takes = [*corpus(1, 1), Take("p0", "dark.mp4", photos=False, steps=(), visit=None)]
    draw = next(draw_households(takes, Protocol()))
    assert draw.enrolled == {"p0": [takes[0]]}
    assert takes[2] in draw.tests
