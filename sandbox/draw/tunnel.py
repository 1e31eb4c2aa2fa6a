"""Draws the wind tunnel's flow streaks, table of parts and charts."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...engine.ecs.fields import Floats
from ...lab.tunnel.tunnel import Reading
from .camera import Camera
from .canvas import ACCENT, BACKGROUND, LINE, MUTED, TEXT, Box, Canvas
from .forces import format_force
from .shapes_2d import ShapeBatch

PART_COLOURS: Sequence[str] = (
    "#58b8ff",
    "#ffb238",
    "#5fd68b",
    "#ff8ad8",
    "#b98cff",
    "#ff7a5c",
    "#4fe0d8",
    "#d7e04f",
)
COLUMNS = {
    "lift_n": ("Lift", "N"),
    "drag_n": ("Drag", "N"),
    "side_n": ("Side", "N"),
    "thrust_n": ("Thrust", "N"),
    "roll_nm": ("Roll", "N·m"),
    "pitch_nm": ("Pitch", "N·m"),
    "yaw_nm": ("Yaw", "N·m"),
}
ROW_HEIGHT = 20
_STREAKS = np.random.default_rng(1).uniform(-1, 1, (70, 3))


def draw_stream(
    canvas: Canvas,
    box: Box,
    camera: Camera,
    centre_m: Floats,
    radius_m: float,
    flow: Floats,
    distance_radii: float,
) -> None:
    """Draw streaks along the free stream `flow`, advanced by `distance_radii` × `radius_m`."""
    lateral = np.cross(flow, (0, 0, 1))
    phases = (_STREAKS[:, :1] + distance_radii / 2 + 1) % 2 - 1
    starts_m = centre_m + radius_m * (
        2 * phases * flow + 1.3 * _STREAKS[:, 1:2] * lateral + 0.8 * _STREAKS[:, 2:] * (0, 0, 1)
    )
    ends = []
    for points_m in (starts_m, starts_m + 0.25 * radius_m * flow):
        x, y, depth = camera.to_screen @ np.c_[points_m, np.ones(len(points_m))].T
        ends.append((x + 1j * y) / np.maximum(depth, camera.near_m) / canvas.scale)
    with ShapeBatch(canvas, box) as batch:
        batch.add_lines(ends[0], ends[1], 1.1, "#6f8fb5")


def draw_table(canvas: Canvas, box: Box, reading: Reading, colours: Mapping[str, str]) -> None:
    """Draw the total forces of `reading`, and those of each part named in `colours`."""
    step = (box.w - 130) / len(COLUMNS)
    for column_index, (title, unit) in enumerate(COLUMNS.values(), 1):
        position = (box.x + 130 + column_index * step, box.y)
        canvas.draw_text(f"{title}, {unit}", position, 11, MUTED, "bold", "topright")
    omitted_count = len(reading.parts) - len(colours)
    canvas.draw_heading(
        f"Part · {omitted_count} more in CSV" if omitted_count else "Part", box.topleft
    )
    canvas.fill_rect(Box(box.x, box.y + ROW_HEIGHT - 1, box.w, 1), LINE)
    rows = [("Total", reading.total, TEXT, "bold")]
    rows += [(name, reading.parts[name], colour, "plain") for name, colour in colours.items()]
    for row_index, (name, forces, colour, style) in enumerate(rows, 1):
        y = box.y + row_index * ROW_HEIGHT + 2
        canvas.draw_text(name, (box.x, y), 13, colour, "bold", max_width=140)
        for column_index, quantity in enumerate(COLUMNS, 1):
            text = format_force(getattr(forces, quantity))
            text_colour = MUTED if text == "0" else TEXT
            canvas.draw_text(
                text, (box.x + 130 + column_index * step, y), 13, text_colour, style, "topright"
            )


def draw_curves(
    canvas: Canvas,
    box: Box,
    swept_variable: str,
    sweep: Sequence[Reading],
    current: Reading,
    colours: Mapping[str, str],
) -> None:
    """Draw a chart of each quantity in `sweep` against `swept_variable`, and mark `current`."""
    width, height = (box.w + 8) // 2, (box.h + 8) // 4
    titles = {name: ", ".join(labels) for name, labels in COLUMNS.items()} | {"": "Lift over drag"}
    for index, (quantity, title) in enumerate(titles.items()):
        row, column = divmod(index, 2)
        chart = Box(box.x + column * width, box.y + row * height, width - 8, height - 8)
        canvas.draw_rounded_rect(chart, BACKGROUND, 6)
        canvas.draw_text(title, (chart.x + 8, chart.y + 4), 12, MUTED)
        *totals, value = (
            getattr(reading.total, quantity) if quantity else reading.lift_to_drag or 0.0
            for reading in (*sweep, current)
        )
        canvas.draw_text(
            format_force(value), (chart.right - 8, chart.y + 4), 12, style="bold", anchor="topright"
        )
        curves = {
            colour: [getattr(reading.parts[name], quantity) for reading in sweep]
            for name, colour in (colours.items() if quantity else ())
        }
        if len(sweep) > 1:
            xs = np.array([reading.setting[swept_variable] for reading in sweep])
            stalled = np.array([reading.stalled for reading in sweep])
            _draw_plot(
                canvas,
                chart,
                xs,
                curves | {TEXT: totals},
                stalled,
                (current.setting[swept_variable], value),
            )


def _draw_plot(
    canvas: Canvas,
    chart: Box,
    xs: Floats,
    curves: Mapping[str, Sequence[float]],
    stalled: Floats,
    current: tuple[float, float],
) -> None:
    values = np.nan_to_num(np.array(list(curves.values())))
    low, high = min(values.min(), 0), max(values.max(), 0)
    low, high = (low, high) if high - low > 1e-3 else (-1, 1)
    plot = Box(chart.x + 42, chart.y + 28, chart.w - 52, chart.h - 46)
    for value, y in ((high, plot.y), (low, plot.bottom)):
        canvas.draw_text(format_force(value), (plot.x - 4, y), 10, MUTED, anchor="midright")
    canvas.draw_text(f"{xs[0]:g}", (plot.x, plot.bottom + 2), 10, MUTED)
    canvas.draw_text(f"{xs[-1]:g}", (plot.right, plot.bottom + 2), 10, MUTED, anchor="topright")

    def to_chart_point(x: Floats | float, y: Floats | float) -> Floats:
        x_fraction, y_fraction = (x - xs[0]) / (xs[-1] - xs[0]), (y - low) / (high - low)
        return np.asarray(42 + x_fraction * plot.w + 1j * (28 + plot.h * (1 - y_fraction)))

    with ShapeBatch(canvas, chart) as batch:
        if (band := np.flatnonzero(stalled[:-1] * stalled[1:])).size:
            corners = ((band, low), (band + 1, low), (band + 1, high), (band, high))
            batch.add_quads([to_chart_point(xs[index], y) for index, y in corners], "#35191f")
        batch.add_polyline(to_chart_point(xs[[0, -1]], 0.0), 1, LINE)
        batch.add_polyline(to_chart_point(current[0], np.array([low, high])), 1, LINE)
        for colour, curve in zip(curves, values, strict=True):
            if colour == TEXT or abs(curve).max() > (high - low) / 500:
                batch.add_polyline(
                    to_chart_point(xs, curve), 2.2 if colour == TEXT else 1.2, colour
                )
        if math.isfinite(current[1]):
            batch.add_disc(complex(to_chart_point(*current)), 3.5, ACCENT)
