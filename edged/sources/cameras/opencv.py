"""The daemon's side of `worker`, which captures with OpenCV."""

import json
import sys
from typing import BinaryIO

from edged.config import CameraConfig
from edged.sources.cameras import worker
from edged.sources.cameras.capture import Shot, read_array


def command(frames: int) -> list[str]:
    """Start the worker by its path, so that it imports none of the package."""
    return [sys.executable, worker.__file__, str(frames)]


def job(camera: CameraConfig, **where: str) -> bytes:
    """Write the worker's first line of input. `where` is a `device` or a `url`."""
    return (
        json.dumps({**where, "width": camera.width, "height": camera.height, "fps": camera.fps}).encode()
        + b"\n"
    )


def receive(pipe: BinaryIO) -> Shot:
    """Read the worker's report of one frame."""
    captured, height, width = worker.HEADER.unpack(read_array(pipe, worker.HEADER.size).data)
    if not height:
        return Shot(captured, None)
    image = read_array(pipe, height, width, 3)
    return Shot(captured, lambda: image)
