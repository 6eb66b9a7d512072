"""USB cameras, through Video4Linux."""

import os
from pathlib import Path

from edged.config import CameraConfig
from edged.sources.cameras import nodes, opencv, worker
from edged.sources.cameras.capture import Recipe
from edged.sources.live import CameraError

BUSY_OR_GONE = "Check its cable and power, and that no other program is using it."
FAULTS = {
    worker.NOT_OPENED: "cannot be opened as a camera. Stop any other program that uses it, "
    "or set camera.source to auto.",
    worker.NO_FRAME: f"the camera stopped giving frames. {BUSY_OR_GONE}",
}


def recipe(camera: CameraConfig, device: Path) -> Recipe:
    """Capture from `device`, after the checks whose failure OpenCV would not explain."""
    if not os.path.exists(device):  # noqa: PTH110 (Path.exists raises where the folder is closed to us)
        raise CameraError(f"{device}: no such camera. Plug it in, or set camera.source to auto.")
    if not os.access(device, os.R_OK | os.W_OK):
        raise CameraError(f"{device}: permission denied. Add this user to the group video, and log in again.")
    kind = nodes.kind(device.resolve().name)
    if kind in {"picam", "jetson"}:
        raise CameraError(
            f"{device}: a ribbon-cable camera gives no pictures here. Set camera.source to {kind}."
        )
    job = opencv.job(camera, device=str(device))
    return Recipe(str(device), opencv.command, opencv.receive, FAULTS, BUSY_OR_GONE, job=job)
