"""Draws a person, with enough of a face, hands and shading for the real pose networks to read."""

import math
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from edged.records.arrays import Floats
from edged.simulator.canvas import CAMERA, CIRCLE, Canvas, Colour, shade
from edged.simulator.gait import SIDES, Build, Joints, turn

_SHOES, _EYES, _LIPS = (48, 46, 52), (40, 36, 40), (92, 92, 168)
_RIGHT, _UP, _ = np.eye(3)


@dataclass(frozen=True, slots=True)
class Figure:
    """How someone looks. Colours are blue, green, red."""

    name: str
    build: Build = field(default_factory=Build)
    shirt: Colour = (70, 80, 200)
    trousers: Colour = (120, 80, 50)
    skin: Colour = (150, 180, 228)
    hair: Colour = (38, 52, 78)
    head_m: float = 0.115  # half its height
    girth: float = 1.0  # of the limbs and the trunk, against a middling adult's


def draw_figure(canvas: Canvas, figure: Figure, joints: Joints, heading: float) -> None:
    """Draw a figure whose joints are given in the room's frame, farthest part first."""

    def distance(*names: str) -> float:
        return float(np.linalg.norm((np.mean([joints[name] for name in names], axis=0) - CAMERA)[[0, 2]]))

    trunk = distance("chest")
    parts = [(trunk, partial(_trunk_and_head, canvas, figure, joints, heading))]
    for side, _ in SIDES:
        # Legs go under the shirt, and an arm goes over it unless it is clearly on the far side.
        parts.append(
            (distance(f"{side}_hip", f"{side}_knee") + 1, partial(_leg, canvas, figure, joints, side))
        )
        parts.append((distance(f"{side}_shoulder") - 0.06, partial(_arm, canvas, figure, joints, side)))
    for _, draw in sorted(parts, key=lambda part: -part[0]):
        draw()


def _leg(canvas: Canvas, figure: Figure, joints: Joints, side: str) -> None:
    hip, knee, ankle, foot = (joints[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "foot"))
    canvas.limb([ankle - 0.03 * _UP, foot], figure.girth * np.array([0.045, 0.032]), _SHOES)
    canvas.limb(
        [hip, knee, ankle + 0.03 * _UP], figure.girth * np.array([0.088, 0.06, 0.042]), figure.trousers
    )


def _arm(canvas: Canvas, figure: Figure, joints: Joints, side: str) -> None:
    shoulder, elbow, wrist, hand = (
        joints[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "hand")
    )
    bare = [shoulder, elbow, wrist, hand, 1.7 * hand - 0.7 * wrist]
    canvas.limb(bare, figure.girth * np.array([0.045, 0.04, 0.025, 0.036, 0.02]), figure.skin)
    canvas.limb(
        [shoulder, 0.4 * shoulder + 0.6 * elbow], figure.girth * np.array([0.054, 0.05]), figure.shirt
    )


def _trunk_and_head(canvas: Canvas, figure: Figure, joints: Joints, heading: float) -> None:
    hips, chest, build, girth = joints["hips"], joints["chest"], figure.build, figure.girth

    def ring(height: float, half_width_m: float, half_depth_m: float) -> Floats:
        level = np.column_stack([CIRCLE[:, 0] * half_width_m, 0 * CIRCLE[:, 0], CIRCLE[:, 1] * half_depth_m])
        return canvas.pixels(hips + height * (chest - hips) + level @ turn(heading).T)

    seat, shoulders = build.hips / 2 + 0.085 * girth, build.shoulders / 2
    canvas.solid([ring(-0.08, seat, 0.1 * girth), ring(0.2, 0.93 * seat, 0.105 * girth)], figure.trousers)
    canvas.limb([chest, joints["head"]], girth * np.array([0.05, 0.045]), shade(figure.skin, 0.9))
    shirt = [
        ring(0.12, seat, 0.11 * girth),
        ring(0.72, 0.9 * shoulders, 0.12 * girth),
        ring(1.04, shoulders, 0.07 * girth),
        ring(1.12, 0.06 * girth, 0.055 * girth),
    ]
    canvas.solid(shirt, figure.shirt)
    toward = CAMERA - joints["head"]
    _head(
        canvas, figure, joints["head"], math.remainder(heading - math.atan2(toward[0], toward[2]), math.tau)
    )


def _head(canvas: Canvas, figure: Figure, centre: Floats, yaw: float) -> None:
    """Draw a head turned by `yaw` from the camera. Its features lie on an egg, and show on the near half."""
    radius = figure.head_m
    half_width = radius * (0.72 + 0.12 * abs(math.sin(yaw)))

    def on_egg(around: float, up: float, out: float = 1.0) -> Floats:
        angle = np.clip(around + yaw, -math.pi / 2, math.pi / 2)
        point: Floats = (
            centre + out * half_width * math.sqrt(1 - up**2) * math.sin(angle) * _RIGHT + radius * up * _UP
        )
        return point

    def shows(around: float, limit: float = 1.35) -> bool:
        return abs(math.remainder(around + yaw, math.tau)) < limit

    canvas.solid([canvas.disc(centre + 0.14 * radius * _UP, 1.1 * half_width, 0.96 * radius)], figure.hair)
    if shows(0, 2.7):
        rows = ((0.62, 0.9), (0.35, 1.15), (0, 1.45), (-0.4, 1.6), (-0.7, 1.5), (-0.9, 1.4), (-0.99, 1.2))
        face = [on_egg(sign * around, up, 1.05) for up, around in rows for sign in (-1, 1)]
        canvas.solid([canvas.pixels(face)], shade(figure.skin, 1.04))
    for sign in (-1, 1):
        if shows(sign * math.pi / 2, 1.9):
            ear = centre + sign * half_width * math.cos(yaw) * _RIGHT - 0.08 * radius * _UP
            canvas.fill(canvas.disc(ear, 0.1 * radius, 0.2 * radius), shade(figure.skin, 0.84))
        if shows(sign * 0.45):
            eye, narrowed = on_egg(sign * 0.45, 0.06), math.cos(yaw + sign * 0.45)
            canvas.fill(canvas.disc(eye, 0.15 * radius * narrowed, 0.06 * radius), (225, 228, 232))
            canvas.fill(canvas.disc(eye, 0.06 * radius), _EYES)
            brow = [on_egg(sign * 0.2, 0.22), on_egg(sign * 0.48, 0.26), on_egg(sign * 0.75, 0.2)]
            canvas.line(brow, figure.hair, 0.05 * radius)
    if shows(0, 1.8):
        nose = [on_egg(0, 0.08), on_egg(0, -0.26, 1.3), on_egg(-0.18, -0.32), on_egg(0.18, -0.32)]
        canvas.panel(nose, shade(figure.skin, 0.82))
        canvas.panel(
            [on_egg(-0.42, -0.52), on_egg(0.42, -0.52), on_egg(0.15, -0.63), on_egg(-0.15, -0.63)], _LIPS
        )
