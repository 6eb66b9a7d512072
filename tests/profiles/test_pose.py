import numpy as np
import pytest

from edged.perception import Perception
from edged.profiles.catalogue import shipped_cues
from edged.profiles.pose import _OTHER_SIDE, ANKLE, measure
from edged.records.observations import POSE_NETWORK
from edged.simulator.cast import MIDDLING
from edged.simulator.play import Play, Walk
from tests.support.models import networks


@pytest.fixture(scope="module")
def walk():
    crossing = Walk.through(MIDDLING, [(-1.5, 0), (1.5, 0)])
    perception = Perception(networks, ("body",))
    tracks = [perception.see(frame) for frame in Play([crossing], crossing.end_s, 640, 360)]
    return max((track.visit().body for each in tracks for track in each or ()), key=lambda body: len(body.t))


def summary_of(t, values):
    summary = shipped_cues()[POSE_NETWORK].start()
    summary.add(t, values)
    return summary


def test_a_walk_across_the_picture_shows_carriage(walk):
    summary = summary_of(walk.t, walk.values)
    assert list(summary.statistics()) == ["pose.walk", "pose.stand"]
    assert summary.lack() is None


def test_size_place_and_direction_say_nothing(walk):
    other = walk.values[:, _OTHER_SIDE] * (-2.5, 2.5, 2.5, 1, -1, 1, 1) + (900, 40, 0, 0, 0, 0, 0)
    np.testing.assert_allclose(measure(other).features, measure(walk.values).features, atol=1e-6)


def _feet_out_of_view(values):
    values[:, ANKLE:, 3] = 0


def _lying(values):
    values[..., :2] = values[..., 1::-1].copy()


def _collapsed(values):
    values[..., :3] = values[..., 4:] = 0


@pytest.mark.parametrize("change", [_feet_out_of_view, _lying, _collapsed])
def test_a_figure_that_is_not_whole_and_upright_is_not_measured(walk, change):
    values = walk.values.copy()
    change(values)
    summary = summary_of(walk.t, values)
    assert summary.statistics() == {}
    assert summary.lack() == "is not standing in view from head to foot"
