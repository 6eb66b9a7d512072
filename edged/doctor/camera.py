"""Whether pictures come. A running daemon holds the camera, so it is asked instead."""

import base64
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from edged.config import Config
from edged.control.channel import ask
from edged.control.node import is_paused
from edged.doctor.findings import Finding
from edged.errors import EdgedError
from edged.records.arrays import Image
from edged.records.frames import Frame
from edged.sources.live import LiveSource, SourceEnded, open_live
from edged.sources.recordings import is_stream

WATCH_S = 2.0  # long enough to count frames, and for the exposure to settle
FIRST_FRAME_S = 30.0  # cameras give up by themselves before this
DARK_LEVEL = 25  # of 255, for the brightest hundredth of the picture
SLOWEST_FPS = 5.0  # below this, people who walk are lost between frames

Status = dict[str, Any]


def check_camera(config: Config, daemon: Status | None) -> tuple[Finding, Image | None]:
    """Judge the camera, and give a picture from it if there is one to be had."""
    if is_paused(config.node_dir):
        return Finding("camera", "warn", "It is paused, so it was left closed. Run `edged resume`."), None
    if daemon is not None:
        return _through_daemon(config, daemon)
    if is_stream(Path(config.camera.source)):
        return Finding("camera", "skip", "only the daemon reads a stream of skeletons"), None
    with closing(open_live(config.camera)) as source:
        fps, image = _watch(source)
    return _judge(source.label, fps, image), image


def _through_daemon(config: Config, daemon: Status) -> tuple[Finding, Image | None]:
    if daemon["camera"] != "online":
        cause = daemon["camera_error"] or "The daemon has had nothing from it yet. Try again in a moment."
        return Finding("camera", "fail", cause), None
    image = None
    if jpeg := ask(config.node_dir, {"action": "picture"}):
        image = cast("Image", cv2.imdecode(np.frombuffer(base64.b64decode(jpeg), np.uint8), cv2.IMREAD_COLOR))
    return _judge(f"{daemon['source']}, held by the daemon", None, image), image


def _watch(source: LiveSource) -> tuple[float | None, Image | None]:
    """Give the rate at which frames came, and a late one of them."""
    times: list[float] = []
    image = None
    deadline = time.monotonic() + FIRST_FRAME_S
    with suppress(SourceEnded):
        while time.monotonic() < deadline:
            if (item := source.read(0.5)) is None:
                continue
            if not times:
                deadline = time.monotonic() + WATCH_S
            times.append(item.t)
            image = item.image if isinstance(item, Frame) else None
    if not times:
        raise EdgedError(f"{source.label} gave nothing for {FIRST_FRAME_S:.0f} s. Check camera.source.")
    span_s = times[-1] - times[0]
    return (len(times) - 1 + source.dropped) / span_s if span_s else None, image


def _judge(label: str, fps: float | None, image: Image | None) -> Finding:
    size = "" if image is None else f", {image.shape[1]}x{image.shape[0]}"
    text = label + size + (f", {fps:.0f} frames a second" if fps else "")
    if image is not None and np.percentile(image[::8, ::8], 99) < DARK_LEVEL:
        return Finding(
            "camera", "warn", f"{text}. The picture is black. Uncover the lens, or light the room."
        )
    if fps and fps < SLOWEST_FPS:
        fix = "Raise camera.fps, lower camera.width, or light the room, since cameras slow down in the dark."
        return Finding("camera", "warn", f"{text}, which is too few to follow a walk. {fix}")
    return Finding("camera", "ok", text)
