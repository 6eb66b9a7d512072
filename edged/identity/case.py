"""Everything known about who one track is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from edged.identity.beliefs import Statistics
from edged.identity.scoring import Scores
from edged.profiles.cue import Cue, Summary
from edged.records.arrays import Floats
from edged.records.events import Sighting
from edged.records.tracks import Track

STRANGER = ""  # stands where a person's id would; no id is empty

Taken: TypeAlias = tuple[float, str, Floats]  # a look's time, tag and values


class Evidence:
    """The summaries of some looks. They are summed in batches, which costs far less than one by one."""

    def __init__(self, cues: Mapping[str, Cue], looks: Iterable[Taken] = ()) -> None:
        self._cues = cues
        self._summaries: dict[str, Summary] = {}
        self._statistics: dict[str, Statistics] = {}
        self.waiting = list(looks)

    def statistics(self) -> Statistics:
        batches = defaultdict(list)
        for t, network, values in self.waiting:
            batches[network].append((t, values))
        self.waiting.clear()
        for network, batch in batches.items():
            if network not in self._summaries:
                self._summaries[network] = self._cues[network].start()
            times, looks = zip(*batch, strict=True)
            self._summaries[network].add(np.array(times), np.array(looks, np.float32))
            self._statistics[network] = self._summaries[network].statistics()
        return {name: each for part in self._statistics.values() for name, each in part.items()}

    def lacks(self) -> list[str]:
        return [lack for summary in self._summaries.values() if (lack := summary.lack())]


@dataclass(slots=True, eq=False)
class Case:
    """The changing state of one track. A stretch is the part of it that is surely one person."""

    track: Track
    evidence: Evidence  # of this stretch
    began_t: float  # of this stretch
    sighting: Sighting
    entered: bool = False
    face_seen: bool = False
    proven: bool = False  # face and body alone have named this stretch
    held: str | None = None  # a person's id, or STRANGER
    scores: Scores | None = None
    scored_t: float = -np.inf
    doubt: float = 0.0  # gathered since the stretch began
    carried: Mapping[str, float] = field(default_factory=dict)  # prior owed to names from before the stretch
    recent: list[Taken] = field(default_factory=list)  # since the last check that it is still the same person
    odd: list[Taken] = field(default_factory=list)  # of the last check, if that spoke of someone else

    @property
    def unproven(self) -> bool:
        """It holds a name that its own face and body have yet to earn."""
        return bool(self.held) and not self.proven

    def current(self) -> Sighting:
        """Give the last judgement at the track's present place."""
        track = self.track
        if track.box is not self.sighting.box:
            self.sighting = replace(self.sighting, box=track.box, outline=track.last.outline)
        return self.sighting

    def claim(self) -> Mapping[str, float]:
        """Give what a later stretch inherits. Undecided evidence stays behind, or it would count twice."""
        if self.held is None:
            return self.carried
        return {self.held: self.sighting.probability or 0.0}

    def restart(self, evidence: Evidence, t: float, carried: Mapping[str, float]) -> None:
        self.evidence, self.began_t, self.carried = evidence, t, carried
        self.scored_t, self.doubt, self.recent, self.odd = -np.inf, 0.0, [], []
        self.face_seen = self.proven = False
