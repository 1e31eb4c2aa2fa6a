"""The dialog that lists and rebinds the keys."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import pygame

from ..draw.canvas import ACCENT, MUTED, Box, Canvas
from ..pilot.actions import ACTIONS
from ..ui.dialogs import Dialog

if TYPE_CHECKING:
    from ..app import App

_ROW_HEIGHT, _ROWS_PER_COLUMN, _COLUMN_WIDTH = 28, 16, 242
_MOUSE_HELP = (
    "The wheel zooms. The right button swings the chase camera. Drop a file here to open it."
)


class HelpDialog(Dialog):
    """Lists every action with its key. Clicking a key rebinds it."""

    title, size = "Keys", (1260, 620)

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._action_to_rebind: str | None = None
        self.handlers["help"] = self.handle_escape

    def _draw_widgets(self) -> None:
        for name, (x, y) in self._iter_row_positions():
            if name in ACTIONS:
                caption = "…" if name == self._action_to_rebind else self.app.keys.get_caption(name)
                self.draw_button(
                    caption,
                    Box(x, y, 60, _ROW_HEIGHT - 3),
                    partial(self._set_action_to_rebind, name),
                    "key",
                    name,
                )
        right, y = self.box.right - 28, self.box.bottom - 60
        self.draw_button("Done", Box(right - 120, y, 120, 40), self.handle_escape, "main")
        self.draw_button("Usual keys", Box(right - 258, y, 130, 40), self._reset_bindings)

    def handle_event(self, event: pygame.Event) -> None:
        """Bind the pressed key if an action is being rebound. Escape cancels the rebinding."""
        if self._action_to_rebind and event.type == pygame.KEYDOWN:
            if event.key != pygame.K_ESCAPE and (name := pygame.key.name(event.key)):
                self.app.keys.bind_key(self._action_to_rebind, name)
                self.app.save_settings()
            self._set_action_to_rebind(None)
        else:
            super().handle_event(event)

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw each group's heading and each action's key and description."""
        super().draw_contents(canvas)
        self._draw_widgets()
        dialog_box, action = self.box, self._action_to_rebind
        instruction = (
            f"Press a key for “{ACTIONS[action].description}”"
            if action
            else "Click one to change it"
        )
        canvas.draw_text(
            instruction, (dialog_box.x + 100, dialog_box.y + 30), 14, ACCENT if action else MUTED
        )
        for name, (x, y) in self._iter_row_positions():
            if name in ACTIONS:
                canvas.draw_text(ACTIONS[name].description, (x + 68, y + 2))
            else:
                canvas.draw_heading(name, (x, y + 8))
        canvas.draw_text(_MOUSE_HELP, (dialog_box.x + 28, dialog_box.bottom - 50), 13, MUTED)

    def _iter_row_positions(self) -> Iterator[tuple[str, tuple[int, int]]]:
        """Yield the name and position of each group heading and each action.

        A group is never split between columns.
        """
        column = row = 0
        for group, members in groupby(ACTIONS, lambda name: ACTIONS[name].group):
            names = [group, *members]
            if row and row + len(names) > _ROWS_PER_COLUMN:
                column, row = column + 1, 0
            for name in names:
                yield (
                    name,
                    (self.box.x + 28 + column * _COLUMN_WIDTH, self.box.y + 70 + row * _ROW_HEIGHT),
                )
                row += 1

    def _set_action_to_rebind(self, action: str | None) -> None:
        self._action_to_rebind = action

    def _reset_bindings(self) -> None:
        self.app.keys.reset_bindings()
        self._set_action_to_rebind(None)
