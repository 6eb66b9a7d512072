"""The capture program for USB and RTSP cameras, run as `worker.py FRAMES_FD`.

Its input is one line of JSON, which keeps passwords out of the process list, and then requests for pixels.
It takes every frame from the camera, and converts only the first one at or after each requested time.
For each frame it writes a header, and the BGR pixels if they were asked for.
It imports nothing of the daemon's, to stay small.
"""

import json
import math
import os
import struct
import sys
import time
from typing import Any, BinaryIO

import cv2

HEADER = struct.Struct("dII")  # time.monotonic() at capture, height, width; both 0 where no pixels follow
REQUEST = struct.Struct("d")  # "send the first frame from this time.monotonic() on"
NOT_OPENED = "edged: not opened"
NO_FRAME = "edged: no frame"
TOO_SLOW = "edged: too slow"

DECODER_THREADS = 2  # each one more costs memory and a frame of delay
MAX_LAG_S = 3.0  # a stream that has fallen this far behind is given up
CLOCK_SLACK = 0.02  # a camera's clock may run this much slower than ours without counting as lag
BUSY = 0.25  # of a core; lag with an idle decoder is the camera's timestamps or the network, and passes


class Lag:
    """Notices when decoding cannot keep up with a stream, whose delay would otherwise grow without end."""

    def __init__(self) -> None:
        self._least_delay_s = math.inf
        self._caught_up = (0.0, 0.0)

    def hopeless(self, now_s: float, cpu_s: float, position_s: float) -> bool:
        delay_s = now_s * (1 - CLOCK_SLACK) - position_s
        if delay_s <= self._least_delay_s:
            self._least_delay_s, self._caught_up = delay_s, (now_s, cpu_s)
        then_s, cpu_then_s = self._caught_up
        return delay_s - self._least_delay_s > MAX_LAG_S and cpu_s - cpu_then_s > BUSY * (now_s - then_s)


def open_capture(job: dict[str, Any]) -> cv2.VideoCapture:
    """Open the camera, always naming the backend: the others would log a URL with its password."""
    if "url" in job:
        return cv2.VideoCapture(job["url"], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, DECODER_THREADS])
    capture = cv2.VideoCapture(job["device"], cv2.CAP_V4L2)
    # The format comes first: uncompressed, USB 2 carries 720p at 10 frames a second at most.
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, job["width"])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, job["height"])
    capture.set(cv2.CAP_PROP_FPS, job["fps"])
    return capture


def shrink(image: cv2.typing.MatLike, longest: int) -> cv2.typing.MatLike:
    """Bring a picture larger than was asked for down to size, keeping its shape."""
    scale = longest / max(image.shape[:2])
    if scale >= 1:
        return image
    method = cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)


def relay(job: dict[str, Any], requests: BinaryIO, frames: BinaryIO) -> str:
    """Serve frames until the camera fails, and say how it did."""
    capture = open_capture(job)
    if not capture.isOpened():
        return NOT_OPENED
    wanted, lag = math.inf, Lag()
    while capture.grab():
        now = time.monotonic()
        if "url" in job and lag.hopeless(now, time.process_time(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1000):
            return TOO_SLOW
        while request := requests.read(REQUEST.size):
            (wanted,) = REQUEST.unpack(request)
        decoded, image = capture.retrieve() if now >= wanted else (False, None)
        if decoded and image is not None:
            image, wanted = shrink(image, max(job["width"], job["height"])), math.inf
            frames.write(HEADER.pack(now, *image.shape[:2]))
            frames.write(image.data)
        elif now < wanted:  # a frame that will not decode is no sign of life
            frames.write(HEADER.pack(now, 0, 0))
        frames.flush()
    return NO_FRAME


if __name__ == "__main__":
    os.environ.pop("OPENCV_FFMPEG_LOGLEVEL", None)  # the daemon silences FFmpeg, whose words tell the fault
    cv2.setNumThreads(1)
    orders = os.fdopen(0, "rb", buffering=0)
    work = json.loads(orders.readline())
    os.set_blocking(0, False)
    sys.exit(relay(work, orders, os.fdopen(int(sys.argv[1]), "wb")))
