"""Real cameras. Each runs in a child process that can be killed, since a stuck read cannot be interrupted."""

from edged.config import CameraConfig
from edged.sources.live import LiveSource


def open_camera(camera: CameraConfig) -> LiveSource:
    """Start capturing. It does not wait for a frame, so most faults are raised by `read`."""
    from edged.sources.cameras.capture import Capture
    from edged.sources.cameras.choice import choose

    return Capture(choose(camera), camera)
