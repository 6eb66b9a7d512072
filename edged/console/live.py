"""The live view. A viewer asks for each picture, so one who stalls or leaves costs nothing."""

import asyncio
import json
import time
from dataclasses import dataclass
from typing import Any

import cv2
from aiohttp import web

from edged.control.actions import Control
from edged.errors import EdgedError
from edged.records.arrays import Image
from edged.records.events import Sighting

INTERVAL_S = 0.125  # the least time between views, however many watch: smoothness against CPU
WAIT_S = 1.0  # for news; after this the view is sent as it stands, which shows that the daemon is alive
PICTURE_PIXELS = 960  # along the longer side
JPEG_QUALITY = 72
CANDIDATES = 4  # names charted for each track


@dataclass(frozen=True, slots=True)
class Rendered:
    """One view as it is sent: a line of JSON, and then a JPEG if there is a picture."""

    serial: int
    made: float
    body: bytes


def encode(image: Image) -> bytes:
    """Make the JPEG. The browser draws the skeletons, so this is all that a picture costs the board."""
    scale = PICTURE_PIXELS / max(image.shape[:2])
    small = cv2.resize(image, None, fx=scale, fy=scale) if scale < 1 else image
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def describe(seen: Sighting) -> dict[str, Any]:
    """Say what the page shows of one person in view."""
    likeliest = sorted(seen.posterior.items(), key=lambda candidate: -candidate[1])[:CANDIDATES]
    return {
        "track": seen.track,
        "box": None if seen.box is None else [round(float(side), 4) for side in seen.box],
        "outline": None if seen.outline is None else seen.outline.astype(float).round(3).tolist(),
        "person": seen.person,
        "name": seen.name,
        "stranger": seen.stranger,
        "probability": seen.probability,
        "posterior": likeliest,
        "stranger_probability": seen.stranger_probability,
        "evidence": dict(seen.evidence),
        "why": seen.why,
    }


class Feed:
    """Renders a view once for all who ask for it at about the same time."""

    def __init__(self, control: Control, *, picture: bool) -> None:
        self._control = control
        self._picture = picture
        self._last: Rendered | None = None
        self._turn = asyncio.Lock()

    async def after(self, serial: int) -> bytes:
        """Give the first view that differs from the one with `serial`."""
        asked = time.monotonic()
        async with self._turn:
            last = self._last
            if last is not None:
                rest_s = last.made + INTERVAL_S - time.monotonic()
                if last.made >= asked or (rest_s > 0 and last.serial != serial):
                    return last.body
                await asyncio.sleep(rest_s)
            self._last = await asyncio.to_thread(self._render, serial)
            return self._last.body

    def _render(self, after: int) -> Rendered:
        watch = self._control.watch
        view = watch(after, WAIT_S, picture=self._picture) or watch(-1, 0, picture=self._picture)
        if view is None:
            raise EdgedError("There is no view yet.")
        made = time.monotonic()
        sightings = [describe(seen) for seen in view.snapshot.sightings]
        head = {"serial": view.serial, "t": view.snapshot.t, "camera": view.camera, "sightings": sightings}
        picture = encode(view.image) if self._picture and view.image is not None else b""
        return Rendered(view.serial, made, json.dumps(head).encode() + b"\n" + picture)


def routes(control: Control) -> list[web.RouteDef]:
    """List the route. With `picture=false` no picture is decoded, encoded or sent."""
    feeds = {picture: Feed(control, picture=picture) for picture in (False, True)}

    async def view(request: web.Request) -> web.Response:
        try:
            serial = int(request.query.get("after", -1))
        except ValueError:
            raise EdgedError("`after` is the serial of the last view.") from None
        body = await feeds[request.query.get("picture") != "false"].after(serial)
        return web.Response(body=body, content_type="application/octet-stream")

    return [web.get("/api/view", view)]
