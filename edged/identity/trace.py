"""One frame's profile and log-posteriors, for those who study the method."""

from typing import Any

from edged.identity.case import Evidence
from edged.identity.recogniser import Recogniser
from edged.identity.scoring import NEVER
from edged.records.tracks import Track


def trace(recogniser: Recogniser, names: tuple[str, ...], track: Track) -> dict[str, Any]:
    """Describe a track that was seen in this step. `profile` is of this look alone, by block."""
    alone = Evidence(recogniser.cues, recogniser.looks(track.last, track.seen_t)).statistics()
    *residents, stranger = (
        None if value <= NEVER / 2 else value for value in recogniser.scores(track.id).log_posterior.tolist()
    )
    return {
        "event_type": "trace",
        "track": track.id,
        "offset": round(track.seen_t, 3),
        "profile": {block: statistic.mean.tolist() for block, statistic in alone.items()},
        "log_posterior": dict(zip(names, residents, strict=True)),
        "stranger_log_posterior": stranger,
    }
