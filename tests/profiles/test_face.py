import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.profiles.face import OTHER_DAY, FaceCue
from tests.support.faces import FAR, face_looks

CUE = FaceCue()


def summary_of(*looks):
    summary, values = CUE.start(), np.concatenate(looks)
    summary.add(np.arange(len(values), dtype=float), values)
    return summary


def statistic(*looks):
    return summary_of(*looks).statistics()["face"]


def likeness(one, other):
    first, second = (each.mean / np.sqrt(CUE.prior["between"]) for each in (one, other))
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_a_repeated_frame_adds_nothing():
    look = face_looks(1, **FAR)
    once, often = statistic(look), statistic(*[look] * 500)
    np.testing.assert_allclose(often.mean, once.mean)
    np.testing.assert_allclose(often.variance, once.variance)


def test_new_views_lower_the_variance_but_never_remove_it():
    one, some, many = (
        np.median([statistic(face_looks(person, count=n, **FAR)).variance for person in range(20)])
        for n in (1, 6, 100)
    )
    assert one > 1.2 * max(some, many)
    assert min(some, many) > 2 * OTHER_DAY


def test_memory_is_bounded_however_long_the_visit():
    short, long = (len(pickle.dumps(summary_of(face_looks(1, count=n, **FAR)))) for n in (50, 2000))
    assert long == short


def test_a_late_clear_look_is_not_drowned_by_many_poor_ones():
    poor = face_looks(1, count=300, **FAR)
    assert statistic(poor, face_looks(1, 1)).variance.mean() < 0.75 * statistic(poor).variance.mean()


def test_one_lucky_frame_does_not_outweigh_a_track():
    track = statistic(face_looks(1, count=8, yaw=25.0), face_looks(2))
    assert likeness(track, statistic(face_looks(1, 1))) > 0.8
    assert likeness(track, statistic(face_looks(2, 1))) < 0.4


def test_poor_looks_at_different_people_do_not_resemble_each_other():
    pairs = [(statistic(face_looks(n, **FAR)), statistic(face_looks(n + 50, **FAR))) for n in range(50)]
    assert abs(np.mean([likeness(*pair) for pair in pairs])) < 0.05


def test_a_hopeless_look_is_no_evidence_and_says_why():
    summary = summary_of(face_looks(1, size=10.0, sharpness=0.02, presence=2.0, brightness=0.1))
    assert summary.statistics() == {}
    assert summary.lack() == "the face is too small"


@pytest.mark.parametrize(
    ("conditions", "lack"),
    [
        ({}, None),
        ({"size": 20.0, "presence": 15.0}, "the face is too small"),
        ({"yaw": -70.0, "presence": 15.0}, "the face is turned away"),
        ({"pitch": 60.0, "presence": 15.0}, "the head is bowed"),
        ({"brightness": 0.05, "presence": 15.0}, "the face is too dark"),
    ],
)
def test_the_worst_flaw_is_named(conditions, lack):
    assert summary_of(face_looks(1, **conditions)).lack() == lack


def test_a_look_that_is_not_finite_is_passed_over():
    broken = face_looks(1, 1)
    broken[0, 3] = np.nan
    np.testing.assert_array_equal(statistic(broken, face_looks(1)).mean, statistic(face_looks(1)).mean)


@given(st.lists(st.floats(-1e4, 1e4, width=32), min_size=7, max_size=7), st.integers(1, 10))
def test_any_conditions_give_finite_statistics_in_any_batches(conditions, cut):
    looks = face_looks(1, count=10, **FAR)
    looks[::2, -7:] = conditions
    summary = summary_of(looks[:cut])
    summary.add(np.arange(10.0)[cut:], looks[cut:])
    parts, whole = summary.statistics()["face"], statistic(looks)
    assert np.isfinite(whole.mean).all()
    assert (whole.variance > 0).all()
    np.testing.assert_allclose(parts.mean, whole.mean, atol=1e-9)
