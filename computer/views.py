"""The displays' contents as plain data, which is the same in a live flight and in a replay."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class TerminalView(NamedTuple):
    """A computer's terminal, or a monitor."""

    name: str
    # For each row: its text, its text colours and its background colours. Each cell has one
    # Latin-1 character, and for each colour a hexadecimal digit that indexes `palette`.
    rows: Sequence[Sequence[str]]
    palette: Sequence[int]  # 0xRRGGBB
    cursor: Sequence[int] | None  # column and row from 0, while it blinks


class ModuleView(NamedTuple):
    """A module of a panel."""

    name: str
    panel: str
    kind: str  # toggle, knob, button or screen
    box: Sequence[int]  # left, top, width and height, in the panel's cells
    value: float  # 0 or 1; a knob's angle in degrees; whether a screen is visible
    limit_deg: float = 0.0
    label: str = ""
    # A screen's rows: its text, then each cell's colour, then its background or None.
    rows: Sequence[Sequence[Any]] = ()
    shapes: Sequence[dict[str, Any]] = ()  # with the keys of `drawShapes`, lowest first


class Displays(NamedTuple):
    """Everything that a craft's computers show at one moment."""

    terminals: list[TerminalView]
    modules: list[ModuleView]
