"""Fit the colour camera's body prior on the KTH walks: `python -m fitting.pose DATA MODELS`."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edged.evaluation.corpus import Take, list_visits, perceive
from edged.models.networks import Networks
from edged.profiles.pose import GEOMETRY
from edged.records.arrays import Floats
from edged.records.tracks import Series
from fitting.body import Recipe, fit_prior
from fitting.projection import save_prior

# The features are the same in a mirror. The four scenarios differ in place, clothes and zoom, as days do.
RECIPE = Recipe(np.asarray, keep=32, limit=4.0, short_s=2.0, shrink=0.2, shrink_between=0.05, other_day=1.0)


def fit_pose(takes: Iterable[Take]) -> dict[str, Floats]:
    """Fit on what enrolment would store of each recording."""
    people: dict[str, list[Series]] = defaultdict(list)
    for take in takes:
        if take.visit is not None and take.visit.body is not None:
            people[take.person].append(take.visit.body)
    return fit_prior(GEOMETRY, list(people.values()), RECIPE)


if __name__ == "__main__":
    data, models = map(Path, sys.argv[1:])
    networks = Networks(models)
    save_prior("pose", fit_pose(perceive(path, networks, ("body",)) for path in list_visits(data / "kth")))
