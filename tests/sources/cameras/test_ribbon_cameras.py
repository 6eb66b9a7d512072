import signal
import subprocess
import sys
import threading
import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edged.sources.cameras import picam
from edged.sources.live import CameraError
from tests.support.cameras import first_frame, is_running, read_until_it_fails
from tests.support.waiting import wait_for

PROGRAM = {"picam": "rpicam-vid", "jetson": "gst-launch-1.0"}


@pytest.mark.parametrize("kind", PROGRAM)
def test_pictures_keep_their_levels_and_colours(kind, programs, camera):
    programs.install(PROGRAM[kind])
    source = camera(kind)
    for _ in range(3):
        image = first_frame(source).image
        assert image.shape == (144, 256, 3)
        np.testing.assert_allclose(
            image[[100, 100, 4], [60, 200, 4]], [[16] * 3, [235] * 3, [0, 0, 255]], atol=2
        )


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_any_full_range_colour_is_converted_without_clipping(colour):
    y, v, u = cv2.cvtColor(np.uint8([[colour]]), cv2.COLOR_BGR2YCrCb)[0, 0]
    exact = cv2.cvtColor(np.uint8([[[y, v, u]]]), cv2.COLOR_YCrCb2BGR)[0, 0]
    np.testing.assert_allclose(
        picam.to_bgr(np.uint8([[y, y], [y, y], [u, v]]))[0, 0], exact.astype(int), atol=2
    )


def test_a_width_that_would_be_padded_is_not_asked_for(programs, camera):
    programs.install("libcamera-vid")
    source = camera("picam", width=800, height=600)
    first_frame(source)
    image = first_frame(source).image
    assert image.shape == (576, 768, 3)
    assert (image[20:, :384] == 16).all()


@given(st.integers(64, 4096), st.integers(64, 4096))
def test_any_size_becomes_an_unpadded_one_of_the_same_shape(width, height):
    across, down = picam.unpadded_size(width, height)
    assert (across % 128, down % 2) == (0, 0)
    assert abs(across - width) <= 64
    assert abs(down - across * height / width) <= 1


def test_the_sensor_is_read_with_its_whole_view(programs, camera):
    programs.install("rpicam-vid")
    first_frame(camera("picam"))
    assert programs.last_run()["arguments"][-2:] == ["--mode", "2304:1296"]


@pytest.mark.parametrize(("width", "fps", "chosen"), [(640, 15, 1640), (1920, 15, 3280), (1920, 30, 1640)])
def test_the_cheapest_whole_mode_that_is_fast_enough_is_chosen(width, fps, chosen):
    module_2 = [
        picam.Mode(640, 480, 206.65, 1280 * 960),
        picam.Mode(1640, 1232, 41.85, 3280 * 2464),
        picam.Mode(1920, 1080, 47.57, 1920 * 1080),
        picam.Mode(3280, 2464, 21.19, 3280 * 2464),
    ]
    assert picam.widest_mode(module_2, width, fps).width == chosen


@pytest.mark.parametrize(("rotate", "corner"), [(90, (4, -4)), (180, (-4, -4)), (270, (-4, 4))])
def test_rotate_turns_the_picture_clockwise(rotate, corner, programs, camera):
    programs.install("gst-launch-1.0")
    image = first_frame(camera("jetson", rotate=rotate)).image
    assert image.shape[:2] == ((144, 256) if rotate == 180 else (256, 144))
    assert image[corner].tolist() == [0, 0, 255]


@pytest.mark.parametrize(
    ("kind", "fault", "cause"),
    [
        ("picam", "absent", "no camera is detected"),
        ("picam", "busy", "another program is using"),
        ("picam", "odd", "status 255.*something nobody has seen"),
        ("picam", "timeout", "sensor does not answer"),
        ("picam", "stuck", "sends no frames"),
        ("jetson", "absent", "no camera is detected"),
        ("jetson", "no-daemon", "Argus daemon cannot be reached"),
        ("jetson", "no-plugin", "plugins are missing"),
        ("jetson", "no-group", "groups video and render"),
        ("jetson", "ends", "capture ended"),
        ("jetson", "loop", "sends no frames.*restart nvargus-daemon"),
    ],
)
def test_a_fault_gives_its_cause_and_leaves_no_process(kind, fault, cause, programs, camera, impatient):
    programs.install(PROGRAM[kind])
    programs.fault(fault)
    with pytest.raises(CameraError, match=cause):
        read_until_it_fails(camera(kind))
    assert not is_running(programs.last_run()["pid"])


@pytest.mark.parametrize("kind", PROGRAM)
def test_a_missing_program_says_what_to_install(kind, programs, camera):
    with pytest.raises(CameraError, match="sudo apt install"):
        camera(kind)


def test_a_slow_reader_gets_the_newest_frame_and_the_rest_are_never_converted(programs, camera, monkeypatch):
    converted = []
    monkeypatch.setattr(picam, "to_bgr", converted.append)
    programs.install("rpicam-vid")
    programs.fault("fast")
    source = camera("picam", fps=100)
    first_frame(source)
    while source.dropped < 30:
        asleep_t = time.monotonic() - source.started
        time.sleep(1)
        frame = first_frame(source)
    assert frame.t > asleep_t + 0.3
    assert not converted
    frame.decode()
    assert len(converted) == 1


def test_frames_that_were_not_wanted_do_not_count_as_dropped(programs, camera):
    programs.install("rpicam-vid")
    source = camera("picam")
    wanted_t = first_frame(source).t + 1
    dropped = source.dropped
    frame = first_frame(source, wanted_t)
    assert frame.t >= wanted_t
    assert source.dropped - dropped <= (frame.t - wanted_t) * 15 + 1


def test_closing_frees_the_camera(programs, camera):
    programs.install("rpicam-vid")
    source = camera("picam")
    first_frame(source)
    source.close()
    assert not is_running(programs.last_run()["pid"])


def test_capture_outlasts_the_thread_that_opened_it(programs, camera):
    programs.install("rpicam-vid")
    opened = []

    def open_and_read():
        opened.append(camera("picam"))
        opened.append(first_frame(opened[0]).t)

    thread = threading.Thread(target=open_and_read)
    thread.start()
    thread.join()
    assert first_frame(opened[0], opened[1] + 0.5)


def test_a_stuck_program_dies_with_a_killed_daemon(programs):
    programs.install("rpicam-vid")
    programs.fault("stuck")
    script = """
import os, time
from edged.config import CameraConfig
from edged.sources.cameras import open_camera
source = open_camera(CameraConfig(source="picam", width=256, height=144))
assert source.read(60)
while source.read(1): pass
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    wait_for(lambda: not is_running(programs.last_run()["pid"]), "the program to die")
