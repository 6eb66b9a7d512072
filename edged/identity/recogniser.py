"""The identity half of the pipeline: tracks in, events out."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from edged.config import IdentityConfig
from edged.identity.case import STRANGER, Case, Evidence, Taken
from edged.identity.household import Household
from edged.identity.judge import Judge, split_clothes
from edged.identity.reasons import describe
from edged.identity.recall import Recall
from edged.identity.scoring import Scores
from edged.profiles import clothes
from edged.records.events import Event, EventType, LeaveReason, Sighting, Snapshot, Step
from edged.records.observations import Observation
from edged.records.tracks import Track

SCORE_EVERY_S = 0.19  # a name comes up to this much later, for far less work; a face is scored at once
REVIEW_EVERY_S = 1.0  # the same, once a track is decided
CHECK_EVERY_S = 2.0  # whether the track still follows the same person; shorter has too little to go on
SUSPICION_S = 30.0  # an odd spell that nothing bears out is forgotten after this
MOST_WAITING = 600  # looks held at once, should a source's clock stand still
DRESSED_ALIKE = 0.3  # a crossing leaves this much doubt only where clothes cannot tell the two apart
NEW_STRETCH_DOUBT = 0.02  # less doubt is saved up, since starting afresh throws evidence away
TAKE_OVER = math.log(100)  # the lead in log-likelihood ratio with which a track takes a name from another
PATIENCE_S = 20.0  # a track that is undecided for this long is no longer worth every frame


class Recogniser:
    """Keeps each track's posterior and decides. It has no clock: time is the `t` that it is given."""

    def __init__(self, settings: IdentityConfig, household: Household) -> None:
        self._settings = settings
        self._published = household.model != "visit"
        self._recall = Recall()
        self._cases: dict[int, Case] = {}
        self._events: list[Event] = []
        self._t = 0.0
        self._adopt(household)

    @property
    def settled(self) -> set[int]:
        """The tracks for which a few looks a second will do."""
        return {
            track
            for track, case in self._cases.items()
            if not case.odd and (case.held is not None or self._t - case.began_t > PATIENCE_S)
        }

    @property
    def faces_wanted(self) -> set[int]:
        """The tracks on which a face would decide something, or teach the clothes."""
        if not self._judge.household.with_faces:
            return self._cases.keys() - self.settled
        return {
            track for track, case in self._cases.items() if case.odd or case.held is None or case.unproven
        }

    def update(self, t: float, tracks: Sequence[Track], *, photo: bool = False) -> Step:
        """Take the living tracks at time `t`. Any other has ended."""
        self._t = t
        living = {track.id for track in tracks}
        for case in [case for track, case in self._cases.items() if track not in living]:
            self._end(case, "gone")
        claims = {track: case.claim() for track, case in self._cases.items()}
        due = [each for track in tracks if (each := self._follow(track, claims, photo=photo))]
        if due:
            self._decide(due)
        return self._step()

    def close(self, t: float, reason: LeaveReason) -> Step:
        """End every track."""
        self._t = t
        for case in list(self._cases.values()):
            self._end(case, reason)
        return self._step()

    def use(self, household: Household) -> Step:
        """Change to another gallery: the forgotten are revoked, and everyone in view is judged again."""
        for case in self._cases.values():
            if case.held and case.held not in household.ids:
                self._revoke(case)
        self._adopt(household)
        self._decide([case for case in self._cases.values() if case.entered])
        return self._step()

    def scores(self, track: int) -> Scores:
        """Score a living track on all that it has shown so far. Nothing is decided."""
        return self._judge.score([self._cases[track]], self._t)[0]

    def looks(self, observation: Observation, t: float) -> list[Taken]:
        """Give the looks of an observation that some cue in use reads."""
        looks = [(t, look.network, look.values) for look in (observation.body, observation.face) if look]
        if observation.clothes is not None:
            looks.append((t, clothes.NETWORK, observation.clothes))
        return [look for look in looks if look[1] in self.cues]

    def _adopt(self, household: Household) -> None:
        self._recall.keep_only(household.ids)
        self._judge = Judge(self._settings, household, self._recall)
        self.cues = dict(household.cues)
        if "clothes" in self._settings.cues and not self._published:
            self.cues[clothes.NETWORK] = clothes.ClothesCue()

    def _follow(self, track: Track, claims: Mapping[int, Mapping[str, float]], *, photo: bool) -> Case | None:
        """Take in one track's news. Returns its case if that is due to be judged."""
        case = self._cases.get(track.id)
        if case is None:
            case = self._cases[track.id] = Case(track, Evidence(self.cues), self._t, Sighting(track.id))
        case.track = track
        case.doubt += (1 - case.doubt) * track.doubt
        if case.doubt > NEW_STRETCH_DOUBT and not self._published:
            self._weaken(case, claims)
        clear = track.fresh and (self._published or not track.crowded)
        looks = self.looks(track.last, self._t) if clear else []
        each_alone = not self._settings.sequential
        if looks and each_alone:
            case.evidence = Evidence(self.cues)
        case.evidence.waiting += looks
        face = bool(looks) and track.last.face is not None
        case.face_seen |= face
        if looks and not (photo or each_alone or self._published):
            case.recent += looks
            self._check(case)
        if not track.confirmed or len(case.evidence.waiting) > MOST_WAITING:
            case.evidence.statistics()
        if not track.confirmed:
            return None
        urgent = face or (bool(looks) and (photo or each_alone or self._published))
        every_s = SCORE_EVERY_S if case.held is None or case.unproven else REVIEW_EVERY_S
        return case if urgent or self._t - case.scored_t >= every_s else None

    def _weaken(self, case: Case, claims: Mapping[int, Mapping[str, float]]) -> None:
        """Start a new stretch, whose prior mixes the track's own name with those of its rivals."""
        rivals = case.track.rivals
        shares = [(case.track.id, 1 - case.doubt), *((each, case.doubt / len(rivals)) for each in rivals)]
        carried: dict[str, float] = defaultdict(float)
        for track, share in shares:
            for person, probability in claims.get(track, {}).items():
                carried[person] += share * probability
        self._remember(case)
        if rivals and case.track.doubt > DRESSED_ALIKE:
            for person in carried:
                self._recall.forget_clothes(person)
        case.restart(Evidence(self.cues), self._t, carried)

    def _check(self, case: Case) -> None:
        """Notice a track that has passed to another person. One odd spell is let go, and two are not."""
        if self._t - case.recent[0][0] < CHECK_EVERY_S and len(case.recent) < MOST_WAITING:
            return
        if case.odd and self._t - case.odd[0][0] > SUSPICION_S:
            case.odd = []
        odd = self._judge.contradicts(case, Evidence(self.cues, case.recent).statistics())
        if odd and case.odd:
            self._pass_on(case)
        elif odd is not None:
            case.odd = case.recent if odd else []
        case.recent = []
        self._prove(case)

    def _pass_on(self, case: Case) -> None:
        """Drop what was seen before the odd spell, and the name that came of it."""
        self._revoke(case)
        since = case.odd + case.recent
        case.restart(Evidence(self.cues, since), since[0][0], {})

    def _decide(self, cases: Sequence[Case]) -> None:
        if not cases:
            return
        judged = list(zip(cases, self._judge.score(cases, self._t), strict=True))
        for case, scores in judged:
            case.scores, case.scored_t = scores, self._t
            if not case.entered:
                case.entered = True
                self._describe(case)
                self._emit("entered", case)
            if case.held is None or self._judge.upholds(case.held, scores):
                continue
            if case.odd:
                self._pass_on(case)
            else:
                self._revoke(case, mistaken=case.began_t < self._t)
        # The strongest claim goes first, should two tracks want one name.
        for case, scores in sorted(judged, key=lambda pair: -pair[1].log_ratio.max(initial=-np.inf)):
            if case.held is None and scores.cues and not case.odd and case.scored_t == self._t:
                self._consider(case, scores)
            else:
                self._describe(case)

    def _consider(self, case: Case, scores: Scores) -> None:
        judge = self._judge
        best = judge.rule.choose(np.exp(scores.log_posterior))
        if best is not None and self._free(best, scores):
            case.held = judge.household.ids[best]
            self._describe(case)
            self._emit("identified", case, away_for=self._recall.away_for(case.held, case.began_t))
            self._prove(case)
            return
        if judge.is_stranger(case, scores):
            case.held = STRANGER
        self._describe(case)
        if case.held == STRANGER:
            self._emit("stranger", case)

    def _free(self, column: int, scores: Scores) -> bool:
        """Tell whether a name can be had, taking it from another track that has a far weaker claim."""
        person = self._judge.household.ids[column]
        holder = next((case for case in self._cases.values() if case.held == person), None)
        if holder is None or self._published:
            return True
        held = holder.scores.log_ratio[column] if holder.scores else -math.inf
        # A track that is merely lost has made no mistake. It will end in a moment, and free the name.
        if holder.track.fresh and scores.log_ratio[column] > held + TAKE_OVER:
            self._revoke(holder)
            self._describe(holder)
        return holder.held is None

    def _prove(self, case: Case) -> None:
        if case.unproven:
            case.proven = self._judge.named_by_self(case.evidence.statistics()) == case.held

    def _remember(self, case: Case) -> None:
        """Clothes reach the memory only now, so that they never score the stretch that taught them."""
        if case.held:
            worn = split_clothes(case.evidence.statistics())[1] if case.proven and not case.odd else {}
            self._recall.saw(case.held, case.track.seen_t, worn)

    def _revoke(self, case: Case, *, mistaken: bool = True) -> None:
        if case.held is None:
            return
        if case.scores is not None and case.held in self._judge.columns:
            self._describe(case)
        self._emit("revoked", case)
        if mistaken:
            self._recall.forget_clothes(case.held)
        case.held, case.proven = None, False

    def _end(self, case: Case, reason: LeaveReason) -> None:
        if case.entered:
            case.scores = self.scores(case.track.id)
            self._describe(case)
            self._emit("left", case, reason=reason)
            self._remember(case)
        del self._cases[case.track.id]

    def _describe(self, case: Case) -> None:
        if case.scores is not None:
            taken = [other.held for other in self._cases.values() if other.held]
            case.sighting = describe(case, case.scores, self._judge, taken)

    def _emit(
        self, kind: EventType, case: Case, away_for: float | None = None, reason: LeaveReason | None = None
    ) -> None:
        sighting = case.current()
        if sighting.stranger and kind != "stranger":
            sighting = replace(sighting, probability=None)
        self._events.append(Event(kind, self._t, sighting, away_for, reason))

    def _step(self) -> Step:
        events, self._events = tuple(self._events), []
        sightings = tuple(case.current() for case in self._cases.values() if case.entered)
        return Step(events, Snapshot(self._t, sightings))
