"""Between a `Visit`'s arrays and the bytes that are stored."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from edged.gallery.rows import Packed
from edged.records.observations import DEPTH_JOINTS, DEPTH_SENSOR, FACE_CONDITIONS, FACE_NETWORK, POSE_NETWORK
from edged.records.tracks import Series, Visit

_TIME, _VALUE = np.dtype("<f8"), np.dtype("<f4")

# Looks from other networks are kept and passed on unread, for the releases that know them.
_KNOWN_LOOKS = {
    DEPTH_SENSOR: ("body", (len(DEPTH_JOINTS), 3)),
    POSE_NETWORK: ("body", (33, 7)),
    FACE_NETWORK: ("face", (128 + len(FACE_CONDITIONS),)),
}


def pack(visit: Visit) -> list[Packed]:
    """Give each cue that has any looks."""
    return [
        Packed(
            cue,
            series.network,
            "x".join(map(str, series.values.shape)),
            series.t.astype(_TIME).tobytes() + series.values.astype(_VALUE).tobytes(),
        )
        for cue, series in (("body", visit.body), ("face", visit.face))
        if series is not None and len(series.t)
    ]


def _series(packed: Packed) -> Series:
    shape = tuple(map(int, packed.shape.split("x")))
    t = np.frombuffer(packed.data, _TIME, shape[0])
    return Series(packed.network, t, np.frombuffer(packed.data, _VALUE, offset=t.nbytes).reshape(shape))


def unpack(series: Iterable[Packed]) -> Visit:
    """Undo `pack`. The arrays are read-only views of the bytes."""
    cues = {packed.cue: _series(packed) for packed in series}
    return Visit(cues.get("body"), cues.get("face"))


def is_sound(packed: Packed) -> bool:
    """Tell whether looks from outside are fit to be scored."""
    count, *look = map(int, packed.shape.split("x"))
    if len(packed.data) != count * (_TIME.itemsize + _VALUE.itemsize * math.prod(look)):
        return False
    kind = (packed.cue, tuple(look))
    if _KNOWN_LOOKS.get(packed.network, kind) != kind:
        return False
    series = _series(packed)
    flawed = np.isinf(series.values) if packed.cue == "body" else ~np.isfinite(series.values)
    return bool(np.isfinite(series.t).all() and not flawed.any())


class LazyVisit(Visit):
    """Reads a cue from the file each time that it is asked for, so that a large gallery takes no memory."""

    __slots__ = ("_read",)
    _read: Callable[[str], list[Packed]]

    def __init__(self, read: Callable[[str], list[Packed]]) -> None:
        object.__setattr__(self, "_read", read)

    @property
    def body(self) -> Series | None:
        return unpack(self._read("body")).body

    @property
    def face(self) -> Series | None:
        return unpack(self._read("face")).face
