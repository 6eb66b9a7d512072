"""Which camera `camera.source` means."""

from pathlib import Path

from edged.config import CameraConfig
from edged.sources.cameras import jetson, nodes, picam, rtsp, usb
from edged.sources.cameras.capture import Recipe
from edged.sources.live import CameraError


def choose(camera: CameraConfig) -> Recipe:
    """Give the recipe for the configured camera."""
    source = camera.source
    kind, _, rest = source.partition(":")
    if source == "auto":
        return _attached(camera)
    if kind in {"picam", "jetson"}:
        return (picam.recipe if kind == "picam" else jetson.recipe)(camera, int(rest or 0))
    if kind.lower() in {"rtsp", "rtsps"}:
        return rtsp.recipe(camera)
    if rest.startswith("//"):
        raise CameraError(f"{kind}:// streams cannot be read. Use the camera's rtsp:// address.")
    return usb.recipe(camera, nodes.DEVICES / f"video{int(source)}" if source.isdecimal() else Path(source))


def _attached(camera: CameraConfig) -> Recipe:
    """Find a camera, a ribbon-cable one first: nobody fits that for another purpose than the board's own."""
    program = picam.installed()
    if program and (modes := picam.sensor_modes(program)) is not None:
        return picam.recipe(camera, modes=modes)
    if nodes.find("jetson"):
        return jetson.recipe(camera)
    if device := nodes.find("usb"):
        return usb.recipe(camera, device)
    if nodes.find("picam"):
        return picam.recipe(camera)  # which will say why the camera was not listed
    raise CameraError("No camera was found. Plug one in, or set camera.source to an rtsp:// address.")
