import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.records.observations import DEPTH_JOINTS
from edged.simulator import skeletons
from tests.support.cli import json_lines, write_config
from tests.support.events import named
from tests.support.sensor import walks


def test_the_same_numbers_give_the_same_walk_and_another_visit_does_not():
    np.testing.assert_array_equal(skeletons.walk(3, 1, 1), skeletons.walk(3, 1, 1))
    assert not np.allclose(skeletons.walk(3, 1, 1), skeletons.walk(3, 2, 1))


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(0, 100))
def test_anyone_stands_upright_on_the_floor(person, visit):
    heights = dict(zip(DEPTH_JOINTS, skeletons.walk(person, visit, 1)[..., 1].mean(axis=0), strict=True))
    assert (
        heights["head"]
        > heights["left_shoulder"]
        > heights["pelvis"]
        > heights["left_knee"]
        > heights["left_ankle"]
    )
    assert abs(heights["left_ankle"] + skeletons.SENSOR_HEIGHT_M) < 0.2


def test_the_shipped_prior_tells_simulated_people_apart(tmp_path, edged):
    config = write_config(tmp_path)
    for person in range(3):
        edged("-c", config, "enroll", f"P{person}", *walks(tmp_path, person))
    together = skeletons.write_stream(tmp_path / "together.jsonl", skeletons.records(range(4), 9))
    events = json_lines(edged("-c", config, "identify", together).stdout)
    assert {(event["track"], event["name"]) for event in named(events)} == {(1, "P0"), (2, "P1"), (3, "P2")}
