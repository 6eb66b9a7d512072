"""One tracker for every kind of source."""

import itertools
from collections.abc import Sequence

from edged.records.observations import Scene
from edged.records.tracks import Track
from edged.tracking.figures import FigureTracks
from edged.tracking.photos import PhotoTracks
from edged.tracking.skeletons import SkeletonTracks
from edged.tracking.zones import Polygon


class Tracker:
    """Turns scenes into tracks, numbered from `first_id`. No track starts with its head inside `ignore`."""

    def __init__(self, ignore: Sequence[Polygon] = (), first_id: int = 1) -> None:
        self.ignore = ignore
        self._ids = itertools.count(first_id)
        self.reset()

    def update(self, scene: Scene) -> tuple[Track, ...]:
        """Return every track that still lives after this scene."""
        if scene.kind == "photo":
            return tuple(self._photos.update(scene))
        if scene.kind == "video":
            return tuple(self._figures.update(scene, self.ignore))
        return tuple(self._skeletons.update(scene))

    def reset(self) -> None:
        """End every track. Their numbers are not used again."""
        self._photos = PhotoTracks(self._ids)
        self._figures = FigureTracks(self._ids)
        self._skeletons = SkeletonTracks(self._ids)
