"""Output shared by the commands: `--json`, and aligned columns of text."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def print_json(result: Any) -> None:
    """Print `result` as indented JSON."""
    print(json.dumps(result, indent=2))


def print_columns(rows: Iterable[Sequence[str]], indent: str = "  ") -> None:
    """Print `rows` with left-aligned columns, each line starting with `indent`."""
    table = list(rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(indent + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def format_channel_value(value: Any) -> str:
    """Format a boolean as yes or no, and a float to three decimal places."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{round(value, 3) + 0.0:.10g}" if isinstance(value, float) else str(value)


def format_cell(value: Any) -> str:
    """Format a float to about five significant digits, and None as a dash."""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{round(value, 9) + 0.0:.5g}"
    return "-" if value is None else str(value)


def print_table(rows: Iterable[Iterable[Any]]) -> None:
    """Print `rows` as columns, with each cell formatted by `format_cell`."""
    print_columns([format_cell(cell) for cell in row] for row in rows)


def print_endnotes(notes: Iterable[str], written_paths: Iterable[object]) -> None:
    """Print each of `notes`, then each of `written_paths` that is set."""
    for note in notes:
        print(f"note  {note}")
    for path in filter(None, written_paths):
        print(f"wrote {path}")
