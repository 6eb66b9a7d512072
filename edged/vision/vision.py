"""One look at one frame: follow who is known, search for who is not, and read the faces that are due."""

from dataclasses import replace

from edged.models.networks import Networks
from edged.records.arrays import Image
from edged.records.frames import Frame
from edged.records.observations import Attention, Box, Focus, Look, Observation, Scene
from edged.vision import pace
from edged.vision.crops import Crop
from edged.vision.faces import read_face
from edged.vision.motion import Motion
from edged.vision.photos import faces_in_photo
from edged.vision.search import Search
from edged.vision.sights import Sight, people_in
from edged.vision.subjects import Subject

MAX_FOLLOWED = 24  # people in one picture; more would starve each of looks


class Vision:
    """Turns the frames of one source into scenes. Frames before `next_look_t` are not worth passing in."""

    def __init__(self, networks: Networks, *, faces: bool = True) -> None:
        self.next_look_t = 0.0
        self._networks = networks
        self._faces = faces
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
        faces = self._read_faces(t, image, foci, everyone) if self._faces else {}
        seen += [subject for subject in faces if subject not in seen]
        observations = tuple(self._observe(t, image, each, foci.get(each), faces.get(each)) for each in seen)
        boxes = _boxes(everyone)
        unwatched = frozenset(
            focus.track
            for subject, focus in foci.items()
            if subject not in seen
            and (not subject.missing or (focus.confirmed and subject.lingers(t, focus, motion, boxes)))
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
        # Two tracks on one walker are found out only when both are read in the same picture.
        places = [each.expected_box(t, foci[each]) for each in due if not each.missing]
        due += [
            each for each in present if each not in due and each.moves_among(t, foci[each], motion, places)
        ]
        holders = [subject for subject in present if subject not in due]
        for subject in sorted(due, key=lambda each: (not foci[each].confirmed, each.missing, each.born_t)):
            sight = subject.follow(self._networks, t, image, foci[subject], motion)
            proven = subject.proven_t is not None
            rivals = [
                other.sight
                for other in holders
                if foci[other].confirmed >= foci[subject].confirmed or other.on_show(t, motion)
            ]
            if sight and any(sight.same_person(rival) or rival.has_head_at(sight.head) for rival in rivals):
                seated = proven and not pace.walking(foci[subject])
                sight = subject.by_face(self._networks, image) if seated else None
            if sight is None or any(
                sight.same_person(rival) or (not proven and sight.part_of(rival)) for rival in rivals
            ):
                subject.missing = True
                continue
            for other in holders:
                other.missing |= sight.same_person(other.sight) and not other.dormant(t)
            subject.saw(t, sight, motion)
            holders.append(subject)
        return [subject for subject in due if not subject.missing]

    def _read_faces(
        self, t: float, image: Image, foci: dict[Subject, Focus], everyone: list[Subject]
    ) -> dict[Subject, Look]:
        """Read the faces that are due. Someone who stays in one place needs no new joints for that."""
        looks = {}
        for subject, focus in foci.items():
            fresh = subject.seen_t == t
            located = fresh or (focus.confirmed and not subject.missing and not pace.walking(focus))
            if located and subject.proven_t is not None and subject.faces.due(t, focus, subject.sight):
                others = [other.sight for other in everyone if other is not subject]
                look = read_face(self._networks, image, subject.sight, others, fresh=fresh)
                subject.faces.note(t, subject.sight, look)
                if look is not None:
                    looks[subject] = look
        return looks

    def _observe(
        self, t: float, image: Image, subject: Subject, focus: Focus | None, face: Look | None
    ) -> Observation:
        follows = None if focus is None else focus.track
        if focus is not None and subject.seen_t < t:
            observation = replace(focus.last, follows=follows, body=None, face=face, clothes=None)
        else:
            proven, alive = subject.proven_t is not None, subject.life.shown
            observation = subject.sight.observation(image, face, follows, proven=proven, alive=alive)
        # The tracker may hand this observation to another track, and the old one then keeps the old state.
        self._subjects[observation] = subject
        if focus is not None:
            self._subjects[focus.last] = replace(subject, missing=True)
        return observation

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
