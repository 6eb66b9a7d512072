"""Leads one person in view through an enrolment."""

import secrets
import time
from collections.abc import Collection
from typing import Any, Literal

from edged.control.room import Room
from edged.errors import EdgedError
from edged.identity import coaching
from edged.records.observations import DEPTH_SENSOR
from edged.records.tracks import Visit

State = Literal["waiting", "gathering", "ready", "ended"]

WAIT_S = 60.0  # for someone to walk from the keyboard to the camera
GATHER_S = 30.0  # after this, whatever was gathered will do: some cameras never see legs, or faces
KEEP_S = 300.0  # an enrolment that nobody saves is dropped, and its measurements with it


class Guide:
    """Gathers the visit of one track.

    It never follows on to another track, nor across a moment at which the tracker may have swapped two
    people. What was gathered until then is certainly one person's, and can still be saved.
    """

    def __init__(
        self, room: Room, name: str, track: int | None, cues: Collection[str], *, replace: bool
    ) -> None:
        if track is not None and track not in room.tracks():
            raise EdgedError("That person is no longer in view. Pick someone who is.")
        self.id = secrets.token_hex(8)
        self.name = name
        self.replace = replace
        self._room = room
        self._track = track
        self._began = time.monotonic()
        self._state: State = "waiting"
        self._prompt = ""
        self._visit = Visit()
        self._levels = {cue: 0.0 for cue in ("face", "body") if cue in cues}
        self.update()

    def update(self) -> bool:
        """Take in what the room has seen since the last call. Return False once it is abandoned."""
        if self._state == "waiting":
            self._wait()
        if self._state == "gathering":
            self._gather()
        return time.monotonic() - self._began < KEEP_S

    def progress(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "track": self._track,
            "state": self._state,
            "prompt": self._prompt,
            "cues": dict(self._levels),
            "savable": self._savable(),
        }

    def gathered(self) -> Visit:
        self.update()
        if not self._savable():
            raise EdgedError(f"Too little was gathered, so nothing is saved. {self._prompt}")
        return self._visit

    def _savable(self) -> bool:
        """A visit that was cut short may join a person's others, but not take their place."""
        return any(self._levels.values()) and not (self.replace and self._state == "ended")

    def _wait(self) -> None:
        tracks = self._room.tracks()
        if self._track is None and len(tracks) == 1:
            self._track = tracks[0]
        if self._track is not None:
            self._state, self._began = "gathering", time.monotonic()
            self._room.study(self._track)
            return
        if self._room.view.camera == "paused":
            self._stop("ended", "The camera is paused.")
        elif self._room.camera_error:
            self._stop("ended", f"The camera is offline. {self._room.camera_error}")
        elif tracks:
            self._prompt = f"{len(tracks)} people are in view. Only the one to enrol should be."
        else:
            self._prompt = "Nobody is in view. Stand in front of the camera."
        if time.monotonic() - self._began > WAIT_S:
            self._stop("ended", self._prompt)

    def _gather(self) -> None:
        visit = None if self._track is None else self._room.visit(self._track)
        if visit is None:
            self._stop("ended", "The person is no longer in view.")
            return
        if _began_again(self._visit, visit):
            self._stop("ended", "The camera lost the person for a moment, or someone passed in front.")
            return
        self._visit = visit
        if visit.body is not None and visit.body.network == DEPTH_SENSOR:
            self._levels.pop("face", None)  # a skeleton has none
        strengths = {cue: each for cue, each in coaching.sitting(visit).items() if cue in self._levels}
        self._levels = {cue: strengths[cue].level if cue in strengths else 0.0 for cue in self._levels}
        lacking = [cue for cue, level in self._levels.items() if level < 1]
        if not lacking:
            self._stop("ready", "That is enough.")
        elif time.monotonic() - self._began < GATHER_S:
            self._prompt = self._advise([strengths[cue].advice for cue in lacking if cue in strengths])
        elif any(self._levels.values()):
            self._stop("ready", "That will do for this visit.")
        else:
            self._stop("ended", "Neither face nor body was seen well. Come closer, in better light.")

    def _advise(self, advice: list[str]) -> str:
        """Take turns, so that a cue which this camera cannot see does not use up all the time."""
        if not advice:
            return "Face the camera."
        return advice[int((time.monotonic() - self._began) / GATHER_S * len(advice)) % len(advice)]

    def _stop(self, state: State, prompt: str) -> None:
        self._state, self._prompt = state, prompt
        self._room.study(None)


def _began_again(before: Visit, now: Visit) -> bool:
    """Tell whether the tracker threw the earlier looks away, as it does when it doubts whom it follows."""
    earlier = [series.t[-1] for series in (before.body, before.face) if series is not None]
    kept = [series.t[0] for series in (now.body, now.face) if series is not None]
    return bool(earlier) and (not kept or bool(min(kept) > max(earlier)))
