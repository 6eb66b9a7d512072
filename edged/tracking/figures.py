"""Tracks from a camera: match each observation to a path, and say how sure the match is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from edged.records.observations import Box, Observation, Scene
from edged.records.tracks import Track
from edged.tracking.paths import COAST_S, WHOLE_PICTURE, Path
from edged.tracking.trails import Trail
from edged.tracking.zones import Polygon, inside

CONFIRM_PROOF = 1.8  # summed confidence; more keeps furniture out, and delays `entered`
LOST_S = 1.3  # longer bridges more misses, and delays `left`
HIDDEN_S = 5.0  # the same, for someone who went behind another person
WALKED_OUT_S = 0.5  # and at the picture's side, where the next to appear may well be someone else
UNCONFIRMED_LOST_S = 0.3
UNWATCHED_COAST_S = 0.3  # someone who has not been looked at for longer has stopped
NEWCOMER_MISMATCH = 9.0  # an observation that fits no path better than this is someone new
FOLLOWED_BONUS = 1.5  # the pose network was started from this track's joints
UNCONFIRMED_PENALTY = 4.0  # a proven track gets its person back before a passing guess does
CROWDED_COVER = 0.5
CROWDED_DISTANCE = 0.2  # in body sizes, across the picture
PARTING_S, CLEAR_LEAD = 1.5, 2.0  # the joints can slip to the other person just after a crossing, too
HEADING_MOST = 1.5
ALIKE_MISMATCH, CHANGED_MISMATCH = 1.2, 6.5  # two readings of the same clothes; more than one garment
STALE_GUESS_S = 1.5  # what an unconfirmed track saw before such a pause may have been of anyone
LEAST_DOUBT = 0.005  # even a clear crossing costs a little
REPLACED_ODDS_A_SECOND = 0.005  # that someone dressed alike has taken an unseen person's place
FOUND_AGAIN_S = 0.6  # a shorter gap leaves no time for one person to replace another


@dataclass(slots=True, eq=False)
class _Figure:
    trail: Trail
    path: Path
    proof: float = 0.0
    missed_since: float | None = None
    met: dict[int, Path] = field(default_factory=dict)  # whom it overlaps, or has just parted from
    parted_t: float | None = None

    def box(self, t: float, aspect: float) -> Box:
        """Where it was seen, or where it should be by now."""
        box = self.trail.last.box or WHOLE_PICTURE
        if self.missed_since is None:
            shift = self.path.velocity * min(t - self.trail.seen_t, UNWATCHED_COAST_S)
        else:
            shift = self.path.expected(t) - np.array(self.trail.last.head or box.centre) * (aspect, 1)
        return box.shifted(float(shift[0]) / aspect, float(shift[1]))


class FigureTracks:
    """Follows people through a video."""

    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._figures: list[_Figure] = []

    def update(self, scene: Scene, ignore: Sequence[Polygon]) -> list[Track]:
        seen = {each: Path.starting(scene.t, each, scene.aspect) for each in scene.observations}
        matches = self._match(scene, seen)
        for observation, path in seen.items():
            head = observation.head
            if observation not in matches.values() and not (head and any(inside(head, z) for z in ignore)):
                figure = _Figure(Trail(next(self._ids), observation, scene.t), path)
                self._figures.append(figure)
                matches[figure] = observation
        gaps_s = {figure: _gap_s(figure, seen[observation]) for figure, observation in matches.items()}
        for figure in self._figures:
            if figure in matches:
                figure.trail.last, figure.trail.seen_t, figure.missed_since = matches[figure], scene.t, None
            elif figure.trail.id in scene.unwatched:
                figure.missed_since = figure.missed_since and scene.t
            elif figure.missed_since is None:
                figure.missed_since = scene.t
        for figure, observation in matches.items():
            figure.trail.crowded = self._meet(figure, scene)
            _advance(figure, observation, seen[observation], gaps_s[figure])
        self._figures = [figure for figure in self._figures if not _lost(figure, scene.t, scene.aspect)]
        return [
            figure.trail.report(
                figure.box(scene.t, scene.aspect), tuple(figure.path.velocity / (scene.aspect, 1))
            )
            for figure in self._figures
        ]

    def _match(self, scene: Scene, seen: dict[Observation, Path]) -> dict[_Figure, Observation]:
        pairs = [
            (_cost(figure, observation, path), figure, observation)
            for figure in self._figures
            for observation, path in seen.items()
            if figure.trail.id not in scene.unwatched or figure.missed_since is not None
        ]
        matches: dict[_Figure, Observation] = {}
        for cost, figure, observation in sorted(pairs, key=lambda pair: pair[0]):
            if cost < NEWCOMER_MISMATCH and figure not in matches and observation not in matches.values():
                matches[figure] = observation
        return matches

    def _meet(self, figure: _Figure, scene: Scene) -> bool:
        """Note everyone whom this figure hides or is hidden by."""
        box, crowded = figure.box(scene.t, scene.aspect), False
        for other in self._figures:
            if other is figure or not other.trail.confirmed:
                continue
            theirs = other.box(scene.t, scene.aspect)
            across = abs(box.centre[0] - theirs.centre[0]) * scene.aspect / figure.path.size
            covered = box.overlap(theirs) > CROWDED_COVER
            if covered and (across < CROWDED_DISTANCE or other.missed_since is not None):
                crowded = True
                if figure.trail.confirmed:
                    figure.met[other.trail.id], other.met[figure.trail.id] = other.path, figure.path
        return crowded


def _cost(figure: _Figure, observation: Observation, path: Path) -> float:
    followed = observation.follows == figure.trail.id and not figure.met and figure.missed_since is None
    penalty = 0.0 if figure.trail.confirmed else UNCONFIRMED_PENALTY
    place = figure.path.place_mismatch(path)
    if figure.met:
        place = min(place, 2 * math.log1p(place))
    cost = place + figure.path.clothes_mismatch(path) - FOLLOWED_BONUS * followed + penalty
    # A fall or a lamp fits no path well, but the person who was followed is still no newcomer.
    return min(cost, NEWCOMER_MISMATCH - 0.1) if followed else cost


def _gap_s(figure: _Figure, seen: Path) -> float:
    """How long another had to take the figure's place. Sitting unwatched in the same clothes is no gap."""
    unbroken = figure.missed_since is None and figure.path.clothes_mismatch(seen) < CHANGED_MISMATCH
    return 0.0 if unbroken and figure.trail.confirmed else seen.t - figure.trail.seen_t


def _advance(figure: _Figure, observation: Observation, seen: Path, gap_s: float) -> None:
    trail = figure.trail
    if not trail.confirmed:
        trail.doubt = float(gap_s > STALE_GUESS_S)
    elif trail.crowded:
        figure.parted_t = None
    else:
        odds = _doubt_odds(figure, seen, gap_s)
        trail.doubt, trail.rivals = odds / (1 + odds), frozenset(figure.met if odds else ())
        if figure.met and figure.parted_t is None:
            figure.parted_t = seen.t
        if figure.parted_t is not None and seen.t - figure.parted_t > PARTING_S:
            figure.met, figure.parted_t = {}, None
    # In a crowd the joints may be another's, so the path coasts, unless the two stay together.
    if not trail.crowded and seen is not figure.path:
        figure.path.extend(seen)
    elif seen.t - figure.path.t > COAST_S:
        figure.path.t, figure.path.place, figure.path.velocity = seen.t, seen.place, seen.velocity
    figure.proof += observation.confidence
    trail.confirmed |= observation.alive and figure.proof >= CONFIRM_PROOF
    trail.see(seen.t, observation)


def _doubt_odds(figure: _Figure, seen: Path, gap_s: float) -> float:
    """The odds that someone who is seen clear of others is not the person whom the figure followed."""
    own = figure.path
    if figure.parted_t is None:
        odds = sum(max(_swap_odds(own, rival, seen), LEAST_DOUBT) for rival in figure.met.values())
    else:
        leads = (own.clothes_mismatch(seen) - rival.clothes_mismatch(seen) for rival in figure.met.values())
        odds = sum(math.exp(lead) for lead in leads if lead > CLEAR_LEAD)
    if gap_s > FOUND_AGAIN_S:
        unlike = own.clothes_mismatch(seen) / (2 if figure.met else 1)  # half hidden, perhaps
        odds += REPLACED_ODDS_A_SECOND * gap_s * math.exp(unlike)
    return odds


def _swap_odds(own: Path, rival: Path, seen: Path) -> float:
    """The odds that `seen` is the rival. People who meet may stop or turn back, so heading counts little."""
    heading = own.place_mismatch(seen) - rival.place_mismatch(seen)
    clothes = own.clothes_mismatch(seen) - rival.clothes_mismatch(seen)
    dressed_alike = math.exp(-max(own.clothes_mismatch(rival) - ALIKE_MISMATCH, 0))
    return max(math.exp(min(max(heading, -HEADING_MOST), HEADING_MOST) + clothes), dressed_alike)


def _lost(figure: _Figure, t: float, aspect: float) -> bool:
    if figure.missed_since is None:
        return False
    if not figure.trail.confirmed:
        return t - figure.missed_since >= UNCONFIRMED_LOST_S
    if figure.box(t, aspect).at_side:
        return t - figure.missed_since >= WALKED_OUT_S
    return t - figure.missed_since >= (HIDDEN_S if figure.met else LOST_S)
