"""Plotting helpers for the card and the tunnel. matplotlib is imported only to draw."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from matplotlib import rc_context
lazy from matplotlib.axis import Axis
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text
lazy from matplotlib.ticker import FixedFormatter, FuncFormatter

from ..engine.errors import InputError
from ..engine.text import replace_control_characters
from ..fileio.atomic_write import write_atomically

IMAGE_SUFFIXES = (".png", ".svg", ".pdf")
INK, GREY, BLUE = "#1d2530", "#7b8490", "#2f6fb3"
RED, AMBER, GREEN = "#c8372d", "#b87400", "#23803f"


def validate_image_path(path: Path) -> None:
    """Raise InputError unless the suffix of `path` is one of `IMAGE_SUFFIXES`."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"{path}: an image's name should end in {', '.join(IMAGE_SUFFIXES)}")


@contextmanager
def open_figure(path: Path, width_in: float, height_in: float) -> Iterator[Any]:
    """Yield a figure, and then save it atomically to `path`.

    Its text is never parsed as a formula.
    """
    validate_image_path(path)

    style: Any = {"text.parse_math": False, "text.color": INK, "font.size": 9}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure = Figure((width_in, height_in), dpi=100)
        yield figure
        _sanitize_labels(figure)
        with write_atomically(path) as temporary_path:
            figure.savefig(temporary_path, format=path.suffix[1:].lower())


def _sanitize_labels(figure: Any) -> None:
    """Replace the control characters in `figure`, which fonts lack and which make SVG malformed."""
    for text in figure.findobj(Text):
        text.set_text(replace_control_characters(text.get_text()))
    for axis in figure.findobj(Axis):  # tick labels are generated again when they are drawn
        if isinstance(formatter := axis.get_major_formatter(), FixedFormatter | FuncFormatter):
            axis.set_major_formatter(
                lambda value, index, formatter=formatter: replace_control_characters(
                    formatter(value, index)
                )
            )


def style_axes(axes: Any, x_label: str) -> None:
    """Apply the common grid and spine style to `axes`, and set its `x_label`."""
    axes.set_xlabel(x_label, color=GREY)
    axes.grid(color="#e6e8eb")
    axes.set_axisbelow(True)
    axes.locator_params(nbins=5)
    axes.spines[["top", "right"]].set_visible(False)
