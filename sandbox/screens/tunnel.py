"""The wind tunnel's screen."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pygame

from ...aircraft.definition import Definition
from ...engine.vectors import clamp
from ...lab.tunnel.output import write_csv
from ...lab.tunnel.tunnel import Reading, Tunnel
from ...worlds.world_file import WorldFile
from ..draw import forces
from ..draw.camera import Camera, make_camera_axes
from ..draw.canvas import ACCENT, DANGER, LINE, MUTED, PANEL, TEXT, Box, Canvas
from ..draw.scene import MeshRenderer, build_model
from ..draw.tunnel import PART_COLOURS, ROW_HEIGHT, draw_curves, draw_stream, draw_table
from ..session.force_diagram import compute_force_diagram
from ..ui.widgets import WidgetScreen

if TYPE_CHECKING:
    from ..app import App

SWEEP_POINT_COUNT, MAX_SLIDERS = 41, 10
SWEEP_BUDGET_S = 0.015  # per frame
# A caption, a unit and a step for each setting. The step of a control is 0.02.
_SLIDER_FORMATS = {
    "speed_mps": ("Speed", " m/s", 0.1),
    "alpha_deg": ("Angle of attack", "°", 0.5),
    "beta_deg": ("Sideslip", "°", 0.5),
    "altitude_m": ("Altitude", " m", 1),
}
_LEFT_WIDTH, _RIGHT_WIDTH = 250, 390


def _get_slider_format(name: str) -> tuple[str, str, float]:
    return _SLIDER_FORMATS.get(name, (name.replace("_", " ").capitalize(), "", 0.02))


class WindTunnelScreen(WidgetScreen):
    """Displays the forces on `aircraft` at adjustable settings, and a sweep of one setting."""

    def __init__(self, app: App, aircraft: Definition, world: WorldFile) -> None:
        super().__init__(app)
        self.tunnel = tunnel = Tunnel(aircraft, world)
        self._model = build_model(tunnel.plane)
        field_m, air = world.ground.altitude_m, world.air
        top_mps = min(round(2 * tunnel.defaults["speed_mps"]), tunnel.ranges["speed_mps"][1])
        ranges = tunnel.ranges | {
            "speed_mps": (0, top_mps),
            "alpha_deg": (-20, 40),
            "beta_deg": (-30, 30),
            "altitude_m": (field_m, air.top_m if air.profile == "game" else field_m + 4000),
        }
        adjustable_names = [name for name, (low, high) in ranges.items() if high > low]
        names = [name for name in adjustable_names if name not in ("brake", "drop")][:MAX_SLIDERS]
        self.ranges = {name: ranges[name] for name in names}
        self.sweep_variable, self.by_part = "alpha_deg", True
        self.sweep: list[Reading] = []  # the last complete sweep
        self._plotted_variable, self._partial_sweep = self.sweep_variable, None
        self._orbit_rad, self._zoom, self._stream_phase = [2.15, 0.38], 1.0, 0.0
        self._cached_curves: pygame.Surface | None = None
        self._part_colours: dict[str, str] = {}
        self._set_defaults()
        self.handlers |= {
            "tunnel": self.handle_escape,
            "save": self._save_sweep,
            "forces": self._toggle_arrow_grouping,
        }

    def update_layout(self) -> None:
        """Size the viewport, and invalidate the cached curves."""
        super().update_layout()
        area, self._cached_curves = self.app.canvas.area, None
        self._viewport_box = Box(
            _LEFT_WIDTH,
            0,
            area.w - _LEFT_WIDTH - _RIGHT_WIDTH,
            area.h - ROW_HEIGHT * (len(self._part_colours) + 2) - 24,
        )

    def _draw_widgets(self, area: Box) -> None:
        for row, (name, (low, high)) in enumerate(self.ranges.items()):
            box = Box(20, 106 + 50 * row, _LEFT_WIDTH - 40, 16)
            fraction = clamp((self.setting[name] - low) / (high - low), 0.0, 1.0)
            self.draw_slider(name, box, fraction, 1.0, partial(self._set_from_slider, name))
        captions = {_get_slider_format(name)[0]: name for name in self.ranges}
        self.draw_drop_down(
            "sweep_variable",
            Box(area.w - 226, 12, 212, 32),
            captions,
            self.sweep_variable,
            self._set_sweep_variable,
        )
        button_width, y = (_LEFT_WIDTH - 48) // 2, area.h - 58
        self.draw_button("Save CSV", Box(20, y - 46, button_width, 38), self._save_sweep)
        self.draw_button(
            "Reset", Box(28 + button_width, y - 46, button_width, 38), self._reset_settings
        )
        self.draw_button("Back", Box(20, y, _LEFT_WIDTH - 40, 42), self.handle_escape, "main")

    def handle_unclaimed(self, event: pygame.Event) -> bool:
        """Zoom with the wheel, and orbit with a drag in the viewport."""
        if event.type == pygame.MOUSEWHEEL:
            self._zoom = clamp(self._zoom * 1.15**event.y, 0.4, 3.0)
        elif (
            event.type == pygame.MOUSEMOTION
            and any(event.buttons)
            and self._viewport_box.collidepoint(self.mouse)
        ):
            self._orbit_rad[0] += event.rel[0] / 200
            self._orbit_rad[1] = clamp(self._orbit_rad[1] + event.rel[1] / 200, -1.5, 1.5)
        return False

    def update_state(self, dt_s: float) -> None:
        """Animate the streamlines by `dt_s`, and continue the sweep."""
        super().update_state(dt_s)
        self._stream_phase += 3 * dt_s * self.setting["speed_mps"] / self.ranges["speed_mps"][1]
        self._advance_sweep(SWEEP_BUDGET_S)

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the sliders, the viewport, the force table and the curves."""
        area, viewport_box = canvas.area, self._viewport_box
        canvas.fill_rect(area, PANEL)
        self._draw_viewport(canvas)
        canvas.draw_text("Wind tunnel", (20, 14), 24, style="bold")
        canvas.draw_text(self.tunnel.plane.name, (20, 48), 14, MUTED, max_width=_LEFT_WIDTH - 40)
        for row, name in enumerate(self.ranges):
            (caption, unit, _), y = _get_slider_format(name), 84 + 50 * row
            canvas.draw_text(
                caption, (20, y), 13, ACCENT if name == self.sweep_variable else TEXT, max_width=130
            )
            value_text = f"{self.setting[name]:zg}{unit}"
            canvas.draw_text(value_text, (_LEFT_WIDTH - 20, y), 13, TEXT, "bold", "topright")
        table = Box(
            viewport_box.x + 4,
            viewport_box.bottom + 12,
            viewport_box.w - 8,
            area.h - viewport_box.bottom,
        )
        draw_table(canvas, table, self.reading, self._part_colours)
        canvas.draw_heading("Curves against", (viewport_box.right + 14, 21))
        hint = "The dot is the present setting. Red is a stalled wing."
        canvas.draw_text(hint, (viewport_box.right + 14, area.h - 24), 12, MUTED)
        box = Box(viewport_box.right + 14, 54, _RIGHT_WIDTH - 28, area.h - 84)
        if self._cached_curves:
            canvas.surface.blit(self._cached_curves, canvas.to_pixels(box))
        else:
            draw_curves(
                canvas, box, self._plotted_variable, self.sweep, self.reading, self._part_colours
            )
            self._cached_curves = canvas.surface.subsurface(canvas.to_pixels(box)).copy()
        self._draw_widgets(area)

    def _draw_viewport(self, canvas: Canvas) -> None:
        box, pose, model, reading = self._viewport_box, self._pose, self._model, self.reading
        canvas.fill_rect(box, "#2c4260")
        axes, range_m = make_camera_axes(*self._orbit_rad), model.radius_m * 3.6 / self._zoom
        camera = Camera(
            canvas.to_pixels(box), pose.position_m - axes[2] * range_m, axes, 30, range_m / 50
        )
        if reading.setting["speed_mps"]:
            draw_stream(
                canvas,
                box,
                camera,
                pose.position_m,
                model.radius_m,
                self._flow_direction,
                self._stream_phase,
            )
        MeshRenderer(canvas, camera, np.array([0.4, -0.4, -0.82])).draw_mesh(
            model.mesh, model.compute_transforms(pose)
        )
        scale_n = max(math.hypot(*self._diagram.net_n), self.tunnel.weight_n)
        forces.draw_arrows(canvas, box, camera, pose, self._diagram, scale_n, self.by_part)
        x, gain = box.x + 12, forces.compute_part_gain(self._diagram) if self.by_part else 1
        for name in ("Lift", "Drag", "Thrust"):
            caption = f"{name} ×{gain:g}" if gain > 1 and name != "Thrust" else name
            x = canvas.draw_chip(caption, (x, 12), forces.COLOURS[name]).right + 6
        canvas.draw_chip("Sum", (x, 12), forces.NET_COLOUR)
        if reading.stalled:
            canvas.draw_chip("STALL", (box.right - 12, 12), TEXT, "topright", DANGER)
        labels = [f"Weight {forces.format_force(self.tunnel.weight_n)} N"]
        if reading.universal_drag_n:
            labels.append(f"Universal drag {forces.format_force(reading.universal_drag_n)} N")
        labels += [
            f"C{name[1].upper()} {value:z.3f}" for name, value in reading.coefficients.items()
        ]
        canvas.draw_chip("    ".join(labels), (box.x + 12, box.bottom - 10), anchor="bottomleft")
        hint = f"Drag to look round · {self.app.keys.get_caption('forces')} groups the arrows"
        canvas.draw_text(hint, (box.x + 14, 46), 12, "#b8c9de")
        canvas.fill_rect(Box(box.x, box.bottom, box.w, 1), LINE)

    def _set_defaults(self) -> None:
        self.setting = {name: self.tunnel.defaults[name] for name in self.ranges}
        self.setting["alpha_deg"] = 4.0
        self.setting["altitude_m"] = round(self.setting["altitude_m"])
        self._update_reading()
        parts = self.reading.parts
        names_by_force = sorted(parts, key=lambda name: -math.hypot(*vars(parts[name]).values()))
        displayed_names = [name for name in parts if name in names_by_force[: len(PART_COLOURS)]]
        self._part_colours, self._partial_sweep = (
            dict(zip(displayed_names, PART_COLOURS, strict=False)),
            [],
        )

    def _update_reading(self) -> None:
        self.reading, self._cached_curves = self.tunnel.read(True, **self.setting), None
        plane = self.tunnel.plane
        self._pose = self._model.read_pose(plane.craft)
        self._flow_direction = -np.array(plane.craft.body.velocity_mps) / (
            self.setting["speed_mps"] or 1
        )
        diagram = compute_force_diagram(plane, self.by_part)
        arrows = {name: diagram.arrows[name] for name in ("Lift", "Drag", "Thrust")}
        self._diagram = replace(diagram, arrows=arrows)

    def _advance_sweep(self, budget_s: float) -> None:
        """Compute sweep points for up to `budget_s`. A large craft's sweep takes many frames."""
        deadline_s, (low, high) = time.perf_counter() + budget_s, self.ranges[self.sweep_variable]
        while self._partial_sweep is not None and time.perf_counter() < deadline_s:
            value = round(
                low + (high - low) * len(self._partial_sweep) / (SWEEP_POINT_COUNT - 1), 10
            )
            self._partial_sweep.append(
                self.tunnel.read(True, **self.setting | {self.sweep_variable: value})
            )
            if len(self._partial_sweep) == SWEEP_POINT_COUNT:
                self.sweep, self._plotted_variable = self._partial_sweep, self.sweep_variable
                self._partial_sweep = self._cached_curves = None

    def _set_from_slider(self, name: str, fraction: float) -> None:
        (low, high), step = self.ranges[name], _get_slider_format(name)[2]
        self.setting[name] = clamp(
            round(round((low + fraction * (high - low)) / step) * step, 6), low, high
        )
        self._update_reading()
        if name != self.sweep_variable:
            self._partial_sweep = []

    def _set_sweep_variable(self, name: str) -> None:
        self.sweep_variable, self._partial_sweep = name, []

    def _toggle_arrow_grouping(self) -> None:
        self.by_part = not self.by_part
        self._update_reading()

    def _reset_settings(self) -> None:
        self._set_defaults()
        self.update_layout()

    def _save_sweep(self) -> None:
        self._advance_sweep(math.inf)
        if self.app.store:
            path = self.app.store.create_tunnel_csv(
                f"{self.tunnel.plane.name} {self.sweep_variable}"
            )
            write_csv(self.sweep, path)
            self.app.show_message(f"Saved as {path}")
