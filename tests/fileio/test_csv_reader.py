"""The table reader's column cache."""

import pytest

from trimtab.engine.errors import InputError
from trimtab.fileio.csv_reader import open_table
from trimtab.fileio.table_scanner import BLOCK_ROWS


def test_failed_load_caches_no_partial_column(tmp_path):
    path, row_count = tmp_path / "log.csv", BLOCK_ROWS + 10
    rows = (f"{index},{'x' if index == BLOCK_ROWS + 1 else 1}\n" for index in range(row_count))
    path.write_text("time,voltage\n" + "".join(rows))
    table = open_table(path, lambda headings: headings[0].name == "time", "time")
    for _ in range(2):
        with pytest.raises(InputError, match=f"line {BLOCK_ROWS + 3}: voltage: 'x'"):
            table.load_columns([0, 1])
    assert table.row_count == row_count
    assert table.read_column(0).tolist() == list(range(row_count))
