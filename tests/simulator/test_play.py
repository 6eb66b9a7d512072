import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edged.errors import EdgedError
from edged.simulator.cast import CHILD, HOUSEHOLD, MIDDLING
from edged.simulator.gait import posture
from edged.simulator.play import Play, Walk
from edged.sources.live import SourceEnded
from edged.sources.recordings import open_recording
from edged.vision.crops import Crop
from edged.vision.detectors import detect
from edged.vision.pose import crop_for, read_pose
from tests.support.models import networks

ACROSS = Walk.through(MIDDLING, [(-3.6, 0), (3.6, 0)], start_s=1)


@given(st.floats(0, 50), st.floats(0, 1))
def test_walking_keeps_the_lengths_of_limbs(walked_m, effort):
    joints, build = posture(CHILD.build, walked_m, effort), CHILD.build
    for start, end, length in (("hip", "knee", build.thigh), ("elbow", "wrist", build.forearm)):
        assert np.linalg.norm(joints[f"left_{start}"] - joints[f"left_{end}"]) == pytest.approx(length)


@settings(max_examples=30)
@given(st.floats(0, ACROSS.end_s + 1))
def test_the_truth_is_where_the_picture_changes(t):
    play = Play([ACROSS], 10, 480, 270)
    # The threshold leaves out the shadow.
    rows, columns = np.nonzero(np.abs(play.picture(t).astype(int) - play.picture(0)).max(axis=2) > 80)
    box = play.truth(t).get(MIDDLING.name)
    if box is None:
        assert len(rows) < 500
    elif 0.05 < box.x < 0.8:
        drawn = (columns.min() / 480, rows.min() / 270, np.ptp(columns) / 480, np.ptp(rows) / 270)
        assert box == pytest.approx(drawn, abs=0.05)


def test_the_nearer_figure_hides_the_farther_whatever_their_order():
    near, far = (Walk(figure, ((0, 0, z), (1, 0, z))) for figure, z in ((MIDDLING, 0.5), (CHILD, -0.5)))
    chest = np.s_[230:260, 470:490]
    for walks in ([near, far], [far, near]):
        np.testing.assert_array_equal(Play(walks, 1).picture(0)[chest], Play([near], 1).picture(0)[chest])


@pytest.mark.parametrize("figure", [*HOUSEHOLD, MIDDLING], ids=lambda figure: figure.name)
@pytest.mark.parametrize("toward", [(0, 1), (1, 0), (0, -1)], ids=["front", "side", "back"])
def test_the_real_networks_find_the_joints_of_a_figure(figure, toward):
    play = Play([Walk.through(figure, [(0, 0), toward])], 1, 540, 540)
    image, box = play.picture(0.5), play.truth(0.5)[figure.name]
    person = detect(networks().pose_detector, image, Crop.whole(image))[0]
    pose = read_pose(networks().pose_landmarks, image, crop_for(person))
    assert pose.presence > 0.9
    assert pose.points[:, 1].max() / 540 == pytest.approx(box.y + box.height, abs=0.05)


def test_a_video_holds_the_same_frames(tmp_path):
    play = Play([ACROSS], 3, 320, 180, fps=5, noise=1)
    read = [(frame.t, frame.image) for frame in open_recording(play.write_video(tmp_path / "play.mp4"))]
    for (t, image), drawn in zip(read, play, strict=True):
        assert t == pytest.approx(drawn.t)
        assert np.abs(image.astype(int) - drawn.image).mean() < 5


def test_a_video_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(EdgedError, match="Cannot write"):
        Play([], 1).write_video(tmp_path / "nowhere" / "play.mp4")


def test_the_live_camera_ends_unless_it_loops():
    play = Play([], 0.2, 160, 90)
    ending, looping = play.live(), play.live(loop=True)
    with pytest.raises(SourceEnded):
        list(map(ending.read, itertools.repeat(5, 100)))
    assert looping.read(30, not_before=0.5).t >= 0.5
