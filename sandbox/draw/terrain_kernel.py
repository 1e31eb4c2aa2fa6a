"""The compiled rasterizer of terrain grids."""

from typing import Any

import numpy as np
from numpy import float32 as f4

from .kernel import (
    clip_span,
    compile_inline,
    compile_kernel,
    compute_outcode,
    cross,
    get_column_range,
    get_row_range,
    make_edge,
    transform_point,
)


@compile_inline
def _compute_attribute_plane(
    line_p: Any, line_q: Any, line_r: Any, weights: Any, volume: float
) -> Any:
    u, v, w = weights[0] / volume, weights[1] / volume, weights[2] / volume
    return (
        f4(line_p[0] * u + line_q[0] * v + line_r[0] * w),
        f4(line_p[1] * u + line_q[1] * v + line_r[1] * w),
        f4(line_p[2] * u + line_q[2] * v + line_r[2] * w),
    )


@compile_inline
def _rasterize_triangle(
    p: Any, q: Any, r: Any, lights: Any, rocks: Any, terrain_buffer: Any
) -> None:
    line_p, line_q, line_r = cross(q, r), cross(r, p), cross(p, q)
    volume = line_p[0] * p[0] + line_p[1] * p[1] + line_p[2] * p[2]
    if volume >= 0.0:
        return
    start_row, stop_row = get_row_range(p, q, r, r, terrain_buffer.shape[1])
    edges = make_edge(line_p), make_edge(line_q), make_edge(line_r)
    # These lines are the barycentric weights divided by depth, so each layer is their weighted sum.
    depth_plane = _compute_attribute_plane(line_p, line_q, line_r, (1.0, 1.0, 1.0), volume)
    light = _compute_attribute_plane(line_p, line_q, line_r, lights, volume)
    rock = _compute_attribute_plane(line_p, line_q, line_r, rocks, volume)
    for y in range(start_row, stop_row):
        span = clip_span((0.0, float(terrain_buffer.shape[2])), edges[0], y)
        left, right = get_column_range(
            clip_span(clip_span(span, edges[1], y), edges[2], y), terrain_buffer.shape[2]
        )
        row, row_centre = np.uint32(y), f4(y + 0.5)
        for x in range(np.uint64(left), np.uint64(right)):
            column = f4(np.int32(x)) + f4(0.5)
            inverse_depth = depth_plane[0] * column + depth_plane[1] * row_centre + depth_plane[2]
            if inverse_depth > terrain_buffer[0, row, x]:
                terrain_buffer[0, row, x] = inverse_depth
                terrain_buffer[1, row, x] = light[0] * column + light[1] * row_centre + light[2]
                terrain_buffer[2, row, x] = rock[0] * column + rock[1] * row_centre + rock[2]


@compile_kernel("void(f4[:,:,::1], f8[:,:,::1], UniTuple(i8,3), f8[:,::1])")
def rasterize_terrain(
    terrain_buffer: Any, grid: Any, hole: tuple[int, int, int], to_screen: Any
) -> None:
    """Rasterize `grid`, whose vertices are (north, east, down, light, rock).

    The layers of `terrain_buffer` receive 1, light and rock, each divided by depth. `hole` is the
    first row, first column and size of the cells that a finer grid covers.
    """
    size = len(grid)
    projected, outcodes = np.empty((size, size, 3)), np.empty((size, size), np.int64)
    for i in range(size):
        for j in range(size):
            point = transform_point(to_screen, grid[i, j, 0], grid[i, j, 1], grid[i, j, 2])
            projected[i, j, 0], projected[i, j, 1], projected[i, j, 2] = point
            outcodes[i, j] = compute_outcode(
                point, terrain_buffer.shape[2], terrain_buffer.shape[1]
            )
    for i in range(size - 1):
        for j in range(size - 1):
            shared_outcode = (
                outcodes[i, j] & outcodes[i + 1, j] & outcodes[i, j + 1] & outcodes[i + 1, j + 1]
            )
            if shared_outcode or (0 <= i - hole[0] < hole[2] and 0 <= j - hole[1] < hole[2]):
                continue
            for half in range(2):
                a, b, c, d = i + half, j + 1, i + 1, j + 1 - half
                p = (projected[i, j, 0], projected[i, j, 1], projected[i, j, 2])
                q = (projected[a, b, 0], projected[a, b, 1], projected[a, b, 2])
                r = (projected[c, d, 0], projected[c, d, 1], projected[c, d, 2])
                lights = (grid[i, j, 3], grid[a, b, 3], grid[c, d, 3])
                rocks = (grid[i, j, 4], grid[a, b, 4], grid[c, d, 4])
                _rasterize_triangle(p, q, r, lights, rocks, terrain_buffer)
