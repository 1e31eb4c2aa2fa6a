"""The screen base class. Only the top screen of the stack receives events and updates."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pygame

from ..draw.canvas import Canvas
from ..sound import SILENCE, SoundLevels

if TYPE_CHECKING:
    from ..app import App


class Screen:
    """One screen of the window. `handlers` maps actions of `pilot/actions.py` to callbacks."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.handlers: dict[str, Callable[[], object]] = {"fullscreen": self._toggle_fullscreen}

    def update_layout(self) -> None:
        """Recompute the layout. Called on reaching the top of the stack, and on a window resize."""

    def on_covered(self) -> None:
        """Respond to another screen being pushed over this one."""

    def close(self) -> None:
        """Release resources. Called when the screen is removed from the stack."""

    def should_capture_key(self, event: pygame.Event) -> bool:
        """Return whether the key of `event` is text input, and must not control the aircraft."""
        return False

    def handle_event(self, event: pygame.Event) -> None:
        """Dispatch a key press to `handle_escape` or to its action's handler."""
        if event.type == pygame.KEYDOWN:
            if event.key == pygame.K_ESCAPE:
                self.handle_escape()
            else:
                self.run_action(self.app.keys.get_action(event))

    def run_action(self, action: str | None) -> None:
        """Call the handler of `action`, if this screen has one."""
        if action in self.handlers:
            self.handlers[action]()

    def handle_escape(self) -> None:
        """Close this screen, unless it is the only one."""
        if len(self.app.screens) > 1:
            self.app.pop()

    def handle_quit_request(self) -> None:
        """Respond to the window's close button."""
        self.app.request_exit()

    def open_file(self, path: Path) -> None:
        """Open `path`, which was dropped on the window or selected in a dialog."""
        self.app.navigator.open_file(path)

    def update_state(self, dt_s: float) -> None:
        """Advance by `dt_s`. Called once per frame, before `draw_frame`."""

    def get_sound_parameters(self) -> SoundLevels:
        """Return the sound to play in this frame."""
        return SILENCE

    def draw_frame(self, canvas: Canvas) -> None:
        """Draw the whole screen."""
        raise NotImplementedError

    def _toggle_fullscreen(self) -> None:
        try:
            pygame.display.toggle_fullscreen()
        except pygame.error as error:
            self.app.show_message(f"This display cannot go to full screen: {error}", is_error=True)
