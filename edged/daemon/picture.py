"""The one request that only the control socket takes, since no picture may reach the broker."""

import base64
import time

import cv2

from edged.control import requests
from edged.control.actions import Control

PICTURE_WAIT_S = 3.0


def answer_locally(control: Control, request: object) -> object:
    """Answer `picture`, and hand on every other request."""
    return _picture(control) if request == {"action": "picture"} else requests.answer(control, request)


def _picture(control: Control) -> str | None:
    """Give the next frame as a JPEG in base64, since doctor cannot open a camera that is in use."""
    serial, give_up = control.room.view.serial, time.monotonic() + PICTURE_WAIT_S
    while time.monotonic() < give_up:
        if (view := control.watch(serial)) is not None:
            if view.image is not None:
                return base64.b64encode(cv2.imencode(".jpg", view.image)[1].tobytes()).decode()
            serial = view.serial
    return None
