"""Which cue reads the looks of which network."""

from collections.abc import Collection
from functools import cache

from edged.profiles import depth, face, plain, pose
from edged.profiles.body import BodyCue
from edged.profiles.cue import Cue, load_prior
from edged.records.observations import DEPTH_SENSOR, FACE_NETWORK, POSE_NETWORK

_KINDS = {DEPTH_SENSOR: "body", POSE_NETWORK: "body", FACE_NETWORK: "face"}


@cache
def shipped_cues() -> dict[str, Cue]:
    """Give the cues of the `visit` model, by the tag of the looks that each reads."""
    return {
        DEPTH_SENSOR: BodyCue(depth.GEOMETRY, load_prior("depth")),
        POSE_NETWORK: BodyCue(pose.GEOMETRY, load_prior("pose")),
        FACE_NETWORK: face.FaceCue(),
    }


@cache
def published_cues() -> dict[str, Cue]:
    """Give the cues of the published rules, the one to prefer first."""
    return {
        DEPTH_SENSOR: plain.PlainCue("body.depth", plain.depth_limbs),
        POSE_NETWORK: plain.PlainCue("body.pose", plain.pose_limbs),
        FACE_NETWORK: plain.PlainCue("face", plain.embedding),
    }


def is_wanted(network: str, kinds: Collection[str]) -> bool:
    """Tell whether a network's looks belong to one of these kinds of cue."""
    return _KINDS.get(network) in kinds
