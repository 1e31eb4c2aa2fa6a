"""Writes tables that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..engine.text import replace_control_characters
from .atomic_write import write_atomically


def write_csv_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]], sources: Iterable[Path] = ()
) -> None:
    """Write a CSV file at `path`, which must not be one of `sources`."""
    with (
        write_atomically(path, sources) as temporary_path,
        temporary_path.open("w", newline="", encoding="utf-8") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_escape_cell, header))
        writer.writerows(map(_escape_cell, row) for row in rows)


def _escape_cell(value: Any) -> Any:
    """Prefix text with an apostrophe if a spreadsheet could read it as a formula, number
    or date.
    """
    if value is None or isinstance(value, int | float):
        return value
    text = replace_control_characters(str(value))
    return text if not text or text[0].isalpha() else f"'{text}"
