"""The nameless half of the pipeline: frames or skeletons in, tracks out."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from edged.records.frames import Frame
from edged.records.observations import Attention, Focus, Scene
from edged.records.tracks import Track
from edged.tracking.tracker import Tracker
from edged.tracking.zones import Polygon

if TYPE_CHECKING:
    from edged.models.networks import Networks
    from edged.vision.vision import Vision


class Perception:
    """Joins vision to tracking. The networks are asked for when the first frame comes."""

    def __init__(
        self,
        networks: Callable[[], "Networks"],
        cues: Collection[str] = ("body", "face", "clothes"),
        ignore: Sequence[Polygon] = (),
        first_track: int = 1,
    ) -> None:
        self._networks = networks
        self._faces = "face" in cues
        self._tracker = Tracker(ignore, first_track)
        self._vision: Vision | None = None
        self._tracks: tuple[Track, ...] = ()

    @property
    def ignore(self) -> Sequence[Polygon]:
        return self._tracker.ignore

    @ignore.setter
    def ignore(self, polygons: Sequence[Polygon]) -> None:
        self._tracker.ignore = polygons

    @property
    def next_look_t(self) -> float:
        """Frames before this time will not be looked at."""
        return 0.0 if self._vision is None else self._vision.next_look_t

    def see(
        self,
        item: Frame | Scene,
        settled: Collection[int] = (),
        faces_wanted: Collection[int] | None = None,
        studied: Collection[int] | None = (),
    ) -> tuple[Track, ...] | None:
        """Return the living tracks, or None if the frame was not looked at.

        `settled` tracks are looked at less often. Faces are read often on the `faces_wanted` tracks, which
        by default are all, and now and then on the others. `studied` tracks, or all for None, are being
        enrolled, and are looked at without thrift.
        """
        if isinstance(item, Frame):
            if item.t < self.next_look_t:
                return None
            item = self._eyes().look(item, self._attention(settled, faces_wanted, studied))
        self._tracks = self._tracker.update(item)
        return self._tracks

    def reset(self) -> None:
        """End every track, and forget what the room looked like."""
        self._tracker.reset()
        self._vision, self._tracks = None, ()

    def _eyes(self) -> "Vision":
        if self._vision is None:
            from edged.vision.vision import Vision

            self._vision = Vision(self._networks(), faces=self._faces)
        return self._vision

    def _attention(
        self, settled: Collection[int], wanted: Collection[int] | None, studied: Collection[int] | None
    ) -> Attention:
        foci = (
            Focus(
                track.id,
                track.last,
                track.velocity,
                track.confirmed,
                face_wanted=wanted is None or track.id in wanted or not track.confirmed,
                settled=track.id in settled,
                studied=studied is None or track.id in studied,
            )
            for track in self._tracks
        )
        return Attention(tuple(foci))
