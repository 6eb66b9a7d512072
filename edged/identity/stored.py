"""The household of a gallery. Summing up a visit takes milliseconds, so the sums are kept beside it."""

import logging
import zlib
from collections.abc import Collection
from datetime import datetime, timezone
from functools import cache
from pathlib import Path

import numpy as np

from edged import profiles
from edged.config import IdentityConfig
from edged.errors import EdgedError
from edged.gallery.store import Gallery
from edged.identity.beliefs import Statistics
from edged.identity.household import Household, fit_household, summarise
from edged.profiles.catalogue import shipped_cues
from edged.profiles.cue import Block, Statistic

log = logging.getLogger(__name__)

_NUMBER = np.dtype("<f8")


def load_household(
    gallery: Gallery, settings: IdentityConfig, previous: Household | None = None
) -> Household:
    """Fit everyone as of now, and write nothing. `previous` is an earlier fit with the same settings."""
    known = {}
    if previous is not None:
        known = dict(previous.visits)
    elif settings.model == "visit":
        gallery.verify()  # the visits will not be read, and damage to them must not go unnoticed
        known = {visit: _unpack(data, settings.cues) for visit, data in gallery.sums(_method()).items()}
    return fit_household(gallery.people(lazy=True), settings, datetime.now(timezone.utc), known)


def keep_sums(gallery: Gallery) -> None:
    """Sum up each visit that is new, or was summed up by other code. Failing to costs only time."""
    try:
        kept = gallery.sums(_method())
        visits = (each for person in gallery.people(lazy=True) for each in person.visits)
        sums = {
            each.id: _pack(summarise(each.visit, shipped_cues())) for each in visits if each.id not in kept
        }
        if sums:
            gallery.keep_sums(_method(), sums)
    except EdgedError as error:
        log.debug("The sums were not kept: %s", error)


@cache
def _method() -> int:
    """Fingerprint the code and the priors behind the sums. A version number could stay as they change."""
    folder, crc = Path(profiles.__file__).parent, 0
    for file in (Path(__file__), *sorted(folder.glob("*.py")), *sorted(folder.glob("priors/*"))):
        crc = zlib.crc32(file.read_bytes(), crc)
    return crc


@cache
def _blocks() -> list[Block]:
    return [block for cue in shipped_cues().values() for block in cue.blocks]


def _pack(statistics: Statistics) -> bytes:
    """Lay out, for each block that is there, its number, trust, leniency, mean and variance."""
    return b"".join(
        np.concatenate(
            [(number, each.trust, each.leniency), each.mean, each.variance], dtype=_NUMBER
        ).tobytes()
        for number, block in enumerate(_blocks())
        if (each := statistics.get(block.name))
    )


def _unpack(data: bytes, cues: Collection[str]) -> Statistics:
    rest, statistics = np.frombuffer(data, _NUMBER), {}
    while len(rest):
        number, trust, leniency = rest[:3].tolist()
        block = _blocks()[int(number)]
        middle, end = 3 + len(block.between), 3 + 2 * len(block.between)
        if block.cue in cues:
            statistics[block.name] = Statistic(rest[3:middle], rest[middle:end], trust, leniency)
        rest = rest[end:]
    return statistics
