"""Sources that run by the clock, behind one interface."""

from pathlib import Path
from typing import Protocol

from edged.config import CameraConfig
from edged.config.values import CAMERA
from edged.errors import EdgedError
from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.sources.recordings import is_stream, open_recording


class CameraError(EdgedError):
    """The camera is down for now. Close the source, and open it again later."""


class SourceEnded(Exception):  # noqa: N818
    """A file or a stream has been played to its end."""


class LiveSource(Protocol):
    """A camera, or something that stands in for one."""

    @property
    def label(self) -> str:
        """What events call it. It holds no credentials."""

    @property
    def started(self) -> float:
        """`time.monotonic()` at t = 0. A read may move it, so ask after each."""

    @property
    def dropped(self) -> int:
        """How many wanted frames were lost because the reader was late."""

    def read(self, timeout_s: float, not_before: float = 0.0) -> Frame | Scene | None:
        """Wait for the newest frame with t >= `not_before`, or for the next scene. None means not yet."""

    def close(self) -> None: ...


def is_camera(source: str) -> bool:
    """Tell a device or an address from a recording or a stream of skeletons."""
    return CAMERA.fullmatch(source) is not None


def gives_pictures(camera: CameraConfig) -> bool:
    """Tell whether the source needs the networks, which skeletons do not."""
    return is_camera(camera.source) or open_recording(Path(camera.source)).kind != "skeletons"


def open_live(camera: CameraConfig) -> LiveSource:
    """Open whatever `camera.source` names."""
    if is_camera(camera.source):
        from edged.sources.cameras import open_camera

        return open_camera(camera)
    path = Path(camera.source)
    if is_stream(path):
        from edged.sources.feed import SkeletonFeed

        return SkeletonFeed(path)
    from edged.sources.playback import Playback

    return Playback(open_recording(path, camera.rotate), camera.source, loop=camera.loop)
