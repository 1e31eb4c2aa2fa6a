"""Draws a challenge: its gates and targets, the current instruction and a direction marker."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...components.craft import Craft
from ..pilot.actions import ACTIONS, KeyBindings
from ..session.attempt import Attempt, get_gate_axis
from ..session.challenges import Gate, TargetCircle
from ..session.dropped_cargo import list_dropped_cargo
from .camera import Camera
from .canvas import ACCENT, Box, Canvas
from .mesh import Mesh, make_annulus, make_box, make_circle, make_cylinder
from .shapes_2d import ShapeBatch


def build_goal_mesh(attempt: Attempt) -> Mesh:
    """Return the remaining gates of `attempt`, and its current ground target if it has one."""
    remaining_goals = attempt.challenge.file.goal[attempt.goal_index :]
    return _build_course_mesh(
        tuple(goal.gate or goal.land or goal.drop for goal in remaining_goals)
    )


def build_cargo_meshes(craft: Craft, field_altitude_m: float) -> list[Mesh]:
    """Return a cube for each dropped cargo item, positioned relative to the field."""
    positions_m = (
        np.add(cargo.position_m, (0, 0, field_altitude_m - 0.12))
        for cargo in list_dropped_cargo(craft)
    )
    return [Mesh.from_quads(make_box(position_m, [0.24] * 3), ACCENT) for position_m in positions_m]


@lru_cache(maxsize=2)
def _build_course_mesh(targets: tuple[TargetCircle | None, ...]) -> Mesh:
    meshes = []
    for index, target in enumerate(targets):
        if isinstance(target, Gate):
            meshes += _build_gate_meshes(target, "#e8eef6" if index else "#ff9a1f")
        elif target and not index:
            centre_m = (target.north_m, target.east_m, -0.02)
            for inner, outer in ((0, 0.04), (0.23, 0.26), (0.95, 1)):
                ring = make_annulus(
                    centre_m, (0, 0, 1), inner * target.radius_m, outer * target.radius_m
                )
                meshes.append(Mesh.from_quads(ring, "#ff5a1fc8", is_lit=False))
    return Mesh.from_meshes(meshes)


def _build_gate_meshes(gate: Gate, colour: str) -> list[Mesh]:
    centre_m = np.array([gate.north_m, gate.east_m, -gate.height_m])
    axis = np.array(get_gate_axis(gate))
    thickness_m = gate.radius_m * 0.07
    section = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    rings = np.array(
        [
            make_circle(
                centre_m + axis * thickness_m * x, axis, gate.radius_m + thickness_m * (1 + r), 28
            )
            for x, r in section
        ]
    )
    next_points = np.roll(rings, -1, axis=1)
    hoop = np.stack(
        [rings, np.roll(rings, -1, 0), np.roll(next_points, -1, 0), next_points], axis=2
    )
    top_m = np.add(centre_m, (0, 0, gate.radius_m + thickness_m))
    post = make_cylinder(centre_m * [1, 1, 0], top_m, thickness_m / 3, side_count=6)
    return [Mesh.from_quads(hoop, colour), Mesh.from_quads(post, "#d8dce2")]


def draw_goal(canvas: Canvas, area: Box, attempt: Attempt, keys: KeyBindings) -> None:
    """Draw the current goal's instruction at the bottom of `area`."""
    goals = attempt.challenge.file.goal
    if not attempt.goal:
        return
    instruction = next((goal.say for goal in goals[attempt.goal_index :: -1] if goal.say), "")
    instruction = re.sub(
        r"\{(\w+)\}",
        lambda match: f"[{keys.get_caption(match[1])}]" if match[1] in ACTIONS else match[0],
        instruction,
    )
    card = canvas.measure_text(instruction, 16, wrap=560).inflate(36, 38)
    card.w = max(card.w, 140)
    card.midbottom = area.centerx, area.bottom - 10
    canvas.draw_rounded_rect(card)
    canvas.draw_text(
        f"STEP {attempt.goal_index + 1} OF {len(goals)}",
        (card.x + 18, card.y + 9),
        11,
        ACCENT,
        "bold",
    )
    canvas.draw_text(instruction, (card.x + 18, card.y + 26), 16, wrap=560)


def draw_marker(
    canvas: Canvas,
    view: Box,
    camera: Camera,
    attempt: Attempt,
    state: Mapping[str, Any],
    field_altitude_m: float,
) -> None:
    """Draw an arrow above the current target, or at the nearest edge of `view` if it is outside."""
    goal = attempt.goal
    if not goal or not (target := goal.gate or goal.land or goal.drop):
        return
    top_m = target.height_m + 1.3 * target.radius_m if isinstance(target, Gate) else 0.0
    position_m = np.array([target.north_m, target.east_m, -field_altitude_m - top_m])
    right, down, depth = camera.axes @ (position_m - camera.position_m)
    offset = complex(right, down) * camera.focal_px / canvas.scale / max(abs(depth), 1e-6)
    edge_ratio = max(
        abs(offset.real) / (view.w / 2 - 40), abs(offset.imag) / (view.h / 2 - 90), 1e-9
    )
    direction = 1j
    if edge_ratio > 1 or depth < 0:
        offset /= edge_ratio
        direction = offset / (abs(offset) or 1)
    tip = np.array([complex(view.w, view.h) / 2 + offset])
    with ShapeBatch(canvas, view) as batch:
        batch.add_arrows(tip - direction * 26, np.array([direction * 26]), 6, ACCENT)
    range_m = math.hypot(target.north_m - state["north_m"], target.east_m - state["east_m"])
    label = tip[0] - complex(direction.real * 62, direction.imag * 44)
    canvas.draw_chip(
        f"{range_m:.0f} m", (view.x + label.real, view.y + label.imag), anchor="center"
    )
