"""Each experiment's script and measurements. The first six follow RCForge's timings."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...components.controllers import Phase
from ...engine.ecs.fields import Floats
from ...engine.errors import InputError
from ...sim import Aircraft
from ...sim.trim.envelope import is_wing_borne
from ...sim.trim.performance import DEFAULT_RESERVE

Script = dict[str, Any]
Columns = Mapping[str, Floats]
Figures = dict[str, float | None]

PULSE_AMPLITUDE, PULSE_FROM_S, PULSE_TO_S = 0.25, 2.0, 3.0
STALL_PITCH_RAMP_PER_S = 0.2
CRUISE_FROM_S, CRUISE_TO_S = 3.0, 24.0
TRANSITION_HEIGHT_M = 15.0
SCREEN_HEIGHT_M = 10.0  # a take-off ends at this height
_TOUCHDOWN = {"channel": "on_ground", "above": 0.5}
_IMPACT = {"channel": "crashed", "above": 0.5}


@dataclass(frozen=True)
class Manoeuvre:
    """A standard flight test: its scenario, the figures that it measures and its plot panels."""

    description: str
    # Returns the scenario's events and end conditions for an aircraft in its initial state.
    make_script: Callable[[Aircraft], Script]
    measure_figures: Callable[[Columns], Figures]
    duration_s: float = 20.0
    start: dict[str, Any] = field(default_factory=lambda: {"launch": "air"})
    panels: tuple[str, ...] = ("height", "speed", "attitude", "controls", "track")
    early_end_reason: str = "completed"  # reported if it ends airborne before `duration_s`


def _make_script(*timed_controls: tuple[float, dict[str, float]]) -> Script:
    events = [{"at_s": at_s, "set": controls} for at_s, controls in timed_controls]
    return {"event": events, "until": [_TOUCHDOWN, _IMPACT]}


def _require_wings(plane: Aircraft) -> None:
    if not is_wing_borne(plane.craft) or plane.craft.vtols:
        raise InputError("this is for aeroplanes")


def _make_glide_script(plane: Aircraft) -> Script:
    _require_wings(plane)
    # There is no flare before the ground, so an impact is expected.
    return _make_script((0, {"throttle": 0})) | {"expect": [{"channel": "crashed", "max": 1}]}


def _make_pulse_script(plane: Aircraft, control: str) -> Script:
    trim = plane.controls[control]
    pulsed = min(trim + PULSE_AMPLITUDE, 1.0) if control == "pitch" else PULSE_AMPLITUDE
    return _make_script((PULSE_FROM_S, {control: pulsed}), (PULSE_TO_S, {control: trim}))


def _make_stall_script(plane: Aircraft) -> Script:
    _require_wings(plane)
    trim = plane.controls.pitch
    ticks_s = np.arange(0, (1 - trim) / STALL_PITCH_RAMP_PER_S + 0.05, 0.05).tolist()
    ramp = [
        (2 + time_s, {"pitch": min(trim + STALL_PITCH_RAMP_PER_S * time_s, 1.0)})
        for time_s in ticks_s
    ]
    return _make_script((0, {"throttle": 0}), *ramp)


def _make_transition_script(plane: Aircraft) -> Script:
    if not plane.craft.vtols:
        raise InputError("this is for VTOL aircraft")
    script = _make_script((CRUISE_FROM_S, {"cruise": 1}), (CRUISE_TO_S, {"cruise": 0}))
    return script | {
        "start": {"altitude_m": plane.craft.world.ground.altitude_m + TRANSITION_HEIGHT_M}
    }


def _make_phugoid_script(plane: Aircraft) -> Script:
    _require_wings(plane)
    # The wings are held level, since a slow spiral would mask the oscillation.
    script, trim = _make_script(), plane.controls.pitch
    script["event"] = [
        {"at_s": 0, "autopilot": {"mode": "hold"}},
        {"at_s": PULSE_FROM_S, "set": {"pitch": min(trim + PULSE_AMPLITUDE / 5, 1.0)}},
        {"at_s": PULSE_TO_S, "set": {"pitch": trim}},
    ]
    return script


def _make_endurance_script(plane: Aircraft) -> Script:
    state, until = plane.state, [_TOUCHDOWN, _IMPACT]
    if state.get("fuel_kg"):
        until.append({"channel": "fuel_kg", "below": DEFAULT_RESERVE * plane.definition.fuel_kg})
    elif plane.craft.batteries and plane.craft.motors:
        until.append({"channel": "battery_soc", "below": DEFAULT_RESERVE})
    else:
        raise InputError("this is for aircraft whose motors use a battery or a fuel tank")
    command = {"altitude_m": state["altitude_m"], "heading_deg": state["heading_deg"]}
    return {"event": [{"at_s": 0, "autopilot": command}], "until": until}


def _make_take_off_script(plane: Aircraft) -> Script:
    end_condition = {"channel": "height_m", "above": plane.state["height_m"] + SCREEN_HEIGHT_M}
    command = {"mode": "take_off", "altitude_m": plane.state["altitude_m"] + 3 * SCREEN_HEIGHT_M}
    return {"event": [{"at_s": 0, "autopilot": command}], "until": [end_condition, _IMPACT]}


def _find_first_value(flight: Columns, name: str, mask: Any) -> float | None:
    return float(flight[name][np.argmax(mask)]) if np.any(mask) else None


def _compute_path_length_m(flight: Columns) -> Floats:
    increments_m = np.hypot(np.diff(flight["north_m"]), np.diff(flight["east_m"]))
    return np.concatenate([[0.0], np.cumsum(increments_m)])


def _measure_cruise(flight: Columns) -> Figures:
    figures: Figures = {
        "height_change_m": float(flight["altitude_m"][-1] - flight["altitude_m"][0])
    }
    if "battery_current_a" in flight:
        figures["mean_current_a"] = float(flight["battery_current_a"].mean())
    return figures


def _measure_glide(flight: Columns) -> Figures:
    lost_m = float(flight["altitude_m"][0] - flight["altitude_m"][-1])
    if lost_m <= 0:
        return {"glide_ratio": None, "sink_mps": None}
    return {
        "glide_ratio": float(_compute_path_length_m(flight)[-1] / lost_m),
        "sink_mps": float(lost_m / flight["time_s"][-1]),
    }


def _measure_peaks(flight: Columns, axis: str) -> Figures:
    return {
        f"peak_{name}": float(abs(flight[name]).max())
        for name in (f"{axis}_deg", f"{axis}_rate_dps")
    }


def _measure_stall(flight: Columns) -> Figures:
    stalled = flight.get("stalled", 0) > 0
    return {
        "stall_s": _find_first_value(flight, "time_s", stalled),
        "stall_speed_mps": _find_first_value(flight, "airspeed_mps", stalled),
        "least_speed_mps": float(
            flight["airspeed_mps"][flight["on_ground"] == 0].min(initial=flight["airspeed_mps"][0])
        ),
    }


def _measure_transition(flight: Columns) -> Figures:
    times_s, phase = flight["time_s"], flight["vtol_phase"]
    cruise_s = _find_first_value(flight, "time_s", phase == Phase.CRUISE)
    hover_s = _find_first_value(
        flight, "time_s", (phase == Phase.HOVER) & (times_s > CRUISE_TO_S + 0.1)
    )
    return {
        "to_cruise_s": cruise_s and cruise_s - CRUISE_FROM_S,
        "to_hover_s": cruise_s and hover_s and hover_s - CRUISE_TO_S,
        "height_lost_m": float(flight["altitude_m"][0] - flight["altitude_m"].min()),
    }


def _measure_phugoid(flight: Columns) -> Figures:
    """Estimate the period and damping from the logarithmic decrement of the climb rate."""
    is_free_response = flight["time_s"] > PULSE_TO_S + 1
    times_s, climb_mps = flight["time_s"][is_free_response], flight["climb_mps"][is_free_response]
    extremum_indices = np.flatnonzero(np.diff(climb_mps)[:-1] * np.diff(climb_mps)[1:] < 0) + 1
    # Start at the first minimum, by which time the faster modes have decayed.
    extremum_indices = extremum_indices[
        np.cumsum(climb_mps[extremum_indices] < flight["climb_mps"][0]) > 0
    ][:4]
    amplitudes = abs(np.diff(climb_mps[extremum_indices]))
    if len(amplitudes) < 2 or amplitudes[:2].min() < 1e-4:
        return {"period_s": None, "damping_ratio": None}
    # A whole period cancels a steady drift.
    last_index = len(amplitudes) - 1 if amplitudes[-1] > 1e-4 else 1
    decrement = math.log(amplitudes[0] / amplitudes[last_index]) / last_index
    period_s = float(times_s[extremum_indices[2]] - times_s[extremum_indices[0]])
    return {"period_s": period_s, "damping_ratio": decrement / math.hypot(decrement, math.pi)}


def _measure_endurance(flight: Columns) -> Figures:
    figures: Figures = {
        "minutes": float(flight["time_s"][-1] / 60),
        "range_km": float(_compute_path_length_m(flight)[-1] / 1000),
    }
    if "battery_voltage_v" in flight:
        figures["least_voltage_v"] = float(flight["battery_voltage_v"].min())
    return figures | _measure_cruise(flight)


def _measure_take_off(flight: Columns) -> Figures:
    is_airborne = np.cumsum(flight["on_ground"][::-1])[::-1] == 0  # after the last ground contact
    return {
        "lift_off_s": _find_first_value(flight, "time_s", is_airborne),
        "ground_roll_m": _find_first_value(
            {"path": _compute_path_length_m(flight)}, "path", is_airborne
        ),
        "lift_off_speed_mps": _find_first_value(flight, "airspeed_mps", is_airborne),
    }


MANOEUVRES = {
    "cruise": Manoeuvre("Holds the trim", lambda _: _make_script(), _measure_cruise),
    "glide": Manoeuvre("Cuts the throttle", _make_glide_script, _measure_glide),
    "pitch-pulse": Manoeuvre(
        "Adds a quarter of the elevator for a second",
        lambda plane: _make_pulse_script(plane, "pitch"),
        lambda flight: _measure_peaks(flight, "pitch"),
    ),
    "roll-pulse": Manoeuvre(
        "Gives a quarter of the aileron for a second",
        lambda plane: _make_pulse_script(plane, "roll"),
        lambda flight: _measure_peaks(flight, "roll"),
    ),
    "stall": Manoeuvre(
        "Cuts the throttle, and slowly pulls back", _make_stall_script, _measure_stall
    ),
    "vtol-transition": Manoeuvre(
        "Goes from hover to cruise, and back",
        _make_transition_script,
        _measure_transition,
        duration_s=45.0,
        panels=("height", "speed", "attitude", "controls", "tilt"),
    ),
    "phugoid": Manoeuvre(
        "Pulses the elevator, and measures the oscillation",
        _make_phugoid_script,
        _measure_phugoid,
        90.0,
    ),
    "endurance": Manoeuvre(
        "Flies level on the autopilot, down to the reserve",
        _make_endurance_script,
        _measure_endurance,
        duration_s=6 * 3600.0,
        panels=("height", "speed", "controls"),
        early_end_reason="reached its reserve",
    ),
    "take-off": Manoeuvre(
        f"Takes off on the autopilot, and climbs {SCREEN_HEIGHT_M:g} m",
        _make_take_off_script,
        _measure_take_off,
        60.0,
        {"launch": "ground"},
    ),
}
