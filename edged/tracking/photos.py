"""Tracks from photos, where neither time nor place links one picture to the next."""

from collections.abc import Iterator

from edged.records.observations import Scene
from edged.records.tracks import Track
from edged.tracking.trails import Trail


class PhotoTracks:
    """Photos of someone alone make one track. Each person in a group photo is a track for that photo only."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._sitter: Trail | None = None

    def update(self, scene: Scene) -> list[Track]:
        group = []
        for observation in scene.observations:
            alone = len(scene.observations) == 1
            trail = self._sitter if alone else None
            trail = trail or Trail(next(self._ids), observation, scene.t, confirmed=True)
            trail.see(scene.t, observation)
            if alone:
                self._sitter = trail
            else:
                group.append(trail)
        return [trail.report() for trail in (self._sitter, *group) if trail is not None]
