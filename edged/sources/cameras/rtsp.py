"""Network cameras. The URL reaches the worker on its input, and nothing that the worker prints is shown."""

import re
from urllib.parse import quote

from edged.config import CameraConfig
from edged.sources.cameras import opencv, worker
from edged.sources.cameras.capture import Recipe

START_S = 15.0  # the first picture waits for a key frame, which some cameras send only every 10 s
SECRET_PART = re.compile(r"[?#]|(?:user|pass|pwd)[a-z]*=", re.IGNORECASE)
ADVICE = "Check the camera and the network."
LOGIN = "the camera refused the login. Check the user and password in camera.source."
UNREACHABLE = "the camera cannot be reached. Check its address and the network."
FAULTS = {
    "failed: 401": LOGIN,
    "failed: 403": LOGIN,
    "failed: 404": "the camera has no stream at this path. Check the path in camera.source.",
    "Connection refused": "the connection was refused. Check the port, and that the camera has RTSP on.",
    "Failed to resolve hostname": "the host name is not known. Check it, or use the camera's address.",
    "No route to host": UNREACHABLE,
    "Network is unreachable": UNREACHABLE,
    worker.TOO_SLOW: "this board cannot decode the stream in time. Use the camera's smaller stream.",
    worker.NOT_OPENED: "no video stream could be opened. Check the URL, and that it gives H.264 or H.265.",
    worker.NO_FRAME: f"the stream ended. {ADVICE}",
}


def escape_login(url: str) -> str:
    """Escape a password typed as it is. FFmpeg would take what follows its `/`, `?` or `#` for the path."""
    scheme, _, rest = url.partition("://")
    login, at, place = rest.rpartition("@")
    if re.match(r"[\w.-]+(:\d+)?/", login):  # no login: the @ is in the path
        return f"{scheme.lower()}://{rest}"
    login = quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", login), safe="%:")
    return f"{scheme.lower()}://{login}{at}{place}"


def without_login(url: str) -> str:
    """Give the address to show. Some cameras take the password in the query or the path, so those go too."""
    scheme, _, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    if "=" in login:  # the last @ may be inside a password that follows the host
        place = "camera"
    return f"{scheme}://{SECRET_PART.split(place)[0]}"


def recipe(camera: CameraConfig) -> Recipe:
    """Capture from the URL in `camera.source`."""
    label = without_login(camera.source)
    job = opencv.job(camera, url=escape_login(camera.source))
    return Recipe(
        label, opencv.command, opencv.receive, FAULTS, ADVICE, job=job, quotable=False, start_s=START_S
    )
