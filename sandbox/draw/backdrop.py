"""Compiled shaders for the ground and sky. Both are low in detail, so they run at half resolution.

Each pass over a row does either arithmetic or texture lookups, so that the arithmetic is
vectorised.
"""

from typing import Any

import numpy as np
from numpy import float32 as f4

from .kernel import compile_inline, compile_kernel

UNITS_PER_M = 1024  # of fixed-point texture coordinates
TEXTURE_BITS = 10  # log2 of the width of the land and cloud textures at mip level 0
TEXEL_BITS = 11  # a land texel is 2 m, so the texture repeats every 2,048 m
GRAIN_BITS = 9
CLOUD_SCALE = 0.125
# Row indices of the palette. The last four rows are not colours; see `landscape.py`.
ZENITH, HORIZON, ROCK, SNOW, MEADOW, RUNWAY, SUN, FIELD_BOUNDS, RUNWAY_BOUNDS, WEATHER = range(10)
_0, _1, _HALF, _MAX_CHANNEL = f4(0), f4(1), f4(0.5), f4(255)
_MIP_OFFSETS = np.cumsum([0, *(4**bits for bits in range(TEXTURE_BITS, 0, -1))])  # by mip level


@compile_inline
def _clamp_unit(value: Any) -> Any:
    return min(max(value, _0), _1)


@compile_inline
def _blend_texels(first: int, second: int, weight: int) -> int:
    """Interpolate two texels whose channels are 16 bits apart. `weight` is from 0 to 256."""
    return (first * (256 - weight) + second * weight) >> 8 & 0x00FF00FF00FF


@compile_inline
def _blend_equally(first: Any, second: Any) -> Any:
    return np.uint32((first & second) + ((first ^ second) >> 1 & 0x7F7F7F))


@compile_inline
def _sample_texture(maps: Any, texture_index: int, u: int, v: int, octave: int) -> int:
    """Return a bilinear sample at (`u`, `v`), from the mip level that matches `octave`."""
    level = min(max(octave + 1 - TEXEL_BITS, 0), TEXTURE_BITS)
    bits, shift, u4 = TEXTURE_BITS - level, TEXEL_BITS + level - 8, np.uint32
    start, mask = _MIP_OFFSETS[level], (1 << bits) - 1
    u, v = (u >> shift) - 128, (v >> shift) - 128
    row, next_row = (u >> 8 & mask) << bits, ((u >> 8) + 1 & mask) << bits
    column, next_column = start + (v >> 8 & mask), start + ((v >> 8) + 1 & mask)
    texels = maps[u4(texture_index)]
    near = _blend_texels(texels[u4(row + column)], texels[u4(row + next_column)], v & 255)
    far = _blend_texels(texels[u4(next_row + column)], texels[u4(next_row + next_column)], v & 255)
    texel = _blend_texels(near, far, u & 255)
    return texel >> 16 & 0xFF0000 | texel >> 8 & 0xFF00 | texel & 0xFF


@compile_inline
def _sample_row(coordinates: Any, sizes: Any, maps: Any, texels: Any) -> None:
    """Fill `texels`. The textures are smooth, so odd pixels are interpolated from even ones."""
    previous_texel = 0
    for x in range(np.uint64(0), np.uint64(len(sizes)), np.uint64(2)):
        octave = (sizes[x] >> 23) - 127  # a float's exponent is its logarithm
        texel = _sample_texture(
            maps,
            coordinates[2, x],
            np.int64(coordinates[0, x]),
            np.int64(coordinates[1, x]),
            octave,
        )
        texels[x] = texels[x + np.uint64(1)] = texel
        if x:
            odd = x - np.uint64(1)
            if coordinates[2, odd] == coordinates[2, x]:
                is_same_texture = coordinates[2, x - np.uint64(2)] == coordinates[2, x]
                texels[odd] = _blend_equally(previous_texel, texel) if is_same_texture else texel
        previous_texel = texel


@compile_inline
def _sample_grain(
    coordinates: Any, sizes: Any, grain: Any, min_octave: int, cells: Any, grain_values: Any
) -> None:
    """Fill `grain_values` with two octaves of noise scaled to the pixel footprint.

    The ground therefore has visible detail from every height.
    """
    mask, i4 = (1 << GRAIN_BITS) - 1, np.int32
    for x in range(len(sizes)):
        octave = i4(min(max(i4((sizes[x] >> 23) - 127), i4(min_octave)), i4(20)))
        u, v = i4(coordinates[0, x] >> octave), i4(coordinates[1, x] >> octave)
        cells[0, x] = (u & mask) << GRAIN_BITS | v & mask
        cells[1, x] = (u >> 1 & mask) << GRAIN_BITS | v >> 1 & mask
    for x in range(len(sizes)):
        cells[0, x], cells[1, x] = grain[cells[0, x]], grain[cells[1, x]]
    for x in range(len(sizes)):
        fraction = f4(
            i4(sizes[x] >> 15 & 255 if sizes[x] >= i4(min_octave + 127 << 23) else 0)
        ) * f4(1 / 256)
        fine, coarse = f4(i4(cells[0, x])), f4(i4(cells[1, x]))
        grain_values[x] = (fine + (coarse - fine) * fraction) * f4(1 / 128) - _1


@compile_inline
def _mix_colours(first: Any, second: Any, fraction: Any) -> Any:
    return (
        first[0] + (second[0] - first[0]) * fraction,
        first[1] + (second[1] - first[1]) * fraction,
        first[2] + (second[2] - first[2]) * fraction,
    )


@compile_inline
def _get_row(table: Any, row_index: int) -> Any:
    return table[row_index, 0], table[row_index, 1], table[row_index, 2], table[row_index, 3]


@compile_inline
def _get_ray(start: Any, step: Any, x: int) -> Any:
    column = f4(np.int32(x))
    return start[0] + step[0] * column, start[1] + step[1] * column, start[2] + step[2] * column


@compile_inline
def _unpack_colour(texel: int) -> Any:
    return (
        f4(np.int32(texel >> 16 & 255)),
        f4(np.int32(texel >> 8 & 255)),
        f4(np.int32(texel & 255)),
    )


@compile_inline
def _pack_colour(colour: Any) -> Any:
    red = min(colour[0], _MAX_CHANNEL)
    green = min(colour[1], _MAX_CHANNEL)
    blue = min(colour[2], _MAX_CHANNEL)
    return np.uint32(np.int32(red) << 16 | np.int32(green) << 8 | np.int32(blue))


@compile_inline
def _compute_texture_coordinates(
    start: Any, view: Any, cloud_m: Any, inverse_depths: Any, coordinates: Any, sizes: Any
) -> int:
    """Write each ray's intersection with the ground or clouds, and its pixel footprint there.

    Return the number of sky pixels.
    """
    step, tile, units, sky_count = _get_row(view, 1), _get_row(view, 4), f4(UNITS_PER_M), 0
    pixel_size = np.sqrt(step[0] * step[0] + step[1] * step[1] + step[2] * step[2]) * units
    for x in range(len(sizes)):
        (north, east, down), is_sky = _get_ray(start, step, x), inverse_depths[x] <= _0
        steepness = max(abs(down), f4(0.01))
        distance = (cloud_m * f4(CLOUD_SCALE) if is_sky else _1) / (
            steepness if is_sky else inverse_depths[x]
        )
        coordinates[0, x] = np.int32((north * distance + (tile[2] if is_sky else tile[0])) * units)
        coordinates[1, x] = np.int32((east * distance + (tile[3] if is_sky else tile[1])) * units)
        coordinates[2, x], sizes[x] = is_sky, distance * pixel_size / np.sqrt(steepness)
        sky_count += is_sky
    return sky_count


@compile_inline
def _shade_sky(line: Any, start: Any, step: Any, palette: Any, texels: Any) -> None:
    zenith = _get_row(palette, ZENITH)
    horizon = _get_row(palette, HORIZON)
    sun = _get_row(palette, SUN)
    white = (_MAX_CHANNEL, f4(251), f4(240))
    for x in range(len(line)):
        north, east, down = _get_ray(start, step, x)
        inverse_length = _1 / np.sqrt(north * north + east * east + down * down)
        up = _clamp_unit(-down * inverse_length)
        density, brightness, _ = _unpack_colour(texels[x])
        sky = _mix_colours(horizon, zenith, up / (up * f4(0.78) + f4(0.22)))
        from_sun = _1 - (north * sun[0] + east * sun[1] + down * sun[2]) * inverse_length
        sky = _mix_colours(
            sky, white, _clamp_unit(f4(0.004) / (from_sun + f4(0.0035))) * _clamp_unit(up * f4(9))
        )
        cloud = _mix_colours((f4(176), f4(190), f4(212)), white, brightness * f4(1 / 255))
        line[x] = _pack_colour(
            _mix_colours(sky, cloud, density * f4(1 / 255) * _clamp_unit(up * f4(7) - f4(0.1)))
        )


@compile_inline
def _shade_ground(
    line: Any, start: Any, view: Any, palette: Any, terrain_row: Any, samples: Any
) -> None:
    (inverse_depths, lights, rocks), (sizes, texels, grain_values) = terrain_row, samples
    step, position, horizon = _get_row(view, 1), _get_row(view, 3), _get_row(palette, HORIZON)
    rock, snow, meadow = _get_row(palette, ROCK), _get_row(palette, SNOW), _get_row(palette, MEADOW)
    runway = _get_row(palette, RUNWAY)
    field_bounds = _get_row(palette, FIELD_BOUNDS)
    runway_bounds = _get_row(palette, RUNWAY_BOUNDS)
    haze_per_m, _, snow_line_m, roughness = _get_row(palette, WEATHER)
    for x in range(len(line)):
        north, east, down = _get_ray(start, step, x)
        grain = grain_values[x]
        colour = _unpack_colour(texels[x])
        depth = _1 / max(inverse_depths[x], f4(1e-6))
        pixels_per_m = f4(UNITS_PER_M) / max(sizes[x], f4(1e-3))
        north = position[0] + north * depth
        east = position[1] + east * depth
        height = -position[2] - down * depth
        rock_fraction = rocks[x] * depth
        snow_fraction = (
            (height - snow_line_m) * f4(0.02)
            + grain * f4(1.6)
            - rock_fraction
            + colour[1] * f4(0.01)
        )
        field_distance = min(
            field_bounds[1] - abs(north - field_bounds[0]), field_bounds[2] - abs(east)
        )
        meadow_fraction = _clamp_unit(
            field_distance * min(pixels_per_m, field_bounds[3]) + _HALF + grain * _HALF
        )
        runway_fraction = _clamp_unit(
            min(runway_bounds[1] - abs(north - runway_bounds[0]), runway_bounds[2] - abs(east))
            * pixels_per_m
            + _HALF
        )
        colour = _mix_colours(
            _mix_colours(colour, meadow, meadow_fraction * f4(0.85)), runway, runway_fraction
        )
        colour = _mix_colours(
            colour, rock, _clamp_unit((rock_fraction + grain * f4(0.35)) * f4(3) - _1)
        )
        red, green, blue = _mix_colours(colour, snow, _clamp_unit(snow_fraction))
        light = lights[x] * depth * (_1 + grain * roughness * (_1 - runway_fraction * f4(0.45)))
        lit = (red * light, green * light, blue * (light * f4(0.85) + f4(0.15)))  # shadows are blue
        transmittance = inverse_depths[x] / (inverse_depths[x] + haze_per_m)
        ground = _pack_colour(_mix_colours(horizon, lit, transmittance * transmittance))
        sky = line[x]
        line[x] = ground if inverse_depths[x] > _0 else sky


@compile_kernel("void(u4[:,::1], f4[:,:,::1], f4[:,::1], f4[:,::1], i8[:,::1], u1[::1], i8)")
def shade_backdrop(
    out: Any, terrain_buffer: Any, view: Any, palette: Any, maps: Any, grain: Any, min_octave: int
) -> None:
    """Shade the ground and sky into `out`.

    The rows of `view` are the ray through pixel (0, 0), its derivatives in x and in y, the camera
    position relative to the field, and that position within the land and cloud tiles.
    """
    width = out.shape[1]
    coordinates, cells = np.empty((3, width), np.int32), np.empty((2, width), np.uint32)
    sizes, grain_values = np.empty(width, np.float32), np.empty(width, np.float32)
    texels, size_bits = np.empty(width + 1, np.uint32), sizes.view(np.int32)
    for y in range(len(out)):
        start = _get_ray(_get_row(view, 0), _get_row(view, 2), y)
        row = (terrain_buffer[0, y], terrain_buffer[1, y], terrain_buffer[2, y])
        sky_count = _compute_texture_coordinates(
            start, view, palette[WEATHER, 1], row[0], coordinates, sizes
        )
        _sample_row(coordinates, size_bits, maps, texels)
        if sky_count:
            _shade_sky(out[y], start, _get_row(view, 1), palette, texels)
        if sky_count < width:
            _sample_grain(coordinates, size_bits, grain, min_octave, cells, grain_values)
            _shade_ground(out[y], start, view, palette, row, (sizes, texels, grain_values))


@compile_kernel("void(u4[:,::1], UniTuple(i8,4), u4[:,::1])")
def scale_up_image(pixels: Any, rect: tuple[int, int, int, int], source: Any) -> None:
    """Write `source`, which has one padding row and column, into `rect` at twice its size."""
    left, top, width, height = rect
    for y in range(height):
        upper, lower, out = source[y // 2], source[(y + 1) // 2], pixels[top + y, left:]
        for x in range(width // 2):
            colour = _blend_equally(upper[x], lower[x])
            out[2 * x], out[2 * x + 1] = (
                colour,
                _blend_equally(colour, _blend_equally(upper[x + 1], lower[x + 1])),
            )
        out[width - 1] = _blend_equally(upper[width // 2], lower[width // 2])
