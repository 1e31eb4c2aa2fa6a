"""Autopilot key commands. They are stateless, so they stay consistent after a rewind."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...components.autopilot import Leg
from ...engine.errors import InputError
from ...sim import Aircraft
from ...sim.trim.envelope import is_wing_borne

# The target name and increment for each pair of keys.
TARGET_INCREMENTS = {
    "altitude": ("altitude_m", 5),
    "speed": ("speed_mps", 1),
    "heading": ("heading_deg", 10),
}


def get_active_leg(plane: Aircraft) -> Leg | None:
    """Return the autopilot's current leg, or None if it is disengaged."""
    craft = plane.craft
    return craft.legs[craft.autopilots[0].leg] if plane.autopilot.engaged else None


def get_mode_label(plane: Aircraft) -> str:
    """Return the annunciator's text, or "" if the autopilot is disengaged."""
    if not (leg := get_active_leg(plane)):
        return ""
    if (status := plane.autopilot.status) != "hold":
        return status
    if leg.regulator.hovers and not plane.autopilot.targets.get("speed_mps"):
        return "position hold"
    if leg.controls_longitudinal or leg.holds_heading:
        return status
    return " + ".join(["leveller"] * leg.controls_lateral + ["damper"] * leg.damps_pitch)


def _is_hovering(plane: Aircraft) -> bool:
    craft = plane.craft
    return not is_wing_borne(craft) or any(
        not controller.is_cruise_requested for controller in craft.vtols
    )


def _get_hold_targets(plane: Aircraft) -> dict[str, float]:
    """Return the current hold targets, with missing ones taken from the flight state."""
    state, autopilot, leg = plane.state, plane.autopilot, get_active_leg(plane)
    if state["on_ground"]:
        raise InputError("The autopilot has nothing to hold on the ground; ask it to take off.")
    current = {"altitude_m": state["altitude_m"], "speed_mps": 0.0}
    if not _is_hovering(plane):
        current |= {"speed_mps": state["airspeed_mps"], "heading_deg": state["heading_deg"]}
    if leg and autopilot.status == "take-off":
        return current | {"altitude_m": autopilot.targets["altitude_m"]}
    return current | (autopilot.targets if autopilot.status == "hold" else {})


def _toggle_autopilot(plane: Aircraft) -> None:
    if plane.autopilot.engaged:
        plane.autopilot.disengage()
    else:
        plane.autopilot.engage(**_get_hold_targets(plane))


def _step_target(name: str, increment: float, plane: Aircraft) -> None:
    """Move the target `name` to the next multiple of `increment`, which may be negative."""
    targets: dict[str, Any] = _get_hold_targets(plane)
    target = (round(targets.get(name, plane.state["heading_deg"]) / increment) + 1) * increment
    targets[name] = target % 360 if name == "heading_deg" else max(target, 0)
    plane.autopilot.engage(**targets)


def _toggle_assist(name: str, plane: Aircraft) -> None:
    """Toggle the assist `name`. This cancels any hold, and does not change the other assist."""
    if _is_hovering(plane):
        raise InputError("The leveller and damper are for flight on wings; use position hold.")
    leg = get_active_leg(plane)
    is_assist_mode = leg and not (leg.controls_longitudinal or leg.holds_heading)
    assists: dict[str, Any] = {
        "wing_leveller": bool(is_assist_mode and leg and leg.controls_lateral),
        "pitch_damper": bool(is_assist_mode and leg and leg.damps_pitch),
    }
    assists[name] = not assists[name]
    if any(assists.values()):
        plane.autopilot.engage(**assists)
    else:
        plane.autopilot.disengage()


def _engage_position_hold(plane: Aircraft) -> None:
    if not _is_hovering(plane) and not plane.craft.vtols:
        raise InputError(f"{plane.name} cannot hover, so it cannot hold its position.")
    plane.autopilot.engage(altitude_m=_get_hold_targets(plane)["altitude_m"], speed_mps=0.0)


def _start_take_off(plane: Aircraft) -> None:
    plane.autopilot.take_off()


def _start_landing(plane: Aircraft) -> None:
    if plane.state["on_ground"]:
        raise InputError(f"{plane.name} is already on the ground.")
    plane.autopilot.land()


COMMANDS: dict[str, Callable[[Aircraft], None]] = {
    "autopilot": _toggle_autopilot,
    **{
        f"{pair}_{direction}": partial(_step_target, name, size * sign)
        for pair, (name, size) in TARGET_INCREMENTS.items()
        for direction, sign in (("up", 1), ("down", -1))
    },
    "leveller": partial(_toggle_assist, "wing_leveller"),
    "damper": partial(_toggle_assist, "pitch_damper"),
    "position": _engage_position_hold,
    "take_off": _start_take_off,
    "land": _start_landing,
}
