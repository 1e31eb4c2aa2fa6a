"""Draws a computer's terminal and a monitor panel's modules."""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pygame

from ...computer.views import ModuleView, TerminalView
from .canvas import ACCENT, BACKGROUND, LINE, MUTED, RAISED, SUCCESS, TEXT, Box, Canvas, render_text
from .shapes_2d import ShapeBatch

CELL_ASPECT_RATIO = 1.5  # a terminal cell is 6 × 9 pixels
CAPTION_HEIGHT = 16  # for the name below a module
_UNITS_PER_CELL = 8  # shape units are 1/128 of a block; a panel cell is assumed to be 1/16
MAX_SHAPES = 1024  # per screen; the topmost are drawn
# a polygon with at least that many segments is drawn as a circle
_MAX_COORDINATE_PX, _MIN_CIRCLE_SEGMENTS = 1000, 16
# The game's font has symbols for the control codes, and 2 × 3 block glyphs from code 128.
_CONTROL_GLYPHS = str.maketrans(dict(enumerate(" ☺☻♥♦♣♠•◘  ♂♀ ♪♫►◄↕‼¶§▬↨↑↓→←∟↔▲▼")) | {127: "▒"})


def _format_colour(colour: int) -> str:
    return f"#{colour & 0xFFFFFF:06x}"


@lru_cache(maxsize=256)
def _render_row(
    text: str,
    foregrounds: tuple[int, ...],
    backgrounds: tuple[int | None, ...],
    size_px: tuple[int, int],
) -> pygame.Surface:
    image, height = pygame.Surface(size_px, pygame.SRCALPHA), size_px[1]
    width = size_px[0] / len(text)
    font_size_px = max(round(min(width / 0.6, height * 0.9)), 1)
    cells = [
        pygame.Rect(
            round(column * width), 0, round((column + 1) * width) - round(column * width), height
        )
        for column in range(len(text))
    ]
    for cell, background in zip(cells, backgrounds, strict=False):
        if background is not None:
            image.fill(_format_colour(background), cell)
    for cell, character, foreground in zip(
        cells, text.translate(_CONTROL_GLYPHS), foregrounds, strict=False
    ):
        if 128 <= ord(character) < 160:
            for dot in (dot for dot in range(5) if ord(character) >> dot & 1):
                corner = cell.x + cell.w * (dot % 2) // 2, height * (dot // 2) // 3
                image.fill(_format_colour(foreground), (corner, (-(-cell.w // 2), -(-height // 3))))
        elif not character.isspace():
            glyph = render_text(character, "mono", font_size_px, _format_colour(foreground), 0)
            image.blit(glyph, glyph.get_rect(center=cell.center))
    return image


def _draw_rows(canvas: Canvas, box: Box, rows: Sequence[Sequence[Any]]) -> None:
    rect = canvas.to_pixels(box)
    for row_index, (text, inks, papers) in enumerate(rows):
        top, bottom = (rect.h * edge // len(rows) for edge in (row_index, row_index + 1))
        if text and bottom > top:
            image = _render_row(text, tuple(inks), tuple(papers), (rect.w, bottom - top))
            canvas.surface.blit(image, (rect.x, rect.y + top))


def draw_terminal(canvas: Canvas, bounds: Box, view: TerminalView, show_cursor: bool) -> Box:
    """Draw `view` at the largest size that fits `bounds`, and return the box of its cells."""
    column_count, row_count = len(view.rows[0][0]), len(view.rows)
    cell_width = min(bounds.w / column_count, bounds.h / row_count / CELL_ASPECT_RATIO)
    box = Box(0, 0, cell_width * column_count, cell_width * CELL_ASPECT_RATIO * row_count).move_to(
        center=bounds.center
    )
    palette = dict(zip("0123456789abcdef", view.palette, strict=True))
    rows = [
        (text, *([palette[digit] for digit in digits] for digits in layers))
        for text, *layers in view.rows
    ]
    _draw_rows(canvas, box, rows)
    if view.cursor and show_cursor:
        x, y = view.cursor[0] * cell_width, (view.cursor[1] + 1) * cell_width * CELL_ASPECT_RATIO
        canvas.fill_rect(Box(box.x + x, box.y + y - 2, cell_width, 2), TEXT)
    return box


def compute_module_boxes(bounds: Box, modules: Sequence[ModuleView]) -> list[Box]:
    """Return each module's box, scaled so that the occupied part of the panel fits `bounds`."""
    occupied = Box(modules[0].box).unionall([Box(module.box) for module in modules])
    cell_size = min(bounds.w / occupied.w, (bounds.h - CAPTION_HEIGHT) / occupied.h, 60)
    left = bounds.centerx - cell_size * occupied.w / 2
    return [
        Box(
            left + (x - occupied.x) * cell_size,
            bounds.y + (y - occupied.y) * cell_size,
            w * cell_size,
            h * cell_size,
        )
        for x, y, w, h in (module.box for module in modules)
    ]


def draw_module(canvas: Canvas, box: Box, view: ModuleView, module_boxes: Sequence[Box]) -> None:
    """Draw one module in `box`. Its neighbours in `module_boxes` limit the width of its name."""
    if view.kind == "screen":
        _draw_screen(canvas, box, view)
        return
    side = max(min(box.size) - 3 - max(min(box.size) - 30, 0) // 2, 4)
    face = Box(0, 0, side, side).move_to(center=box.center)
    if view.kind == "toggle":
        slot = face.inflate(-face.w * 0.45, 0)
        canvas.draw_rounded_rect(slot, SUCCESS if view.value else LINE, slot.w / 2)
        end = {"midtop": slot.midtop} if view.value else {"midbottom": slot.midbottom}
        canvas.draw_rounded_rect(
            Box(0, 0, slot.w, slot.w).move_to(**end).inflate(-4, -4), TEXT, slot.w
        )
    elif view.kind == "button":
        canvas.draw_rounded_rect(face, ACCENT if view.value else LINE, 5)
        foreground = BACKGROUND if view.value else TEXT
        canvas.draw_text(view.label, face.center, 10, foreground, anchor="center", max_width=face.w)
    else:
        canvas.draw_rounded_rect(face, LINE, face.w)
        canvas.draw_rounded_rect(face.inflate(-6, -6), RAISED, face.w)
        centre = complex(face.w, face.h) / 2
        pointer = cmath.rect(face.w / 2, math.radians(view.value - 90))
        with ShapeBatch(canvas, face) as batch:
            batch.add_polyline(centre + pointer * np.array([0.62, 1.0]), 3.5, ACCENT)
        canvas.draw_text(f"{view.value:.0f}°", face.center, 12, style="bold", anchor="center")
    neighbours = [other for other in module_boxes if other != box and other.bottom == box.bottom]
    width = min([abs(other.centerx - box.centerx) for other in neighbours], default=120)
    canvas.draw_text(
        view.name, (box.centerx, face.bottom + 2), 10, MUTED, anchor="midtop", max_width=width + 2
    )


def _draw_screen(canvas: Canvas, box: Box, view: ModuleView) -> None:
    canvas.draw_rounded_rect(box.inflate(-4, -4), "#000000", 4)
    cell_size = box.w / view.box[2]
    display_box = box.inflate(-cell_size / 2, -cell_size / 2)
    if not view.value or not canvas.to_pixels(display_box):
        return
    surface = canvas.surface.subsurface(canvas.to_pixels(display_box))
    for shape in view.shapes[-MAX_SHAPES:]:
        _draw_shape(surface, shape, cell_size * canvas.scale / _UNITS_PER_CELL)
    _draw_rows(canvas, display_box, view.rows)


def _draw_shape(surface: pygame.Surface, shape: dict[str, Any], scale: float) -> None:
    def to_pixels(*keys: str) -> list[int]:
        return [
            round(min(max(shape[key] * scale, -_MAX_COORDINATE_PX), _MAX_COORDINATE_PX))
            for key in keys
        ]

    colour, width = _format_colour(shape["colour"]), max(*to_pixels("lineWidth"), 1)
    outline_width = 0 if shape["solid"] else width
    if shape["type"] == "line":
        pygame.draw.line(surface, colour, to_pixels("x1", "y1"), to_pixels("x2", "y2"), width)
    elif shape["type"] == "point":
        pygame.draw.rect(surface, colour, (to_pixels("x", "y"), [max(scale, 1)] * 2))
    elif shape["type"] == "rect":
        pygame.draw.rect(surface, colour, to_pixels("x", "y", "w", "h"), outline_width)
    elif (side_count := shape["segments"]) >= _MIN_CIRCLE_SEGMENTS:
        pygame.draw.circle(
            surface, colour, to_pixels("cx", "cy"), to_pixels("radius")[0], outline_width
        )
    else:
        centre = pygame.Vector2(to_pixels("cx", "cy"))
        radius_vector = pygame.Vector2(to_pixels("radius")[0], 0)
        corners = [
            centre + radius_vector.rotate(360 * side / side_count) for side in range(side_count)
        ]
        pygame.draw.polygon(surface, colour, corners, outline_width)
