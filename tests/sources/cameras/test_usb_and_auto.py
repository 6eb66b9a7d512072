import io
import os

import cv2
import numpy as np
import pytest

from edged.sources.cameras import opencv, worker
from edged.sources.live import CameraError
from tests.support.cameras import first_frame, read_until_it_fails


class Webcam:
    """Stands in for cv2.VideoCapture: ten frames, each filled with its number."""

    def __init__(self, on_frame):
        self.on_frame, self.grabbed, self.decoded, self.settings = on_frame, 0, [], []

    def isOpened(self):  # noqa: N802
        return True

    def set(self, *setting):
        self.settings.append(setting)

    def grab(self):
        self.grabbed += 1
        self.on_frame(self.grabbed)
        return self.grabbed <= 10

    def retrieve(self):
        self.decoded.append(self.grabbed)
        return True, np.full((1080, 1920, 3), self.grabbed, np.uint8)


def test_every_frame_is_taken_and_only_those_asked_for_are_decoded(monkeypatch):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    frames = io.BytesIO()
    with open(reading, "rb", buffering=0) as requests, open(writing, "wb", buffering=0) as ask:  # noqa: PTH123
        webcam = Webcam(lambda number: number in {3, 7} and ask.write(worker.REQUEST.pack(0)))
        monkeypatch.setattr(cv2, "VideoCapture", lambda *_: webcam)
        job = {"device": "camera", "width": 1280, "height": 720, "fps": 15}
        assert worker.relay(job, requests, frames) == worker.NO_FRAME
    assert webcam.settings[0] == (cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    assert webcam.decoded == [3, 7]
    frames.seek(0)
    images = [shot.decode() for shot in (opencv.receive(frames) for _ in range(10)) if shot.decode]
    assert [(image.shape, image.max()) for image in images] == [((720, 1280, 3), 3), ((720, 1280, 3), 7)]


def test_an_absent_device_is_named(camera, tmp_path):
    with pytest.raises(CameraError, match=f"{tmp_path}/video7: no such camera"):
        camera("7")


def test_a_device_closed_to_us_names_the_group(camera, plug, monkeypatch):
    plug("video0", "HD Webcam", "usb")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(CameraError, match="group video"):
        camera("0")


def test_a_ribbon_camera_opened_by_number_points_to_the_right_source(camera, plug):
    plug("video0", "rp1-cfe-csi2_ch0", "platform")
    with pytest.raises(CameraError, match=r"Set camera\.source to picam"):
        camera("0")


def test_auto_passes_over_codecs_and_metadata_to_the_usb_camera(programs, camera, plug, tmp_path):
    programs.install("rpicam-vid")
    programs.fault("absent")
    plug("video1", "HD Webcam", "usb", index=1)
    plug("video10", "bcm2835-codec-decode", "platform")
    plug("video21", "HD Webcam", "usb")
    with pytest.raises(CameraError, match=f"{tmp_path}/video21: cannot be opened as a camera"):
        read_until_it_fails(camera("auto"))  # the node is a plain file, which the real V4L2 backend refuses


@pytest.mark.parametrize(
    ("kind", "program", "node"),
    [("picam", "rpicam-vid", "unicam-image"), ("jetson", "gst-launch-1.0", "vi-output, imx219")],
)
def test_auto_prefers_the_ribbon_camera(kind, program, node, programs, camera, plug):
    programs.install(program)
    plug("video0", "HD Webcam", "usb")
    plug("video2", node, "platform")
    source = camera("auto")
    assert source.label == kind
    assert first_frame(source).image.shape == (144, 256, 3)


def test_auto_without_a_camera_says_so(programs, camera, plug):
    plug("video13", "bcm2835-isp", "platform")
    with pytest.raises(CameraError, match="No camera was found"):
        camera("auto")


def test_auto_says_what_to_install_for_a_pi_camera(programs, camera, plug):
    plug("video0", "unicam-image", "platform")
    with pytest.raises(CameraError, match="rpicam-vid is not installed"):
        camera("auto")
