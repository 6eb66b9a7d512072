"""One step: a frame or a scene in, events out. No threads, no clock and no network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from edged.config import Config
from edged.errors import EdgedError
from edged.identity.household import Household
from edged.identity.recogniser import Recogniser
from edged.perception import Perception
from edged.records.events import LeaveReason, Snapshot, Step
from edged.records.frames import Frame
from edged.records.observations import Scene
from edged.records.tracks import Track, Visit
from edged.tracking.zones import Polygon

if TYPE_CHECKING:
    from edged.models.networks import Networks


class Pipeline:
    """Joins perception to identity. Times must never go back, also after `close`."""

    def __init__(
        self,
        config: Config,
        household: Household,
        networks: "Networks | None" = None,
        *,
        first_track: int = 1,
    ) -> None:
        self._models_dir = config.models_dir
        self._networks = networks
        self._perception = Perception(self._open, config.identity.cues, config.camera.ignore, first_track)
        self.recogniser = Recogniser(config.identity, household)
        self.tracks: tuple[Track, ...] = ()
        self._studied: set[int] = set()
        self._snapshot = Snapshot()
        self._t = 0.0

    @property
    def ignore(self) -> Sequence[Polygon]:
        return self._perception.ignore

    @ignore.setter
    def ignore(self, polygons: Sequence[Polygon]) -> None:
        self._perception.ignore = polygons

    @property
    def next_look_t(self) -> float:
        """Frames before this time will not be looked at, and need not be decoded."""
        return self._perception.next_look_t

    def step(self, item: Frame | Scene) -> Step:
        """Take the next frame or scene."""
        self._t = item.t
        if isinstance(item, Scene):
            tracks, photo = self._perception.see(item), item.kind == "photo"
        else:
            settled, wanted = self.recogniser.settled, self.recogniser.faces_wanted
            tracks = self._perception.see(
                item, settled - self._studied, wanted | self._studied, self._studied
            )
            photo = item.photo
        if tracks is None:
            return Step((), Snapshot(item.t, self._snapshot.sightings))
        self.tracks = tracks
        return self._keep(self.recogniser.update(item.t, tracks, photo=photo))

    def close(self, reason: LeaveReason) -> Step:
        """End every track. Who was here, and in which clothes, is still remembered."""
        self._perception.reset()
        self.tracks, self._studied = (), set()
        return self._keep(self.recogniser.close(self._t, reason))

    def use(self, household: Household) -> Step:
        """Follow a change in the gallery."""
        return self._keep(self.recogniser.use(household))

    def visit(self, track: int) -> Visit:
        """Give what a track in view has shown, for enrolment."""
        for each in self.tracks:
            if each.id == track:
                return each.visit()
        raise EdgedError(f"Track {track} is no longer in view. Try again when the person is back.")

    def study(self, track: int | None) -> None:
        """Look at one track as often as possible, face too, however sure its name is. None stops that."""
        self._studied = set() if track is None else {track}

    def _keep(self, step: Step) -> Step:
        self._snapshot = step.snapshot
        return step

    def _open(self) -> "Networks":
        if self._networks is None:
            from edged.models.networks import Networks

            self._networks = Networks(self._models_dir)
        return self._networks
