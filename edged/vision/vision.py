"""One look at one frame: follow who is known, search for who is not, and read the faces that are due."""

import math
from dataclasses import replace

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.frames import Frame
from edged.records.observations import Attention, Box, Focus, Look, Observation, Scene
from edged.vision import pace
from edged.vision.crops import Crop
from edged.vision.face_reader import FaceReader
from edged.vision.motion import Motion
from edged.vision.photos import faces_in_photo
from edged.vision.search import Search
from edged.vision.sights import Sight, faces_near, people_in
from edged.vision.subjects import Subject

MAX_FOLLOWED = 24  # people in one picture; more would starve each of looks
LEAST_HEAD_PIXELS = 20.0


class Vision:
    """Turns the frames of one source into scenes. Frames before `next_look_t` are not worth passing in."""

    def __init__(self, networks: Networks, *, faces: bool = True) -> None:
        self.next_look_t = 0.0
        self._networks = networks
        self._faces = FaceReader(networks) if faces else None
        self._search = Search(networks)
        self._motion: Motion | None = None
        self._shape: tuple[int, ...] = ()
        # By latest observation, so that a subject goes to whichever track the tracker gave that to.
        self._subjects: dict[Observation, Subject] = {}

    def look(self, frame: Frame, attention: Attention) -> Scene:
        t, image = frame.t, frame.image
        aspect = image.shape[1] / image.shape[0]
        if frame.photo:
            return Scene(t, self._in_photo(image), kind="photo", aspect=aspect)
        if image.shape != self._shape:
            self._motion, self._shape, self._subjects = None, image.shape, {}
        foci = {self._subjects[focus.last]: focus for focus in attention.foci if focus.last in self._subjects}
        self._subjects = {focus.last: subject for subject, focus in foci.items()}
        before = [subject.sight.box for subject in foci if not subject.missing]
        motion = self._sense(t, image, foci)
        seen = self._follow(t, image, foci, motion)
        present = [subject for subject in foci if not subject.missing]
        if len(foci) < MAX_FOLLOWED:
            known = [subject.sight for subject in present]
            expected = [subject.expected_box(t, foci[subject]) for subject in present]
            taken = [box.grown(0.08) for box in (*before, *expected)]
            found = self._search.find(t, image, motion, known, taken)
            seen += [Subject.found(t, sight, motion) for sight in found]
        everyone = list(dict.fromkeys(present + seen))
        for subject in everyone:
            subject.watch_for_life(
                t, image, _boxes(everyone, but=subject), _boxes(_walkers(foci), but=subject)
            )
        observations = tuple(self._observe(t, image, each, foci.get(each), everyone) for each in seen)
        unwatched = frozenset(
            focus.track
            for subject, focus in foci.items()
            if subject not in seen
            and (not subject.missing or (focus.confirmed and subject.lingers(t, motion, _boxes(everyone))))
        )
        busy = self._search.sweeping or any(t - subject.seen_t < 0.3 for subject in everyone)
        urgent = any(each not in foci or each.urgent(foci[each], _boxes(everyone, but=each)) for each in seen)
        self.next_look_t = t + (pace.URGENT_S if urgent else pace.BUSY_S if busy else pace.IDLE_S)
        return Scene(t, observations, unwatched, "video", aspect)

    def _sense(self, t: float, image: Image, foci: dict[Subject, Focus]) -> Motion:
        if self._motion is None:
            self._motion = Motion(t, image)
        else:
            self._motion.update(t, image, [subject.sight.box.grown(0.08) for subject in foci])
        if self._motion.upheaval:
            for subject in foci:
                subject.stood_out, subject.origin = False, subject.sight.box
        return self._motion

    def _follow(self, t: float, image: Image, foci: dict[Subject, Focus], motion: Motion) -> list[Subject]:
        """Read the joints that are due. Of two crops that land on one person, the older keeps them."""
        present = [subject for subject in foci if not subject.missing]
        passing = _boxes(_walkers(foci))
        due = [
            each
            for each, focus in foci.items()
            if each.due(t, focus, motion, _boxes(present, but=each), passing)
        ]
        holders = [subject for subject in present if subject not in due]
        for subject in sorted(due, key=lambda each: (not foci[each].confirmed, each.missing, each.born_t)):
            sight = subject.follow(self._networks, t, image, foci[subject], motion)
            proven = subject.proven_t is not None
            rivals = [other for other in holders if foci[other].confirmed >= foci[subject].confirmed]
            if sight and any(sight.same_person(other.sight) for other in rivals):
                seated = proven and not pace.walking(foci[subject])
                sight = subject.by_face(self._networks, image) if seated else None
            if sight is None or any(
                sight.same_person(other.sight) or (not proven and sight.part_of(other.sight))
                for other in rivals
            ):
                subject.missing = True
                continue
            for other in holders:
                other.missing |= sight.same_person(other.sight) and not other.dormant(t)
            subject.saw(t, sight, motion)
            holders.append(subject)
        return [subject for subject in due if not subject.missing]

    def _observe(
        self, t: float, image: Image, subject: Subject, focus: Focus | None, everyone: list[Subject]
    ) -> Observation:
        proven = subject.proven_t is not None
        face = self._face(t, image, subject, focus, everyone) if focus and proven else None
        follows = None if focus is None else focus.track
        observation = subject.sight.observation(image, face, follows, proven=proven, alive=subject.life.shown)
        # The tracker may hand this observation to another track, and the old one then keeps the old state.
        self._subjects[observation] = subject
        if focus is not None:
            self._subjects[focus.last] = replace(subject, missing=True)
        return observation

    def _face(
        self, t: float, image: Image, subject: Subject, focus: Focus, everyone: list[Subject]
    ) -> Look | None:
        sight = subject.sight
        if self._faces is None or sight.head_side < LEAST_HEAD_PIXELS:
            return None
        gap_s = pace.face_gap_s(focus, subject.faces_read)
        if focus.face_wanted and sight.head_side > pace.CLOSER * subject.largest_head:
            gap_s = pace.FIRST_FACE_GAP_S
        if t - subject.face_t < gap_s or (sight.pose and not sight.pose.faces_camera):
            return None
        faces = [sight.face] if sight.face else faces_near(self._networks, image, sight)
        if not faces or not sight.has_head_at(faces[0].centre):
            return None
        face = faces[0]
        if min(everyone, key=lambda other: math.dist(other.sight.head, face.centre)) is not subject:
            return None
        subject.face_t, subject.faces_read = t, subject.faces_read + 1
        subject.largest_head = max(subject.largest_head, sight.head_side)
        return self._faces.read(image, face.centre, face.side, face.roll, photo=False)

    def _in_photo(self, image: Image) -> tuple[Observation, ...]:
        """Measure the faces. Only where there is none is a body looked for."""
        faces = faces_in_photo(image, self._networks) if self._faces else []
        people: list[tuple[Sight, Look | None]] = [(Sight.of_face(image, face), look) for face, look in faces]
        if not people:
            bodies = people_in(self._networks, image, Crop.whole(image), [])
            people = [(sight, None) for sight in bodies if sight.proven]
        return tuple(sight.observation(image, look, proven=True, alive=True) for sight, look in people)


def _walkers(foci: dict[Subject, Focus]) -> list[Subject]:
    return [subject for subject, focus in foci.items() if pace.walking(focus)]


def _boxes(subjects: list[Subject], but: Subject | None = None) -> list[Box]:
    return [subject.sight.box for subject in subjects if subject is not but]
