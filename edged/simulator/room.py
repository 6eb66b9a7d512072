"""The empty living room. Its back wall stands at z = -1.6, and the floor before z = -0.9 is clear."""

from functools import cache

import numpy as np

from edged.records.arrays import Image
from edged.simulator.canvas import Canvas, Colour, shade

WALL_Z = -1.6
_FAR_M = 8.0  # beyond the edge of any picture
_WALL, _WOOD, _WHITE = (208, 222, 230), (126, 165, 198), (238, 243, 245)
_SOFA, _LEAF = (150, 140, 118), (92, 140, 84)


@cache
def empty_room(width: int, height: int) -> Image:
    """Draw the room. The result is shared, so copy it before drawing on it."""
    canvas = Canvas(np.full((height, width, 3), _WALL, np.uint8))
    _floor(canvas)
    _window(canvas)
    _furniture(canvas)
    rows, columns = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    daylight = 1.02 - 0.07 * (columns + 0.4) ** 2 - 0.04 * rows**2
    image: Image = (canvas.image * daylight[..., None].astype(np.float32)).clip(0, 255).astype(np.uint8)
    image.flags.writeable = False
    return image


def _upright(
    canvas: Canvas, x: tuple[float, float], y: tuple[float, float], z: float, colour: Colour
) -> None:
    canvas.panel([(across, up, z) for across in x for up in y], colour)


def _block(
    canvas: Canvas, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], colour: Colour
) -> None:
    canvas.panel([(across, up, deep) for across in x for up in y for deep in z], shade(colour, 0.8))
    canvas.panel([(across, y[1], deep) for across in x for deep in z], shade(colour, 1.12))
    _upright(canvas, x, y, z[1], colour)


def _floor(canvas: Canvas) -> None:
    board_m = 0.22
    tones = np.random.default_rng(0).uniform(0.95, 1.04, round(2 * _FAR_M / board_m))
    for board, tone in enumerate(tones):
        left = board * board_m - _FAR_M
        canvas.panel([(x, 0, z) for x in (left, left + board_m) for z in (WALL_Z, 2.2)], shade(_WOOD, tone))
    _upright(canvas, (-_FAR_M, _FAR_M), (0, 0.1), WALL_Z, _WHITE)
    for inset, colour in ((0.0, (170, 186, 196)), (0.1, (196, 210, 218))):
        canvas.panel(
            [(x, 0, z) for x in (inset - 1.5, 1.5 - inset) for z in (inset - 0.6, 1 - inset)], colour
        )


def _window(canvas: Canvas) -> None:
    _upright(canvas, (-2.75, -1.15), (0.85, 2.35), WALL_Z, _WHITE)
    _upright(canvas, (-2.68, -1.22), (0.92, 2.28), WALL_Z, (245, 222, 186))
    _upright(canvas, (-2.68, -1.22), (0.92, 1.25), WALL_Z, (160, 204, 168))
    _upright(canvas, (-1.98, -1.92), (0.9, 2.3), WALL_Z, _WHITE)
    _upright(canvas, (-2.7, -1.2), (1.72, 1.77), WALL_Z, _WHITE)
    _block(canvas, (-2.85, -1.05), (0.8, 0.85), (WALL_Z, WALL_Z + 0.12), _WHITE)


def _furniture(canvas: Canvas) -> None:
    _upright(canvas, (0.75, 1.95), (1.4, 2.15), WALL_Z, (70, 92, 118))
    _upright(canvas, (0.79, 1.91), (1.44, 2.11), WALL_Z, (214, 232, 244))
    canvas.fill(canvas.disc((1.62, 1.9, WALL_Z), 0.1), (110, 178, 236))
    canvas.panel([(0.79, 1.44, WALL_Z), (1.2, 1.88, WALL_Z), (1.6, 1.44, WALL_Z)], (158, 150, 120))
    canvas.panel([(1.2, 1.44, WALL_Z), (1.55, 1.7, WALL_Z), (1.91, 1.44, WALL_Z)], (128, 126, 92))

    canvas.shadow(1.35, -1.15, 1.3)
    _block(canvas, (0.4, 2.3), (0.1, 0.88), (WALL_Z, -1.4), _SOFA)
    _block(canvas, (2.3, 2.48), (0.06, 0.62), (WALL_Z, -0.95), shade(_SOFA, 0.94))
    _block(canvas, (0.4, 2.3), (0.08, 0.44), (-1.4, -0.98), _SOFA)
    _block(canvas, (0.22, 0.4), (0.06, 0.62), (WALL_Z, -0.95), shade(_SOFA, 0.94))
    _block(canvas, (1.8, 2.2), (0.45, 0.78), (-1.4, -1.3), (112, 186, 226))

    canvas.shadow(3.15, -1.3, 0.35)
    stem = np.array([3.15, 0.35, -1.3])
    for angle, length in ((-0.7, 0.6), (0.65, 0.65), (-0.35, 0.9), (0.3, 0.95), (0.0, 1.1)):
        tip = stem + length * np.array([np.sin(angle), np.cos(angle), 0])
        leaf = [canvas.disc(stem, 0.01), canvas.disc(0.3 * stem + 0.7 * tip, 0.07), canvas.disc(tip, 0.01)]
        canvas.solid(leaf, _LEAF)
    canvas.panel([(3.02, 0, -1.3), (3.28, 0, -1.3), (3.34, 0.4, -1.3), (2.96, 0.4, -1.3)], (96, 122, 190))
