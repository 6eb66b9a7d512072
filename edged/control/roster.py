"""Keeps the running household in step with the gallery's file, whoever changes it."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from edged.config import IdentityConfig
from edged.control.room import Room
from edged.enrolment import strength_of
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.identity.household import Household
from edged.identity.stored import load_household
from edged.pipeline import Pipeline
from edged.records.people import Person
from edged.records.times import timestamp

log = logging.getLogger(__name__)

REFIT_S = 86400.0  # visits count for less as they age, and a board's clock may have been wrong at boot


class Roster:
    """Fits on the caller's thread, so that the camera loop only swaps one household for another."""

    def __init__(self, gallery: Gallery, settings: IdentityConfig) -> None:
        self._gallery = gallery
        self._lock = threading.Lock()
        self._complaint: str | None = None
        self._described: dict[tuple[str, ...], dict[str, Any]] = {}
        self._fit(settings, None)

    def refit(self, settings: IdentityConfig, room: Room, pipeline: Callable[[], Pipeline]) -> None:
        """Fit with other settings, and give the room a `pipeline` that has them too."""
        with self._lock:
            self._fit(settings, None)
            room.replace(pipeline())
            room.use(self.household, self._names, self._digest)

    def hand_to(self, room: Room) -> None:
        with self._lock:
            room.use(self.household, self._names, self._digest)

    def follow(self, room: Room) -> None:
        """Bring the room up to date. A gallery that cannot be read leaves the people already known."""
        with self._lock:
            try:
                if self._gallery.revision() == self._revision and time.monotonic() < self._stale_at:
                    return
                digest = self._digest
                self._fit(self._settings, self.household)
            except EdgedError as error:
                if str(error) != self._complaint:
                    self._complaint = str(error)
                    log.warning("Going on with the people already known. %s", error)
                return
            self._complaint = None
            room.use(self.household, self._names, self._digest)
            if digest != self._digest:
                log.info("The gallery changed: %d enrolled", len(self._names))

    def describe(self) -> list[dict[str, Any]]:
        """List everyone with their visits and the strength of each cue."""
        people = {
            tuple(visit.id for visit in person.visits): person for person in self._gallery.people(lazy=True)
        }
        known = self._described
        self._described = described = {key: known.get(key) or _describe(each) for key, each in people.items()}
        return [{"id": person.id, "name": person.name, **described[key]} for key, person in people.items()]

    def _fit(self, settings: IdentityConfig, previous: Household | None) -> None:
        revision = self._gallery.revision()  # taken first, so that a change made meanwhile is seen next time
        digest = self._gallery.digest()
        self.household: Household = load_household(self._gallery, settings, previous)
        self._names = dict(zip(self.household.ids, self.household.names, strict=True))
        self._settings, self._revision, self._digest = settings, revision, digest
        self._stale_at = time.monotonic() + REFIT_S


def _describe(person: Person) -> dict[str, Any]:
    visits = [
        {
            "id": each.id,
            "date": timestamp(each.date),
            "cues": [cue for cue in ("body", "face") if getattr(each.visit, cue) is not None],
        }
        for each in person.visits
    ]
    return {"visits": visits, "strength": strength_of([each.visit for each in person.visits])}
