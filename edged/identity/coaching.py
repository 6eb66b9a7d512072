"""What an enrolment has got, what would improve it, and whom it might be mixed up with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from edged.identity.beliefs import Statistics, believe
from edged.identity.household import Household, summarise
from edged.identity.scoring import VisitScorer
from edged.profiles import face
from edged.profiles.body import BodyCue
from edged.profiles.catalogue import shipped_cues
from edged.profiles.cue import Block
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_SENSOR, FACE_NETWORK, POSE_NETWORK
from edged.records.tracks import Series, Visit

# The level that needs no advice. One clear visit gives a face this; a body takes two walks.
GOOD = {"face": 0.4, "body": 0.8}
USUAL_WALKS = 3  # if so many are not enough, they were too much alike
FULL_VIEWS, FULL_LOOKS = 6, 50  # either fills a sitting's face; someone who keeps still just takes longer
FULL_WALK = 0.85  # of the precision that an endless walk would reach

# Log-likelihood ratios against a stranger. The first two bar an enrolment, so they must hardly ever be wrong.
PLAINLY = 7.5
DIFFERENT = -8.0
RESEMBLES = 2.0

FACE_ADVICE = dict(
    zip(
        face.FLAWS,
        (
            "come closer to the camera",
            "come closer, and keep still for a moment",
            "look toward the camera",
            "lift your chin and look at the camera",
            "lower your chin and look at the camera",
            "look at the camera, with nothing in front of your face",
            "put more light on your face",
            "switch a light on, so that the camera sees colour",
        ),
        strict=True,
    )
)


@dataclass(frozen=True, slots=True)
class CueStrength:
    """How much one cue holds, from 0 (nothing usable) to 1, and what to do next."""

    level: float
    advice: str


@dataclass(frozen=True, slots=True)
class Review:
    """The other enrolled people whom a new visit is like: one beyond doubt, and any who come close."""

    plainly: str | None = None
    resembles: tuple[str, ...] = ()


def strength(visits: Sequence[Visit]) -> dict[str, CueStrength]:
    """Rate all that is enrolled of one person. Visits that are near copies of one another count once."""
    cues = shipped_cues()
    aged = [(summarise(visit, cues), 0.0) for visit in visits]
    levels, whole = {"face": 0.0, "body": 0.0}, False
    for cue in cues.values():
        for block in cue.blocks:
            # In these units a precision of 1 is about one visit that went well.
            precision = float(believe(block, [aged]).precision[0])
            share = _reach(block) / max(map(_reach, cue.blocks))
            if precision > 0:
                levels[block.cue] = max(levels[block.cue], share * (1 - math.exp(-precision)), 0.01)
                whole |= block.cue == "body" and share == 1
    walks = sum(visit.body is not None for visit in visits)
    again = "walk across the room once more" if walks < USUAL_WALKS else "add a walk from another day"
    advice = {
        "face": _face_advice([visit.face for visit in visits]) or "add a visit from another day",
        "body": again if whole else "walk across the room, in view from head to foot",
    }
    if visits and all(
        not visit.face and visit.body and visit.body.network == DEPTH_SENSOR for visit in visits
    ):
        advice["face"] = "a depth camera needs none; add photos for a colour camera"
    return {
        cue: CueStrength(round(level, 2), "good" if level >= GOOD[cue] else advice[cue])
        for cue, level in levels.items()
    }


def sitting(visit: Visit) -> dict[str, CueStrength]:
    """Rate one visit while it is being gathered. A level of 1 means that staying longer adds little."""
    rated = {"face": _face_sitting(visit.face), "body": _body_sitting(visit.body)}
    return {
        cue: CueStrength(round(min(level, 1.0), 2), f"{words.capitalize()}.")
        for cue, (level, words) in rated.items()
    }


def review(visit: Visit, person_id: str | None, household: Household) -> Review:
    """Compare a visit that is about to be given to `person_id` (None: someone new) with everyone else."""
    scorer = household.scorer
    if not isinstance(scorer, VisitScorer):
        return Review()  # the published rules find everyone plainly to be somebody
    names = dict(zip(household.ids, household.names, strict=True))

    def ratios_of(shown: Visit) -> dict[str, float]:
        statistics = summarise(shown, household.cues)
        return dict(zip(household.ids, _ratios(scorer, statistics, len(names)).tolist(), strict=True))

    ratios, firm = ratios_of(visit), ratios_of(_firm(visit))
    others = sorted(names.keys() - {person_id}, key=lambda each: (-firm[each], -ratios[each]))
    # With more people enrolled, one of them is likelier to match by chance.
    bar = PLAINLY + math.log(max(len(others), 1)) + max(firm.get(person_id or "", 0.0), 0.0)
    plainly = others.pop(0) if others and firm[others[0]] > bar else None
    return Review(
        plainly and names[plainly], tuple(names[each] for each in others if ratios[each] > RESEMBLES)
    )


def different(one: Visit, other: Visit) -> bool:
    """Tell whether two visits plainly show two people, allowing for either having been seen badly."""
    cues = shipped_cues()
    first, second = (summarise(_firm(visit), cues) for visit in (one, other))
    blocks = [block for cue in cues.values() for block in cue.blocks if block.name in first]
    scorer = VisitScorer({block.name: believe(block, [[(first, 0.0)]]) for block in blocks})
    return bool(_ratios(scorer, scorer.lenient(second), 1)[0] < DIFFERENT)


def _firm(visit: Visit) -> Visit:
    """Keep what may bar an enrolment. A body in a colour camera changes too much with the viewpoint."""
    return Visit(face=visit.face) if visit.body and visit.body.network == POSE_NETWORK else visit


def _ratios(scorer: VisitScorer, statistics: Statistics, people: int) -> Floats:
    return scorer.score([statistics], [np.zeros(people + 1)])[0].log_ratio


def _reach(block: Block) -> float:
    """How much a block could tell of a person in one visit, in nats."""
    return float(np.log1p(block.between).sum() / 2)


def _face_summary(looks: Sequence[Series | None]) -> face.FaceSummary:
    summary = cast("face.FaceCue", shipped_cues()[FACE_NETWORK]).start()
    for series in looks:
        if series is not None and series.network == FACE_NETWORK:
            summary.add(series.t, series.values)
    return summary


def _face_advice(looks: Sequence[Series | None]) -> str | None:
    if not any(series is not None and len(series.t) for series in looks):
        return "show your face to the camera, or add photos"
    lack = _face_summary(looks).lack()
    return None if lack is None else FACE_ADVICE[lack]


def _face_sitting(series: Series | None) -> tuple[float, str]:
    if series is None:
        return 0.0, "come closer, and look toward the camera"
    summary = _face_summary([series])
    level = (summary.views / FULL_VIEWS + len(series.t) / FULL_LOOKS) * bool(summary.views)
    if lack := summary.lack():
        return min(level, 0.6), FACE_ADVICE[lack]
    return level, "turn your head slowly left and right"


def _body_sitting(series: Series | None) -> tuple[float, str]:
    cue = shipped_cues().get(series.network) if series is not None else None
    level, whole = 0.0, False
    if series is not None and isinstance(cue, BodyCue):
        statistics = summarise(Visit(body=series), {series.network: cue})
        for view, block in zip(cue.geometry.views, cue.blocks, strict=True):
            if view.name in statistics:
                least: Floats = cue.statistic(view, np.zeros(len(view.columns)), math.inf).variance
                share = _reach(block) / max(map(_reach, cue.blocks))
                filled = float(least.mean() / statistics[view.name].variance.mean()) / FULL_WALK
                level, whole = max(level, share * min(filled, 1.0)), whole or share == 1
    return (level, "keep walking about" if whole else "step back until your feet are in view, and walk about")
