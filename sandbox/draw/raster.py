"""A depth-tested polygon rasterizer with four samples per pixel, run in bands of rows.

A sample is one integer with the inverse depth above the colour, so the depth test is `max`.
"""

from typing import Any

import numpy as np

from .kernel import (
    Point,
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

_BAND_ROWS = 32  # sample rows per band; small enough for the CPU cache
_TILE_COLUMNS = 32  # sample columns per dirty flag
_INVERSE_DEPTH_SCALE = 2.0**61
_COLOUR_MASK = 2**32 - 1
# Column indices in a face row, after its five edges.
_PLANE, _TOP, _BOTTOM, _PACKED_COLOUR, _FACE_WIDTH = 15, 18, 19, 20, 21


@compile_inline
def _shade_face(
    colour: Any, normal: Any, light: Any, haze: Any, depth_m: float, opacity: float
) -> int:
    """Return a face's packed ARGB colour.

    `light` is the sun and up directions. `haze` is the haze's RGB colour and density.
    """
    sun = normal[0] * light[0] + normal[1] * light[1] + normal[2] * light[2]
    sky = normal[0] * light[3] + normal[1] * light[4] + normal[2] * light[5]
    is_lit = normal[0] != 0.0 or normal[1] != 0.0 or normal[2] != 0.0
    transmittance = 1.0 / (1.0 + max(depth_m, 0.0) * haze[3]) ** 2
    packed = int(colour[3] * opacity)
    for channel in range(3):  # sunlight is warm, and shade is cool
        shade = 0.7 + 0.035 * channel + 0.12 * sky + (0.36 - 0.055 * channel) * max(sun, 0.0)
        value = min(colour[channel] * (shade if is_lit else 1.0), 255.0)
        packed = packed << 8 | int(haze[channel] + (value - haze[channel]) * transmittance)
    return packed


@compile_inline
def _subtract_points(p: Point, q: Point) -> Point:
    return p[0] - q[0], p[1] - q[1], p[2] - q[2]


@compile_inline
def _scan_face(face: Any, first_row: int, samples: Any, dirty_tiles: Any) -> None:
    a = face[_PLANE]
    b = face[_PLANE + 1]
    c = face[_PLANE + 2]
    packed_colour = int(face[_PACKED_COLOUR])
    step = int(min(max(a, -1.0), 1.0) * _INVERSE_DEPTH_SCALE)
    for row in range(
        max(int(face[_TOP]), first_row), min(int(face[_BOTTOM]), first_row + _BAND_ROWS)
    ):
        span = (0.0, float(samples.shape[1]))
        for offset in range(0, _PLANE, 3):
            span = clip_span(span, (face[offset], face[offset + 1], face[offset + 2]), row)
        left, right = get_column_range(span, samples.shape[1])
        if left < right:
            inverse_depth = int(
                min(max(a * (left + 0.5) + b * (row + 0.5) + c, 1e-8), 1.0) * _INVERSE_DEPTH_SCALE
            )
            line = np.uint32(row - first_row)  # unsigned, to omit numba's negative-index check
            for x in range(np.uint64(left), np.uint64(right)):
                samples[line, x] = max(
                    samples[line, x], inverse_depth & ~_COLOUR_MASK | packed_colour
                )
                inverse_depth += step
            for tile in range(
                np.uint64(left // _TILE_COLUMNS), np.uint64((right - 1) // _TILE_COLUMNS + 1)
            ):
                dirty_tiles[line >> 1, tile] = True


@compile_inline
def _blend_sample(sample: int, background: int, terrain_threshold: Any) -> tuple[Any, Any]:
    """Return 64 × the blend of `sample` over `background`, as (red and blue, green)."""
    colour, u4 = np.uint32(sample), np.uint32
    alpha = u4((colour >> 26) + (colour >> 31) if np.int32(sample >> 32) > terrain_threshold else 0)
    background_weight = u4(64 - alpha)
    return (
        u4((colour & 0xFF00FF) * alpha + (background & 0xFF00FF) * background_weight),
        u4((colour & 0xFF00) * alpha + (background & 0xFF00) * background_weight),
    )


@compile_inline
def _resolve_tile(
    upper: Any, lower: Any, out: Any, terrain: Any, tile: int, scale: float, depth_bias: float
) -> None:
    """Blend one tile's samples into `out`, and clear them."""
    start = np.uint64(tile * _TILE_COLUMNS // 2)
    for x in range(start, min(start + np.uint64(_TILE_COLUMNS // 2), np.uint64(len(out)))):
        left, right = x + x, x + x + np.uint64(1)
        threshold = np.int32(
            min(
                max(terrain[x] * np.float32(0.85) - depth_bias, np.float32(0)) * scale,
                np.float32(2**30),
            )
        )
        a = _blend_sample(upper[left], out[x], threshold)
        b = _blend_sample(upper[right], out[x], threshold)
        c = _blend_sample(lower[left], out[x], threshold)
        d = _blend_sample(lower[right], out[x], threshold)
        out[x] = (a[0] + b[0] + c[0] + d[0]) >> 8 & 0xFF00FF | (
            a[1] + b[1] + c[1] + d[1]
        ) >> 8 & 0xFF00
    for x in range(start + start, start + start + np.uint64(_TILE_COLUMNS)):
        upper[x] = lower[x] = 0


@compile_inline
def _prepare_face(
    face: Any, quad: Any, to_screen: Any, width: int, height: int, near_m: float
) -> float:
    """Write the edges and depth plane of `quad` to `face`. Return its depth, or -1 if culled."""
    p = transform_point(to_screen, quad[0, 0], quad[0, 1], quad[0, 2])
    q = transform_point(to_screen, quad[1, 0], quad[1, 1], quad[1, 2])
    r = transform_point(to_screen, quad[2, 0], quad[2, 1], quad[2, 2])
    s = transform_point(to_screen, quad[3, 0], quad[3, 1], quad[3, 2])
    a, b, c = cross(_subtract_points(r, p), _subtract_points(s, q))
    facing = (a * p[0] + b * p[1] + c * p[2]) / near_m
    outcode = compute_outcode(p, width, height) & compute_outcode(q, width, height)
    if facing >= 0.0 or outcode & compute_outcode(r, width, height) & compute_outcode(
        s, width, height
    ):
        return -1.0
    face[_TOP], face[_BOTTOM] = get_row_range(p, q, r, s, height)
    if face[_TOP] >= face[_BOTTOM]:
        return -1.0
    a, b, c = a / facing, b / facing, c / facing
    face[0], face[1], face[2] = make_edge(cross(p, _subtract_points(q, p)))
    face[3], face[4], face[5] = make_edge(cross(q, _subtract_points(r, q)))
    face[6], face[7], face[8] = make_edge(cross(r, _subtract_points(s, r)))
    face[9], face[10], face[11] = make_edge(cross(s, _subtract_points(p, s)))
    face[12], face[13], face[14] = make_edge((a, b, c - 1.0))  # the near clipping plane
    face[_PLANE], face[_PLANE + 1], face[_PLANE + 2] = a, b, c
    return max(p[2] + r[2], 0.0) / 2.0


@compile_inline
def _collect_visible_faces(
    faces: Any, mesh: Any, to_screen: Any, lights: Any, haze: Any, size: Any, options: Point
) -> int:
    quads, normals, colours, joints, (faces_per_instance, margin) = mesh
    width, height = size
    count = 0
    for first_face in range(0, len(quads), faces_per_instance):
        corner = quads[first_face, 0]
        x, y, z = transform_point(to_screen[joints[first_face]], corner[0], corner[1], corner[2])
        if min(x, width * z - x, y, height * z - y) < -margin:
            continue
        for index in range(first_face, first_face + faces_per_instance):
            face, joint = faces[count], joints[index]
            depth_m = _prepare_face(face, quads[index], to_screen[joint], width, height, options[0])
            if depth_m >= 0.0:
                face[_PACKED_COLOUR] = _shade_face(
                    colours[index], normals[index], lights[joint], haze, depth_m, options[2]
                )
                count += 1
    return count


@compile_inline
def _rasterize_bands(
    faces: Any, pixels: Any, rect: Any, ground: Any, scratch: Any, options: Point
) -> None:
    (left, top, width, height), (samples, dirty_tiles, terrain, tops, bottoms) = rect, scratch
    min_row, max_row = 2 * height, 0
    for index in range(len(faces)):
        tops[index], bottoms[index] = faces[index, _TOP], faces[index, _BOTTOM]
        min_row, max_row = min(min_row, tops[index]), max(max_row, bottoms[index])
    scale = np.float32(options[0] * _INVERSE_DEPTH_SCALE / 2**32)
    depth_bias = np.float32(options[1])
    for first_row in range(min_row & ~1, max_row, _BAND_ROWS):
        for index in range(len(faces)):
            if tops[index] < first_row + _BAND_ROWS and bottoms[index] > first_row:
                _scan_face(faces[index], first_row, samples, dirty_tiles)
        for line in range(min(_BAND_ROWS // 2, height - first_row // 2)):
            y = first_row // 2 + line
            out = pixels[top + y][left : left + width]
            for tile in range(dirty_tiles.shape[1]):
                if dirty_tiles[line, tile]:
                    dirty_tiles[line, tile] = False
                    if len(ground) > 1:
                        for x in range(
                            tile * _TILE_COLUMNS // 2, min((tile + 1) * _TILE_COLUMNS // 2, width)
                        ):
                            terrain[np.uint32(x)] = ground[np.uint32(y >> 1), np.uint32(x >> 1)]
                    _resolve_tile(
                        samples[2 * line],
                        samples[2 * line + 1],
                        out,
                        terrain,
                        tile,
                        scale,
                        depth_bias,
                    )


@compile_kernel(
    "void(u4[:,::1], UniTuple(i8,4), f4[:,:,::1], f4[:,::1], u1[:,::1], i4[::1],"
    " Tuple((i8,f8)), f8[:,:,::1], f8[:,::1], f8[::1], f4[:,::1], UniTuple(f8,3))"
)
def rasterize_quads(
    pixels: Any,
    rect: tuple[int, int, int, int],
    quads: Any,
    normals: Any,
    colours: Any,
    joints: Any,
    instancing: tuple[int, float],
    to_screen: Any,
    lights: Any,
    haze: Any,
    ground: Any,
    options: Point,
) -> None:
    """Draw the front-facing `quads`. `to_screen` and `lights` have one row per joint.

    `instancing` is the face count per instance, and the distance outside the view at which an
    instance's first corner culls it. `options` is the near depth, the depth bias and the opacity.
    `ground` is the terrain's inverse depth at half resolution; after subtracting the bias, it
    occludes the samples behind it.
    """
    width, height = rect[2:]
    faces, to_samples = np.empty((len(quads), _FACE_WIDTH)), to_screen.copy()
    for joint in range(len(to_samples)):
        for cell in range(8):
            to_samples[joint, cell // 4, cell % 4] *= 2.0
    mesh = (quads, normals, colours, joints, instancing)
    count = _collect_visible_faces(
        faces, mesh, to_samples, lights, haze, (2 * width, 2 * height), options
    )
    if count:
        tile_count = 2 * width // _TILE_COLUMNS + 1
        scratch = (
            np.zeros((_BAND_ROWS, tile_count * _TILE_COLUMNS), np.int64),
            np.zeros((_BAND_ROWS // 2, tile_count), np.bool_),
            np.zeros(width, np.float32),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
        )
        _rasterize_bands(faces[:count], pixels, rect, ground, scratch, options)
