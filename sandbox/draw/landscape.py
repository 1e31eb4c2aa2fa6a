"""Draws a world's ground and sky, with nested terrain grids centred on the camera."""

from functools import lru_cache
from typing import Any

import numpy as np

from ...components.ground import compute_hill_height_m, get_ground_altitude_m, is_flat
from ...components.world import World
from ...engine.ecs.fields import Floats
from ...worlds.world_file import WorldFile
from . import backdrop
from .camera import Camera
from .mesh import parse_rgb
from .terrain_kernel import rasterize_terrain
from .world_style import TILE_M, generate_textures, get_style_name, load_style

GRID_CELLS = 48  # per side of each grid
SPACINGS_M = [3.125 * 2**level for level in range(9)]
FIELD_MARGIN = 3.5  # runway widths of mown ground on each side
CLOUD_BASE_M = 900.0
_WRAP_M = 8 * TILE_M


class Landscape:
    """The terrain, textures and lighting of `world`."""

    def __init__(self, world: WorldFile) -> None:
        self.world, self.style = world, load_style(get_style_name(world))
        self.textures = generate_textures(get_style_name(world))
        self.field_altitude_m = world.ground.altitude_m
        style = self.style
        self.to_sun = style.to_sun
        self.haze = np.array([*parse_rgb(style.horizon), 0.5 / style.haze_m])
        self._palette = palette = np.zeros((10, 4), np.float32)
        colours = (
            style.zenith,
            style.horizon,
            style.rock,
            "#f4f7fb",
            style.meadow,
            style.runway.colour,
        )
        palette[: backdrop.SUN, :3] = [parse_rgb(colour) for colour in colours]
        palette[backdrop.SUN, :3] = self.to_sun
        palette[backdrop.FIELD_BOUNDS] = (*style.runway.get_bounds(FIELD_MARGIN), 0.15)
        palette[backdrop.RUNWAY_BOUNDS, :3] = style.runway.get_bounds()
        palette[backdrop.WEATHER] = (self.haze[3], 0, style.snow_line_m, 0.17)
        self._physics_world = World()
        world.fill_component(self._physics_world)
        self._get_grid = lru_cache(maxsize=4 * len(SPACINGS_M))(self._make_grid)

    def get_altitudes_m(self, north_m: Any, east_m: Any) -> Floats:
        """Return the collision terrain's altitudes at arrays of positions."""
        return self.field_altitude_m + compute_hill_height_m(
            self._physics_world.terrain, north_m, east_m
        )

    def get_altitude_m(self, north_m: float, east_m: float) -> float:
        """Return the collision terrain's altitude at one position."""
        return float(get_ground_altitude_m(self._physics_world, north_m, east_m))

    def draw_backdrop(self, pixels: Any, camera: Camera, time_s: float) -> Any:
        """Draw the ground and sky into `pixels`.

        Return the terrain's inverse depth at half resolution, which is 0 for the sky.
        """
        rect, (north_m, east_m, down_m) = camera.rect, camera.position_m.tolist()
        terrain_buffer = np.zeros((3, rect.h // 2 + 2, rect.w // 2 + 2), np.float32)
        to_half_screen, inner_origin = camera.to_screen * [[0.5], [0.5], [1]], None
        height_m = -down_m - self.get_altitude_m(north_m, east_m)
        for spacing_m in SPACINGS_M:
            is_redundant = spacing_m < height_m / 16 or is_flat(
                self._physics_world, north_m, east_m, spacing_m * GRID_CELLS * 0.75
            )
            if is_redundant and spacing_m < SPACINGS_M[-1]:
                continue
            origin = [
                2 * round(coordinate_m / spacing_m / 2) - GRID_CELLS // 2
                for coordinate_m in (north_m, east_m)
            ]
            hole = (0, 0, 0)
            if inner_origin:
                hole = (
                    inner_origin[0] // 2 - origin[0],
                    inner_origin[1] // 2 - origin[1],
                    GRID_CELLS // 2,
                )
            rasterize_terrain(
                terrain_buffer, self._get_grid(spacing_m, *origin), hole, to_half_screen
            )
            inner_origin = origin
        right, down, forward = camera.axes
        steps = np.array([right, down]) * 2 / camera.focal_px
        view = np.zeros((5, 4), np.float32)
        view[0, :3] = forward + np.array([0.5 - rect.w / 4, 0.5 - rect.h / 4]) @ steps
        view[1:3, :3], view[3, :3] = steps, (north_m, east_m, down_m + self.field_altitude_m)
        cloud_offset_m = np.array([north_m, east_m - 3 * time_s]) * backdrop.CLOUD_SCALE
        view[4] = north_m % _WRAP_M, east_m % _WRAP_M, *(cloud_offset_m % TILE_M)
        self._palette[backdrop.WEATHER, 1] = max(CLOUD_BASE_M + view[3, 2], CLOUD_BASE_M / 2)
        image, textures = np.empty(terrain_buffer.shape[1:], np.uint32), self.textures
        min_octave = 8 if self.style.blocky else 2  # log2 of the smallest grain size in mm
        backdrop.shade_backdrop(
            image, terrain_buffer, view, self._palette, textures.maps, textures.grain, min_octave
        )
        backdrop.scale_up_image(pixels, tuple(rect), image)
        return terrain_buffer[0]

    def _make_grid(self, spacing_m: float, first_north: int, first_east: int) -> Floats:
        """Return the vertices of one grid, as (north, east, down, light, rock)."""
        # Slopes span the terrain's own spacing; otherwise its cells would appear as facets.
        margin = min(max(round(self._physics_world.terrain.spacing_m / spacing_m / 2), 1), 16)
        steps, inner = np.arange(-margin, GRID_CELLS + margin + 1), slice(margin, -margin)
        north_m, east_m = np.meshgrid(
            (first_north + steps) * spacing_m, (first_east + steps) * spacing_m, indexing="ij"
        )
        altitudes_m, stencil_width = self.get_altitudes_m(north_m, east_m), 2 * margin
        slope_north = (altitudes_m[stencil_width:, inner] - altitudes_m[:-stencil_width, inner]) / (
            stencil_width * spacing_m
        )
        slope_east = (altitudes_m[inner, stencil_width:] - altitudes_m[inner, :-stencil_width]) / (
            stencil_width * spacing_m
        )
        slope, sun = np.hypot(slope_north, slope_east), self.to_sun
        incidence = -(slope_north * sun[0] + slope_east * sun[1] + sun[2]) / np.hypot(slope, 1)
        light = 0.42 + 0.58 * (incidence.clip(0) / -sun[2]).clip(max=1.35)
        coordinates = (coordinate[inner, inner] for coordinate in (north_m, east_m, -altitudes_m))
        grid: Any = np.stack([*coordinates, light, (slope * 1.25).clip(max=1)], axis=2)
        for edge in (grid[0], grid[-1], grid[:, 0], grid[:, -1]):  # match the coarser grid
            edge[1::2] = (edge[:-1:2] + edge[2::2]) / 2
        return grid
