"""The editor for a block craft: a palette, and tools that operate on one layer."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import pygame

from ...aircraft.workshop import block_edits
from ...aircraft.workshop.changes import BlockChange, find_block_changes, list_rebuild_steps
from ...aircraft.workshop.draft import Draft
from ...aircraft.workshop.grid import Cell, Grid, iter_cells
from ...aircraft.workshop.mirror import find_mirror_plane, mirror_cell, mirror_cells
from ...aircraft.workshop.rc_data import Data
from ...engine.errors import InputError
from ...engine.vectors import clamp
from ...worlds.world_file import WorldFile
from ..draw.canvas import MUTED, Box, Canvas
from ..session.flight_setup import FlightSetup
from ..ui.form import Form
from . import block_forms, block_overlay
from .block_palette import Palette, get_block_title
from .block_viewport import BlockViewport, get_block_colours
from .editor import Editor

if TYPE_CHECKING:
    from ..app import App

UNTRIMMED_LAUNCH_MPS = 20.0
TOOL_KEYS = {"Select": pygame.K_s, "Add": pygame.K_a, "Remove": pygame.K_x, "Turn": pygame.K_t}
_LAYER_KEYS = {pygame.K_UP: 1, pygame.K_PAGEUP: 1, pygame.K_DOWN: -1, pygame.K_PAGEDOWN: -1}


class BlockEditor(Editor):
    """Edits a block craft.

    `tool` is a key of TOOL_KEYS, or else Carry or Drive, which wire the selected block.
    """

    def __init__(self, app: App, draft: Draft, world: WorldFile, setup: FlightSetup | None) -> None:
        self.grid, self.original_grid = Grid(draft.aircraft), Grid(draft.original)
        super().__init__(app, draft, world, setup)
        self.viewport, self.palette = BlockViewport(self.grid), Palette(self.grid)
        self.tool = "Select" if self.grid.entries else "Add"
        self.mirror_plane, self.is_symmetric = find_mirror_plane(self.grid), False
        self.selected_cell: Cell | None = None
        self.changes: list[BlockChange] = find_block_changes(self.original_grid, self.grid)
        self.tool_drag: tuple[str, Cell] | None = None  # the tool and the drag's first cell
        self._dragged_view = ""

    @property
    def is_empty(self) -> bool:
        """Whether the draft has no blocks."""
        return self.draft.aircraft.get("blocks") == []

    def list_changes(self) -> list[str]:
        """Return the instructions for rebuilding the original as the draft in the game."""
        return list_rebuild_steps(self.changes)

    def apply_cell_edit(
        self, name: str, edit: Callable[..., Data], cells: list[Cell], *arguments: Any
    ) -> None:
        """Apply `edit(aircraft, *arguments)`, which changes `cells`, as an undo step called `name`.

        If `is_symmetric`, also mirror the changed cells to the other side.
        """
        craft = edit(self.draft.aircraft, *arguments)
        if self.is_symmetric and craft is not self.draft.aircraft:
            changed_cells = {
                *cells,
                *(change.cell for change in find_block_changes(self.grid, Grid(craft))),
            }
            side_sign = math.copysign(
                1, sum(c[self.grid.lateral_axis] - self.mirror_plane for c in cells)
            )
            sources = [
                c
                for c in changed_cells
                if mirror_cell(self.grid, c, self.mirror_plane) not in changed_cells
                or (c[self.grid.lateral_axis] - self.mirror_plane) * side_sign > 0
            ]
            craft = mirror_cells(craft, sorted(sources), self.mirror_plane)
        self.draft.record_edit(name, craft)
        self._sync_with_draft()

    def adjust_launch(self, setup: FlightSetup) -> FlightSetup:
        """Return `setup` with an air launch if the craft has no propeller to take off with."""
        roles = (self.grid.get_block(cell).role for cell in self.grid.entries)
        if setup.start or any(role.startswith("propeller") for role in roles):
            return setup
        air_setup = replace(setup, start={"launch": "air"})
        try:
            air_setup.spawn_aircraft()
        except InputError:  # it has no trim solution; launch it untrimmed to show why
            return replace(
                setup, start={"launch": "air", "trim": False, "speed_mps": UNTRIMMED_LAUNCH_MPS}
            )
        return air_setup

    def cancel_interaction(self) -> None:
        """Cancel the drag in progress, and leave the Carry or Drive tool."""
        self.tool_drag, self.tool = None, self.tool if self.tool in TOOL_KEYS else "Select"

    def handle_escape(self) -> None:
        """Cancel the drag or wiring tool if one is active, or else close the editor."""
        if self.tool_drag or self.tool not in TOOL_KEYS:
            self.cancel_interaction()
        else:
            super().handle_escape()

    def update_state(self, dt_s: float) -> None:
        """Rebuild the grid if the draft changed."""
        super().update_state(dt_s)
        self._sync_with_draft()

    def handle_unclaimed(self, event: pygame.Event) -> bool:
        """Handle tool keys and mouse input in the viewport. Return whether `event` was consumed."""
        viewport = self.viewport
        if super().handle_unclaimed(event):
            return True
        if event.type == pygame.KEYDOWN:
            return self._handle_key(event.key)
        if event.type == pygame.MOUSEWHEEL and viewport.layer_view.box.collidepoint(self.mouse):
            viewport.adjust_zoom(event.y)
        elif event.type == pygame.MOUSEBUTTONDOWN and self.viewport_box.collidepoint(self.mouse):
            self._handle_mouse_press(event.button)
        elif event.type == pygame.MOUSEMOTION and self._dragged_view:
            x, y = pygame.Vector2(event.rel) / self.app.canvas.scale
            if self._dragged_view == "plan":
                viewport.pan_m = viewport.pan_m - viewport.layer_view.to_body_offset_m((x, y))
            else:
                azimuth_rad, elevation_rad = viewport.orbit_rad
                viewport.orbit_rad = [
                    azimuth_rad + x / 90,
                    clamp(elevation_rad + y / 90, -1.5, 1.5),
                ]
        elif event.type == pygame.MOUSEBUTTONUP and (self.tool_drag or self._dragged_view):
            tool_drag, self.tool_drag, self._dragged_view = self.tool_drag, None, ""
            if tool_drag and (end := viewport.find_cell_at(self.mouse)):
                self._apply_tool(*tool_drag, end)
        else:
            return False
        return True

    def draw_viewport(self, canvas: Canvas, box: Box) -> None:
        """Draw the craft's views and their overlay inside `box`."""
        block_overlay.draw_viewport_with_overlay(self, canvas, box)

    def draw_sidebar(self, canvas: Canvas, box: Box) -> None:
        """Draw the block palette inside `box`."""
        palette = self.palette
        canvas.draw_heading("Blocks", (box.x + 4, box.y))
        for index, row_box in self.iter_rows(
            "palette", Box(box.x, box.y + 22, box.w, box.h - 82), len(palette.blocks), 30
        ):
            block, is_selected = (
                palette.blocks[index],
                index == palette.selected_index and self.tool == "Add",
            )
            text_colour = self.draw_row(
                f"block {get_block_title(block)}",
                row_box,
                partial(self._select_palette_block, index),
                is_selected,
            )
            swatch, (fill, border) = (
                Box(row_box.x + 6, row_box.y + 5, 18, 18),
                get_block_colours(block),
            )
            canvas.draw_rounded_rect(swatch, border.hex, 2)
            canvas.draw_rounded_rect(swatch.inflate(-4, -4), fill.hex, 2)
            position = row_box.move(32, 0).midleft
            canvas.draw_text(
                get_block_title(block),
                position,
                13,
                text_colour,
                anchor="midleft",
                max_width=row_box.w - 82,
            )
            canvas.draw_text(
                f"{block.mass:g} kg",
                (row_box.right - 6, row_box.centery),
                11,
                MUTED,
                anchor="midright",
            )
        canvas.draw_heading("Any other, by its id", (box.x + 4, box.bottom - 52))
        field = Box(box.x, box.bottom - 32, box.w - 8, 28)
        self.draw_field(
            "other block",
            field,
            "",
            lambda text: self._select_palette_block(palette.add_block(text)),
        )

    def fill_form(self, form: Form) -> None:
        """Add the tool buttons and the block fields to `form`."""
        form.add_buttons(
            {name: partial(setattr, self, "tool", name) for name in TOOL_KEYS}, self.tool
        )
        block_forms.fill_form(self, form)

    def _sync_with_draft(self) -> None:
        if self.grid.craft is not self.draft.aircraft:
            self.grid = Grid(self.draft.aircraft)
            self.viewport.set_grid(self.grid)
            self.changes = find_block_changes(self.original_grid, self.grid)
        if self.selected_cell and self.selected_cell not in self.grid.entries:
            self.selected_cell = None
            self.cancel_interaction()

    def _select_palette_block(self, index: int) -> None:
        self.palette.selected_index, self.tool = index, "Add"

    def _handle_key(self, key: int) -> bool:
        tools = {value: name for name, value in TOOL_KEYS.items()}
        if key in tools:
            self.tool = tools[key]
        elif key in _LAYER_KEYS:
            self.viewport.layer += _LAYER_KEYS[key]
        elif key == pygame.K_r:
            self.palette.rotate_selected_block()
        elif key == pygame.K_m:
            self.is_symmetric = not self.is_symmetric
        else:
            return False
        return True

    def _handle_mouse_press(self, button: int) -> None:
        viewport = self.viewport
        if viewport.side_view.box.collidepoint(self.mouse):
            viewport.layer = math.floor(-viewport.side_view.to_body_position_m(self.mouse)[2])
        elif not (cell := viewport.find_cell_at(self.mouse)):
            self._dragged_view = "model"
        elif button == pygame.BUTTON_RIGHT:
            self.tool_drag = "Remove", cell
        elif button == pygame.BUTTON_LEFT and self.tool != "Select":
            self.tool_drag = self.tool, cell
        elif button in (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE):
            self._dragged_view = "plan"
            if button == pygame.BUTTON_LEFT:
                self.selected_cell = cell if cell in self.grid.entries else None

    def _apply_tool(self, tool: str, start: Cell, end: Cell) -> None:
        cells, grid, selected_cell = (
            list(iter_cells({"at": start, "to": end})),
            self.grid,
            self.selected_cell,
        )
        if tool == "Add":
            block = self.palette.selected_block
            self.apply_cell_edit(
                f"Add {get_block_title(block).lower()}",
                block_edits.add_blocks,
                cells,
                block.text,
                start,
                end,
            )
            self.selected_cell = start if block.role not in ("", "sail") else None
        elif tool == "Remove":
            self.apply_cell_edit("Remove blocks", block_edits.remove_blocks, cells, start, end)
        elif tool == "Turn":
            self.apply_cell_edit("Turn a block", block_edits.rotate_block, [end], end)
        elif tool == "Carry" and selected_cell:
            cells = [cell for cell in cells if cell in grid.entries and cell != selected_cell]
            carriers = {grid.get_entry(cell).get("on", "") for cell in cells}
            bearing = (
                None if carriers == {grid.get_entry(selected_cell).get("id")} else selected_cell
            )
            if cells:
                self.apply_cell_edit(
                    "Change a bearing's load", block_edits.set_carrier, cells, cells, bearing
                )
        elif tool == "Drive" and selected_cell:
            self.apply_edit("Change a drive", block_edits.set_driver, selected_cell, end)
            self.cancel_interaction()
