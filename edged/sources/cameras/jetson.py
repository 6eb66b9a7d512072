"""Jetson ribbon-cable cameras, through GStreamer and the Argus daemon."""

import shutil
import time
from fractions import Fraction
from typing import BinaryIO, cast

import cv2

from edged.config import CameraConfig
from edged.records.arrays import Image
from edged.sources.cameras.capture import Recipe, Shot, read_array
from edged.sources.live import CameraError

PROGRAM = "gst-launch-1.0"
RESTART = "Run `sudo systemctl restart nvargus-daemon`."
PLUGINS = "NVIDIA's GStreamer plugins are missing. Run `sudo apt install nvidia-l4t-gstreamer`."
FAULTS = {
    'no element "nv': PLUGINS,
    "NvRmMemInitNvmap failed": "permission denied. Add this user to the groups video and render.",
    "Connecting to nvargus-daemon failed": f"the Argus daemon cannot be reached. {RESTART}",
    "No cameras available": "no camera is detected. Power off and reseat the ribbon cable, "
    "and enable it with jetson-io.",
    "Failed to create CaptureSession": f"another program is using the camera, or Argus is stuck. {RESTART}",
    "Frame Rate specified is greater than supported": "the sensor is too slow. Lower camera.fps.",
}


def recipe(camera: CameraConfig, sensor: int = 0) -> Recipe:
    """Capture from one of the sensors. Frames get a pipe of their own, since the plugin prints to stdout."""
    if shutil.which(PROGRAM) is None:
        raise CameraError(f"jetson: {PROGRAM} is not installed. Run `sudo apt install gstreamer1.0-tools`.")
    width, height = camera.width // 2 * 2, camera.height // 2 * 2  # NV12 has no odd sizes
    size, rate = f"width={width},height={height}", Fraction(camera.fps).limit_denominator(100)

    def command(frames: int) -> list[str]:
        stages = (
            f"nvarguscamerasrc sensor-id={sensor}",
            f"video/x-raw(memory:NVMM),{size},framerate={rate.numerator}/{rate.denominator},format=NV12",
            "nvvidconv",
            f"video/x-raw,{size},format=BGRx",
            f"fdsink fd={frames} sync=false",
        )
        return [PROGRAM, "-q", *" ! ".join(stages).split()]

    def receive(pipe: BinaryIO) -> Shot:
        padded = read_array(pipe, height, width, 4)
        return Shot(time.monotonic(), lambda: cast("Image", cv2.cvtColor(padded, cv2.COLOR_BGRA2BGR)))

    label = f"jetson:{sensor}" if sensor else "jetson"
    return Recipe(
        label, command, receive, FAULTS, f"{RESTART} If that does not help, reseat the ribbon cable."
    )
