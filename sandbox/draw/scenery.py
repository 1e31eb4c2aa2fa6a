"""Runway markings, buildings, trees and birds. None of them has collisions."""

import math
from functools import lru_cache

import numpy as np

from ...engine.ecs.fields import Floats
from ...worlds.world_file import ThermalEntry
from .landscape import FIELD_MARGIN, Landscape
from .mesh import (
    Mesh,
    make_box,
    make_circle,
    make_cylinder,
    make_double_sided,
    make_ground_patch,
    make_loft,
)
from .world_style import TILE_M, Runway, Tree

TREE_RANGE_M = 950.0
DETAIL_RANGE_M = 450.0
_TREE_CELL_M = 60.0
_DOWN = (0, 0, 1)
# Seven-segment numerals. Each segment is its centre's north and east, its length and its width.
_STROKES = [(2, 0, 0.5, 2), (1, 0.8, 2.5, 0.4), (-1, 0.8, 2.5, 0.4), (-2, 0, 0.5, 2)]
_STROKES += [(-1, -0.8, 2.5, 0.4), (1, -0.8, 2.5, 0.4), (0, 0, 0.5, 2)]
_NUMERALS = {"1": "12", "3": "01236", "6": "023456", "8": "0123456"}


class Scenery:
    """The scenery meshes of `landscape`, positioned relative to the field."""

    def __init__(self, landscape: Landscape) -> None:
        self._landscape, style = landscape, landscape.style
        width_m = style.runway.width_m
        self.pilot_position_m = (-0.5 * width_m, -0.7 * width_m)
        self.markings = Mesh.from_quads(
            _build_runway_markings(style.runway), style.runway.paint, is_lit=False
        )
        self.buildings = Mesh.from_meshes(
            [*_build_hangars_and_cones(style.runway), _build_windsock(landscape)]
        )
        self._thermals = [thermal for thermal in landscape.world.thermals if thermal.rise_mps > 0][
            :20
        ]
        self.birds = Mesh.from_meshes(
            _build_birds(thermal, joint) for joint, thermal in enumerate(self._thermals)
        )
        self._tree_meshes = _build_tree_meshes(style.tree, landscape.to_sun)
        self._get_cell_trees = lru_cache(maxsize=4)(self._build_cell_trees)

    def get_tree_meshes(self, position_m: Floats) -> list[Mesh]:
        """Return the distant trees, near trees and near trees' shadows around `position_m`."""
        return self._get_cell_trees(
            round(position_m[0] / _TREE_CELL_M), round(position_m[1] / _TREE_CELL_M)
        )

    def compute_bird_transforms(self, time_s: float) -> Floats:
        """Return the transform of each thermal's birds, which circle to mark its position."""
        cos = math.cos(time_s / 3)
        sin = math.sin(time_s / 3)
        down_m = -self._landscape.field_altitude_m
        return np.array(
            [
                [
                    [cos, -sin, 0, thermal.north_m],
                    [sin, cos, 0, thermal.east_m],
                    [0, 0, 1, down_m],
                    [0, 0, 0, 1],
                ]
                for thermal in self._thermals
            ]
        )

    def _build_cell_trees(self, north: int, east: int) -> list[Mesh]:
        landscape, cell_centre_m = self._landscape, np.array([north, east]) * _TREE_CELL_M
        trees = landscape.textures.trees_m
        offsets_m = (trees[:, :2] - cell_centre_m + TILE_M / 2) % TILE_M - TILE_M / 2
        # The scale rises from 0 at the edge of the range, so that no tree appears abruptly.
        sizes = trees[:, 2] * ((TREE_RANGE_M - np.hypot(*offsets_m.T)) / 300).clip(0, 1)
        positions_m = offsets_m + cell_centre_m
        centre_m, half_length_m, half_width_m = landscape.style.runway.get_bounds(FIELD_MARGIN)
        is_near_runway = (abs(positions_m[:, 0] - centre_m) < half_length_m + 200) & (
            abs(positions_m[:, 1]) < half_width_m + 25
        )
        heights_m = landscape.get_altitudes_m(*positions_m.T) - landscape.field_altitude_m
        is_visible = (sizes > 0) & ~is_near_runway & (heights_m < landscape.style.snow_line_m * 0.7)
        roots_m = np.column_stack([positions_m, -heights_m])
        tints = np.ones((len(sizes), 4))
        tints[:, :3] = 0.8 + trees[:, 2:] * 37 % 1 * [0.5, 0.35, 0.2]
        is_near = np.hypot(*offsets_m.T) < DETAIL_RANGE_M
        groups = zip(
            self._tree_meshes,
            (is_visible & ~is_near, is_visible & is_near, is_visible & is_near),
            strict=True,
        )
        return [
            _make_instances(mesh, roots_m[mask], sizes[mask], tints[mask]) for mesh, mask in groups
        ]


def _make_instances(mesh: Mesh, positions_m: Floats, sizes: Floats, tints: Floats) -> Mesh:
    quads = mesh.quads * sizes[:, None, None, None] + positions_m[:, None, None]
    return Mesh(
        quads.astype(np.float32).reshape(-1, 4, 3),
        np.tile(mesh.normals, (len(sizes), 1)),
        (mesh.colours * tints[:, None]).clip(0, 255).astype(np.uint8).reshape(-1, 4),
        np.tile(mesh.joints, len(sizes)),
        len(mesh.quads),
        float(np.linalg.norm(np.ptp(mesh.quads, axis=(0, 1))) * sizes.max(initial=0)),
    )


def _build_runway_markings(runway: Runway) -> Floats:
    unit_m, (centre_m, half_m, _) = runway.width_m / 20, runway.get_bounds()
    count = round(half_m / (7 * unit_m))
    step_m, half_markings = half_m / count, []
    for index in range(count):  # in segments, since haze is computed per quad
        north_m = -(index + 0.5) * step_m
        half_markings += [
            make_ground_patch(north_m, side * 9.4 * unit_m, step_m, 0.35 * unit_m)
            for side in (-1, 1)
        ]
        if index % 2 and -north_m < half_m - 24 * unit_m:
            half_markings.append(make_ground_patch(north_m + step_m / 2, 0, step_m, 0.35 * unit_m))
    for side in (-1, 1):
        for key in range(4):
            half_markings.append(
                make_ground_patch(
                    6 * unit_m - half_m, side * (2 + 2 * key) * unit_m, 9 * unit_m, unit_m
                )
            )
        half_markings.append(
            make_ground_patch(60 * unit_m - half_m, side * 5 * unit_m, 10 * unit_m, 2 * unit_m)
        )
    ends = []
    for name, direction in (("36", 1), ("18", -1)):
        numerals = [
            make_ground_patch(
                north * 1.4 + 17, east * 1.4 + 4 * digit_index - 2, length * 1.4, width * 1.4
            )
            * unit_m
            for digit_index, numeral in enumerate(name)
            for north, east, length, width in (_STROKES[int(key)] for key in _NUMERALS[numeral])
        ]
        quads = np.concatenate([*half_markings, np.concatenate(numerals) - [half_m, 0, 0]])
        ends.append(quads * [direction, direction, 1] + [centre_m, 0, 0])
    return np.concatenate(ends)


def _build_hangars_and_cones(runway: Runway) -> list[Mesh]:
    size_m, meshes = runway.width_m * 0.3, []
    for north, roof in ((4, "#b8473a"), (8, "#56708c"), (11.5, "#56708c")):
        position_m = np.array([north * size_m, -10 * size_m, 0])
        gable = np.array([(-1.35, -0.85), (0, -1.4), (1.35, -0.85), (0, -0.8)])
        parts = [
            (make_box((0, 0, -0.43), (2.5, 2.6, 0.86)), "#e4e0d4"),
            (make_box((0, 1.3, -0.36), (1.9, 0.04, 0.72)), "#39414c"),
            (make_loft([np.insert(gable, 1, east, axis=1) for east in (-1.45, 1.45)]), roof),
        ]
        meshes += [Mesh.from_quads(quads * size_m + position_m, colour) for quads, colour in parts]
    cone_size_m = runway.width_m / 50
    for north_m in np.linspace(-runway.south_m, runway.north_m, 15):
        for east_m in (-0.58 * runway.width_m, 0.58 * runway.width_m):
            cone = make_cylinder(
                (north_m, east_m, 0), (north_m, east_m, -1.6 * cone_size_m), cone_size_m / 2, 0.2, 6
            )
            meshes.append(Mesh.from_quads(cone, "#ff8a2a"))
    return meshes


def _build_windsock(landscape: Landscape) -> Mesh:
    wind, height_m = landscape.world.wind, landscape.style.runway.width_m * 0.3
    top_m = np.array([5 * height_m, -4 * height_m, -height_m])
    angle_rad = min(0.15 + wind.speed_mps / 7, 1) * math.pi / 2
    from_rad = math.radians(wind.from_deg)
    horizontal = -math.sin(angle_rad)
    segment_m = np.array(
        [math.cos(from_rad) * horizontal, math.sin(from_rad) * horizontal, math.cos(angle_rad)]
    )
    segment_m *= height_m * 0.1
    meshes = [
        Mesh.from_quads(
            make_cylinder(top_m * [1, 1, 0], top_m, height_m / 70, side_count=6), "#e8e8e8"
        )
    ]
    for band in range(5):
        start_m, radius_m = top_m + segment_m * band, height_m * 0.07 * 0.85**band
        sleeve = make_cylinder(start_m, start_m + segment_m, radius_m, 0.85, 8)
        meshes.append(Mesh.from_quads(sleeve, "#ffffff" if band % 2 else "#ff6a1e"))
    return Mesh.from_meshes(meshes)


def _build_birds(thermal: ThermalEntry, joint: int) -> Mesh:
    wing = np.array([(0, 0.5, 0), (1.1, 0.35, -0.5), (2.2, -0.3, -0.3), (0, -0.5, 0.15)])
    bird, flock = make_double_sided(np.array([wing, wing * [-1, 1, 1]])), []
    for index, height_m in enumerate(np.linspace(30, min(thermal.top_m, 260), 18)):
        cos, sin = math.cos(index * 2.4), math.sin(index * 2.4)
        positioned = np.add(bird, (thermal.radius_m * 0.45, 0, -height_m))
        flock.append(positioned @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return Mesh.from_quads(flock, "#2c2622", joint)


def _build_tree_meshes(tree: Tree, to_sun: Floats) -> list[Mesh]:
    """Return one tree's low-detail mesh, high-detail mesh and shadow."""

    def make_revolved(*profile: tuple[float, float]) -> Floats:
        return make_loft([make_circle((0, 0, -up), _DOWN, radius, 5) for up, radius in profile])[
            5:-5
        ]

    trunk = make_box((0, 0, -0.15), (0.1, 0.1, 0.5))[[0, 1, 3, 4]]
    crown = {
        "cube": [
            make_box((0, 0, -0.55), (0.62, 0.62, 0.36)),
            make_box((0, 0, -0.86), (0.37, 0.37, 0.26)),
        ],
        "round": [make_revolved((0.22, 0.14), (0.48, 0.38), (0.82, 0.3), (1, 0))],
        "cone": [make_revolved((0.14, 0.25), (0.55, 0.1), (0.5, 0.17), (1, 0))],
        "cactus": [
            make_box((0, 0, -0.5), (0.13, 0.13, 1)),
            make_box((0, 0, -0.45), (0.09, 0.5, 0.09)),
            make_box((0, 0.22, -0.62), (0.09, 0.09, 0.34)),
            make_box((0, -0.22, -0.56), (0.09, 0.09, 0.22)),
        ],
    }[tree.shape]
    low_detail = {
        "cube": make_box((0, 0, -0.55), (0.58, 0.58, 0.7)),
        "round": make_revolved((0.05, 0.2), (0.55, 0.38), (0.97, 0.1)),
        "cone": make_revolved((0.05, 0.25), (1, 0)),
        "cactus": crown[0],
    }[tree.shape]
    height_m, shadow_radius = tree.height_m, 0.1 if tree.shape == "cactus" else 0.32
    ring = make_circle(to_sun * [-0.5, -0.5, 0], (0, 0, -1), shadow_radius, 6) * height_m
    leaves = Mesh.from_quads(np.concatenate(crown) * height_m, tree.colour)
    return [
        Mesh.from_quads(low_detail * height_m, tree.colour),
        Mesh.from_meshes([leaves, Mesh.from_quads(trunk * height_m, "#6a4e32")]),
        Mesh.from_quads(ring[[[0, 1, 2, 3], [3, 4, 5, 0]]], "black", is_lit=False),
    ]
