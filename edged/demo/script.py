"""What the drawn figures do in the demo, and whether the daemon got them right."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from edged.records.observations import Box
from edged.simulator.cast import BROAD, CHILD, HOUSEHOLD, LONG_LEGGED, MIDDLING
from edged.simulator.figures import Figure
from edged.simulator.gait import Build
from edged.simulator.play import Play, Walk

VISITOR = replace(MIDDLING, build=Build(stride=0.44, arm_swing=0.55, lean=0.08, stoop=0.2))
DOOR_X = 3.3  # just outside the picture
# Figures are enrolled in other shirts than they wear later, so that no colour can be what names them.
_OTHER_SHIRTS = ((190, 150, 70), (150, 120, 214), (120, 170, 130), (60, 130, 224))
# Mostly across the picture, since one camera reads carriage from the side.
_ENROLMENT_ROUTES = (
    ((-2.3, 0.3), (1.8, 0.1), (1.6, -0.5), (-0.8, -0.3)),
    ((2.4, -0.4), (-1.7, -0.2), (-1.5, 0.6), (1.0, 0.5)),
    ((-0.4, 0.7), (2.0, 0.5), (2.2, -0.1), (-2.0, 0.0)),
    ((0.5, -0.6), (-2.4, -0.4), (-2.0, 0.4), (1.7, 0.6)),
)
_ENROLMENT_FPS = 7.5  # about as often as anyone is looked at


def enrolment_plays(figure: Figure) -> list[Play]:
    """Give the recordings from which one figure is enrolled: a visit each."""
    walks = [
        Walk.through(replace(figure, shirt=shirt), route)
        for shirt, route in zip(_OTHER_SHIRTS, _ENROLMENT_ROUTES, strict=True)
    ]
    return [Play([walk], walk.end_s, fps=_ENROLMENT_FPS) for walk in walks]


def _round(figure: Figure, side: int, start_s: float) -> Walk:
    """Come in from the left (-1) or the right (1), walk round that half of the room, and leave again."""
    places = ((DOOR_X, -0.3), (0.4, -0.3), (0.4, 0.2), (2.1, 0.3), (0.4, 0.4), (0.4, -0.1), (DOOR_X, 0.0))
    return Walk.through(figure, [(side * x, z) for x, z in places], start_s)


def performance() -> Play:
    """Give what the simulated camera shows."""
    walks = [_round(LONG_LEGGED, -1, 1), _round(CHILD, 1, 5), _round(VISITOR, -1, 14), _round(BROAD, 1, 18)]
    return Play(walks, walks[-1].end_s + 2)


def faults(play: Play, events: Sequence[dict[str, Any]]) -> list[str]:
    """Hold the events that a subscriber received against what was drawn. No faults means that it worked."""
    entered = {_figure_at(play, event) for event in events if event["event_type"] == "entered"}
    named = {
        (_figure_at(play, event), event["name"]) for event in events if event["event_type"] == "identified"
    }
    return [
        *(f"{walk.figure.name} was not seen" for walk in play.walks if walk.figure.name not in entered),
        *(f"{each.name} was not named" for each in HOUSEHOLD if (each.name, each.name) not in named),
        *(f"{truth} was taken for {name}" for truth, name in sorted(named) if truth != name),
    ]


def _figure_at(play: Play, event: dict[str, Any]) -> str:
    boxes, seen = play.truth(event["offset"]), Box(*event["box"]).centre
    return min(boxes, key=lambda name: math.dist(boxes[name].centre, seen), default="the empty room")
