"""Draws the force diagram: arrows at a common scale, and a legend."""

import math

import numpy as np

from ...components.inputs import ROTATION_CONTROLS
from ...lab.card.units import format_number
from ..session.force_diagram import ForceDiagram
from .camera import Camera
from .canvas import BACKGROUND, LINE, MUTED, TEXT, Box, Canvas
from .model import Pose
from .shapes_2d import ShapeBatch

COLOURS = {
    "Lift": "#4fc3ff",
    "Drag": "#ff5d55",
    "Thrust": "#ffc93c",
    "Buoyancy": "#ff9a3c",
    "Weight": "#b98cff",
    "Contact": "#6df0a0",
    "Universal drag": "#ff8ad8",
}
NET_COLOUR = "#ffffff"
_DEFAULT_COLOUR = "#b8c4d4"  # for a source that is not in COLOURS
ARROW_UNITS = 125  # the length of an arrow of `scale_n` newtons


def compute_force_scale(diagram: ForceDiagram) -> float:
    """Return the force in newtons that is drawn ARROW_UNITS long.

    Contact forces are excluded, because they spike.
    """
    sizes = [abs(rows[:, 3:]).max() for name, rows in diagram.arrows.items() if name != "Contact"]
    return max(*sizes, 1e-6)


def draw_arrows(
    canvas: Canvas,
    box: Box,
    camera: Camera,
    pose: Pose,
    diagram: ForceDiagram,
    scale_n: float,
    by_part: bool,
) -> None:
    """Draw the arrows of `diagram`, and markers at the centres of mass and lift."""
    body_to_camera = camera.axes @ pose.to_world
    # Arrows are projected orthographically, so their length is independent of distance.
    to_screen = (body_to_camera[0] + 1j * body_to_camera[1]) * (ARROW_UNITS / scale_n)
    arrows = {**diagram.arrows, "Net": np.append(np.zeros(3), diagram.net_n)[None]}
    lift_m = np.zeros(3) if diagram.lift_centre_m is None else diagram.lift_centre_m
    rows = np.concatenate([*arrows.values(), [np.append(lift_m, np.zeros(3))]])
    camera_positions_m = rows[:, :3] @ body_to_camera.T + camera.axes @ (
        pose.position_m - camera.position_m
    )
    units_per_m = (
        camera.focal_px / canvas.scale / np.maximum(camera_positions_m[:, 2], camera.near_m)
    )
    starts = (camera_positions_m[:, 0] + 1j * camera_positions_m[:, 1]) * units_per_m + complex(
        box.w, box.h
    ) / 2
    vectors, start_index = rows[:, 3:] @ to_screen, 0
    with ShapeBatch(canvas, box) as batch:
        for name, source_rows in arrows.items():
            span = slice(start_index, start_index + len(source_rows))
            start_index += len(source_rows)
            gain = compute_part_gain(diagram) if by_part and name in ("Lift", "Drag") else 1
            colour = NET_COLOUR if name == "Net" else COLOURS.get(name, _DEFAULT_COLOUR)
            batch.add_arrows(
                starts[span], vectors[span] * gain, 4 if len(source_rows) == 1 else 1.8, colour
            )
        if diagram.lift_centre_m is not None:
            draw_lift_marker(batch, starts[-1])
        draw_mass_marker(batch, starts[-2])


def compute_part_gain(diagram: ForceDiagram) -> float:
    """Return the magnification of per-part lift and drag arrows, which grows with their count."""
    max_gain = len(diagram.arrows["Lift"]) * 0.6
    return float(next((gain for gain in (20, 10, 5, 2) if gain <= max_gain), 1))


def draw_mass_marker(batch: ShapeBatch, position: complex) -> None:
    """Add the centre-of-mass symbol at `position`."""
    batch.add_disc(position, 7.5, BACKGROUND)
    batch.add_disc(position, 6, TEXT, slice(0, 3))
    batch.add_disc(position, 6, TEXT, slice(6, 9))


def draw_lift_marker(batch: ShapeBatch, position: complex) -> None:
    """Add the centre-of-lift symbol at `position`."""
    batch.add_disc(position, 7.5, BACKGROUND)
    batch.add_disc(position, 6, COLOURS["Lift"])
    batch.add_disc(position, 2.5, BACKGROUND)


def format_force(value: float) -> str:
    """Format a force or moment, rounded to 3 decimals so that solver noise displays as 0."""
    return format_number(round(value, 3)) if math.isfinite(value) else str(value)


LEGEND_HEIGHT = 270


def draw_legend(
    canvas: Canvas, box: Box, diagram: ForceDiagram, scale_n: float, by_part: bool
) -> None:
    """Draw each source's total force, the net moment, the marker key and the scale in `box`."""
    rows = [
        (name, COLOURS.get(name, _DEFAULT_COLOUR), total)
        for name, total in diagram.totals_n.items()
    ]
    y, step = box.y, min(22, 154 // (len(rows) + 1))
    for name, colour, force_n in [*rows, ("Net force", NET_COLOUR, diagram.net_n)]:
        size_n = math.hypot(*force_n)
        canvas.draw_text(name, (box.x, y), 13, colour, "bold")
        canvas.fill_rect(
            Box(box.x + 108, y + 7, max(min(size_n / scale_n, 1.2) * 58, 1), 6), colour
        )
        canvas.draw_text(f"{format_force(size_n)} N", (box.right, y), 13, anchor="topright")
        y += step
    y = box.y + 160
    canvas.fill_rect(Box(box.x, y - 3, box.w, 1), LINE)
    canvas.draw_text("Net moment, N·m", (box.x, y + 2), 12, MUTED)
    for index, (name, moment_nm) in enumerate(
        zip(ROTATION_CONTROLS, diagram.moment_nm, strict=True)
    ):
        canvas.draw_text(
            f"{name} {format_force(moment_nm)}", (box.x + index * box.w // 3, y + 19), 12
        )
    if diagram.lift_centre_m is None:
        lift = f"{'Lift cancels' if diagram.lift_cancels else 'No lift'}, so it has no centre"
    else:
        ahead_m = diagram.lift_centre_m[0]
        lift = f"Centre of lift, {abs(ahead_m):.3f} m {'ahead' if ahead_m > 0 else 'behind'}"
    canvas.draw_text("Centre of mass", (box.x + 22, y + 45), 12)
    canvas.draw_text(lift, (box.x + 22, y + 65), 12)
    reference_n = 10 ** math.floor(math.log10(scale_n))
    reference_n *= next(
        multiple for multiple in (5, 2, 1) if multiple * reference_n <= scale_n * 1.0001
    )
    length, gain = ARROW_UNITS * reference_n / scale_n, compute_part_gain(diagram) if by_part else 1
    caption = f"{reference_n:,g} N" + (f"; surfaces ×{gain:g}" if gain > 1 else "")
    canvas.draw_text(caption, (box.x + length + 8, y + 88), 12, MUTED)
    with ShapeBatch(canvas, Box(box.x - 2, y + 40, 120, 70)) as batch:
        batch.add_disc(10 + 14j, 8.5, MUTED)
        draw_mass_marker(batch, 10 + 14j)
        draw_lift_marker(batch, 10 + 34j)
        batch.add_arrows(np.array([2 + 57j]), np.array([length + 0j]), 3, TEXT)
