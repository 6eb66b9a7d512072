"""A `Control` whose room the test steps by hand, with simulated skeletons."""

import itertools
import time

from edged.config import load_config
from edged.control.actions import Control
from edged.records.observations import DEPTH_SENSOR, Look, Observation, Scene
from edged.simulator import skeletons
from tests.support.cli import write_config

ANN, BEN = (1, 0.0), (2, 4.0)  # simulated people, and where they walk


class Stage:
    """Plays the camera loop's part, and the broker's."""

    def __init__(self, folder):
        self.folder = folder
        self.control = Control(load_config(self.configure()), first_track=1)
        self.heard = []
        self.control.room.address(self)
        self._frames = itertools.count()
        self._played = {}

    def configure(self, **keys):
        return write_config(self.folder, **{"node": "hall", "camera": {"source": "-"}, **keys})

    def play(self, seconds, people=(), visit=9):
        """Show `people`, a mapping from the sensor's id to the simulated person and their place."""
        for _ in range(round(seconds * skeletons.FPS)):
            frame = next(self._frames)
            seen = [
                Observation(follows=number, body=Look(DEPTH_SENSOR, self._walk(person, visit, x)[frame]))
                for number, (person, x) in dict(people).items()
            ]
            self.control.room.step(Scene(frame / skeletons.FPS, tuple(seen)), time.monotonic())
            if frame % 6 == 0:
                self.control.tend()
        self.control.tend()

    def events(self, kind):
        return [value for what, value in self.heard if what == "event" and value["event_type"] == kind]

    def event(self, message, captured):
        self.heard.append(("event", message))

    def update(self, snapshot):
        self.heard.append(("count", len(snapshot.sightings)))

    def camera(self, state):
        self.heard.append(("camera", state))

    def gallery(self, names, digest):
        self.heard.append(("gallery", dict(names)))

    def _walk(self, *key):
        if key not in self._played:
            person, visit, x = key
            self._played[key] = skeletons.walk(person, visit, 80, x)
        return self._played[key]
