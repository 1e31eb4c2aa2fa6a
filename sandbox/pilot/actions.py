"""Keyboard actions and their bindings. A new action needs an entry here and a screen's handler."""

from typing import NamedTuple

import pygame


class Action(NamedTuple):
    """An action's group and description on the help screen, and its default key."""

    group: str
    description: str
    key: str  # the pygame key name


ACTIONS = {
    "throttle_up": Action("Fly", "More throttle", "w"),
    "throttle_down": Action("Fly", "Less throttle", "s"),
    "pitch_up": Action("Fly", "Nose up", "down"),
    "pitch_down": Action("Fly", "Nose down", "up"),
    "roll_down": Action("Fly", "Bank left", "left"),
    "roll_up": Action("Fly", "Bank right", "right"),
    "yaw_down": Action("Fly", "Steer left", "a"),
    "yaw_up": Action("Fly", "Steer right", "d"),
    "brake": Action("Fly", "Brake", "space"),
    "trim_up": Action("Fly", "Trim nose up", "page down"),
    "trim_down": Action("Fly", "Trim nose down", "page up"),
    "mouse": Action("Fly", "Fly by mouse", "j"),
    "arm": Action("Aircraft", "Arm or disarm", "x"),
    "rate_mode": Action("Aircraft", "Angle or rate mode", "m"),
    "cruise": Action("Aircraft", "Hover or cruise (VTOL)", "t"),
    "drop": Action("Aircraft", "Drop cargo", "g"),
    "own_keys": Action("Aircraft", "Craft's own keys", "b"),
    "lever": Action("Aircraft", "Choose a lever", "tab"),
    "lever_up": Action("Aircraft", "Lever up", "e"),
    "lever_down": Action("Aircraft", "Lever down", "q"),
    "performance": Action("Tools", "FMC performance page", "f3"),
    "computer": Action("Tools", "Lua terminal and panel", "f4"),
    "tunnel": Action("Tools", "Wind tunnel", "f7"),
    "autopilot": Action("Autopilot", "Engage or disengage", "z"),
    "altitude_up": Action("Autopilot", "Hold higher", "i"),
    "altitude_down": Action("Autopilot", "Hold lower", "k"),
    "speed_up": Action("Autopilot", "Hold faster", "0"),
    "speed_down": Action("Autopilot", "Hold slower", "9"),
    "heading_down": Action("Autopilot", "Turn left", "u"),
    "heading_up": Action("Autopilot", "Turn right", "o"),
    "leveller": Action("Autopilot", "Wing leveller", "l"),
    "damper": Action("Autopilot", "Pitch damper", "y"),
    "position": Action("Autopilot", "Hold position (hover)", ";"),
    "take_off": Action("Autopilot", "Take off", "7"),
    "land": Action("Autopilot", "Land on the runway", "8"),
    "view": Action("See", "Next view", "v"),
    "view_split": Action("See", "Top-down and side", "1"),
    "view_top": Action("See", "Top-down", "2"),
    "view_side": Action("See", "Side", "3"),
    "view_chase": Action("See", "Chase", "4"),
    "view_pilot": Action("See", "From the ground", "5"),
    "view_fpv": Action("See", "On board", "6"),
    "zoom_in": Action("See", "Zoom in", "="),
    "zoom_out": Action("See", "Zoom out", "-"),
    "forces": Action("See", "Force diagram", "f"),
    "charts": Action("See", "Strip charts", "c"),
    "pause": Action("Time", "Pause", "p"),
    "tick": Action("Time", "One tick", "."),
    "slower": Action("Time", "Slower", "["),
    "faster": Action("Time", "Faster", "]"),
    "rewind": Action("Time", "Rewind (hold)", "backspace"),
    "restart": Action("Time", "Restart", "r"),
    "save": Action("Time", "Save the flight", "f5"),
    "replay": Action("Time", "Replay the flight", "f6"),
    "hangar": Action("Window", "Hangar", "h"),
    "help": Action("Window", "Help and keys", "f1"),
    "calibrate": Action("Window", "Calibrate a controller", "f2"),
    "sound": Action("Window", "Sound on or off", "n"),
    "fullscreen": Action("Window", "Full screen", "f11"),
}
_CAPTIONS = {"page up": "PgUp", "page down": "PgDn", "backspace": "Bksp"}


class KeyBindings:
    """The key of each action, and the actions whose keys are pressed.

    `overrides` holds the user's bindings by action, and is modified in place.
    """

    def __init__(self, overrides: dict[str, str]) -> None:
        self._overrides = overrides
        self.pressed_actions: set[str] = set()

    def get_key(self, action: str) -> str:
        """Return the pygame name of the key bound to `action`."""
        return self._overrides.get(action, ACTIONS[action].key).strip().lower()

    def get_caption(self, action: str) -> str:
        """Return the display text for the key bound to `action`."""
        key = self.get_key(action)
        return _CAPTIONS.get(key, key.title())

    def get_action(self, event: pygame.Event) -> str | None:
        """Return the action bound to the key of `event`, or None."""
        name = pygame.key.name(event.key)
        return next((action for action in ACTIONS if self.get_key(action) == name), None)

    def bind_key(self, action: str, key: str) -> None:
        """Bind `key` to `action`. An action already bound to `key` receives the previous key."""
        previous_key = self.get_key(action)
        self._overrides.update(
            {other: previous_key for other in ACTIONS if self.get_key(other) == key}
        )
        self._overrides[action] = key
        self.pressed_actions.clear()

    def reset_bindings(self) -> None:
        """Restore the default keys."""
        self._overrides.clear()

    def handle_event(self, event: pygame.Event) -> None:
        """Update `pressed_actions` from a key or focus `event`."""
        if event.type == pygame.WINDOWFOCUSLOST:
            self.pressed_actions.clear()
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and (action := self.get_action(event)):
            (
                self.pressed_actions.add
                if event.type == pygame.KEYDOWN
                else self.pressed_actions.discard
            )(action)

    def get_axis(self, name: str) -> int:
        """Return 1 if only `name`_up is pressed, -1 if only `name`_down is, and otherwise 0."""
        return (f"{name}_up" in self.pressed_actions) - (f"{name}_down" in self.pressed_actions)
