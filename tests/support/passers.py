"""The colour camera's body cue on the KTH walks: one scenario enrolled, and the others tested."""

import random

import numpy as np

from edged.config import IdentityConfig
from edged.evaluation.draws import Draw
from edged.evaluation.trials import TODAY, replay
from edged.identity.household import fit_household, summarise
from edged.profiles.body import BodyCue
from edged.profiles.pose import GEOMETRY
from edged.records.observations import POSE_NETWORK
from edged.records.people import EnrolledVisit, Person
from fitting.pose import fit_pose

SETTINGS = IdentityConfig(cues=["body"])
RESIDENTS = 5
SCENARIOS = ("d1.mp4", "d2.mp4", "d3.mp4", "d4.mp4")


def draws_among(takes):
    """Enrol the first five people in each scenario in turn. The rest are strangers."""
    residents = list(dict.fromkeys(take.person for take in takes))[:RESIDENTS]
    for scenario in SCENARIOS:
        enrolled = [
            take for take in takes if take.name == scenario and take.person in residents and take.visit
        ]
        if len(enrolled) == RESIDENTS:
            yield Draw(
                {take.person: [take] for take in enrolled}, [take for take in takes if take.name != scenario]
            )


def left_out(takes, seed):
    """Draw six people, and fit a prior on the others."""
    tested = random.Random(seed).sample(sorted({take.person for take in takes}), RESIDENTS + 1)
    cues = {POSE_NETWORK: BodyCue(GEOMETRY, fit_pose(take for take in takes if take.person not in tested))}
    return [take for person in tested for take in takes if take.person == person], cues


def try_passers(takes, cues=None):
    """Give each trial, and whether the resident's own name is the likeliest on all passes together.

    A walker leaves the picture between passes, so the recogniser judges each pass of two seconds alone.
    """
    for draw in draws_among(takes):
        people = [
            Person(name, name, (EnrolledVisit(take.id, TODAY, take.visit),))
            for name, (take,) in draw.enrolled.items()
        ]
        household = fit_household(people, SETTINGS, TODAY, cues=cues)
        for take in draw.tests:
            whole = summarise(take.visit, household.cues) if take.visit else {}
            (scores,) = household.scorer.score([whole], [np.zeros(RESIDENTS + 1)])
            best = bool(scores.cues) and household.ids[scores.log_ratio.argmax()] == take.person
            yield replay(take, household, SETTINGS), best
