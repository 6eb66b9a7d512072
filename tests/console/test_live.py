import asyncio
import json
import time

import cv2
import numpy as np

from edged.console import live
from edged.control.room import View


class BusyRoom:
    """Has a new picture whenever it is asked."""

    def __init__(self):
        self.asked = []

    def watch(self, after, timeout_s, *, picture):
        self.asked.append(picture)
        return View(len(self.asked), image=np.full((720, 1280, 3), 90, np.uint8), camera="online")


async def watch(feed, views):
    serial = -1
    for _ in range(views):
        head, _, jpeg = (await feed.after(serial)).partition(b"\n")
        assert json.loads(head)["serial"] > serial
        serial = json.loads(head)["serial"]
    return jpeg


def test_many_eager_viewers_cost_no_more_pictures_than_one():
    room = BusyRoom()

    async def crowd():
        feed = live.Feed(room, picture=True)
        return await asyncio.gather(*(watch(feed, 5) for _ in range(10)))

    began = time.monotonic()
    pictures = asyncio.run(crowd())
    assert len(room.asked) <= (time.monotonic() - began) / live.INTERVAL_S + 1
    assert cv2.imdecode(np.frombuffer(pictures[0], np.uint8), cv2.IMREAD_COLOR).shape == (540, 960, 3)


def test_with_skeletons_only_no_picture_is_asked_for_or_sent():
    room = BusyRoom()
    assert asyncio.run(watch(live.Feed(room, picture=False), 2)) == b""
    assert room.asked == [False, False]


def test_nothing_is_made_once_the_viewer_stops_asking():
    room = BusyRoom()

    async def glance():
        await watch(live.Feed(room, picture=True), 1)
        await asyncio.sleep(4 * live.INTERVAL_S)

    asyncio.run(glance())
    assert len(room.asked) == 1
