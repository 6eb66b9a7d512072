"""What was seen at one moment, before anyone knows who it is."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from edged.records.arrays import Floats

DEPTH_SENSOR = "depth"
POSE_NETWORK = "blazepose-full"
FACE_NETWORK = "dlib-resnet-v1"

DEPTH_JOINTS = (
    "head", "neck", "spine", "pelvis",
    "left_shoulder", "left_elbow", "left_wrist", "left_hand",
    "left_hip", "left_knee", "left_ankle", "left_foot",
    "right_shoulder", "right_elbow", "right_wrist", "right_hand",
    "right_hip", "right_knee", "right_ankle", "right_foot",
)  # fmt: skip

VISIBLE = 0.5  # the pose network guesses at a landmark whose visibility is lower
FACE_CONDITIONS = ("size", "sharpness", "yaw", "pitch", "presence", "brightness", "saturation")


class Box(NamedTuple):
    """A rectangle in shares of the picture's width and height."""

    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def at_side(self) -> bool:
        """Whether it touches the picture's left or right edge."""
        return min(self.x, 1 - self.x - self.width) < 0.005

    def shifted(self, across: float, down: float) -> "Box":
        """The same box moved, but no further than the picture's edge."""
        x, y = min(max(self.x + across, 0), 1 - self.width), min(max(self.y + down, 0), 1 - self.height)
        return Box(x, y, self.width, self.height)

    def grown(self, share: float) -> "Box":
        """The same box with a margin of `share` of its size on every side."""
        across, down = share * self.width, share * self.height
        return Box(self.x - across, self.y - down, self.width + 2 * across, self.height + 2 * down)

    def covered_by(self, other: "Box") -> float:
        """The share of this box that lies inside the other."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return across * down / (self.width * self.height) if across > 0 and down > 0 else 0.0

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box that lies inside the larger."""
        return max(self.covered_by(other), other.covered_by(self))


@dataclass(frozen=True, slots=True)
class Look:
    """One measurement of one cue, tagged with what made it.

    A body from `DEPTH_SENSOR` is [20, 3]: `DEPTH_JOINTS` in metres with y up, NaN where absent.
    A body from `POSE_NETWORK` is [33, 7]: for each of the network's landmarks x, y and depth in source
    pixels (y down), visibility from 0 to 1 (0 outside the picture), and the network's metric x, y and z.
    A face from `FACE_NETWORK` is the embedding followed by `FACE_CONDITIONS`: the source pixels that 100
    pixels of the aligned crop cover, its relative sharpness, two angles in degrees, the mesh's logit, and two
    levels from 0 to 1.
    """

    network: str
    values: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """One person at one moment. Any cue may be missing."""

    follows: int | None = None  # the sensor's own number for the person, or the track whose `Focus` led here
    box: Box | None = None  # None from a depth sensor
    head: tuple[float, float] | None = None  # in the units of `box`
    outline: Floats | None = None  # [33, 3]: x and y in the units of `box`, and visibility
    confidence: float = 1.0  # that this has the shape of a person
    alive: bool = True  # it changed by more than sensor noise since the last look
    body: Look | None = None
    face: Look | None = None
    # [2, 4]: torso, legs; CIE L, a, b and spread of L. NaN: hidden or no colour
    clothes: Floats | None = None


@dataclass(frozen=True, slots=True)
class Scene:
    """Everyone observed `t` seconds after the source began."""

    t: float
    observations: tuple[Observation, ...] = ()
    unwatched: frozenset[int] = frozenset()  # tracks that were not looked for, and so are not missed
    kind: Literal["skeletons", "video", "photo"] = "skeletons"
    aspect: float = 1.0  # the picture's width over its height


@dataclass(frozen=True, slots=True)
class Focus:
    """Where one track was, and what is still wanted from it. It carries no name."""

    track: int
    last: Observation
    velocity: tuple[float, float]  # picture widths and heights a second
    confirmed: bool
    face_wanted: bool
    settled: bool  # decided, so a few checks a second will do
    studied: bool  # being enrolled, so every look is wanted


@dataclass(frozen=True, slots=True)
class Attention:
    """The one feedback path: what the last step asks of the next one's vision."""

    foci: tuple[Focus, ...] = ()
