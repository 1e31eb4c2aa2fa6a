"""Keyboard input for a craft's linked controller or typewriter, with the game's keys."""

import pygame

from ...components.redstone import FULL_SIGNAL
from ...sim import Aircraft

PREFIX = "key_"
_SPELLINGS = {
    "enter": "return",
    **{key: f"l{key}" for key in ("shift", "ctrl", "alt")},
    **{f"right_{key}": f"r{key}" for key in ("shift", "ctrl", "alt")},
}


def _get_key_code(name: str) -> int | None:
    key = _SPELLINGS.get(key := name.removeprefix(PREFIX), key)
    return getattr(pygame, f"K_{key.upper() if key[1:] else key}", None)


class CraftKeys:
    """The `key_` inputs of a craft. While enabled, they override the window's key bindings."""

    def __init__(self, plane: Aircraft) -> None:
        self._initial_levels = {
            row.name: row.value for row in plane.craft.inputs if row.name.startswith(PREFIX)
        }
        self.names = list(self._initial_levels)
        self._names_by_code = {_get_key_code(name): name for name in self.names}
        self.is_enabled = bool(self.names)
        self.pressed_keys: set[str] = set()
        self.sync_with_aircraft(plane)

    def sync_with_aircraft(self, plane: Aircraft) -> None:
        """Read the key inputs of `plane`, so that a rewind leaves no released key pressed."""
        self._written = {name for name in self.names if plane.controls[name]}

    def get_input_name(self, event: pygame.Event) -> str | None:
        """Return the input that the key of `event` controls, or None."""
        if not self.is_enabled or event.type not in (pygame.KEYDOWN, pygame.KEYUP):
            return None
        return self._names_by_code.get(event.key)

    def toggle_enabled(self) -> None:
        """Toggle `is_enabled` if the craft has key inputs, and release all keys."""
        self.is_enabled = bool(self.names) and not self.is_enabled
        self.pressed_keys.clear()

    def write_controls(self, plane: Aircraft) -> None:
        """Write the changed key inputs to `plane`.

        While disabled, each has its initial level, so that the stick controls it.
        """
        pressed = (
            self.pressed_keys
            if self.is_enabled
            else {name for name, level in self._initial_levels.items() if level}
        )
        for name in sorted(pressed ^ self._written):
            plane.controls[name] = FULL_SIGNAL * (name in pressed)
        self._written = set(pressed)
