"""The panels in the dock, right of the views. To add one, subclass Panel and list it in PANELS."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pygame

from ...components.channels import CHANNELS
from ..draw import forces
from ..draw.canvas import ACCENT, BACKGROUND, INFO, LINE, MUTED, PANEL, SUCCESS, Box, Canvas
from ..draw.shapes_2d import ShapeBatch
from ..session.trace import MAX_LINE_POINTS, SPAN_S
from ..ui.menus import ListDialog

if TYPE_CHECKING:
    from .viewer import Viewer


class Panel:
    """A section of the dock. Panels with a `height` of 0 divide the remaining height equally."""

    title = ""
    width = 290
    height = 0

    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.box = viewer, Box()

    def on_open(self) -> None:
        """Respond to being opened as a page, which fills the dock."""

    def on_blur(self) -> None:
        """Release the keyboard focus, because the page was closed or covered."""

    def update_state(self, dt_s: float) -> None:
        """Advance by `dt_s`. Called once per frame while the panel is visible."""

    def should_capture_key(self, event: pygame.Event) -> bool:
        """Return whether the key of `event` is text input, and must not control the aircraft."""
        return False

    def handle_event(self, event: pygame.Event) -> bool:
        """Return whether `event` was consumed, which stops its propagation."""
        return False

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the panel inside `box`."""
        raise NotImplementedError


class ForcesPanel(Panel):
    """The legend of the force diagram."""

    title, height = "Forces", forces.LEGEND_HEIGHT

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the diagram's mode and legend."""
        viewer, by_part = self.viewer, self.viewer.app.settings.forces == "parts"
        canvas.draw_heading(
            "Part by part" if by_part else "Grouped", (self.box.right, self.box.y - 22), "topright"
        )
        if viewer.diagram:
            forces.draw_legend(canvas, self.box, viewer.diagram, viewer.scale_n, by_part)


class ChartsPanel(Panel):
    """Time-series charts of the channels in `settings.charts`."""

    title = f"Last {SPAN_S:g} s · click a chart to change it"

    def handle_event(self, event: pygame.Event) -> bool:
        """Open the channel list if a chart was clicked. Return whether one was."""
        app = self.viewer.app
        if event.type != pygame.MOUSEBUTTONDOWN or event.button != pygame.BUTTON_LEFT:
            return False
        for chart_index, box in enumerate(self._compute_chart_boxes()):
            if app.canvas.to_pixels(box).collidepoint(event.pos):

                def set_channel(name: str, index: int = chart_index) -> None:
                    app.settings.charts[index] = name

                names = {name: name for name in self.viewer.frame_state.state}
                app.push(ListDialog(app, "Chart a channel", names, set_channel))
                return True
        return False

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw each chart with its current value and its range."""
        frame_state, lines = self.viewer.frame_state, []
        now_s = frame_state.state["time_s"]
        for name, box in zip(
            self.viewer.app.settings.charts, self._compute_chart_boxes(), strict=True
        ):
            canvas.draw_rounded_rect(box, BACKGROUND, 5)
            canvas.draw_text(name, (box.x + 8, box.y + 3), 12, MUTED)
            if name not in frame_state.state or name not in frame_state.trace:
                canvas.draw_text("not on this aircraft", box.center, 12, MUTED, anchor="center")
                continue
            value_text = f"{forces.format_force(frame_state.state[name])} {CHANNELS[name].unit}"
            canvas.draw_text(
                value_text, (box.right - 8, box.y + 3), 12, style="bold", anchor="topright"
            )
            stride = len(frame_state.trace[name]) // MAX_LINE_POINTS + 1
            values, times_s = (
                frame_state.trace[name][::stride],
                frame_state.trace["time_s"][::stride],
            )
            if len(values) < 2 or box.h < 40 or not np.isfinite(values).all():
                continue
            low, high = values.min(), values.max()
            canvas.draw_text(forces.format_force(high), (box.x + 8, box.y + 19), 10, MUTED)
            canvas.draw_text(
                forces.format_force(low),
                (box.x + 8, box.bottom - 3),
                10,
                MUTED,
                anchor="bottomleft",
            )
            fractions = (values - (low + high) / 2) / max(high - low, 0.02) + 0.5
            x = box.w - 6 + (times_s - now_s) / SPAN_S * (box.w - 46)
            lines.append(x + 1j * (box.bottom - self.box.y - 7 - fractions * (box.h - 31)))
        with ShapeBatch(canvas, self.box) as batch:
            for line, colour in zip(lines, (INFO, ACCENT, SUCCESS, "#ff8ad8"), strict=False):
                batch.add_polyline(line, 1.6, colour)

    def _compute_chart_boxes(self) -> list[Box]:
        box, chart_count = self.box, len(self.viewer.app.settings.charts)
        step = min((box.h + 6) // max(chart_count, 1), 150)
        return [Box(box.x, box.y + step * row, box.w, step - 6) for row in range(chart_count)]


PANELS: dict[str, type[Panel]] = {"forces": ForcesPanel, "charts": ChartsPanel}


def draw_dock(canvas: Canvas, dock: Box, panels: Sequence[Panel]) -> None:
    """Lay out and draw `panels` from top to bottom inside `dock`."""
    canvas.fill_rect(dock, PANEL)
    flexible_count = sum(not panel.height for panel in panels)
    remaining_height, y = dock.h - sum(panel.height + 44 for panel in panels), 0
    for panel in panels:
        height = panel.height or max(remaining_height // flexible_count, 0)
        canvas.fill_rect(Box(dock.x, y, dock.w, 1), LINE)
        canvas.draw_heading(panel.title, (dock.x + 14, y + 12))
        panel.box = Box(dock.x + 14, y + 34, dock.w - 28, height)
        panel.draw_contents(canvas)
        y += height + 44
