"""Raspberry Pi ribbon-cable cameras, through rpicam-vid."""

import re
import shutil
import subprocess
import time
from typing import BinaryIO, NamedTuple, cast

import cv2
import numpy as np

from edged.config import CameraConfig
from edged.records.arrays import Image
from edged.sources.cameras.capture import Recipe, Shot, read_array
from edged.sources.live import CameraError

PROGRAMS = ("rpicam-vid", "libcamera-vid")  # Bookworm images of before November 2023 have only the second
LIST_S = 4.0  # listing takes under a second; the daemon's loop waits for it
ROW_BYTES = 128  # rows are padded to this on a Pi 5, and to half of it on a Pi 4
FULL_VIEW = 0.95  # a mode that covers this much of the widest one's area counts as uncropped

CABLE = "Power off and reseat the ribbon cable, then try `rpicam-vid --list-cameras`."
ABSENT = f"no camera is detected. {CABLE}"
FAULTS = {
    "Permission denied": "permission denied. Add this user to the group video, and log in again.",
    "no cameras available": ABSENT,
    "selected camera is not available": ABSENT,
    "failed to acquire camera": "another program is using the camera. Stop that program.",
    "Device timeout detected": f"the sensor does not answer. {CABLE}",
}


class Mode(NamedTuple):
    """One way to read the sensor. `view` is the area of it that the mode covers."""

    width: int
    height: int
    fps: float
    view: int


def installed() -> str | None:
    """Find the capture program."""
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


def sensor_modes(program: str, sensor: int = 0) -> list[Mode] | None:
    """List a camera's modes, or give None if it is absent. The exit status does not tell."""
    try:
        listing = subprocess.run(
            [program, "--list-cameras"], capture_output=True, timeout=LIST_S, check=False, errors="replace"
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    cameras = re.split(r"^\d+ : ", listing, flags=re.MULTILINE)[1:]
    if sensor >= len(cameras):
        return None
    rows = re.findall(r"(\d+)x(\d+) \[([\d.]+) fps - \(\d+, \d+\)/(\d+)x(\d+) crop\]", cameras[sensor])
    return [Mode(int(w), int(h), float(fps), int(across) * int(down)) for w, h, fps, across, down in rows]


def widest_mode(modes: list[Mode], width: int, fps: float) -> Mode | None:
    """Choose the cheapest mode with the whole view. Left alone, rpicam-vid crops for small sizes."""
    fast = [mode for mode in modes if mode.fps >= fps] or modes
    whole = [mode for mode in fast if mode.view >= FULL_VIEW * max(other.view for other in fast)]
    return min((mode for mode in whole if mode.width >= width), default=max(whole, default=None))


def unpadded_size(width: int, height: int) -> tuple[int, int]:
    """Find the nearest size of the same shape whose rows get no padding on any Pi."""
    fitted = max(round(width / ROW_BYTES), 1) * ROW_BYTES
    return fitted, max(round(height * fitted / width / 2), 1) * 2


def to_bgr(planes: Image) -> Image:
    """Convert full-range I420, [height * 3 / 2, width].

    OpenCV's I420 code takes the video range, and would clip shadows and lights. Squeezing the levels into
    that range first is right to within two levels, and several times faster than enlarging the colour planes.
    """
    height, squeezed = planes.shape[0] * 2 // 3, np.empty_like(planes)
    cv2.convertScaleAbs(planes[:height], squeezed[:height], 219 / 255, 16)
    cv2.convertScaleAbs(planes[height:], squeezed[height:], 224 / 255, 128 * (1 - 224 / 255))
    return cast("Image", cv2.cvtColor(squeezed, cv2.COLOR_YUV2BGR_I420))


def recipe(camera: CameraConfig, sensor: int = 0, modes: list[Mode] | None = None) -> Recipe:
    """Capture from one of the cameras. `modes` saves listing it again."""
    program = installed()
    if program is None:
        raise CameraError("picam: rpicam-vid is not installed. Run `sudo apt install rpicam-apps-lite`.")
    width, height = unpadded_size(camera.width, camera.height)
    arguments = [program, "--camera", str(sensor), "-t", "0", "-n", "-v", "0"]
    arguments += ["--codec", "yuv420", "--flush", "-o", "-"]
    arguments += ["--width", str(width), "--height", str(height), "--framerate", f"{camera.fps:g}"]
    if mode := widest_mode(modes or sensor_modes(program, sensor) or [], width, camera.fps):
        arguments += ["--mode", f"{mode.width}:{mode.height}"]

    def receive(pipe: BinaryIO) -> Shot:
        planes = read_array(pipe, height * 3 // 2, width)
        return Shot(time.monotonic(), lambda: to_bgr(planes))

    label = f"picam:{sensor}" if sensor else "picam"
    return Recipe(label, lambda _: arguments, receive, FAULTS, CABLE, frames_on_stdout=True)
