"""What the kernel's /dev/videoN nodes are. Codecs and image processors have them too."""

from pathlib import Path
from typing import Literal

SYSFS = Path("/sys/class/video4linux")
DEVICES = Path("/dev")

Kind = Literal["usb", "picam", "jetson"]


def kind(node: str) -> Kind | None:
    """Say which camera, if any, is behind a node such as `video0`."""
    folder = SYSFS / node
    try:
        name, index = ((folder / file).read_text(errors="replace").strip() for file in ("name", "index"))
    except OSError:
        return None
    if name.startswith("vi-output"):
        return "jetson"
    if name.startswith(("unicam", "rp1-cfe")):
        return "picam"
    # A USB camera's further nodes carry metadata.
    return "usb" if index == "0" and (folder / "device/subsystem").resolve().name == "usb" else None


def find(wanted: Kind) -> Path | None:
    """Find the lowest-numbered device of one kind."""
    names = sorted((folder.name for folder in SYSFS.glob("video*")), key=lambda name: (len(name), name))
    return next((DEVICES / name for name in names if kind(name) == wanted), None)
