"""The dialog that compares and restores the versions of an aircraft."""

from functools import partial
from typing import TYPE_CHECKING

from ...aircraft.workshop.changes import describe_differences
from ...aircraft.workshop.history import Version
from ..draw.canvas import ACCENT, MUTED, TEXT, Box, Canvas
from ..ui.dialogs import ActionDialog
from .status_bar import get_figure_text, get_trend_colour

if TYPE_CHECKING:
    from .editor import Editor


class HistoryDialog(ActionDialog):
    """Compares one version with another, or with the draft."""

    size = (1040, 620)

    def __init__(self, editor: Editor) -> None:
        super().__init__(
            editor.app,
            "History",
            {"Restore": lambda: editor.restore_version(self.selected_version)},
        )
        self._checker, self._draft = (
            editor.checker,
            Version.create_now("The draft", editor.draft.aircraft),
        )
        self._versions = [self._draft, *reversed(editor.draft.history.versions)]
        differing_versions = (
            version for version in self._versions if version.aircraft != self._draft.aircraft
        )
        self._compare_versions(next(differing_versions, self._versions[1]), self._draft)

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the version list, both versions' figures and their differences."""
        super().draw_contents(canvas)
        dialog_box = self.box
        list_box = Box(dialog_box.x + 28, dialog_box.y + 68, 330, dialog_box.h - 96)
        for index, box in self.iter_rows("versions", list_box, len(self._versions), 52):
            version = self._versions[index]
            select_version = partial(self._compare_versions, version, self.compared_version)
            text_colour = self.draw_row(
                f"version {index}", box, select_version, version is self.selected_version
            )
            canvas.draw_text(
                version.name,
                (box.x + 12, box.y + 6),
                14,
                text_colour,
                "bold",
                max_width=box.w - 110,
            )
            canvas.draw_text(version.time if index else "now", (box.x + 12, box.y + 27), 12, MUTED)
            compare_with_version = partial(self._compare_versions, self.selected_version, version)
            button_box = Box(box.right - 84, box.y + 11, 74, 28)
            self.draw_button(
                "Against",
                button_box,
                compare_with_version,
                "small",
                f"against {index}",
                version is self.compared_version,
            )
        x, y = list_box.right + 20, list_box.y
        for column, version in enumerate((self.selected_version, self.compared_version)):
            text_colour = TEXT if column else ACCENT
            canvas.draw_text(
                version.name, (x + 170 + 230 * column, y), 14, text_colour, "bold", max_width=210
            )
        y = self._draw_figures(canvas, x, y + 28)
        canvas.draw_heading("From the first to the second", (x, y + 8))
        box = Box(x, y + 30, dialog_box.right - 28 - x, dialog_box.bottom - 104 - y)
        self.draw_lines("differences", box, self.differences)

    def _compare_versions(self, selected_version: Version, compared_version: Version) -> None:
        self.selected_version, self.compared_version = selected_version, compared_version
        self.differences = describe_differences(
            selected_version.aircraft, compared_version.aircraft
        ) or ["They are the same."]

    def _draw_figures(self, canvas: Canvas, x: int, y: int) -> int:
        selected, compared = self._checker.request_results(
            self.selected_version.aircraft, self.compared_version.aircraft
        )
        if not (selected and compared):
            return canvas.draw_text("Checking…", (x, y), 13, MUTED).y + 220
        rows = {"Verdict": [(result.verdict, TEXT) for result in (selected, compared)]}
        for label in selected.figures | compared.figures:
            selected_figure, compared_figure = (
                selected.figures.get(label),
                compared.figures.get(label),
            )
            rows[label] = [
                (get_figure_text(selected_figure), TEXT),
                (
                    get_figure_text(compared_figure),
                    get_trend_colour(compared_figure, selected_figure),
                ),
            ]
        for label, cells in rows.items():
            canvas.draw_text(label, (x, y), 13, MUTED)
            for column, (text, colour) in enumerate(cells):
                canvas.draw_text(text, (x + 170 + 230 * column, y), 13, colour)
            y += 21
        return y
