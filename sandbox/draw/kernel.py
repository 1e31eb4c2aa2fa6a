"""Decorators and geometry shared by the drawing kernels, which compile or load on import.

Screen points are homogeneous: (X, Y, Z) is the pixel (X/Z, Y/Z) at depth Z. The edge from P to Q is
then the line (P × Q)·(x, y, 1) = 0, even when an end is behind the camera, so polygons need no
clipping (Olano and Greer, 1997). The inverse depth, 1/Z, is linear across a polygon.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from ...engine.jit.compile_cache import compile_cached

Point = tuple[float, float, float]
_INFINITY = 1e30
_OVERLAP = 1e-3  # in pixels; prevents rounding gaps between adjacent polygons


def compile_kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that compiles a function for `signature` and caches it.

    Rendering does not affect the simulation, so kernels may use fastmath.
    """
    options: Any = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    helpers_source = Path(__file__).read_bytes()
    return lambda function: compile_cached(function, signature, helpers_source, **options)


def compile_inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` inline without reference counting. It must not allocate."""
    options: Any = {"fastmath": True, "error_model": "numpy", "forceinline": True, "_nrt": False}
    return numba.njit(**options)(function)


@compile_inline
def cross(p: Point, q: Point) -> Point:
    """Return the cross product `p` × `q`."""
    return p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]


@compile_inline
def transform_point(matrix: Any, x: float, y: float, z: float) -> Point:
    """Return the first three rows of `matrix` applied to (`x`, `y`, `z`, 1)."""
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@compile_inline
def _round_to_index(value: float, maximum: int) -> int:
    """Round `value` and clamp it to [0, `maximum`]. The result is a valid index even for NaN."""
    return min(max(int(min(value + 0.5, maximum)), 0), maximum)


@compile_inline
def compute_outcode(point: Point, width: int, height: int) -> int:
    """Return one bit for each side of the view that `point` is outside.

    A polygon is invisible if all of its corners share a bit.
    """
    x, y, z = point
    return (z <= 0) + 2 * (x < 0) + 4 * (x > width * z) + 8 * (y < 0) + 16 * (y > height * z)


@compile_inline
def get_row_range(p: Point, q: Point, r: Point, s: Point, height: int) -> tuple[int, int]:
    """Return the start and stop of the rows that a polygon may cover."""
    if min(p[2], q[2], r[2], s[2]) <= 0.0:
        return 0, height
    a, b, c, d = p[1] / p[2], q[1] / q[2], r[1] / r[2], s[1] / s[2]
    return _round_to_index(min(a, b, c, d), height), _round_to_index(max(a, b, c, d), height)


@compile_inline
def make_edge(line: Point) -> Point:
    """Return the half-plane a·x + b·y + c ≤ 0 as (slope, x at y = 0, 1 for a left edge)."""
    a, b, c = line
    if a == 0.0 and b == 0.0:
        return 0.0, _INFINITY if c > 0.0 else -_INFINITY, 1.0
    if abs(a) < 1e-9 * abs(b):
        a = 1e-9 * b
    scale = -1.0 / a
    return b * scale, c * scale, 1.0 if a < 0.0 else 0.0


@compile_inline
def clip_span(span: tuple[float, float], edge: Point, row: int) -> tuple[float, float]:
    """Return the part of `span` that is inside `edge` at the centre of `row`."""
    x = edge[0] * (row + 0.5) + edge[1]
    return max(span[0], x if edge[2] else 0.0), min(span[1], _INFINITY if edge[2] else x)


@compile_inline
def get_column_range(span: tuple[float, float], width: int) -> tuple[int, int]:
    """Return the start and stop of the columns in `span`."""
    return _round_to_index(span[0] - _OVERLAP, width), _round_to_index(span[1] + _OVERLAP, width)
