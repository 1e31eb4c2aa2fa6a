"""Compiled kernels that convert lines to quads, avoiding numpy's per-call overhead."""

from typing import Any

import numpy as np

from .kernel import compile_inline, compile_kernel, cross


@compile_inline
def _write_quad(out: Any, start: complex, end: complex, side: complex) -> None:
    out[0], out[1], out[2], out[3] = start + side, end + side, end - side, start - side


@compile_kernel("c16[:,::1](c16[:], c16[:], f8)")
def make_line_quads(starts: Any, ends: Any, width: float) -> Any:
    """Return one quad of `width` for each segment from `starts` to `ends`."""
    quads = np.empty((len(starts), 4), np.complex128)
    for index in range(len(starts)):
        direction = ends[index] - starts[index]
        _write_quad(
            quads[index],
            starts[index],
            ends[index],
            direction * (0.5j * width / (abs(direction) + 1e-9)),
        )
    return quads


@compile_kernel("c16[:,::1](c16[:], c16[:], f8, f8)")
def make_arrow_quads(starts: Any, vectors: Any, width: float, outline_width: float) -> Any:
    """Return a shaft and a head for each arrow, expanded by `outline_width`.

    Arrows of up to 3 units in length are omitted.
    """
    quads, count = np.empty((2 * len(starts), 4), np.complex128), 0
    for index in range(len(starts)):
        start, length = starts[index], abs(vectors[index])
        if length > 3:
            direction, length = vectors[index] * (1 / length), min(length, 5000.0)
            head = min(2.6 * width + 4, length * 0.7)
            neck = start + direction * (length - head - outline_width)
            tip = start + direction * (length + 2 * outline_width)
            barb, head_quad = direction * 1j * (head * 0.45 + outline_width * 1.6), quads[count + 1]
            _write_quad(
                quads[count],
                start - direction * outline_width,
                neck + direction * 0.5,
                direction * 1j * (width / 2 + outline_width),
            )
            head_quad[0], head_quad[1], head_quad[2], head_quad[3] = (
                neck + barb,
                tip,
                tip,
                neck - barb,
            )
            count += 2
    return quads[:count]


@compile_kernel("Tuple((f4[:,:,::1], u1[:,::1]))(c16[:,:], i8[::1], u1[:,::1], f8)")
def make_layered_quads(corners: Any, counts: Any, layer_colours: Any, scale: float) -> Any:
    """Return front-facing 3D quads and their colours, for layers of `counts` 2D quads each.

    Each layer is nearer to the camera than the previous one.
    """
    quads, index = np.empty((len(corners), 4, 3), np.float32), 0
    colours = np.empty((len(corners), 4), np.uint8)
    for layer in range(len(counts)):
        depth = 2 - layer / len(counts)
        for _ in range(counts[layer]):
            first_diagonal = corners[index, 2] - corners[index, 0]
            second_diagonal = corners[index, 3] - corners[index, 1]
            is_back_facing = (
                first_diagonal.real * second_diagonal.imag
                > first_diagonal.imag * second_diagonal.real
            )
            for corner in range(4):
                point = corners[index, 3 - corner if is_back_facing else corner] * (scale * depth)
                quads[index, corner, 0], quads[index, corner, 1] = point.real, point.imag
                quads[index, corner, 2], colours[index, corner] = (
                    depth,
                    layer_colours[layer, corner],
                )
            index += 1
    return quads, colours


@compile_kernel("f4[:,:,::1](f8[:,:], f8)")
def make_ribbon_quads(rays_m: Any, width_rad: float) -> Any:
    """Return a camera-facing strip through `rays_m`, which are relative to the camera."""
    last = len(rays_m) - 1
    quads = np.empty((last, 4, 3), np.float32)
    for index in range(last + 1):
        ray, a, b = rays_m[index], rays_m[max(index - 1, 0)], rays_m[min(index + 1, last)]
        side = cross((b[0] - a[0], b[1] - a[1], b[2] - a[2]), (ray[0], ray[1], ray[2]))
        squared = (ray[0] ** 2 + ray[1] ** 2 + ray[2] ** 2) / (
            side[0] ** 2 + side[1] ** 2 + side[2] ** 2 + 1e-12
        )
        for axis in range(3):
            half = side[axis] * np.sqrt(squared) * width_rad / 2
            if index < last:
                quads[index, 0, axis], quads[index, 1, axis] = ray[axis] + half, ray[axis] - half
            if index:
                quads[index - 1, 3, axis], quads[index - 1, 2, axis] = (
                    ray[axis] + half,
                    ray[axis] - half,
                )
    return quads
