"""Turns recordings into visits, and adds visits to the gallery once they have been checked."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

from edged.config import Config
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.identity import coaching
from edged.identity.household import Household
from edged.identity.stored import keep_sums
from edged.models.networks import Networks
from edged.perception import Perception
from edged.records.people import EnrolledVisit, Person
from edged.records.tracks import Series, Track, Visit
from edged.sources.recordings import Recording, group_visits
from edged.stretches import Stretches
from edged.tracking.trails import MAX_BODY_LOOKS, MAX_FACE_LOOKS

BRIEF_S = 2.0  # a shorter stretch that shows someone else is taken for the sensor's slip, and left out
COMPARED_PARTS = 16  # every pair of them is compared, so more would cost their square

_TOO_WEAK = "neither face nor body is seen well enough to help. Use a longer, closer or brighter recording."


class SomeoneElseError(EdgedError):
    """The visit seems to show another person. The user may know better, and force it."""


@dataclass(frozen=True, slots=True)
class Enrolled:
    """What an enrolment did. `added` leaves out the visits that the person already had."""

    person: str
    name: str
    added: int
    visits: int
    strength: dict[str, dict[str, Any]]
    warnings: list[str]


def strength_of(visits: Sequence[Visit]) -> dict[str, dict[str, Any]]:
    """Give each cue's `level` and `advice`."""
    return {cue: asdict(strength) for cue, strength in coaching.strength(visits).items()}


def enroll(
    gallery: Gallery,
    household: Household,
    name: str,
    visits: Sequence[tuple[Visit, datetime]],
    *,
    replace: bool = False,
    force: bool = False,
) -> Enrolled:
    """Store all of the visits or none. `household` is the gallery's."""
    weak = sum(not is_usable(visit) for visit, _ in visits)
    if replace and weak == len(visits):
        raise EdgedError(f"Nothing is replaced, since {_TOO_WEAK}")
    known = gallery.named(name)
    resembles: dict[str, None] = {}
    for visit, _ in visits:
        review = coaching.review(visit, known.id if known else None, household)
        if review.plainly is not None and not force:
            raise SomeoneElseError(
                f"This looks plainly like {review.plainly}, who is enrolled already. "
                f"If it really is {name}, force it (--force)."
            )
        resembles |= dict.fromkeys(
            (review.plainly, *review.resembles) if review.plainly else review.resembles
        )
    person_id = gallery.enroll(name, visits, replace=replace)
    keep_sums(gallery)
    person = next(each for each in gallery.people(lazy=True) if each.id == person_id)
    warnings = [
        f"{person.name} is hard to tell from {other}, so either may go unnamed. More visits of both help."
        for other in resembles
    ]
    if weak:  # kept all the same, since a later release may get more out of the same looks
        warnings.append(f"In {weak} of {len(visits)} given, {_TOO_WEAK}")
    had = {each.id for each in known.visits} if known else set()
    added = [each for each in person.visits if each.id not in had]
    warnings += [
        f"A visit looks unlike the others of {person.name}. If it shows someone else, remove it: "
        f"edged people forget {person.id} --visit {each.id[:8]}"
        for each in added
        if _odd_one_out(each, person)
    ]
    stored = [each.visit for each in person.visits]
    return Enrolled(person.id, person.name, len(added), len(stored), strength_of(stored), warnings)


def _odd_one_out(visit: EnrolledVisit, person: Person) -> bool:
    others = [each.visit for each in person.visits if each is not visit]
    return bool(others) and all(coaching.different(other, visit.visit) for other in others)


def read_visits(
    paths: Sequence[Path], config: Config, *, force: bool = False, on_start: Callable[[str], object] = str
) -> list[tuple[Visit, datetime]]:
    """Read one dated visit from each recording, or refuse them all. `on_start` is told which is next."""
    networks = Networks(config.models_dir)
    visits = []
    for recording in group_visits(paths):
        on_start(recording.label)
        visit = read_visit(recording, networks, config.identity.cues, force=force)
        visits.append((visit, recording.date or datetime.now(timezone.utc)))
    return visits


def read_visit(
    recording: Recording, networks: Networks, cues: Collection[str], *, force: bool = False
) -> Visit:
    """Measure the one person in a recording, looking as closely as perception can."""
    perception = Perception(lambda: networks, cues)
    seen = ((item.t, perception.see(item, studied=None)) for item in recording)
    return visit_in(recording, ((t, tracks) for t, tracks in seen if tracks is not None), force=force)


def visit_in(
    recording: Recording, steps: Iterable[tuple[float, Sequence[Track]]], *, force: bool = False
) -> Visit:
    """Make one visit of a recording's tracks. The person may leave the view and come back."""
    stretches, label = Stretches(recording), recording.label
    for t, tracks in steps:
        stretches.add(t, tracks)
    parts = stretches.longest_first()
    if not parts:
        raise EdgedError(f"{label}: nobody is in it. Use a recording in which one person is clearly in view.")
    main = [part for part in parts if recording.kind == "photos" or part.seconds >= BRIEF_S] or parts[:1]
    pairs = itertools.combinations(main[:: math.ceil(len(main) / COMPARED_PARTS)], 2)
    if not force and any(other.is_someone_other_than(one) for one, other in pairs):
        raise SomeoneElseError(
            f"{label}: it seems to show two or more people, one after the other. "
            "Keep only the person to enrol, or force it (--force) if it is one person."
        )
    kept = main + [part for part in parts[len(main) :] if not part.is_someone_other_than(main[0])]
    visit = Visit(
        _joined([part.visit.body for part in kept], MAX_BODY_LOOKS),
        _joined([part.visit.face for part in kept], MAX_FACE_LOOKS),
    )
    if visit.body is None and visit.face is None:
        raise EdgedError(f"{label}: someone is in it, but {_TOO_WEAK}")
    return visit


def is_usable(visit: Visit) -> bool:
    """Tell whether any cue can learn something from a visit."""
    return any(strength.level > 0 for strength in coaching.strength([visit]).values())


def _joined(parts: Iterable[Series | None], most: int) -> Series | None:
    """Join one cue's looks in order of time, thinned evenly to at most `most`."""
    present = [part for part in parts if part is not None]
    if not present:
        return None
    t, values = (
        np.concatenate([part.t for part in present]),
        np.concatenate([part.values for part in present]),
    )
    kept = np.argsort(t, kind="stable")[np.linspace(0, len(t) - 1, min(len(t), most)).round().astype(int)]
    return Series(present[0].network, t[kept], values[kept])
