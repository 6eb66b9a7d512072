"""Compares a visit with everyone enrolled, for `edged enroll`.

A running daemon has fitted them all already. Asking it keeps the command as quick among a thousand people
as among five.
"""

import base64
from collections.abc import Callable
from datetime import datetime, timezone
from functools import cache
from typing import Any

from edged.config import Config
from edged.control import channel
from edged.enrolment import Reviewer
from edged.errors import EdgedError
from edged.gallery.packing import is_sound, pack, unpack
from edged.gallery.rows import Packed
from edged.gallery.store import Gallery
from edged.identity import coaching
from edged.identity.household import Household, fit_household
from edged.records.tracks import Visit


def reviewer(config: Config, gallery: Gallery) -> Reviewer:
    """Review through the daemon if it answers, and otherwise here."""
    household: Callable[[], Household] = cache(
        lambda: fit_household(gallery.people(lazy=True), config.identity, datetime.now(timezone.utc))
    )

    def review(visit: Visit, person_id: str | None) -> coaching.Review:
        cues = [[*each[:-1], base64.b64encode(each.data).decode()] for each in pack(visit)]
        try:
            found = channel.ask(config.node_dir, {"action": "review", "person": person_id, "cues": cues})
        except EdgedError:
            return coaching.review(visit, person_id, household())
        return coaching.Review(found["plainly"], tuple(found["resembles"]))

    return review


def visit_from(cues: Any) -> Visit:  # noqa: ANN401
    """Read the `cues` of a `review` request."""
    try:
        packed = [Packed(cue, network, shape, base64.b64decode(data)) for cue, network, shape, data in cues]
        if all(map(is_sound, packed)):
            return unpack(packed)
    except (TypeError, ValueError, AttributeError):
        pass
    raise EdgedError("`cues` must hold a packed visit.")
