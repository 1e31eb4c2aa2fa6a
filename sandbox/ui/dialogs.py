"""Modal dialogs: the base class, and dialogs with action buttons, a prompt or scrolling text."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pygame

from ..draw.canvas import MUTED, PANEL, Box, Canvas
from .widgets import WidgetScreen

if TYPE_CHECKING:
    from ..app import App

Actions = Mapping[str, Callable[..., object]]


class Dialog(WidgetScreen):
    """A modal box of `size`, centred over the dimmed screen below it."""

    title = ""
    size = (420, 400)

    def update_layout(self) -> None:
        """Render the dimmed background, and centre `box`."""
        canvas, screens = self.app.canvas, self.app.screens
        base_screen = next(screen for screen in reversed(screens) if not isinstance(screen, Dialog))
        base_screen.update_layout()
        base_screen.draw_frame(canvas)
        canvas.surface.fill("#70788a", special_flags=pygame.BLEND_RGB_MULT)
        self._background = canvas.surface.copy()
        self.box = Box((0, 0), self.size).move_to(center=canvas.area.center)
        super().update_layout()

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the background, the box and the title."""
        canvas.surface.blit(self._background)
        canvas.draw_rounded_rect(self.box, PANEL, 12)
        canvas.draw_text(
            self.title, self.box.move(28, 20).topleft, 24, style="bold", max_width=self.box.w - 56
        )

    def close_and_call(self, callback: Callable[..., object], *arguments: Any) -> None:
        """Close the dialog, then call `callback(*arguments)`."""
        self.app.pop()
        callback(*arguments)

    def handle_quit_request(self) -> None:
        """Close the dialog, and forward the request to the screen below."""
        self.close_and_call(self.app.screens[-2].handle_quit_request)  # it may have unsaved changes

    def open_file(self, path: Path) -> None:
        """Close the dialog, and forward `path` to the screen below."""
        self.close_and_call(self.app.screens[-2].open_file, path)


class ActionDialog(Dialog):
    """A dialog with a button for each of `actions`, of which the first is the default.

    Each button closes the dialog before it calls its action.
    """

    def __init__(self, app: App, title: str, actions: Actions) -> None:
        super().__init__(app)
        self.title = title
        self.actions = {**actions, "Cancel" if actions else "Close": lambda: None}

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the dialog and its buttons, from right to left."""
        super().draw_contents(canvas)
        right = self.box.right - 28
        for index, (text, action) in enumerate(self.actions.items()):
            is_main = not index and len(self.actions) > 1
            width = canvas.measure_text(text, 17 if is_main else 14, "bold").w + 40
            box = Box(right - width, self.box.bottom - 60, width, 40)
            style = "main" if is_main else "normal"
            self.draw_button(text, box, partial(self.close_and_call, action), style)
            right = box.x - 8

    def handle_enter(self) -> None:
        """Run the default action."""
        self.close_and_call(next(iter(self.actions.values())))


class PromptDialog(ActionDialog):
    """A `message` with `actions`.

    If `text` is not None, it initializes a text field, whose value each action receives.
    """

    def __init__(
        self, app: App, title: str, message: str, actions: Actions, text: str | None
    ) -> None:
        if text is not None:
            actions = {
                name: lambda action=action: action(self.text) for name, action in actions.items()
            }
        super().__init__(app, title, actions)
        self.message, self.text, self._needs_focus = message, text, True
        self._message_height = app.canvas.measure_text(message, wrap=564).h
        self.size = (620, 146 + self._message_height + 48 * (text is not None))

    def update_state(self, dt_s: float) -> None:
        """Focus the text field in the first frame."""
        if self._needs_focus and self.text is not None:
            self._needs_focus = False
            self.draw_frame(self.app.canvas)
            self.begin_typing("answer")
        super().update_state(dt_s)

    def handle_event(self, event: pygame.Event) -> None:
        """Close the dialog on Escape, even while the text field has the focus."""
        if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self.handle_escape()
        else:
            super().handle_event(event)

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the message and the text field."""
        super().draw_contents(canvas)
        x, y = self.box.x + 28, self.box.y + 62
        canvas.draw_text(self.message, (x, y), 14, MUTED, wrap=564)
        if self.text is not None:
            box = Box(x, y + self._message_height + 14, 564, 36)
            self.draw_field("answer", box, self.text, partial(setattr, self, "text"))


class TextDialog(ActionDialog):
    """Scrolling `lines` of text, with `actions`."""

    size = (860, 600)

    def __init__(self, app: App, title: str, lines: Sequence[str], actions: Actions) -> None:
        super().__init__(app, title, actions)
        self.lines = lines

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the dialog and its visible lines."""
        super().draw_contents(canvas)
        dialog_box = self.box
        self.draw_lines(
            "page",
            Box(dialog_box.x + 28, dialog_box.y + 68, dialog_box.w - 56, dialog_box.h - 144),
            self.lines,
        )
