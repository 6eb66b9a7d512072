"""Seeded meetings of two drawn people, who come in from opposite sides and first show themselves alone."""

import random
from dataclasses import replace

from edged.simulator.cast import HOUSEHOLD
from edged.simulator.play import Play, Walk

KINDS = ("pass", "pause", "turn back", "behind")
START_X, LAP_S = 2.6, 4.0
BLACK = (35, 35, 35)


def crossing(seed, laps=0):
    """Every second round of `KINDS` is dressed all in black, so that colour cannot help.

    Each first walks some `laps` of their own side of the room.
    """
    draw = random.Random(seed)
    kind = KINDS[seed % len(KINDS)]
    pair = draw.sample(HOUSEHOLD, 2)
    if seed // len(KINDS) % 2:
        pair = [replace(figure, shirt=BLACK, trousers=BLACK) for figure in pair]
    x, z, apart = draw.uniform(-0.4, 0.4), draw.uniform(-0.3, 0.3), draw.uniform(0.35, 0.7)
    meet_s = draw.uniform(2.4, 3.4)
    part_s = meet_s + (draw.uniform(0.5, 1.5) if kind == "pause" else 0.01)
    end_s = part_s + 2.2
    walks = []
    for figure, side, depth in zip(pair, (-1, 1), draw.sample([z, z + apart], 2), strict=True):
        onward = side if kind == "turn back" else -side
        route = (
            (0, side * START_X, depth),
            (meet_s, x, depth),
            (part_s, x, depth),
            (end_s, x + 1.8 * onward, depth),
        )
        if kind == "behind" and side == 1:
            route = (0, START_X, depth), (meet_s - 0.6, x, depth), (end_s, x, depth)
        before = [(n * LAP_S / 2, side * (0.8 if n % 2 else START_X), depth) for n in range(2 * laps)]
        walks.append(Walk(figure, (*before, *((t + laps * LAP_S, *place) for t, *place in route))))
    return Play(walks, end_s + laps * LAP_S, 640, 360)


def who(play, t, box):
    """Name the drawn person whose box is most like the given one."""
    truth = play.truth(t)
    return max(truth, key=lambda name: box.covered_by(truth[name]) * truth[name].covered_by(box))
