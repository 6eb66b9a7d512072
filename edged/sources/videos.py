"""Video files, through OpenCV's FFmpeg."""

import logging
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import cv2

from edged.errors import EdgedError
from edged.files import file_error
from edged.records.arrays import Image
from edged.records.frames import Frame
from edged.sources.containers import is_cut_off
from edged.sources.rotation import rotated

log = logging.getLogger(__name__)

MAX_PIXELS = 8192 * 4320  # 8K, the most that phones record
USUAL_FPS = 25.0  # for a stream that states no rate
MAX_DAMAGED_FRAMES = 300  # in a row; more rides out longer damage, and each is one idle call at the end
# From this rate on, the frames that no other is predicted from are left undecoded. They are about half, which
# leaves more than vision looks at.
AMPLE_FPS = 28.0
MAX_GAP_S = 60.0  # a longer jump in the timestamps is a break in the clock, not a wait

_OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"


def read_frames(path: Path, rotate: int) -> Iterator[Frame]:
    """Give the frames, upright, with square pixels. Only frames that are looked at are turned into BGR."""
    try:
        with path.open("rb") as file:
            capture = _open(path, file)
    except OSError as error:
        raise file_error("read", path, error) from None
    fps = capture.get(cv2.CAP_PROP_FPS)
    interval_s = 1 / (fps if 0 < fps <= 1000 else USUAL_FPS)
    count, t, stamp_s = 0, 0.0, 0.0

    def decode(number: int) -> Image:
        if number != count:
            raise RuntimeError("a frame's image must be used before the next frame is read")
        decoded, image = capture.retrieve()
        if not decoded:
            raise EdgedError(f"{path} is damaged at {t:.1f} s. Copy or export it again.")
        return rotated(_with_square_pixels(cast("Image", image), capture), rotate)

    try:
        while _grab(capture, path, t):
            previous_s, stamp_s = stamp_s, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count:
                t += stamp_s - previous_s if 0 < stamp_s - previous_s < MAX_GAP_S else interval_s
            count += 1
            yield Frame(round(t, 6), partial(decode, count))
        if not count:
            raise EdgedError(f"{path} is damaged, or its codec is unknown. Export it as H.264 or HEVC.")
        stated = capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if count < stated / 2 and t + 1 < stated * interval_s / 2:
            log.warning("%s: only %d of %d frames could be decoded; it may be damaged", path, count, stated)
    finally:
        capture.release()


def _grab(capture: cv2.VideoCapture, path: Path, t: float) -> bool:
    """Step to the next frame. OpenCV reports a damaged one just as it does the end, so look beyond it."""
    for skipped in range(MAX_DAMAGED_FRAMES):
        if capture.grab():
            if skipped:
                log.warning("%s is damaged after %.1f s; going on without %d frames", path, t, skipped)
            return True
    return False


def _open(path: Path, file: BinaryIO) -> cv2.VideoCapture:
    if is_cut_off(file):
        raise EdgedError(f"{path} is cut off: its end is missing. Copy or record it again.")
    capture = _capture(file, "default")
    # A bare stream, which states no length, has no timestamps either, and is timed by counting its frames.
    if capture.get(cv2.CAP_PROP_FPS) >= AMPLE_FPS and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 0:
        capture = _capture(file, "nonref")
    if not capture.isOpened():
        raise EdgedError(
            f"{path} is damaged, or is not a video, a photo or a skeleton stream. Copy or export it again."
        )
    width, height = (int(capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
    if width * height > MAX_PIXELS:
        raise EdgedError(f"{path} is {width}x{height}, and the limit for video is 8K. Scale it down.")
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # off by default in OpenCV 4.11
    return capture


def _capture(file: BinaryIO, discard: str) -> cv2.VideoCapture:
    os.environ[_OPTIONS] = f"avdiscard;{discard}"  # the only way to pass it
    try:
        # By descriptor, since FFmpeg finds protocols and patterns in names, and OpenCV takes only UTF-8 ones.
        # One thread, since several cost more CPU in all, and a frame of memory and delay each.
        return cv2.VideoCapture(f"/proc/self/fd/{file.fileno()}", cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    finally:
        del os.environ[_OPTIONS]  # or a camera opened later would take it for its own


def _with_square_pixels(image: Image, capture: cv2.VideoCapture) -> Image:
    """Undo the squeeze of camcorders and recorders, which would change everyone's proportions."""
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if wide <= 0 or high <= 0 or not abs(wide / high - 1) > 0.01 or not 1 / 4 <= wide / high <= 4:
        return image
    on_its_side = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    across, down = (1, wide / high) if on_its_side else (wide / high, 1)
    return cast("Image", cv2.resize(image, None, fx=across, fy=down))
