"""Draws households from the people of a corpus. Everyone else is a stranger to them."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePath

from edged.errors import EdgedError
from edged.evaluation.corpus import Take

USUAL_SIZE = 5


@dataclass(frozen=True, slots=True)
class Protocol:
    """How households are drawn. The same protocol on the same recordings gives the same draws."""

    household: int | None = None  # None: `USUAL_SIZE`, or as many as there can be
    visits: int = 3  # enrolled for each person, at most; one is always kept back to test
    draws: int = 40
    strangers: int = 20  # their visits to each household, at most
    closed_set: bool = False
    enroll: str = "*"  # only visits with such a name are enrolled
    test: str = "*"
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Draw:
    """One household, and the visits that it is tried on."""

    enrolled: dict[str, list[Take]]
    tests: list[Take]


def candidates(takes: Sequence[Take], protocol: Protocol) -> dict[str, list[Take]]:
    """Give the visits that could be enrolled, for each person who would have another left to test."""
    own = defaultdict(list)
    for take in takes:
        own[take.person].append(take)
    fit = {}
    for person, visits in own.items():
        tested = [take for take in visits if _matches(take, protocol.test)]
        usable = [take for take in visits if take.visit is not None and _matches(take, protocol.enroll)]
        if usable := [take for take in usable if tested and tested != [take]]:
            fit[person] = usable
    return fit


def largest_household(takes: Sequence[Take], protocol: Protocol) -> int:
    """Count the most people who can be enrolled at once, leaving a stranger unless the set is closed."""
    people = len({take.person for take in takes})
    return min(len(candidates(takes, protocol)), people if protocol.closed_set else people - 1)


def household_size(takes: Sequence[Take], protocol: Protocol) -> int:
    """Settle the size of a household, or say why there can be none."""
    largest = largest_household(takes, protocol)
    if largest < 1:
        raise EdgedError(
            "Too few people have one visit that can be enrolled and another to test. "
            "Add recordings, or check --enroll and --test; `edged -v evaluate` says why visits are refused."
        )
    if protocol.household is not None and protocol.household > largest:
        closed = "" if protocol.closed_set else " A household of everyone needs --closed-set."
        raise EdgedError(
            f"These recordings allow a household of at most {largest}, not {protocol.household}. "
            f"Lower --household.{closed}"
        )
    return protocol.household or min(USUAL_SIZE, largest)


def draw_households(takes: Sequence[Take], protocol: Protocol) -> Iterator[Draw]:
    """Deal people into households, so that each is a resident about as often as any other."""
    chance = random.Random(protocol.seed)  # noqa: S311
    size, fit = household_size(takes, protocol), candidates(takes, protocol)
    testable = [take for take in takes if _matches(take, protocol.test)]
    for residents in itertools.islice(_deal(list(fit), size, chance), protocol.draws):
        enrolled = {}
        for person in residents:
            chosen = chance.sample(fit[person], min(protocol.visits, len(fit[person])))
            if all(take in chosen for take in testable if take.person == person):
                chosen.remove(next(take for take in chosen if take in testable))
            enrolled[person] = chosen
        own = [take for take in testable if take.person in enrolled and take not in enrolled[take.person]]
        others = [] if protocol.closed_set else [take for take in testable if take.person not in enrolled]
        yield Draw(enrolled, own + chance.sample(others, min(protocol.strangers, len(others))))


def _deal(people: list[str], size: int, chance: random.Random) -> Iterator[list[str]]:
    waiting: list[str] = []
    while True:
        if len(waiting) < size:
            # Those left over from the last round go last in the next, so that nobody is dealt twice at once.
            waiting += sorted(chance.sample(people, len(people)), key=waiting.__contains__)
        yield waiting[:size]
        del waiting[:size]


def _matches(take: Take, pattern: str) -> bool:
    return fnmatchcase(take.name, pattern) or fnmatchcase(PurePath(take.name).stem, pattern)
