"""Immediate-mode input: each frame registers its widgets, which receive the next frame's events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import pygame

from ...engine.vectors import clamp
from ..draw.canvas import MUTED, Box, Canvas
from .screen import Screen
from .text_entry import TextEntry

if TYPE_CHECKING:
    from ..app import App

ENTER_KEYS = (pygame.K_RETURN, pygame.K_KP_ENTER)
WHEEL_STEP = 44
SCROLL_BAR_WIDTH = 8


class Widget(NamedTuple):
    """A region that takes the left mouse button.

    With a `text` it is a field, and `action` takes what was typed. If it `is_draggable`, `action`
    takes the pointer's position while the button is down. Otherwise a click calls `action`.
    """

    box: Box
    action: Callable[..., object]
    text: str | None = None
    is_draggable: bool = False


class InteractiveScreen(Screen):
    """A screen whose `draw_contents` registers its `widgets`, by name, from back to front."""

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self.widgets: dict[str, Widget] = {}
        self.scroll_offsets: dict[str, float] = {}
        self._scroll_areas: dict[str, tuple[Box, float]] = {}  # each one's box and maximum offset
        self._clip: Box | None = None
        self._pressed_name: str | None = None
        self._focus: tuple[str, Widget, TextEntry] | None = None

    @property
    def mouse(self) -> pygame.Vector2:
        """The pointer's position, in layout units."""
        return self.app.pointer_px / self.app.canvas.scale

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the screen's contents and widgets."""
        raise NotImplementedError

    def handle_enter(self) -> None:
        """Respond to the Enter key."""

    def handle_unclaimed(self, event: pygame.Event) -> bool:
        """Respond to an `event` that no widget took. Return whether it was used."""
        return False

    def update_layout(self) -> None:
        """Cancel any click or text edit in progress."""
        self._pressed_name = None  # another screen may have received the button release
        self.end_typing(commit=False)

    def close(self) -> None:
        """Cancel any text edit in progress."""
        self.end_typing(commit=False)

    def update_state(self, dt_s: float) -> None:
        """Advance the focused field's cursor by `dt_s`."""
        if self._focus:
            self._focus[2].update_cursor(dt_s)

    def draw_frame(self, canvas: Canvas) -> None:
        """Clear `widgets`, then draw the contents and the focused field's editor."""
        self.widgets, self._scroll_areas = {}, {}
        self.draw_contents(canvas)
        if self._focus:
            self._focus[2].draw_editor(canvas)

    def add_widget(self, name: str, widget: Widget) -> bool:
        """Register `widget` for this frame. Return whether the pointer is over it."""
        while name in self.widgets:  # names come from users' data, so they may repeat
            name += " (duplicate)"
        if box := widget.box.clip(self._clip or widget.box):
            self.widgets[name] = widget._replace(box=box)
        return self.app.screens[-1:] == [self] and box.collidepoint(self.mouse)

    @contextmanager
    def open_scroll_area(self, name: str, box: Box, height: float) -> Iterator[int]:
        """Clip to `box`, and yield the y of the top of contents that are `height` tall."""
        canvas, max_offset = self.app.canvas, max(height - box.h, 0)
        self.scroll_offsets[name] = offset = clamp(self.scroll_offsets.get(name, 0), 0, max_offset)
        self._scroll_areas[name], self._clip = (box, max_offset), box
        canvas.surface.set_clip(canvas.to_pixels(box))
        try:
            yield round(box.y - offset)
        finally:
            canvas.surface.set_clip(None)
            self._clip = None
        if max_offset:
            thumb_height = max(box.h**2 / height, 24)
            travel = box.h - thumb_height

            def scroll_to(pointer: pygame.Vector2) -> None:
                fraction = (pointer.y - box.y - thumb_height / 2) / max(travel, 1)
                self.scroll_offsets[name] = fraction * max_offset

            track = box.move_to(width=SCROLL_BAR_WIDTH, right=box.right)
            self.add_widget(f"{name} scroll bar", Widget(track, scroll_to, is_draggable=True))
            thumb = Box(box.right - 5, box.y + travel * offset / max_offset, 3, thumb_height)
            canvas.draw_rounded_rect(thumb, MUTED, 1)

    def begin_typing(self, name: str) -> None:
        """Give the focus to the field `name`, with its text selected."""
        field = self.widgets[name]
        self._focus = name, field, TextEntry(self.app.canvas, field.box, field.text or "")

    def end_typing(self, commit: bool = True) -> None:
        """Take the focus from the field that has it. With `commit`, apply its changed text."""
        if self._focus:
            (_, field, entry), self._focus = self._focus, None
            if (text := entry.close()) is not None and commit:
                field.action(text)

    def handle_event(self, event: pygame.Event) -> None:
        """Offer `event` to the focused field, the widgets, `handle_unclaimed` and `handlers`."""
        if self._handle_typing(event) or self._handle_mouse(event) or self.handle_unclaimed(event):
            return
        if event.type == pygame.KEYDOWN and event.key in ENTER_KEYS:
            self.handle_enter()
        else:
            super().handle_event(event)

    def _handle_mouse(self, event: pygame.Event) -> bool:
        is_left = getattr(event, "button", None) == pygame.BUTTON_LEFT
        if event.type == pygame.MOUSEBUTTONDOWN and is_left:
            self._pressed_name = name = self._find_widget_under_pointer()
            if name is not None and self.widgets[name].text is not None:
                self._pressed_name = None
                self.begin_typing(name)
            self._update_drag()
            return name is not None
        if event.type == pygame.MOUSEMOTION:
            return self._update_drag()
        if event.type == pygame.MOUSEBUTTONUP and is_left and self._pressed_name is not None:
            name, self._pressed_name = self._pressed_name, None
            if name == self._find_widget_under_pointer() and not self.widgets[name].is_draggable:
                self.widgets[name].action()
            return True
        if event.type == pygame.MOUSEWHEEL:
            for name, (box, max_offset) in reversed(self._scroll_areas.items()):
                if box.collidepoint(self.mouse):
                    self.scroll_offsets[name] -= event.y * max(WHEEL_STEP, max_offset / 100)
                    return True
        return False

    def _update_drag(self) -> bool:
        """Send the pointer to a pressed draggable widget. Return whether any widget is pressed."""
        widget = self.widgets.get(self._pressed_name or "")
        if widget and widget.is_draggable:
            widget.action(self.mouse)
        return self._pressed_name is not None

    def _find_widget_under_pointer(self) -> str | None:
        front_to_back = reversed(self.widgets.items())
        return next((name for name, w in front_to_back if w.box.collidepoint(self.mouse)), None)

    def _handle_typing(self, event: pygame.Event) -> bool:
        if not self._focus:
            return False
        name, field, entry = self._focus
        key = event.key if event.type == pygame.KEYDOWN else None
        if key in ENTER_KEYS:
            self.end_typing()
            self.handle_enter()
        elif key == pygame.K_ESCAPE:
            self.end_typing(commit=False)
        elif key == pygame.K_TAB:
            self.end_typing()
            self.draw_frame(self.app.canvas)
            names = [other for other, widget in self.widgets.items() if widget.text is not None]
            if name in names:
                step = -1 if event.mod & pygame.KMOD_SHIFT else 1
                self.begin_typing(names[(names.index(name) + step) % len(names)])
        elif event.type == pygame.MOUSEBUTTONDOWN and not field.box.collidepoint(self.mouse):
            self.end_typing()
            self.draw_frame(
                self.app.canvas
            )  # so that the click finds widgets that reflect the edit
            return False
        elif event.type != pygame.MOUSEWHEEL:
            entry.handle_event(event)
        return True
