"""Skeleton streams: JSON Lines of joints in metres, as a depth camera's software writes them."""

import difflib
import io
import json
import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from edged.errors import EdgedError
from edged.files import file_error
from edged.records.arrays import Floats
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR, Look, Observation, Scene

log = logging.getLogger(__name__)

MAX_LINE_LENGTH = 1_000_000  # characters; a person takes about 1,000
MAX_PEOPLE = 64  # on one line; depth cameras follow 6 to 20
MAX_ID_LENGTH = 200
MAX_MAGNITUDE = 1e15  # larger numbers stand for "unknown"
REACH_M = 3.0  # no joint lies this far from the middle of its body
MILLIMETRE_REACH = 150.0  # a body's median reach is about 0.4 m, so 40 in centimetres and 400 in millimetres
SUSPICIOUS_LINES = 30  # so many in a row show a wrong convention, where fewer may be a handstand or a gap
SLOWEST_INTERVAL_S = 5.0  # no sensor follows one person this slowly
RESTART_GAP_S = 1.0  # put between the last line and the next when a live sensor's clock starts again

_ABSENT = (math.nan,) * 3
_KNOWN = frozenset(DEPTH_JOINTS)
_HEAD, _PELVIS = DEPTH_JOINTS.index("head"), DEPTH_JOINTS.index("pelvis")
_EXAMPLE = '{"t": 0.1, "people": [{"id": 1, "joints": {"head": [0.3, 0.8, 2.4]}}]}'


class BadLineError(EdgedError):
    """One line cannot be used."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.cause = cause


class _FlawError(Exception):
    """What is wrong with a line, before its place is added."""


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Give the lines that are not blank, from standard input if `path` is `-`. Overlong ones are cut."""
    piped = str(path) == "-"
    try:
        with io.BufferedReader(io.FileIO(0 if piped else path, closefd=not piped)) as binary:
            text = io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)[:4]), errors="replace")
            number = 0
            while line := text.readline(MAX_LINE_LENGTH + 1):
                number += 1
                if not line.isspace():
                    yield number, line
                while len(line) > MAX_LINE_LENGTH and not line.endswith("\n"):
                    line = text.readline(MAX_LINE_LENGTH + 1)
    except OSError as error:
        raise file_error("read", path, error) from None


def read_scenes(path: Path) -> Iterator[Scene]:
    """Read a whole stream, and stop at its first bad line."""
    parser = SceneParser(str(path))
    number = 0
    for number, line in numbered_lines(path):
        yield parser.parse(number, line)
    if number == 0:
        raise EdgedError(f"{path} is empty. A skeleton stream holds lines such as\n{_EXAMPLE}")


class SceneParser:
    """Turns the lines of one stream into scenes, whose time starts at 0."""

    def __init__(self, name: str, *, live: bool = False) -> None:
        self._name = "standard input" if name == "-" else name
        self._live = live
        self._origin = self._clock = math.nan
        self._present: set[int | None] = set()
        self._slow_lines = 0
        self._inverted_lines: int | None = 0  # None once someone has been seen upright
        self._warned = False

    def parse(self, number: int, line: str) -> Scene:
        try:
            record = _record(line)
            observations = self._observations(record["people"])
            return Scene(self._time(record["t"], observations), observations)
        except _FlawError as flaw:
            raise BadLineError(f"{self._name}, line {number}", str(flaw)) from None

    def _time(self, given: object, observations: tuple[Observation, ...]) -> float:
        clock = _number(given)
        if not abs(clock) < MAX_MAGNITUDE:
            raise _FlawError('"t" must be a number of seconds.')
        if math.isnan(self._origin):
            self._origin = clock
        elif clock < self._clock:
            if not self._live:
                raise _FlawError(
                    f"time runs backwards, from {self._clock} to {clock}. "
                    "Keep the lines in order, and each recording in a file of its own."
                )
            if self._clock - clock < RESTART_GAP_S:
                raise _FlawError(f"time runs backwards, from {self._clock} to {clock}.")
            log.warning("%s: time ran backwards; taking it that the sensor started again", self._name)
            self._origin += clock - self._clock - RESTART_GAP_S
        present = {seen.follows for seen in observations}
        slow = clock - self._clock >= SLOWEST_INTERVAL_S and present & self._present
        self._slow_lines = self._slow_lines + 1 if slow else 0
        self._clock, self._present = clock, present
        if self._slow_lines >= SUSPICIOUS_LINES:
            raise _FlawError('"t" seems to be in milliseconds. Write it in seconds.')
        return round(clock - self._origin, 6)

    def _observations(self, people: object) -> tuple[Observation, ...]:
        if not isinstance(people, list):
            raise _FlawError('"people" must be a list, which is [] for an empty room.')
        if len(people) > MAX_PEOPLE:
            raise _FlawError(f"{len(people)} people are in view, and the limit is {MAX_PEOPLE}.")
        observations: dict[int, Observation | None] = {}
        for person in people:
            if not isinstance(person, dict) or not isinstance(person.get("joints"), dict):
                raise _FlawError(f'each person needs "id" and "joints", as in\n{_EXAMPLE}')
            if (follows := _track_number(person.get("id"))) in observations:
                raise _FlawError('two people have the same "id". Give each the sensor\'s track number.')
            joints = self._joints(person["joints"])
            observations[follows] = (
                None if joints is None else Observation(follows, body=Look(DEPTH_SENSOR, joints))
            )
        return tuple(filter(None, observations.values()))

    def _joints(self, named: dict[str, Any]) -> Floats | None:
        """Give [20, 3], or None where the sensor holds a number but sees no joint."""
        if not named.keys() <= _KNOWN:
            self._note_unknown(named)
        rows = [_ABSENT if (row := named.get(name)) in (None, []) else row for name in DEPTH_JOINTS]
        try:
            joints: Floats = np.array(rows, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            joints = np.empty(0)
        if joints.shape != (len(DEPTH_JOINTS), 3):
            name = next(name for name, row in zip(DEPTH_JOINTS, rows, strict=True) if not _is_point(row))
            raise _FlawError(f'"{name}" must be three numbers, [x, y, z] in metres.')
        if not (joints.all() and np.abs(joints).max() < MAX_MAGNITUDE and np.ptp(joints, 0).max() < REACH_M):
            joints = _without_lost_joints(joints)
            if np.isnan(joints).all():
                return None
        self._check_upright(joints)
        return joints.astype(np.float32)

    def _note_unknown(self, named: dict[str, Any]) -> None:
        """Pass over the further joints that some sensors have, but not a whole other set of names."""
        if self._warned and not _KNOWN.isdisjoint(named):
            return
        unknown = next(name for name in named if name not in _KNOWN)[:40]
        guess = difflib.get_close_matches(unknown.lower(), DEPTH_JOINTS, 1, 0)[0]
        if _KNOWN.isdisjoint(named):
            raise _FlawError(f"no joint has a known name. For {unknown!r}, did you mean {guess!r}?")
        self._warned = True
        log.warning("%s: ignoring unknown joints such as %r; the nearest is %r", self._name, unknown, guess)

    def _check_upright(self, joints: Floats) -> None:
        if self._inverted_lines is None:
            return
        rise_m = joints[_HEAD, 1] - joints[_PELVIS, 1]
        if rise_m > 0:
            self._inverted_lines = None
        elif rise_m < -0.3:
            self._inverted_lines += 1
            if self._inverted_lines >= SUSPICIOUS_LINES:
                raise _FlawError("heads are below hips, so y seems to point down. Negate y.")


def _record(line: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_LENGTH:
        raise _FlawError(f"longer than {MAX_LINE_LENGTH:,} characters. Write one moment a line.")
    try:
        record = json.loads(line.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        if line.lstrip().startswith("{") and not line.endswith("\n"):
            raise _FlawError("the stream is cut off here. Remove this last line.") from None
        raise _FlawError(f"not valid JSON. Each line must be one whole object, such as\n{_EXAMPLE}") from None
    if not isinstance(record, dict) or "t" not in record or "people" not in record:
        raise _FlawError(f'each line needs "t" and "people", as in\n{_EXAMPLE}')
    if record["people"] is None:  # how some languages write an empty list
        record["people"] = []
    return record


def _number(given: Any) -> float:  # noqa: ANN401
    try:
        return math.nan if isinstance(given, bool) else float(given)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _track_number(given: object) -> int:
    """Take 7, 7.0 and "7" alike, and a sensor's textual ids as numbers of their own."""
    if isinstance(given, int):
        return given
    if isinstance(given, str) and 0 < len(given) <= MAX_ID_LENGTH:
        if given.isdecimal():
            return int(given)  # 64-bit ids do not survive a float
        if not _number(given).is_integer():
            return int.from_bytes(given.encode(errors="replace"), "big")
    if _number(given).is_integer():
        return int(_number(given))
    raise _FlawError('each person needs an "id": the sensor\'s track number.')


def _is_point(row: Any) -> bool:  # noqa: ANN401
    try:
        return np.array(row, dtype=np.float64).shape == (3,)
    except (TypeError, ValueError, OverflowError):
        return False


def _without_lost_joints(joints: Floats) -> Floats:
    """Blank what sensors write for a joint that they lost: zeros, infinities, or a point far away."""
    placed = (np.abs(joints) < MAX_MAGNITUDE).all(axis=1)
    zero = np.count_nonzero(joints, axis=1) == 0
    seen = joints[placed & ~zero]
    if not len(seen):
        return np.full_like(joints, np.nan)
    middle = np.sort(seen, axis=0)[len(seen) // 2]
    reach = np.abs(joints - middle).max(axis=1)
    usual_reach = np.sort(reach[placed & ~zero])[len(seen) // 2]
    if usual_reach > REACH_M:
        millimetres = usual_reach > MILLIMETRE_REACH or np.abs(middle).max() > 1000
        unit, divisor = ("millimetres", 1000) if millimetres else ("centimetres", 100)
        raise _FlawError(f"the joints seem to be in {unit}, not metres. Divide them by {divisor}.")
    zero[_PELVIS] &= reach[_PELVIS] > 0.6  # some software puts the origin there
    joints[~placed | zero | (reach > REACH_M)] = np.nan
    return joints
