"""The style and helpers that study plots share. matplotlib is imported only to draw."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure

from ..fileio.files import Source
from . import drawing as pages

# Okabe and Ito's colours, which colour-blind readers can distinguish.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"]
_STYLE: dict[Any, Any] = {
    "figure.constrained_layout.use": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "lines.linewidth": 1.3,
    "legend.fontsize": 8,
    "legend.frameon": False,
}


def check_plot_path(path: Source | None) -> None:
    """Raise InputError if `path` is set and its suffix is not a supported image format."""
    if path:
        pages.validate_image_path(Path(path))


@contextmanager
def open_styled_figure(path: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    """Yield a figure of the given size in inches, and save it to `path` on exit."""
    with rc_context(_STYLE), pages.open_figure(path, width_in, height_in) as figure:
        yield figure


def format_label(text: object) -> str:
    """Return `text` as a printable label of at most 70 characters.

    A leading underscore is preceded by a space, since matplotlib omits such labels from legends.
    """
    label = "".join(character if character.isprintable() else " " for character in str(text)[:200])
    return (label if len(label) <= 70 else f"{label[:69]}…").replace("_", " _", label[:1] == "_")
