from dataclasses import replace

import numpy as np
import pytest

from edged.profiles.catalogue import shipped_cues
from edged.records.observations import DEPTH_SENSOR
from tests.support import walks
from tests.support.walks import drawn_walk

WALK = drawn_walk(1, 0, 6.0)


def summary_of(walk, batch=1000):
    summary = shipped_cues()[DEPTH_SENSOR].start()
    for start in range(0, len(walk.t), batch):
        summary.add(walk.t[start : start + batch], walk.values[start : start + batch])
    return summary


def changed(change, walk=WALK):
    return summary_of(change(walk, np.random.default_rng(0)))


def apart(one, other):
    return np.mean((one.mean - other.mean) ** 2 / one.variance)


@pytest.mark.parametrize("change", [walks.as_recorded, walks.flickering])
@pytest.mark.parametrize("batch", [1, 7])
def test_batches_make_no_difference(change, batch):
    walk = change(WALK, np.random.default_rng(0))
    whole, pieces = summary_of(walk).statistics(), summary_of(walk, batch).statistics()
    assert whole.keys() == pieces.keys()
    for name, each in whole.items():
        np.testing.assert_allclose(pieces[name].mean, each.mean, atol=1e-9)
        np.testing.assert_allclose(pieces[name].variance, each.variance)


def test_place_and_heading_say_nothing():
    plain, turned = (changed(each).statistics()["depth.walk"] for each in (walks.as_recorded, walks.turned))
    np.testing.assert_allclose(turned.mean, plain.mean, atol=1e-6)


@pytest.mark.parametrize("change", [walks.at_5_fps, walks.at_30_fps])
def test_the_frame_rate_neither_adds_nor_takes_certainty(change):
    plain, other = (changed(each).statistics()["depth.walk"] for each in (walks.as_recorded, change))
    assert other.variance.mean() == pytest.approx(plain.variance.mean(), rel=0.15)
    assert apart(plain, other) < 0.3


def test_the_variance_falls_with_walking_and_never_below_a_visits():
    variances = [
        summary_of(drawn_walk(1, 0, each)).statistics()["depth.walk"].variance for each in (1, 4, 30)
    ]
    assert (variances[0] > variances[1]).all()
    np.testing.assert_allclose(variances[2], 1, rtol=1e-5)


def test_standing_still_is_worth_one_look():
    still = changed(walks.standing_still)
    glance = summary_of(replace(WALK, t=WALK.t[:1], values=WALK.values[:1]))
    assert still.statistics()["depth.stand"].variance == pytest.approx(
        glance.statistics()["depth.stand"].variance
    )
    assert still.lack() == "has not walked in view yet"


def test_a_repeated_frame_is_one_look():
    summary = summary_of(replace(WALK, t=WALK.t[:1], values=WALK.values[:1]))
    before = summary.statistics()["depth.stand"]
    for days in range(1, 4):
        summary.add(days * 86400 + np.arange(1000) / 15, np.repeat(WALK.values[:1], 1000, axis=0))
    np.testing.assert_allclose(summary.statistics()["depth.stand"].variance, before.variance)


@pytest.mark.parametrize(
    ("change", "best"),
    [
        (walks.flickering, "depth.walk"),
        (walks.without("hand", "foot"), "depth.plain_walk"),
        (walks.without("left_elbow", "left_wrist", "left_hand"), "depth.armless_walk"),
        (walks.without("head", "neck", "spine", "pelvis"), "depth.limbs_walk"),
        (walks.seated, "depth.trunk"),
        (walks.without("knee", "ankle", "foot"), "depth.trunk"),
        (walks.without("pelvis", "hip", "knee", "ankle", "foot"), "depth.shoulders"),
    ],
)
def test_hidden_joints_and_chairs_drop_blocks_and_poison_none(change, best):
    plain, found = summary_of(WALK).statistics(), changed(change).statistics()
    assert next(iter(found)) == best
    assert all(apart(plain[name], each) < 0.5 for name, each in found.items())


@pytest.mark.parametrize("value", [np.nan, 0.0])
def test_a_skeleton_with_no_shape_gives_nothing_that_is_not_finite(value):
    summary = summary_of(replace(WALK, values=np.full_like(WALK.values, value)))
    assert all(np.isfinite(each.mean).all() for each in summary.statistics().values())
    assert summary.lack()


def test_a_few_garbled_frames_hardly_move_the_mean():
    values = WALK.values.copy()
    values[::15] += np.random.default_rng(0).normal(0, 0.15, values[::15].shape)
    garbled = summary_of(replace(WALK, values=values)).statistics()["depth.walk"]
    assert apart(summary_of(WALK).statistics()["depth.walk"], garbled) < 0.1
