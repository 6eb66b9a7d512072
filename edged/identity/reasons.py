"""What is believed about a track, and in plain words why it has no name."""

import math
from collections.abc import Collection

import numpy as np

from edged.identity.case import STRANGER, Case
from edged.identity.judge import Judge
from edged.identity.scoring import Scores
from edged.records.events import Sighting

LIKELY = 0.5
RIVAL = 0.1  # a second person above this is worth mentioning


def describe(case: Case, scores: Scores, judge: Judge, taken: Collection[str]) -> Sighting:
    """Build the case's sighting. `taken` are the people whom other tracks hold."""
    household, track = judge.household, case.track
    *residents, stranger = np.exp(scores.log_posterior).tolist()
    named = case.held not in (None, STRANGER)
    column = judge.columns[case.held] if case.held else int(np.argmax(residents or [0]))
    return Sighting(
        track.id,
        track.box,
        track.last.outline,
        person=case.held if named else None,
        name=household.names[column] if named else None,
        stranger=case.held == STRANGER,
        probability=None if case.held is None else residents[column] if named else stranger,
        posterior=dict(zip(household.labels, residents, strict=True)),
        stranger_probability=stranger,
        evidence=scores.evidence(column) if residents else {},
        why=() if named else tuple(_why(case, scores, judge, taken)),
    )


def _why(case: Case, scores: Scores, judge: Judge, taken: Collection[str]) -> list[str]:
    household = judge.household
    if not household.ids:
        return ["nobody is enrolled"]
    if case.held == STRANGER:
        return ["matches nobody who is enrolled"]
    reasons = [_standing(scores, judge, taken)] if scores.cues else []
    statistics = case.evidence.statistics()
    if statistics and not scores.cues:
        reasons.append("nobody is enrolled with what this camera sees of them")
    if case.track.crowded:
        reasons.append("is too close to someone else")
    elif case.carried:
        reasons.append("may have been mixed up with someone who passed")
    lacks = case.evidence.lacks()
    if household.with_faces and case.track.last.box is not None and not case.face_seen:
        lacks.insert(0, "the face has not been seen")
    return reasons + lacks or ["has only just come into view"]


def _standing(scores: Scores, judge: Judge, taken: Collection[str]) -> str:
    names, posterior = judge.household.labels, np.exp(scores.log_posterior)
    best, *others = np.argsort(-posterior[:-1])[:2].tolist()
    if posterior[best] > LIKELY and judge.household.ids[best] in taken:
        return f"looks like {names[best]}, who is already in view"
    if others and posterior[others[0]] > RIVAL and scores.log_ratio[others[0]] > 1:
        return f"could be {names[best]} or {names[others[0]]}"
    if posterior[best] > LIKELY:
        # Rounded down, so that it never reads as if it had passed.
        share, bar = math.floor(posterior[best] * 100), judge.rule.bar(best, posterior)
        if posterior[best] > bar:
            return f"looks like {names[best]}"
        return f"is probably {names[best]} ({share}%), and a name needs {bar * 100:.4g}%"
    return (
        "does not look like anyone enrolled so far" if scores.log_ratio.max() < -1 else "needs a longer look"
    )
