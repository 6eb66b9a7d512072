"""The parts of the picture where no track may start."""

from collections.abc import Sequence
from typing import TypeAlias

Polygon: TypeAlias = Sequence[Sequence[float]]


def inside(point: tuple[float, float], polygon: Polygon) -> bool:
    """Tell whether a ray from the point crosses the polygon's edges an odd number of times."""
    x, y = point
    edges = zip(polygon, [*polygon[1:], polygon[0]], strict=True)
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0) for (x0, y0), (x1, y1) in edges
    )
    return crossings % 2 == 1
