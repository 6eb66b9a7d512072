"""Splits a recording's tracks into stretches that each certainly show one person."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edged.errors import EdgedError
from edged.identity import coaching
from edged.profiles.clothes import ClothesSummary
from edged.records.tracks import Track, Visit
from edged.sources.recordings import Recording
from edged.tracking.trails import NEW_VISIT_DOUBT, Trail

TOGETHER_S = 0.3  # two tracks that share less are one person, handed from one track to the next


@dataclass(frozen=True, slots=True)
class Stretch:
    """One person, for as long as the tracker was sure of them."""

    visit: Visit
    clothes: ClothesSummary

    @property
    def seconds(self) -> float:
        spans = (np.ptp(series.t) for series in (self.visit.body, self.visit.face) if series is not None)
        return float(max(spans, default=0.0))

    def is_someone_other_than(self, other: "Stretch") -> bool:
        """Go by face and body. Without a face on each side, top and trousers that both differ will do."""
        faceless = self.visit.face is None or other.visit.face is None
        return coaching.different(other.visit, self.visit) or (
            faceless and self.clothes.differ(other.clothes)
        )


class Stretches:
    """Takes the tracks of each step, and refuses company."""

    def __init__(self, recording: Recording) -> None:
        self._place = recording.place
        self._photos = recording.kind == "photos"
        self._open: dict[int, tuple[Trail, ClothesSummary]] = {}
        self._since: dict[int, float] = {}
        self._closed: list[Stretch] = []

    def add(self, t: float, tracks: Sequence[Track]) -> None:
        self._since = {track.id: self._since.get(track.id, t) for track in tracks}
        self._refuse_company(t, [track for track in tracks if track.confirmed])
        doubted = {track.id for track in tracks if self._photos or track.doubt > NEW_VISIT_DOUBT}
        self._close([number for number in self._open if number in doubted or number not in self._since])
        for track in (track for track in tracks if track.fresh):
            fresh = Trail(track.id, track.last, t), ClothesSummary()
            trail, clothes = self._open.setdefault(track.id, fresh)
            trail.confirmed = track.confirmed
            trail.see(t, track.last)
            if track.last.clothes is not None and not self._photos:  # an album spans many outfits
                clothes.add(np.array([t]), track.last.clothes[None])

    def longest_first(self) -> list[Stretch]:
        self._close(list(self._open))
        return sorted(self._closed, key=lambda stretch: stretch.seconds, reverse=True)

    def _close(self, numbers: list[int]) -> None:
        ended = [self._open.pop(number) for number in numbers]
        self._closed += [Stretch(trail.visit(), clothes) for trail, clothes in ended if trail.confirmed]

    def _refuse_company(self, t: float, people: Sequence[Track]) -> None:
        if self._photos and (count := sum(track.fresh for track in people)) > 1:
            raise EdgedError(f"{self._place(t)}: {count} people are in it. Crop it to the person to enrol.")
        for one, other in itertools.combinations(people, 2):
            met_t = max(self._since[one.id], self._since[other.id])
            if min(one.seen_t, other.seen_t) - met_t > TOGETHER_S:
                raise EdgedError(
                    f"{self._place(met_t)}: {len(people)} people are in view. "
                    "Use a recording of one person alone."
                )
