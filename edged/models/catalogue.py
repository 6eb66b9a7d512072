"""Which networks there are, who makes them, and how each is fed and read."""

from dataclasses import dataclass

from edged.records.observations import FACE_NETWORK, POSE_NETWORK


@dataclass(frozen=True, slots=True)
class Output:
    """One output that we use: its place among the maker's outputs, and the shape that we give it."""

    index: int
    shape: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Spec:
    """One network. It expects `(pixel - mean) / spread` on a square RGB crop, `size` pixels wide."""

    name: str
    file: str
    sha256: str
    size: int
    mean: tuple[float, float, float]
    spread: float
    outputs: tuple[Output, ...]


@dataclass(frozen=True, slots=True)
class Download:
    """A maker's packed file: what to ask for, and what must arrive."""

    address: str
    sha256: str


MEDIAPIPE_WHEEL = Download(
    "mediapipe==0.10.18", "12db0f7b1cc18e2e3f604f6e95020b82c214c470d7d94ff32eeb8f8729a45ec3"
)
DLIB_ARCHIVE = Download(
    "https://raw.githubusercontent.com/davisking/dlib-models/fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
    "/dlib_face_recognition_resnet_model_v1.dat.bz2",
    "abb1f61041e434465855ce81c2bd546e830d28bcbed8d27ffbe5bb408b11553a",
)

_MID_GREY = (127.5, 127.5, 127.5)
_BLACK = (0.0, 0.0, 0.0)

POSE_DETECTOR = Spec(
    name="blazepose-detector",
    file="pose_detection.tflite",
    sha256="9ba9dd3d42efaaba86b4ff0122b06f29c4122e756b329d89dca1e297fd8f866c",
    size=224,
    mean=_MID_GREY,
    spread=127.5,
    outputs=(Output(0, (2254, 12)), Output(1, (2254,))),
)
POSE_LANDMARKS = Spec(
    name=POSE_NETWORK,
    file="pose_landmark_full.tflite",
    sha256="e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
    size=256,
    mean=_BLACK,
    spread=255.0,
    outputs=(Output(0, (39, 5)), Output(1, (1,)), Output(4, (39, 3))),
)
FACE_DETECTOR = Spec(
    name="blazeface-full",
    file="face_detection_full_range_sparse.tflite",
    sha256="2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",
    size=192,
    mean=_MID_GREY,
    spread=127.5,
    outputs=(Output(0, (2304, 16)), Output(1, (2304,))),
)
NEAR_FACE_DETECTOR = Spec(
    name="blazeface-short",
    file="face_detection_short_range.tflite",
    sha256="bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    size=128,
    mean=_MID_GREY,
    spread=127.5,
    outputs=(Output(0, (896, 16)), Output(1, (896,))),
)
FACE_MESH = Spec(
    name="face-mesh",
    file="face_landmark.tflite",
    sha256="1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    size=192,
    mean=_BLACK,
    spread=255.0,
    outputs=(Output(0, (468, 3)), Output(1, (1,))),
)
FACE_EMBEDDER = Spec(
    name=FACE_NETWORK,
    file="dlib_face_recognition_resnet_model_v1.dat",
    sha256="55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    size=150,
    mean=(122.782, 117.001, 104.298),
    spread=256.0,
    outputs=(Output(0, (128,)),),
)

MEDIAPIPE = (POSE_DETECTOR, POSE_LANDMARKS, FACE_DETECTOR, NEAR_FACE_DETECTOR, FACE_MESH)
ALL = (*MEDIAPIPE, FACE_EMBEDDER)


def needed(*, faces: bool) -> tuple[Spec, ...]:
    """List the networks that a camera needs, with the face cue or without, the largest first."""
    return (FACE_EMBEDDER, *MEDIAPIPE) if faces else MEDIAPIPE
