"""Keep one person in sight from picture to picture."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.observations import Box, Focus
from edged.vision import pace
from edged.vision.crops import Crop
from edged.vision.faces import FaceLog
from edged.vision.life import Life
from edged.vision.motion import Motion, Thumbnail
from edged.vision.sights import Sight, faces_near, follow_pose, is_a_person, owner_of, people_in

LIKELY, CERTAIN = 0.9, 0.992  # furniture seldom gets the first presence, and was never seen to get the second
STANDS_OUT, BLENDS_IN = 0.25, 0.06  # shares of a box that differ from the empty room
AWAY = 0.3  # of a box, still over the place where it began
ESCAPING = 0.7  # of what differed from the empty room, still where the person should be
TOGETHER = 0.3  # of the smaller box; lower reads the joints of neighbours more often
PROOF_TRIES = 4
PROOF_LASTS_S, PROOF_LASTS_LIKELY_S = 1.5, 10.0  # how long a pose is followed on one second opinion
COAST_S = 1.5
# How long a shape that no network recognises counts as the person who was there: moving, and unchanged.
HOLD_S, HOLD_STILL_S = 6.0, 120.0
RETRY_S, SLOWEST_RETRY_S = 0.1, 5.0
DORMANT_AFTER_S = 1.0
PATCH_SIDE = 2.4  # head sides


@dataclass(slots=True, eq=False)
class Subject:
    """What vision remembers of one track."""

    sight: Sight
    born_t: float
    seen_t: float
    tried_t: float
    thumbnail: Thumbnail  # from when the joints were last read
    life: Life
    origin: Box  # where the empty room is unknown, since the person may have been there all along
    proven_t: float | None = None
    proof_tries: int = 0
    foreground: float = 0.0  # of the box, when the joints were last read
    travelled: bool = False
    stood_out: bool = False
    missing: bool = False
    faces: FaceLog = field(default_factory=FaceLog)

    @classmethod
    def found(cls, t: float, sight: Sight, motion: Motion) -> "Subject":
        return cls(sight, t, t, t, motion.thumbnail, Life(t), sight.box, t if sight.proven else None)

    def due(self, t: float, focus: Focus, motion: Motion, others: list[Box], passing: list[Box]) -> bool:
        """Whether the joints are worth reading now."""
        box = self.sight.box
        changed = motion.changed(box, self.thumbnail)
        if self.missing:
            # Whoever comes back into sight moves, and the search finds them. Retries can be ever rarer.
            return t - self.tried_t >= min(RETRY_S + (self.tried_t - self.seen_t) / 2, SLOWEST_RETRY_S)
        if self.dormant(t) and any(box.covered_by(other.grown(0.2)) > 0.3 for other in passing):
            return False
        if changed <= pace.STIRRING and not focus.confirmed:
            return self.life.shown or (self.proven_t is None and t - self.tried_t > DORMANT_AFTER_S / 2)
        # Whoever sets off or turns back has outrun their velocity, and would soon be found as a newcomer.
        escaping = motion.foreground(self.expected_box(t, focus)) < ESCAPING * self.foreground
        hurry = (escaping or self.urgent(focus, others)) and changed > pace.STIRRING
        whole = self.sight.pose is not None and self.sight.pose.whole
        return hurry or t - self.tried_t >= pace.pose_gap_s(focus, t - self.born_t, changed, whole=whole)

    def moves_among(self, t: float, focus: Focus, motion: Motion, places: list[Box]) -> bool:
        """Whether the person is on the move, in or next to one of these places."""
        near = self.expected_box(t, focus).grown(0.2)
        among = focus.confirmed and any(near.overlap(place) > TOGETHER for place in places)
        return among and motion.changed(self.sight.box, self.thumbnail) > pace.MOVING

    def dormant(self, t: float) -> bool:
        """Whether this is most likely a picture of a person."""
        return not self.life.shown and t - self.born_t > DORMANT_AFTER_S

    def on_show(self, t: float, motion: Motion) -> bool:
        """Whether this is such a picture, and nobody stands before its head."""
        top = self.sight.box._replace(height=self.sight.box.height / 4).grown(-0.2)
        return self.dormant(t) and motion.changed(top, self.thumbnail) < pace.MOVING

    def urgent(self, focus: Focus, others: list[Box]) -> bool:
        """Whether the person is about to be confirmed, or is walking past another."""
        if not focus.confirmed:
            return self.life.shown
        return pace.walking(focus) and any(
            self.sight.box.grown(0.2).covered_by(other) > 0 for other in others
        )

    def watch_for_life(self, t: float, image: Image, others: list[Box], passing: list[Box]) -> None:
        if self.travelled:
            self.life.confirm(t)
        else:
            x, y = self.sight.head.tolist()
            self.life.watch(t, image, Crop(x, y, PATCH_SIDE * self.sight.head_side), others, passing)

    def follow(
        self, networks: Networks, t: float, image: Image, focus: Focus, motion: Motion
    ) -> Sight | None:
        """Look for the person where they should be by now."""
        self.tried_t = t
        shift = np.array(focus.velocity) * image.shape[1::-1] * min(t - self.seen_t, COAST_S)
        last = self.sight
        if self.life.lapsed(t) or (self.missing and self._blends_in(self.expected_box(t, focus), motion)):
            return None
        sight = None
        if last.pose is not None:
            sight = follow_pose(networks, image, last.pose.moved(shift))
        elif last.face is not None:
            faces = faces_near(networks, image, replace(last, head=last.head + shift))
            sight = owner_of(networks, image, faces[0]) if faces else None
        if sight is None and self.proven_t is not None and not self._blends_in(last.box, motion):
            sight = _recover(networks, image, last) or self.by_face(networks, image)
        if sight and self._blends_in(sight.box, motion) and sight.box.covered_by(self.origin) < AWAY:
            return None  # it has slipped to a portrait or a coat stand
        if sight is None or sight.proven or not self._doubtful(t, sight, motion):
            return sight
        if is_a_person(networks, image, sight, known=focus.confirmed):
            return replace(sight, proven=True)
        self.proof_tries += 1
        on_trial = self.proven_t is None and self.proof_tries < PROOF_TRIES and not self.dormant(t)
        return sight if on_trial else None

    def by_face(self, networks: Networks, image: Image) -> Sight | None:
        """Find just the face, where the head last was."""
        faces = faces_near(networks, image, self.sight)
        sight = Sight.of_face(image, faces[0]) if faces and self.sight.has_head_at(faces[0].centre) else None
        return sight if sight and sight.proven else None

    def expected_box(self, t: float, focus: Focus) -> Box:
        box, elapsed_s = self.sight.box, min(t - self.seen_t, COAST_S)
        return box.shifted(focus.velocity[0] * elapsed_s, focus.velocity[1] * elapsed_s)

    def saw(self, t: float, sight: Sight, motion: Motion) -> None:
        self.sight, self.seen_t, self.thumbnail, self.missing = sight, t, motion.thumbnail, False
        self.foreground = motion.foreground(sight.box)
        if self.foreground > STANDS_OUT:
            self.stood_out = True
            self.travelled |= sight.box.overlap(self.origin) < AWAY
        if sight.proven:
            self.proven_t = t

    def lingers(self, t: float, focus: Focus, motion: Motion, others: list[Box]) -> bool:
        """Whether someone whom the networks have lost seems to be there still: bent, fallen, covered."""
        box = self.sight.box
        foreground = motion.foreground(box)
        places = box, self.expected_box(t, focus)
        taken = any(place.covered_by(other) > 0.5 for place in places for other in others)
        if taken or self.life.lapsed(t) or self._blends_in(box, motion):
            return False
        if motion.changed(box, self.thumbnail) < pace.MOVING:
            trusted = self.sight.proven or self.sight.confidence > LIKELY or foreground > STANDS_OUT
            return trusted and t - self.seen_t < min(HOLD_S + 3 * (self.seen_t - self.born_t), HOLD_STILL_S)
        return not box.at_side and foreground > pace.MOVING and t - self.seen_t < HOLD_S

    def _doubtful(self, t: float, sight: Sight, motion: Motion) -> bool:
        if self.proven_t is None:
            return True
        proof_age_s = math.inf if self.missing else t - self.proven_t
        if sight.confidence < LIKELY or self._blends_in(sight.box, motion):
            return proof_age_s > PROOF_LASTS_S
        return sight.confidence < CERTAIN and proof_age_s > PROOF_LASTS_LIKELY_S

    def _blends_in(self, box: Box, motion: Motion) -> bool:
        """Whether the place shows the empty room, which is known only if the person stood out from it."""
        return self.stood_out and motion.foreground(box) < BLENDS_IN


def _recover(networks: Networks, image: Image, last: Sight) -> Sight | None:
    """Detect afresh around the last place, since a quick turn or a fall outruns the crop."""
    height, width = image.shape[:2]
    x, y = last.box.centre
    side = 1.7 * max(last.box.width * width, last.box.height * height)
    people = people_in(networks, image, Crop(x * width, y * height, side), [])
    people = [sight for sight in people if sight.box.overlap(last.box) > 0.2]
    return min(people, key=lambda sight: math.dist(sight.box.centre, (x, y)), default=None)
