"""Replays perceived recordings against drawn households, and notes what each visit was called."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from edged.config import IdentityConfig
from edged.evaluation.corpus import Take
from edged.evaluation.draws import Draw
from edged.identity.household import Household, fit_household
from edged.identity.recogniser import Recogniser
from edged.profiles.cue import Cue
from edged.records.people import EnrolledVisit, Person

# Recordings carry no trustworthy date, so every visit is enrolled and tested on the same day.
TODAY = datetime(2000, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True, slots=True)
class Trial:
    """One visit to one household."""

    person: str
    visit: str
    resident: bool
    names: frozenset[str]  # every name that it was given, even if revoked
    called_stranger: bool
    seconds_to_name: float | None  # from first sight to its own name; None for photos
    peaks: Mapping[str, float]  # each name's highest probability at any moment
    final: Mapping[str, float]  # each name's probability at the end; empty if nothing was evidence

    @property
    def right(self) -> bool:
        return self.names == {self.person}

    @property
    def misnamed(self) -> bool:
        return bool(self.names - {self.person})

    @property
    def favourite(self) -> str | None:
        return max(self.final, key=self.final.__getitem__, default=None)


def run_trials(
    draws: Iterable[Draw], settings: IdentityConfig, cues: Mapping[str, Cue] | None = None
) -> Iterator[Trial]:
    """Try each household on its visits. Other `cues` let a prior be tried on people it was not fitted on."""
    for draw in draws:
        people = [_enrolled(person, takes) for person, takes in draw.enrolled.items()]
        household = fit_household(people, settings, TODAY, cues=cues)
        for take in draw.tests:
            yield replay(take, household, settings)


def _enrolled(person: str, takes: Sequence[Take]) -> Person:
    visits = tuple(EnrolledVisit(take.id, TODAY, take.visit) for take in takes if take.visit is not None)
    return Person(person, person, visits)


def replay(take: Take, household: Household, settings: IdentityConfig) -> Trial:
    """Run one recording past a recogniser that remembers nothing of any other."""
    recogniser = Recogniser(settings, household)
    named_t: dict[str, float] = {}
    called_stranger, peaks = False, dict.fromkeys(household.names, 0.0)
    latest: dict[int, Mapping[str, float]] = {}
    for t, tracks in take.steps:
        step = recogniser.update(t, tracks, photo=take.photos)
        for event in step.events:
            called_stranger |= event.event_type == "stranger"
            if event.event_type == "identified" and event.sighting.name is not None:
                named_t.setdefault(event.sighting.name, t)
        for sighting in step.snapshot.sightings:
            if sighting.evidence and sighting.posterior is not latest.get(sighting.track):
                latest[sighting.track] = sighting.posterior
                peaks = {name: max(peak, sighting.posterior[name]) for name, peak in peaks.items()}
    # Where the tracker broke the visit in pieces, the longest speaks for it.
    seen = (
        [track.id for _, tracks in take.steps for track in tracks if track.fresh] if len(latest) > 1 else []
    )
    longest = max(latest, key=seen.count, default=None)
    first_t = next((t for t, tracks in take.steps if tracks), 0.0)
    timed = take.person in named_t and not take.photos
    return Trial(
        take.person,
        take.id,
        resident=take.person in household.names,
        names=frozenset(named_t),
        called_stranger=called_stranger,
        seconds_to_name=named_t[take.person] - first_t if timed else None,
        peaks=peaks,
        final={} if longest is None else latest[longest],
    )
