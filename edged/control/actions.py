"""Every command that a running daemon takes. Any thread may call any method."""

import logging
import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, BinaryIO

from edged import enrolment
from edged.config import Config
from edged.config.values import Polygon
from edged.control import node, settings
from edged.control.apart import read_visits_apart
from edged.control.guide import Guide
from edged.control.health import Health
from edged.control.room import Room, View
from edged.control.roster import Roster
from edged.errors import EdgedError
from edged.gallery.names import clean_name
from edged.gallery.store import Gallery
from edged.models.networks import Networks
from edged.pipeline import Pipeline
from edged.records.events import Origin
from edged.records.tracks import Visit
from edged.sources.live import gives_pictures

log = logging.getLogger(__name__)

CLOSING_S = 10.0  # how long `pause` waits to be sure that the camera is closed
TRACKS_PER_RUN = 10**6
RUNS = 9 * 10**9  # track numbers stay under 2^53, which every JSON reader holds exactly


class Control:
    """The pipeline of one camera with its gallery, and all that can be asked of them."""

    def __init__(self, config: Config, first_track: int | None = None) -> None:
        self.config = config
        self.paused = node.is_paused(config.node_dir)
        self.health = Health()
        self.broker_status: Callable[[], dict[str, Any]] = dict
        self.on_reload: Callable[[], None] = lambda: None
        self._networks = Networks(config.models_dir)
        self._lock = threading.RLock()
        self._gallery = Gallery(config.gallery_path)
        self._roster = Roster(self._gallery, config.identity)
        self._guide: Guide | None = None
        self._reading = threading.Lock()
        self.room = Room(self._pipeline(config, first_track), Origin(config.node, config.room, ""))
        self._roster.hand_to(self.room)
        try:
            self._drawn = node.read_zones(config.node_dir)
        except EdgedError as error:
            log.warning("%s", error)
            self._drawn = ()
        self._ignore()

    def warm_up(self, config: Config) -> None:
        """Open the networks that `config` needs. Skeleton streams need none."""
        if gives_pictures(config.camera):
            self._networks.warm_up(faces="face" in config.identity.cues)
            self.health.provider = self._networks.provider

    def catch_up(self) -> None:
        """Take a pause that was asked for during the warm-up, when no socket listened yet."""
        with self._lock:
            self.paused = node.is_paused(self.config.node_dir)
            if self.paused:
                self.room.darken("paused", "paused")

    def tend(self) -> None:
        """Follow the gallery's file and a live enrolment. The daemon calls this a few times a second."""
        with self._lock:
            if self._guide is not None and not self._guide.update():
                self._guide = None
        self._roster.follow(self.room)

    def status(self) -> dict[str, Any]:
        return {
            "node": self.config.node,
            "room": self.config.room,
            "camera": self.room.view.camera,
            "camera_error": self.room.camera_error,
            "source": self.room.origin.source,
            "threshold": self.config.identity.threshold,
            "health": self.health.report(),
            "mqtt": self.broker_status(),
            "events": self.room.recent_events(),
            "gallery": self.room.gallery,
            "enrolment": self.enrolment(),
        }

    def watch(self, after: int = 0, timeout_s: float = 1.0, *, picture: bool = True) -> View | None:
        return self.room.watch(after, timeout_s, picture=picture)

    def people(self) -> list[dict[str, Any]]:
        return self._roster.describe()

    def rename(self, old: str, new: str) -> None:
        self._gallery.rename(old, new)
        self._roster.follow(self.room)

    def forget(self, name: str, visit_id: str | None = None) -> None:
        self._gallery.forget(name, visit_id)
        self._roster.follow(self.room)

    def export(self, stream: BinaryIO) -> None:
        self._gallery.export(stream)

    def enroll_files(
        self, name: str, paths: Sequence[Path], *, replace: bool = False, force: bool = False
    ) -> dict[str, Any]:
        name = clean_name(name)
        with self._reading:  # each reader opens networks of its own, and a board has room for one more set
            visits = read_visits_apart(paths, self.config, force=force)
        return self._enroll(name, visits, replace=replace, force=force)

    def enroll_track(self, name: str, track: int | None = None, *, force: bool = False) -> dict[str, Any]:
        """Add the visit of someone in view: of `track`, or else of the only person there."""
        if track is None:
            tracks = self.room.tracks()
            if len(tracks) != 1:
                seen = f"{len(tracks)} people are" if tracks else "Nobody is"
                raise EdgedError(f"{seen} in view. Have one person stand alone in front of the camera.")
            track = tracks[0]
        if (visit := self.room.visit(track)) is None:
            raise EdgedError("That person is no longer in view. Pick someone who is.")
        if not enrolment.is_usable(visit):
            raise EdgedError("Too little has been seen yet. Have the person face the camera and walk about.")
        return self._enroll(name, [(visit, datetime.now(timezone.utc))], replace=False, force=force)

    def start_enrolment(
        self, name: str, track: int | None = None, *, replace: bool = False
    ) -> dict[str, Any]:
        """Begin to guide someone through a visit, in place of any enrolment that is under way."""
        if self.paused:
            raise EdgedError("The camera is paused. Resume it first: edged resume")
        with self._lock:
            self._guide = Guide(
                self.room, clean_name(name), track, self.config.identity.cues, replace=replace
            )
            return self._guide.progress()

    def enrolment(self, enrolment_id: str | None = None) -> dict[str, Any] | None:
        """Say how the live enrolment is going; None if there is none, or another has taken its place."""
        with self._lock:
            guide = self._guide
            return guide.progress() if guide and enrolment_id in (None, guide.id) else None

    def finish_enrolment(self, enrolment_id: str, *, force: bool = False) -> dict[str, Any]:
        """Store what was gathered. After a refusal the enrolment is still there, to force or to cancel."""
        with self._lock:
            guide = self._guide
            if guide is None or guide.id != enrolment_id:
                raise EdgedError("That enrolment is over, or another has taken its place. Start again.")
            visits = [(guide.gathered(), datetime.now(timezone.utc))]
            enrolled = self._enroll(guide.name, visits, replace=guide.replace, force=force)
            self.cancel_enrolment(enrolment_id)
            return enrolled

    def cancel_enrolment(self, enrolment_id: str) -> None:
        with self._lock:
            if self._guide is not None and self._guide.id == enrolment_id:
                self._guide = None
                self.room.study(None)

    def pause(self) -> None:
        """Close the camera. It closes even if the disk will not take the note for the next start."""
        self._set_paused(paused=True)
        if not self.room.await_camera(lambda state: state == "paused" or not self.paused, CLOSING_S):
            raise EdgedError("The camera has not closed yet. Stop the daemon: systemctl stop edged")

    def resume(self) -> None:
        self._set_paused(paused=False)
        self.room.await_camera(lambda state: state != "paused" or self.paused, CLOSING_S)

    def reload(self) -> None:
        """Read the configuration again. If it cannot be used, nothing changes."""
        with self._lock:
            old, config = self.config, settings.reread(self.config)
            if (config.identity.cues, config.camera.source) != (old.identity.cues, old.camera.source):
                self.warm_up(config)
            if config.identity != old.identity:
                self._roster.refit(config.identity, self.room, lambda: self._pipeline(config))
                settings.announce_study_model(config)
            self.config = config
            self.room.rename(config.room)
            self._ignore()
        self.on_reload()

    def zones(self) -> dict[str, Sequence[Polygon]]:
        return {"configured": self.config.camera.ignore, "drawn": self._drawn}

    def set_zones(self, polygons: object) -> None:
        """Replace the drawn zones. Those of the configuration stay."""
        drawn = node.check_zones(polygons)
        with self._lock:
            node.write_zones(self.config.node_dir, drawn)
            self._drawn = drawn
            self._ignore()

    def _set_paused(self, *, paused: bool) -> None:
        with self._lock:
            self.paused = paused
            try:
                node.remember_pause(self.config.node_dir, paused=paused)
            except EdgedError as error:
                raise EdgedError(f"Done, but only until the next restart.\n{error}") from None

    def _ignore(self) -> None:
        self.room.ignore((*self.config.camera.ignore, *self._drawn))

    def _pipeline(self, config: Config, first_track: int | None = None) -> Pipeline:
        # Starting at a random million keeps numbers apart without a right clock or a write to the disk.
        first_track = first_track or secrets.randbelow(RUNS) * TRACKS_PER_RUN + 1
        return Pipeline(config, self._roster.household, self._networks, first_track=first_track)

    def _enroll(
        self, name: str, visits: Sequence[tuple[Visit, datetime]], *, replace: bool, force: bool
    ) -> dict[str, Any]:
        self._roster.follow(self.room)
        enrolled = enrolment.enroll(
            self._gallery, self._roster.household, name, visits, replace=replace, force=force
        )
        self._roster.follow(self.room)
        return asdict(enrolled)
