"""Simulated people before a depth camera, live or recorded."""

import functools
import itertools
import threading
from contextlib import suppress
from pathlib import Path

from edged.simulator import skeletons
from tests.support.waiting import PATIENCE_S


class Sensor:
    """A depth camera on the daemon's standard input, which shows simulated people or an empty room.

    with Sensor(daemon) as sensor:
        sensor.show(3, 4)  # people 3 and 4 walk side by side, for up to two minutes
        sensor.show()
    """

    def __init__(self, daemon, speed=2.0):
        self._ids = itertools.count(0, 100)
        self._scenes = iter(())
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(daemon, speed), daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join(PATIENCE_S)

    def show(self, *people, visit=9):
        first = next(self._ids)
        self._scenes = (
            [{**each, "id": first + each["id"]} for each in people] for people in _walking(people, visit)
        )

    def _run(self, daemon, speed):
        frames = itertools.takewhile(lambda _: not self._done.is_set(), itertools.count())
        with suppress(BrokenPipeError, ValueError):  # the daemon has ended
            daemon.feed(({"t": n / skeletons.FPS, "people": next(self._scenes, [])} for n in frames), speed)


@functools.cache
def _walking(people, visit):
    return [line["people"] for line in skeletons.records(people, visit, 120)]


def walks(folder, person, count=3):
    """Write the skeleton streams from which to enrol simulated person number `person`."""
    return [skeletons.write_walk(Path(folder, f"{person}-{n}.jsonl"), person, n) for n in range(count)]
