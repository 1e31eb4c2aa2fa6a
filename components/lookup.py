"""Interpolation in piecewise-linear tables, clamped to their end values."""

from typing import Any

from ..engine.ecs.tables import Table
from ..engine.jit.decorators import inline
from ..engine.vectors import clamp
from .power import TablePoint


@inline
def find_interval(points: Table[Any], x: float) -> tuple[int, float]:
    """Return the index of the interval that contains `x`, and the fraction along it.

    `points` must have at least two rows, in ascending order of their `x` field.
    """
    low, high = 0, len(points) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        if points[middle].x <= x:
            low = middle
        else:
            high = middle
    start_x = points[low].x
    return low, clamp((x - start_x) * (1.0 / (points[high].x - start_x)), 0.0, 1.0)


@inline
def interpolate_table(points: Table[TablePoint], x: float) -> tuple[float, float]:
    """Return the `y` and `z` of `points` at `x`."""
    index, fraction = find_interval(points, x)
    low, high = points[index], points[index + 1]
    y = low.y + (high.y - low.y) * fraction
    return y, low.z + (high.z - low.z) * fraction
