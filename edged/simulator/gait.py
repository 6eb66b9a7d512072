"""A walking body as joints in metres. In its own frame x is its left, y is up and z is ahead."""

import math
from dataclasses import dataclass

import numpy as np

from edged.records.arrays import Floats

Joints = dict[str, Floats]

SIDES = (("left", 1.0), ("right", -1.0))
ANKLE_HEIGHT_M = 0.07
_SWING_KNEE_BEND = 0.85  # radians, as the leg comes forward
_RESTING_KNEE_BEND = 0.06


@dataclass(frozen=True, slots=True)
class Build:
    """Lengths in metres, and carriage in radians. The defaults are a middling adult."""

    thigh: float = 0.43
    shin: float = 0.41
    hips: float = 0.18  # between the hip joints
    torso: float = 0.50  # from between the hips to between the shoulders
    shoulders: float = 0.36
    neck: float = 0.21  # from between the shoulders to the middle of the head
    upper_arm: float = 0.29
    forearm: float = 0.25
    hand: float = 0.08  # to its middle
    foot: float = 0.16  # from the ankle to the toes
    stride: float = 0.36  # how far a thigh swings each way
    stance: float = 0.02  # how far the legs spread
    arm_swing: float = 0.30
    arm_spread: float = 0.14
    elbow_bend: float = 0.25
    lean: float = 0.02
    stoop: float = 0.10  # of the neck, forward

    @property
    def cycle_m(self) -> float:
        """The ground covered by a step of each foot."""
        return 4 * (self.thigh + self.shin) * math.sin(self.stride)


def _hanging(forward: float, outward: float) -> Floats:
    """Point down, then swing forward and toward +x."""
    return np.array(
        [math.sin(outward), -math.cos(outward) * math.cos(forward), math.cos(outward) * math.sin(forward)]
    )


def posture(build: Build, walked_m: float, effort: float = 1.0) -> Joints:
    """Place the joints after so many metres of walking. `effort` runs from 0, standing, to 1."""
    phase = 2 * math.pi * walked_m / build.cycle_m
    chest = -build.torso * _hanging(-build.lean, 0)
    joints: Joints = {
        "hips": np.zeros(3),
        "chest": chest,
        "head": chest - build.neck * _hanging(-build.lean - build.stoop, 0),
    }
    for side, sign in SIDES:
        swing = effort * sign * math.sin(phase)
        lifting = effort * max(0.0, sign * math.cos(phase + 0.5)) ** 2
        thigh = build.stride * swing + 0.25 * lifting
        shin = thigh - _RESTING_KNEE_BEND - _SWING_KNEE_BEND * lifting
        hip = np.array([sign * build.hips / 2, 0, 0])
        knee = hip + build.thigh * _hanging(thigh, sign * build.stance)
        ankle = knee + build.shin * _hanging(shin, sign * build.stance / 2)
        foot = ankle + build.foot * _hanging(1.25 + shin / 2, sign * 0.15)

        arm = -build.arm_swing * swing
        lower_arm = _hanging(1.3 * arm + build.elbow_bend, sign * build.arm_spread / 2)
        shoulder = chest + np.array([sign * build.shoulders / 2, 0, -0.015 * swing])
        elbow = shoulder + build.upper_arm * _hanging(arm, sign * build.arm_spread)
        wrist = elbow + build.forearm * lower_arm
        limbs = {"hip": hip, "knee": knee, "ankle": ankle, "foot": foot}
        limbs |= {
            "shoulder": shoulder,
            "elbow": elbow,
            "wrist": wrist,
            "hand": wrist + build.hand * lower_arm,
        }
        joints |= {f"{side}_{name}": point for name, point in limbs.items()}
    rise = np.array([0, ANKLE_HEIGHT_M - min(joints["left_ankle"][1], joints["right_ankle"][1]), 0])
    return {name: point + rise for name, point in joints.items()}


def turn(heading: float) -> Floats:
    """Give the matrix that turns a body about the upright. Heading 0 faces +z, and pi/2 faces +x."""
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
