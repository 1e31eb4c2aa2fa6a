"""The flight screen's key hints and status labels."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..pilot.craft_keys import PREFIX

if TYPE_CHECKING:
    from .flight import FlightScreen

_MODE_CAPTIONS = {"rate_mode": ("Angle mode", "Rate mode"), "cruise": ("Hover", "Cruise")}


def get_key_hints(screen: FlightScreen) -> Sequence[tuple[str, str]]:
    """Return (space-separated action names, caption) pairs for the current state of `screen`."""
    state = screen.frame_state.state
    if screen.flight.is_finished or state["crashed"]:
        return ("rewind", "Hold to rewind"), ("restart", "Restart"), ("replay", "Replay")
    if screen.is_waiting_for_input:
        return (("pause", "Go, or just move a control"),)
    if screen.is_paused:
        return ("pause", "Fly on"), ("tick", "One tick"), ("rewind", "Hold to rewind")
    pilot = screen.flight.pilot
    if pilot and pilot.craft_keys.is_enabled and (state["time_s"] < 8 or state["asleep"]):
        return (("own_keys", "Its keys work as in the game; switch to throttle and stick"),)
    if (
        pilot
        and not (screen.flight.attempt or screen.page or screen.flight.plane.autopilot.engaged)
        and (state["time_s"] < 8 or state["asleep"])
    ):
        return (
            ("throttle_up throttle_down", "Throttle"),
            ("pitch_up pitch_down", "Pitch"),
            ("roll_down roll_up", "Bank"),
            ("yaw_down yaw_up", "Steer"),
            ("brake", "Brake"),
            ("take_off", "Auto take-off") if state["on_ground"] else ("autopilot", "Autopilot"),
            ("hangar", "Hangar and a first lesson"),
        )
    return ()


def get_status_labels(screen: FlightScreen) -> list[str]:
    """Return the labels for the active modes, selected lever and trim of `screen`."""
    pilot, controls = screen.flight.pilot, screen.flight.plane.controls
    labels = [
        captions[controls[name] >= 0.5]
        for name, captions in _MODE_CAPTIONS.items()
        if name in controls
    ]
    labels += ["Rewinding"] * (screen.rewound_to_s is not None)
    labels += ["A scenario: it flies itself"] * (pilot is None)
    if pilot:
        labels += [
            f"{name} {controls[name]:.1f}" for name in pilot.levers[: pilot.is_lever_selected]
        ]
        if pilot.craft_keys.is_enabled:
            keys = (name.removeprefix(PREFIX).title() for name in pilot.craft_keys.names[:8])
            labels.append(f"Own keys: {' '.join(keys)}")
        labels += ["Mouse"] * bool(pilot.mouse)
        labels += [f"Trim {pilot.trim['pitch']:+.2f}"] * (abs(pilot.trim["pitch"]) >= 0.005)
    return labels
