"""A room without pixels: made-up people whose faces are points, shown to a real recogniser."""

import zlib
from datetime import datetime, timezone

import numpy as np

from edged.config import IdentityConfig
from edged.identity.household import fit_household
from edged.identity.recogniser import Recogniser
from edged.profiles.cue import Block, Statistic
from edged.records.observations import FACE_NETWORK, Box, Look, Observation
from edged.records.people import EnrolledVisit, Person
from edged.records.tracks import Series, Track, Visit

NOW = datetime(2026, 1, 1, tzinfo=timezone.utc)
SIZE, BETWEEN = 24, 9.0
STEP_S = 0.2
RED, GREEN, BLACK = ([[*top, 3], [20, 1, -5, 3]] for top in ((45, 50, 30), (50, -40, 25), (3, 1, -3)))


class PointCue:
    """The simplest cue there can be, so that these tests hold however the real ones are tuned."""

    blocks = (Block("face", "face", np.full(SIZE, BETWEEN)),)

    def __init__(self):
        self._sum, self._count = 0.0, 0

    def start(self):
        return PointCue()

    def add(self, t, values):
        self._sum, self._count = self._sum + values.sum(axis=0, dtype=float), self._count + len(values)

    def statistics(self):
        return {"face": Statistic(self._sum / self._count, np.full(SIZE, 1 + 2 / self._count))}

    def lack(self):
        return None


CUES = {FACE_NETWORK: PointCue()}


def point(name):
    return np.random.default_rng(zlib.crc32(name.encode())).normal(0, BETWEEN**0.5, SIZE).astype(np.float32)


def person(name, *, like=None):
    visit = Visit(face=Series(FACE_NETWORK, np.arange(4.0), np.tile(point(like or name), (4, 1))))
    return Person(name.lower(), name, (EnrolledVisit(f"{name} {like}", NOW, visit),))


def household(people, settings=None):
    people = [person(each) if isinstance(each, str) else each for each in people]
    return fit_household(people, settings or IdentityConfig(), NOW, cues=CUES)


def seen(track, who=None, *, wearing=None, **fields):
    """A confirmed track that shows the face of `who`: a name, a point, or None for the back of a head."""
    values = point(who) if isinstance(who, str) else who
    last = Observation(
        box=Box(0.1, 0.1, 0.2, 0.8),
        face=None if values is None else Look(FACE_NETWORK, values),
        clothes=None if wearing is None else np.array(wearing, np.float32),
    )
    return {
        "id": track,
        "confirmed": True,
        "last": last,
        "box": last.box,
        "fresh": True,
        "visit": Visit,
    } | fields


class Room:
    def __init__(self, *people, **settings):
        self.settings = IdentityConfig(**settings)
        self.recogniser = Recogniser(self.settings, household(people, self.settings))
        self.t, self.events, self.sightings = 0.0, [], {}

    def show(self, *tracks, seconds=STEP_S):
        """Show the same tracks for a while. Gives the new events in short."""
        start = len(self.events)
        for _ in range(round(seconds / STEP_S)):
            self.t += STEP_S
            self._note(self.recogniser.update(self.t, [Track(seen_t=self.t, **each) for each in tracks]))
        return self.told(start)

    def wait(self, seconds):
        self.show()
        self.t += seconds

    def use(self, *people):
        start = len(self.events)
        self._note(self.recogniser.use(household(people, self.settings)))
        return self.told(start)

    def close(self, reason="stopped"):
        self._note(self.recogniser.close(self.t, reason))

    def told(self, start=0):
        return [(each.event_type, each.sighting.track, each.sighting.name) for each in self.events[start:]]

    def names(self):
        return {track: each.name for track, each in self.sightings.items()}

    def _note(self, step):
        self.events += step.events
        self.sightings = {each.track: each for each in step.snapshot.sightings}
