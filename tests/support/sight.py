"""Run frames through perception, and tell what became of each track."""

from dataclasses import dataclass, field

from edged.perception import Perception
from tests.support.models import networks


@dataclass
class Stay:
    entered: float
    left: float | None = None
    doubt: float = 0.0
    looks: list = field(default_factory=list)  # (t, observation)


def stays(frames, **options):
    """Give a `Stay` for each track that was confirmed, in order of entry."""
    perception = Perception(networks, **options)
    found = {}
    for frame in frames:
        tracks = perception.see(frame)
        if tracks is None:
            continue
        for track in tracks:
            if track.confirmed:
                stay = found.setdefault(track.id, Stay(frame.t))
                stay.doubt += (1 - stay.doubt) * track.doubt
                if track.fresh:
                    stay.looks.append((frame.t, track.last))
        for number in found.keys() - {track.id for track in tracks}:
            found[number].left = found[number].left or frame.t
    return list(found.values())
