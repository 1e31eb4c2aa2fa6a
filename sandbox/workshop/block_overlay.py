"""The overlay on a block craft's layer view: outlines, balance markers and the layer buttons."""

from functools import partial
from typing import TYPE_CHECKING

from ...aircraft.workshop.grid import Cell
from ..draw.canvas import ACCENT, DANGER, INFO, MUTED, SUCCESS, TEXT, Box, Canvas
from . import views
from .block_palette import get_block_title

if TYPE_CHECKING:
    from .block_editor import BlockEditor


def draw_viewport_with_overlay(editor: BlockEditor, canvas: Canvas, box: Box) -> None:
    """Draw the viewport of `editor` inside `box`, then its overlay."""
    viewport, grid = editor.viewport, editor.grid
    viewport.draw_views(canvas, box)
    layer_box, hovered_cell = viewport.layer_view.box, viewport.find_cell_at(editor.mouse)
    canvas.surface.set_clip(canvas.to_pixels(layer_box))
    _draw_cell_outlines(editor, canvas, hovered_cell)
    canvas.surface.set_clip(None)
    if (result := editor.check_result) and result.centre_of_mass_m and grid.entries:
        centre_m = result.centre_of_mass_m @ viewport.to_grid
        for view in (viewport.layer_view, viewport.side_view):
            canvas.surface.set_clip(canvas.to_pixels(view.box))
            if result.static_margin_m is not None:
                views.draw_neutral_point(
                    canvas,
                    view.project_points(centre_m - (result.static_margin_m, 0, 0)).clip(-99, 9999),
                )
            views.draw_centre_of_mass(canvas, view.project_points(centre_m).clip(-99, 9999))
        canvas.surface.set_clip(None)
        views.draw_legend(
            canvas,
            (layer_box.x + 10, layer_box.bottom - 10),
            "Centre of mass",
            "Neutral point" * (result.static_margin_m is not None),
        )
    canvas.draw_rounded_rect(Box(layer_box.x + 8, layer_box.y + 8, 170, 36))
    canvas.draw_text(
        f"Layer {viewport.layer}",
        (layer_box.x + 93, layer_box.y + 26),
        14,
        style="bold",
        anchor="center",
    )
    for text, step, x in (("−", -1, 12), ("+", 1, 146)):
        editor.draw_button(
            text,
            Box(layer_box.x + x, layer_box.y + 12, 28, 28),
            partial(setattr, viewport, "layer", viewport.layer + step),
            "small",
            name=f"layer {step:+}",
        )
    canvas.draw_chip(
        f"Nose ({grid.craft['nose']}) is up",
        (layer_box.right - 8, layer_box.y + 12),
        MUTED,
        "topright",
    )
    if hovered_cell:
        prefix = (
            f"{get_block_title(grid.get_block(hovered_cell))} · "
            if hovered_cell in grid.entries
            else ""
        )
        canvas.draw_chip(
            prefix + ", ".join(map(str, hovered_cell)),
            (layer_box.right - 8, layer_box.bottom - 10),
            anchor="bottomright",
        )


def _draw_cell_outlines(editor: BlockEditor, canvas: Canvas, hovered_cell: Cell | None) -> None:
    viewport, grid = editor.viewport, editor.grid
    if editor.is_symmetric or not grid.entries:
        x = viewport.layer_view.project_points(
            viewport.get_cell_centre_m((editor.mirror_plane, 0, editor.mirror_plane))
        )[0]
        canvas.fill_rect(
            Box(min(max(x, -9), 9999), viewport.layer_view.box.y, 1, viewport.layer_view.box.h),
            INFO,
        )
    if editor.original_grid.entries:
        for change in [c for c in editor.changes if c.cell[1] == viewport.layer][:400]:
            viewport.draw_cell_outline(canvas, [change.cell], SUCCESS if change.new else DANGER, 1)
    if editor.selected_cell in grid.entries and editor.selected_cell:
        entry = grid.get_entry(editor.selected_cell)
        drivers = [
            grid.cells_by_id[name]
            for name in entry.get("driven_by") or ()
            if name in grid.cells_by_id
        ]
        carried_cells = [
            c
            for c, other_entry in grid.entries.items()
            if c[1] == viewport.layer and other_entry.get("on", 0) == entry.get("id")
        ]
        for cells, colour in (
            (carried_cells[:400], INFO),
            (drivers, "#c792ea"),
            ([editor.selected_cell], ACCENT),
        ):
            for cell in cells:
                viewport.draw_cell_outline(
                    canvas, [cell], colour, 3 if cell[1] == viewport.layer else 1
                )
    if hovered_cell:
        tool, start = editor.tool_drag or (editor.tool, hovered_cell)
        viewport.draw_cell_outline(
            canvas, [start, hovered_cell], DANGER if tool == "Remove" else TEXT
        )
