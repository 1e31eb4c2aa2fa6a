"""The FMC's performance page, laid out as an airliner's control and display unit."""

import math
import random
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import pygame

from ...engine.errors import InputError
from ...sim import Simulation
from ...sim.fmc.performance_page import PerformancePage
from ..draw.canvas import ACCENT, DANGER, INFO, LINE, MUTED, RAISED, SUCCESS, TEXT, Box, Canvas
from ..draw.forces import format_force
from ..draw.shapes_2d import ShapeBatch
from ..session.trace import SPAN_S
from .panels import Panel

if TYPE_CHECKING:
    from .flight import FlightScreen

# The interval between predictions: the minimum if the mass changed by more than the fraction,
# otherwise the maximum, and always at least 50 times the CPU time of the last prediction.
MIN_INTERVAL_S, MAX_INTERVAL_S, MASS_CHANGE_FRACTION = 2.0, 20.0, 0.005
HIDDEN_MASS_FRACTIONS, HIDDEN_ARM_FRACTION = (0.05, 0.25), 0.02  # of the mass and of `reach_m`
_EDITING_KEYS = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_BACKSPACE, pygame.K_ESCAPE)
_ROW_HEIGHT, _BLANK = 43, "-----"
_PREDICTOR = ThreadPoolExecutor(1)


def _predict_performance(
    snapshot: bytes, aircraft_index: int
) -> tuple[PerformancePage | None, float]:
    """Return the performance page of an aircraft in `snapshot`, and its CPU time in seconds.

    The computation lasts several frames, so it runs in a thread, on a restored copy.
    """
    start_s = time.thread_time()
    page = Simulation.restore(snapshot).aircraft[aircraft_index].fmc.performance()
    return page, time.thread_time() - start_s


class McduPage(Panel):
    """Accepts a weight, and displays the FMC's estimate and predictions with the true values."""

    title, width = "Flight management computer", 400

    def __init__(self, viewer: FlightScreen) -> None:
        super().__init__(viewer)
        self._flight_screen, self.scratchpad, self.is_typing = viewer, "", False
        self.prediction: PerformancePage | None = None
        self.pending_prediction: Future[tuple[PerformancePage | None, float]] | None = None
        self.boxes: dict[str, Box] = {}
        self._prediction_age_s = self._prediction_cpu_s = self._prediction_time_s = 0.0
        self._buttons: dict[str, Callable[[], None]] = {
            "Enter weight": self._enter_weight,
            "Add hidden load": self._add_load,
            "Drop load": self._drop_load,
        }

    def on_open(self) -> None:
        """Focus the scratchpad if no weight has been entered, and discard the prediction."""
        self.is_typing = self._flight_screen.flight.plane.fmc.estimate() is None
        self._invalidate_prediction()

    def on_blur(self) -> None:
        """Release the keyboard focus."""
        self.is_typing = False

    def should_capture_key(self, event: pygame.Event) -> bool:
        """Capture only numeric and editing keys, so that the aircraft can still be flown."""
        return self.is_typing and (
            event.key in _EDITING_KEYS or bool(_get_numeric_character(event))
        )

    def handle_event(self, event: pygame.Event) -> bool:
        """Edit the scratchpad or activate a button. Return whether `event` was consumed."""
        if event.type == pygame.KEYDOWN and self.should_capture_key(event):
            if event.key == pygame.K_BACKSPACE:
                self.scratchpad = self.scratchpad[:-1]
            elif event.key == pygame.K_ESCAPE:
                self.is_typing, self.scratchpad = False, ""
            elif event.key in _EDITING_KEYS:
                self._enter_weight()
            else:
                self.scratchpad = (self.scratchpad + _get_numeric_character(event))[:10]
            return True
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            px = self.viewer.app.canvas.to_pixels
            clicked_name = next(
                (n for n, box in self.boxes.items() if px(box).collidepoint(event.pos)), ""
            )
            self.is_typing = clicked_name in ("scratchpad", "Enter weight")
            if clicked_name in self._buttons:
                self._buttons[clicked_name]()
            return bool(clicked_name)
        return False

    def update_state(self, dt_s: float) -> None:
        """Collect a finished prediction, or start a new one if the last is stale."""
        self._prediction_age_s += dt_s
        flight = self._flight_screen.flight
        if not (estimate := flight.plane.fmc.estimate()):
            self._invalidate_prediction()
        elif self.pending_prediction:
            if self.pending_prediction.done():
                (self.prediction, self._prediction_cpu_s), self.pending_prediction = (
                    self.pending_prediction.result(),
                    None,
                )
        elif not flight.failure and self._is_stale(estimate.mass_kg, flight.sim.time_s):
            aircraft_index = flight.sim.aircraft.index(flight.plane)
            self.pending_prediction = _PREDICTOR.submit(
                _predict_performance, flight.sim.snapshot(), aircraft_index
            )
            self._prediction_age_s, self._prediction_time_s = 0.0, flight.sim.time_s

    def _is_stale(self, mass_kg: float, time_s: float) -> bool:
        if not self.prediction or time_s < self._prediction_time_s:
            return True
        has_mass_changed = abs(mass_kg / self.prediction.estimated_kg - 1) > MASS_CHANGE_FRACTION
        wait_s = max(
            MIN_INTERVAL_S if has_mass_changed else MAX_INTERVAL_S, 50 * self._prediction_cpu_s
        )
        return self._prediction_age_s >= wait_s and time_s > self._prediction_time_s

    def _invalidate_prediction(self) -> None:
        self.prediction = self.pending_prediction = None

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the display, the scratchpad, the buttons and the weight history."""
        box = self.box
        display_box = Box(box.x, box.y, box.w, 428)
        canvas.draw_rounded_rect(display_box.inflate(4, 4), LINE, 10)
        canvas.draw_rounded_rect(display_box, "#03070a", 9)
        estimate = self._flight_screen.flight.plane.fmc.estimate()
        has_mismatch = estimate and estimate.model_mismatch
        title, title_colour = ("PERF: MODEL MISMATCH", DANGER) if has_mismatch else ("PERF", TEXT)
        canvas.draw_text(
            title, (display_box.centerx, display_box.y + 8), 18, title_colour, "mono", "midtop"
        )
        for row, pair in enumerate(self._format_rows()):
            y = display_box.y + 36 + _ROW_HEIGHT * row + 10 * (row > 2)
            for (label, value, colour), side in zip(pair, ("left", "right"), strict=True):
                x = display_box.x + 14 if side == "left" else display_box.right - 14
                canvas.draw_text(label, (x, y), 11, TEXT, "mono", f"top{side}")
                canvas.draw_text(value, (x, y + 14), 17, colour, "mono", f"top{side}")
        for y in (display_box.y + 167, display_box.bottom - 72):
            canvas.fill_rect(Box(display_box.x + 14, y, display_box.w - 28, 1), LINE)
        scratchpad_box = self.boxes["scratchpad"] = Box(
            display_box.x + 10, display_box.bottom - 40, display_box.w - 20, 30
        )
        hint = "TYPE KG, THEN ENTER" if self.is_typing else "CLICK BELOW TO TYPE A WEIGHT"
        canvas.draw_text(
            hint,
            (scratchpad_box.x + 4, scratchpad_box.y - 22),
            11,
            ACCENT if self.is_typing else MUTED,
            "mono",
        )
        canvas.draw_rounded_rect(scratchpad_box, RAISED if self.is_typing else "#0d131c", 4)
        scratchpad_text = self.scratchpad + "_" * self.is_typing
        canvas.draw_text(
            scratchpad_text,
            (scratchpad_box.x + 8, scratchpad_box.centery),
            17,
            TEXT,
            "mono",
            "midleft",
        )
        width = (box.w + 6) // len(self._buttons)
        for index, name in enumerate(self._buttons):
            button_box = self.boxes[name] = Box(
                box.x + index * width, display_box.bottom + 10, width - 6, 30
            )
            canvas.draw_rounded_rect(button_box, LINE, 6)
            canvas.draw_text(name, button_box.center, 13, anchor="center")
        self._draw_history(
            canvas, Box(box.x, display_box.bottom + 48, box.w, min(box.h - 476, 150))
        )

    def _format_rows(self) -> list[tuple[tuple[str, str, str], tuple[str, str, str]]]:
        """Return a left and a right (label, value, colour) for each row.

        As in a cockpit, entered values are blue and computed values are green. True values are
        amber.
        """
        plane, page = self._flight_screen.flight.plane, self.prediction
        state, estimate = plane.state, plane.fmc.estimate()
        entered, weight, centre = "[    ] KG", _BLANK, _BLANK
        if estimate:
            entered = f"{_format_kg(estimate.entered_kg)} KG"
            two_sigma_kg = float(f"{2 * estimate.mass_sigma_kg:.2g}")
            weight = f"{_format_kg(estimate.mass_kg)} ±{format_force(two_sigma_kg)}"
            centre = f"{estimate.cg_shift_m * 1000:+z.0f} ±{2000 * estimate.cg_sigma_m:.1f}"
        error = f"{estimate.mass_kg / state['mass_kg'] - 1:+z.1%}" if estimate else _BLANK

        def format_prediction(
            label: str, name: str, template: str, divisor: float = 1
        ) -> tuple[str, str, str]:
            value = getattr(page, name) if page else None
            if value is None:
                return label, _BLANK, MUTED
            return (
                label,
                template.format(value / divisor) if math.isfinite(value) else "NO LIMIT",
                SUCCESS,
            )

        remaining_cell = format_prediction("CHARGE AT FIELD", "charge_at_destination", "{:.0%}")
        if "battery_soc" not in state:
            remaining_cell = format_prediction(
                "FUEL AT FIELD", "fuel_at_destination_kg", "{:.3f} KG"
            )
        distance_km = math.hypot(state["north_m"], state["east_m"]) / 1000
        return [
            (("ENTERED GW", entered, INFO), ("ESTIMATE'S ERROR", error, ACCENT)),
            (
                ("EST GW, KG ±2σ", weight, SUCCESS),
                ("TRUE GW", f"{_format_kg(state['mass_kg'])} KG", ACCENT),
            ),
            (
                ("EST CG, MM FWD ±2σ", centre, SUCCESS),
                ("TRUE CG", f"{state['cg_shift_m'] * 1000:+z.0f} MM", ACCENT),
            ),
            (
                format_prediction("OPT ALT", "optimum_altitude_m", "{:z.0f} M"),
                format_prediction("MAX ALT", "max_altitude_m", "{:z.0f} M"),
            ),
            (
                format_prediction("CRZ SPD", "cruise_speed_mps", "{:.1f} M/S"),
                format_prediction("VAPP", "approach_speed_mps", "{:.1f} M/S"),
            ),
            (
                format_prediction("ENDURANCE", "endurance_s", "{:.1f} MIN", 60),
                format_prediction("RANGE", "range_m", "{:.1f} KM", 1000),
            ),
            (("TO FIELD", f"{distance_km:.2f} KM", SUCCESS), remaining_cell),
        ]

    def _draw_history(self, canvas: Canvas, box: Box) -> None:
        trace, now_s = self.viewer.frame_state.trace, self.viewer.frame_state.state["time_s"]
        indices = np.flatnonzero(trace["estimated_mass_kg"] > 0)
        canvas.draw_rounded_rect(box, "#03070a", 6)
        canvas.draw_heading(f"Weight, last {SPAN_S:g} s", (box.x + 8, box.y + 4))
        if len(indices) < 2:
            return
        names = ("estimated_mass_kg", "estimated_mass_sigma_kg", "mass_kg", "time_s")
        estimated_kg, sigma_kg, true_kg, times_s = (trace[name][indices] for name in names)
        margin = 2.5 * sigma_kg[-1]  # so that the current two-sigma band fits
        low, high = (
            min(estimated_kg.min(), true_kg.min()) - margin,
            max(estimated_kg.max(), true_kg.max()) + margin,
        )
        x = box.w - 8 + (times_s - now_s) / SPAN_S * (box.w - 16)
        upper_line, lower_line, estimate_line, true_line = (
            x + 1j * (box.h - 5 - ((kg - low) / (high - low)).clip(0, 1) * (box.h - 26))
            for kg in (
                estimated_kg + 2 * sigma_kg,
                estimated_kg - 2 * sigma_kg,
                estimated_kg,
                true_kg,
            )
        )
        with ShapeBatch(canvas, box) as batch:
            batch.add_quads(
                [upper_line[:-1], upper_line[1:], lower_line[1:], lower_line[:-1]], "#173d2b"
            )
            batch.add_polyline(true_line, 1.4, ACCENT)
            batch.add_polyline(estimate_line, 1.6, SUCCESS)

    def _parse_scratchpad_kg(self) -> float:
        try:
            return float(self.scratchpad)
        except ValueError:
            raise InputError("Type a weight in kilograms first, such as 1.25.") from None

    def _enter_weight(self) -> None:
        plane, mass_kg = self._flight_screen.flight.plane, self._parse_scratchpad_kg()
        if not 1e-6 <= mass_kg <= 1e9:
            raise InputError(f"{self.scratchpad} kg is no aircraft's weight.")
        plane.install_fmc()
        plane.fmc.enter_weight(mass_kg)
        self.is_typing, self.scratchpad = False, ""
        self._invalidate_prediction()

    def _add_load(self) -> None:
        """Add a payload of the scratchpad's mass, or of a random mass if it is empty."""
        plane = self._flight_screen.require_free_flight("change the load")
        generator = random.Random(plane.simulation.steps)
        mass_kg = plane.state["mass_kg"] * generator.uniform(*HIDDEN_MASS_FRACTIONS)
        mass_kg = self._parse_scratchpad_kg() if self.scratchpad else mass_kg
        ahead_m = (
            plane.craft.mass.bounding_radius_m * HIDDEN_ARM_FRACTION * generator.uniform(-1, 2)
        )
        plane.add_payload(mass_kg, (ahead_m, 0, 0))
        self.scratchpad = ""
        self.viewer.app.show_message(
            f"{_format_kg(mass_kg)} kg is aboard, and the FMC has not been told."
        )

    def _drop_load(self) -> None:
        self._flight_screen.require_free_flight("change the load").drop_payload()


def _get_numeric_character(event: pygame.Event) -> str:
    """Return the digit or decimal point that `event` types on either keypad, or ""."""
    character = getattr(event, "unicode", "") or pygame.key.name(event.key).strip("[]")
    return character.replace(",", ".") if character in [*"0123456789.,"] else ""


def _format_kg(mass_kg: float) -> str:
    return f"{mass_kg:.4g}" if mass_kg < 9999 else f"{mass_kg:.0f}"
