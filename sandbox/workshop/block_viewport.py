"""The viewport for a block craft: one layer as a grid, a 3D overview and a side view."""

import math
from collections.abc import Iterable
from statistics import mode

import numpy as np
import pygame

from ...aircraft.blocks.layout import Layout
from ...aircraft.workshop.grid import Cell, Grid
from ...engine.vectors import clamp
from ...game.axes import make_body_to_grid
from ...game.catalog import Block
from ..draw.block_model import build_block_mesh, get_block_style
from ..draw.camera import make_camera_axes
from ..draw.canvas import ACCENT, BACKGROUND, TEXT, Box, Canvas
from ..draw.mesh import EMPTY_MESH, Mesh
from ..draw.mesh import make_box as cuboid
from . import views
from .views import OrthographicView

MIN_CELL_SIZE, MAX_CELL_SIZE = 2.0, 44.0
_LOWER_LAYER_COLOUR = "#33455f"


def get_block_colours(block: Block) -> tuple[pygame.Color, pygame.Color]:
    """Return the fill colour and the border colour of `block`."""
    fill, border = get_block_style(block)[2:].clip(0, 255).astype(int).tolist()
    return pygame.Color(fill), pygame.Color(border)


class BlockViewport:
    """Draws a grid in three views. The layer view is from above, with the nose pointing up."""

    def __init__(self, grid: Grid) -> None:
        self.to_grid = np.array(make_body_to_grid(grid.craft["nose"]))
        self.orbit_rad = [3.75, 0.5]
        self.pan_m, self.cell_size = np.zeros(3), 0.0
        self._cache_key: object = None
        self._cached_surface = pygame.Surface((0, 0))
        self.set_grid(grid)
        self.layer = mode(y for _, y, _ in grid.entries) if grid.entries else 0

    def set_grid(self, grid: Grid) -> None:
        """Display `grid`, rebuilding the mesh and its bounds."""
        self.grid, type_indices = grid, {text: index for index, text in enumerate(grid.blocks)}
        self._cells = np.array(list(grid.entries), np.int64).reshape(-1, 3)
        self._type_indices = np.array(
            [type_indices[entry["block"]] for entry in grid.entries.values()], np.intp
        )
        self._mesh: Mesh = EMPTY_MESH
        self._low_m, self._high_m = np.array([-7.0, -7, -1]), np.array([7.0, 7, 1])
        if grid.entries:
            # Meshes use single precision, and a craft's coordinates may be large.
            self._origin = self._cells[0]
            layout = Layout(
                [], list(grid.blocks.values()), self._cells - self._origin, self._type_indices
            )
            self._mesh = build_block_mesh(layout, np.zeros(len(self._cells), int), self.to_grid)
            bounds_m = np.array([self._cells.min(axis=0), self._cells.max(axis=0) + 1], float)
            bounds_m = bounds_m @ self.to_grid
            self._low_m, self._high_m = bounds_m.min(axis=0), bounds_m.max(axis=0)

    def get_cell_centre_m(self, cell: Iterable[float]) -> np.ndarray:
        """Return the centre of `cell` in body axes."""
        return (np.array([*cell]) + 0.5) @ self.to_grid

    def find_cell_at(self, mouse: pygame.Vector2) -> Cell | None:
        """Return the current layer's cell under `mouse`, or None outside the layer view."""
        if not self.layer_view.box.collidepoint(mouse):
            return None
        position = self.to_grid @ self.layer_view.to_body_position_m(mouse)
        return math.floor(position[0]), self.layer, math.floor(position[2])

    def get_cell_box(self, cell: Cell) -> Box:
        """Return the bounds of `cell` in the layer view, in layout units."""
        corner = self.layer_view.project_points(self.get_cell_centre_m(cell)) - self.cell_size / 2
        return Box(corner.clip(-1e6, 1e6).round().tolist(), (self.cell_size, self.cell_size))

    def adjust_zoom(self, step_count: int) -> None:
        """Change `cell_size` by `step_count` wheel steps, within its limits."""
        size = self.cell_size + step_count * max(self.cell_size // 6, 1)
        self.cell_size = min(max(size, MIN_CELL_SIZE), MAX_CELL_SIZE)

    def draw_views(self, canvas: Canvas, box: Box) -> None:
        """Lay out and draw the three views inside `box`."""
        left_width = round(box.w * 0.62)
        left = box.move_to(width=left_width)
        right = Box(box.x + left_width + 2, box.y, box.w - left_width - 2, box.h * 0.6)
        if not self.cell_size:
            fitted_view = OrthographicView.from_bounds(
                canvas, left, views.TOP, self._low_m - 1, self._high_m + 1
            )
            self.pan_m = fitted_view.centre_m.round()
            self.cell_size = clamp(fitted_view.scale // 1, MIN_CELL_SIZE, 30)
        self.layer_view = OrthographicView(canvas, left, views.TOP, self.pan_m, self.cell_size)
        centre_m = (self._low_m + self._high_m) / 2
        scale = min(right.size) / max(math.dist(self._low_m, self._high_m) / 2, 3) / 1.9
        self.model_view = OrthographicView(
            canvas, right, make_camera_axes(*self.orbit_rad), centre_m, scale
        )
        side_box = Box(right.x, right.bottom + 2, right.w, box.bottom - right.bottom - 2)
        self.side_view = OrthographicView.from_bounds(
            canvas, side_box, views.SIDE, self._low_m - 1, self._high_m + 1
        )
        # Redraw only if an input of the cached surface changed.
        cache_key = (self.grid, self.layer, *self.pan_m, self.cell_size, *self.orbit_rad, canvas)
        if cache_key != self._cache_key:
            canvas.fill_rect(box, BACKGROUND)
            self._draw_layer(canvas)
            self._draw_overviews(canvas)
            self._cache_key, self._cached_surface = (
                cache_key,
                canvas.surface.subsurface(canvas.to_pixels(box)).copy(),
            )
        canvas.surface.blit(self._cached_surface, canvas.to_pixels(box))

    def draw_cell_outline(
        self, canvas: Canvas, cells: Iterable[Cell], colour: str, width: float = 2
    ) -> None:
        """Outline the bounding box of `cells` in the layer view."""
        first, *rest = map(self.get_cell_box, cells)
        rect = pygame.Rect([round(value * canvas.scale) for value in first.unionall(rest)])
        pygame.draw.rect(canvas.surface, colour, rect, max(round(width * canvas.scale), 1))

    def _draw_overviews(self, canvas: Canvas) -> None:
        transforms = np.eye(4)[None]
        if self.grid.entries:
            transforms[0, :3, 3] = self._origin @ self.to_grid
        slab_m = cuboid(
            (*(self._low_m + self._high_m)[:2] / 2, -self.layer - 0.5),
            (*(self._high_m - self._low_m)[:2] + 1, 1),
        )
        for view in (self.model_view, self.side_view):
            view.draw_background(has_grid=False)
            view.draw_mesh(self._mesh, transforms)
        canvas.surface.set_clip(canvas.to_pixels(self.side_view.box))
        self.side_view.draw_wireframe(slab_m, ACCENT)
        canvas.surface.set_clip(None)
        views.draw_caption(canvas, self.model_view.box, "Whole craft", "drag to turn")
        views.draw_caption(canvas, self.side_view.box, "Side", "click a layer")

    def _draw_layer(self, canvas: Canvas) -> None:
        view, size, surface = self.layer_view, self.cell_size, canvas.surface
        view.draw_background()
        surface.set_clip(canvas.to_pixels(view.box))
        corners = view.project_points((self._cells + 0.5) @ self.to_grid) - size / 2
        is_visible = (
            (corners > np.subtract(view.box.topleft, size)) & (corners < view.box.bottomright)
        ).all(axis=1)
        side_px, edge_px = math.ceil(size * canvas.scale), int(size > 5)
        for x, y in (
            (corners[is_visible & (self._cells[:, 1] == self.layer - 1)] * canvas.scale)
            .round()
            .tolist()
        ):
            surface.fill(
                _LOWER_LAYER_COLOUR,
                (x + edge_px, y + edge_px, side_px - edge_px, side_px - edge_px),
            )
        is_in_layer, blocks = (
            is_visible & (self._cells[:, 1] == self.layer),
            list(self.grid.blocks.values()),
        )
        tiles = {
            type_index: self._render_tile(blocks[type_index], side_px)
            for type_index in set(self._type_indices[is_in_layer].tolist())
        }
        positions_px = (corners[is_in_layer] * canvas.scale).round().tolist()
        surface.fblits(
            [
                (tiles[type_index], position)
                for type_index, position in zip(
                    self._type_indices[is_in_layer].tolist(), positions_px, strict=True
                )
            ]
        )
        surface.set_clip(None)

    def _render_tile(self, block: Block, side_px: int) -> pygame.Surface:
        """Return a square image of `block`, with its orientation.

        An arrow marks a horizontal facing, a bar a horizontal axis, and a small or large dot a
        vertical one.
        """
        canvas, (fill, border) = Canvas((side_px, side_px), side_px / 20), get_block_colours(block)
        canvas.surface.fill(border)
        rim_px = max(side_px // 14, side_px > 5)
        canvas.surface.fill(fill, canvas.surface.get_rect().inflate(-2 * rim_px, -2 * rim_px))
        if block.facing and side_px > 11:
            marker_colour, centre = (
                BACKGROUND if sum(fill[:3]) > 330 else TEXT,
                pygame.Vector2(10, 10),
            )
            direction = pygame.Vector2(*(views.TOP[:2] @ (np.array(block.facing) @ self.to_grid)))
            if not direction:
                views.draw_dot(canvas, centre, 1.4 if block.facing[1] > 0 else 3, marker_colour)
            elif "axis" in block.state:
                views.draw_line(
                    canvas, centre - direction * 5, centre + direction * 5, marker_colour, 1.6
                )
            else:
                for angle_deg in (140, -140):
                    views.draw_line(
                        canvas,
                        centre + direction * 3,
                        centre + direction * 3 + direction.rotate(angle_deg) * 6,
                        marker_colour,
                        1.6,
                    )
        return canvas.surface
