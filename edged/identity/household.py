"""The enrolled people, fitted and ready to be scored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from edged.config import IdentityConfig
from edged.identity.beliefs import Statistics, believe
from edged.identity.published import PublishedScorer
from edged.identity.scoring import VisitScorer
from edged.profiles.catalogue import is_wanted, published_cues, shipped_cues
from edged.profiles.cue import Cue, Statistic
from edged.records.people import Person
from edged.records.tracks import Visit

YEAR = timedelta(days=365.25)


@dataclass(frozen=True, slots=True, eq=False)
class Household:
    """People in the order of the scorer's columns. It is built once, and may be shared among threads."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    labels: tuple[str, ...]  # the names, made distinct: merged galleries may hold one name twice
    model: str
    cues: Mapping[str, Cue]  # by the tag of the looks that each reads
    scorer: VisitScorer | PublishedScorer
    visits: Mapping[str, Statistics]  # by the visit's id
    with_faces: bool  # someone can be told by their face


def fit_household(
    people: Sequence[Person],
    settings: IdentityConfig,
    now: datetime,
    known: Mapping[str, Statistics] | None = None,
    cues: Mapping[str, Cue] | None = None,
) -> Household:
    """Fit everyone. Visits whose statistics are `known`, by their id, are not read."""
    if cues is None:
        cues = shipped_cues() if settings.model == "visit" else published_cues()
    cues = {network: cue for network, cue in cues.items() if is_wanted(network, settings.cues)}
    visits = {
        each.id: known[each.id] if known and each.id in known else summarise(each.visit, cues)
        for person in people
        for each in person.visits
    }
    scorer: VisitScorer | PublishedScorer
    if settings.model == "visit":
        aged = [[(visits[each.id], (now - each.date) / YEAR) for each in person.visits] for person in people]
        seen = {name for statistics in visits.values() for name in statistics}
        blocks = [block for cue in cues.values() for block in cue.blocks if block.name in seen]
        scorer = VisitScorer({block.name: believe(block, aged) for block in blocks})
    else:
        own = [[visits[each.id] for each in person.visits] for person in people]
        scorer = PublishedScorer(settings.model, own, use_priors=settings.rule != "ml")
    namesakes = Counter(person.name for person in people)
    return Household(
        tuple(person.id for person in people),
        tuple(person.name for person in people),
        tuple(each.name if namesakes[each.name] == 1 else f"{each.name} ({each.id})" for each in people),
        settings.model,
        cues,
        scorer,
        visits,
        with_faces=any("face" in statistics for statistics in visits.values()),
    )


def summarise(visit: Visit, cues: Mapping[str, Cue]) -> Statistics:
    """Give a whole visit's statistics. Looks from a network that no cue reads are passed over."""
    statistics: dict[str, Statistic] = {}
    for series in (visit.body, visit.face):
        if series is not None and series.network in cues and len(series.t):
            summary = cues[series.network].start()
            summary.add(series.t, series.values)
            statistics |= summary.statistics()
    return statistics
