"""The widgets. Each is drawn and registered by one call in a screen's `draw_contents`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import pygame

from ...engine.vectors import clamp
from ..draw.canvas import ACCENT, BACKGROUND, LINE, MUTED, RAISED, TEXT, Box, Canvas
from .interaction import SCROLL_BAR_WIDTH, InteractiveScreen, Widget

if TYPE_CHECKING:
    from ..app import App

LIST_ROW_HEIGHT = 28
SLIDER_THUMB_WIDTH = 16
DISABLED_COLOUR = "#5b6b82"

ButtonStyle = Literal["normal", "main", "small", "key", "clear"]


class _Appearance(NamedTuple):
    font_size: int
    font_style: str = "plain"
    text_colour: str = TEXT
    colour: str | None = RAISED
    hover_colour: str = LINE


_APPEARANCES: dict[ButtonStyle, _Appearance] = {
    "normal": _Appearance(14),
    "main": _Appearance(17, "bold", BACKGROUND, ACCENT, "#ffc868"),
    "small": _Appearance(13),
    "key": _Appearance(12, "bold"),
    "clear": _Appearance(14, colour=None, hover_colour="#ffffff14"),
}


class WidgetScreen(InteractiveScreen):
    """A screen with widgets, each of which has a `name`. A button's default name is its text."""

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._open_drop_down: str | None = None
        self._draw_popup: Callable[[], None] | None = None

    def draw_frame(self, canvas: Canvas) -> None:
        """Draw the screen, then the open drop-down list over it."""
        self._draw_popup = None
        super().draw_frame(canvas)
        if self._draw_popup:
            self._draw_popup()

    def handle_event(self, event: pygame.Event) -> None:
        """Close the open drop-down list on a key press, and otherwise handle `event` normally."""
        if self._open_drop_down and event.type == pygame.KEYDOWN:
            self._open_drop_down = None
            if event.key == pygame.K_ESCAPE:
                return
        super().handle_event(event)

    def draw_button(
        self,
        text: str,
        box: Box,
        action: Callable[[], object] | None,
        style: ButtonStyle = "normal",
        name: str = "",
        is_selected: bool = False,
    ) -> None:
        """Draw a button, which is disabled if `action` is None."""
        canvas, (size, font_style, text_colour, colour, hover_colour) = (
            self.app.canvas,
            _APPEARANCES[style],
        )
        is_hovered = action is not None and self.add_widget(name or text, Widget(box, action))
        if colour := hover_colour if is_hovered or is_selected else colour:
            canvas.draw_rounded_rect(box, colour, 6)
        text_colour = ACCENT if is_selected else text_colour if action else DISABLED_COLOUR
        canvas.draw_text(
            text, box.center, size, text_colour, font_style, "center", max_width=box.w - 6
        )

    def draw_toolbar(self, actions: Mapping[str, Callable[[], object]], right: int) -> int:
        """Draw buttons in the top bar, leftward from `right`. Return the x at which they end."""
        for text, action in actions.items():
            box = Box(0, 13, self.app.canvas.measure_text(text).w + 30, 34).move_to(right=right)
            self.draw_button(text, box, action)
            right = box.x - 8
        return right

    def draw_field(
        self, name: str, box: Box, text: str, on_commit: Callable[[str], object]
    ) -> None:
        """Draw a text field. `on_commit` receives the text when an edit ends."""
        canvas, is_hovered = self.app.canvas, self.add_widget(name, Widget(box, on_commit, text))
        canvas.draw_rounded_rect(box, MUTED if is_hovered else LINE, 5)
        canvas.draw_rounded_rect(box.inflate(-2, -2), BACKGROUND, 4)
        canvas.draw_text(text, (box.x + 7, box.centery), 13, anchor="midleft", max_width=box.w - 10)

    def draw_slider(
        self,
        name: str,
        box: Box,
        value: float,
        maximum: float,
        on_change: Callable[[float], object],
    ) -> None:
        """Draw a slider from 0 to `maximum`. `on_change` receives each value during a drag."""
        travel = box.w - SLIDER_THUMB_WIDTH

        def handle_drag(pointer: pygame.Vector2) -> None:
            fraction = (pointer.x - box.x - SLIDER_THUMB_WIDTH / 2) / travel
            on_change(clamp(fraction, 0.0, 1.0) * maximum)

        is_hovered = self.add_widget(name, Widget(box, handle_drag, is_draggable=True))
        thumb = box.move_to(width=SLIDER_THUMB_WIDTH, x=box.x + round(travel * value / maximum))
        self.app.canvas.draw_rounded_rect(box, BACKGROUND, 6)
        self.app.canvas.draw_rounded_rect(
            thumb, _APPEARANCES["main"].hover_colour if is_hovered else ACCENT, 6
        )

    def iter_rows(
        self, name: str, box: Box, row_count: int, row_height: int
    ) -> Iterator[tuple[int, Box]]:
        """Yield the index and the box of each visible row of a scrolling list."""
        with self.open_scroll_area(name, box, row_count * row_height) as top:
            end = min((box.bottom - top) // row_height + 1, row_count)
            for index in range((box.y - top) // row_height, end):
                y = top + index * row_height
                yield index, Box(box.x, y, box.w - SCROLL_BAR_WIDTH, row_height - 2)

    def draw_row(self, name: str, box: Box, action: Callable[[], object], is_selected: bool) -> str:
        """Draw the background of a list's row. Return the colour for its text."""
        if self.add_widget(name, Widget(box, action)) or is_selected:
            self.app.canvas.draw_rounded_rect(box, LINE if is_selected else RAISED, 6)
        return ACCENT if is_selected else TEXT

    def draw_list[T](
        self,
        name: str,
        box: Box,
        options: Mapping[str, T],
        on_select: Callable[[T], object],
        selected_text: str | None = None,
    ) -> None:
        """Draw a scrolling list of `options`, whose rows are named "`name`: text"."""
        canvas, texts = self.app.canvas, list(options)
        canvas.draw_rounded_rect(box, BACKGROUND, 6)
        rows_box = Box(box.x + 4, box.y + 4, box.w - 4, box.h - 6)
        for index, row in self.iter_rows(name, rows_box, len(texts), LIST_ROW_HEIGHT):
            text = texts[index]
            action = partial(on_select, options[text])
            colour = self.draw_row(f"{name}: {text}", row, action, text == selected_text)
            canvas.draw_text(
                text, row.move(8, 0).midleft, 14, colour, anchor="midleft", max_width=row.w - 12
            )

    def draw_lines(self, name: str, box: Box, lines: Sequence[str]) -> None:
        """Draw scrolling `lines` of text."""
        canvas = self.app.canvas
        canvas.draw_rounded_rect(box, BACKGROUND, 6)
        for index, row in self.iter_rows(name, box.inflate(0, -12), len(lines), 22):
            canvas.draw_text(lines[index], (row.x + 12, row.y), 13, max_width=row.w - 20)

    def draw_drop_down[T](
        self,
        name: str,
        box: Box,
        options: Mapping[str, T],
        selected: T,
        on_select: Callable[[T], object],
    ) -> None:
        """Draw the `selected` one of `options`. A click opens the list of them, over the screen."""
        canvas = self.app.canvas
        text = next(text for text, value in options.items() if value == selected)
        self.draw_button("", box, partial(self._set_open_drop_down, name), name=name)
        canvas.draw_text(text, box.move(10, 0).midleft, anchor="midleft", max_width=box.w - 40)
        corners = [(box.right - 16 + x, box.centery + y) for x, y in ((-5, -2), (5, -2), (0, 3))]
        pygame.draw.polygon(
            canvas.surface, TEXT, [(x * canvas.scale, y * canvas.scale) for x, y in corners]
        )

        def draw_popup() -> None:
            self.widgets.clear()  # the list is modal, and a click outside it closes it
            self.add_widget("outside", Widget(canvas.area, partial(self._set_open_drop_down, None)))
            height = min(len(options) * LIST_ROW_HEIGHT + 6, canvas.area.bottom - box.bottom - 10)
            popup = Box(box.x, box.bottom + 2, box.w, height)
            canvas.draw_rounded_rect(popup.inflate(2, 2), LINE, 7)
            self.draw_list(name, popup, options, select_and_close, text)

        def select_and_close(value: T) -> None:
            self._open_drop_down = None
            on_select(value)

        if self._open_drop_down == name:
            self._draw_popup = draw_popup

    def _set_open_drop_down(self, name: str | None) -> None:
        self._open_drop_down = name
