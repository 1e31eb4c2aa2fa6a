"""What the study commands share: options, `--list` and the progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from .output import print_json, print_table
lazy from ..engine.errors import InputError
lazy from ..lab.scenario import load_scenario
lazy from ..lab.scenarios.lua_numbers import list_lua_numbers

ScenarioName = Annotated[str, typer.Argument(help="A TOML file, or a bundled name.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change the scenario, aircraft.*, edit.*, world.* or lua.*",
    ),
]
Plot = Annotated[Path | None, typer.Option(help="Draw it here, as PNG or SVG.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Processes; by default, up to one a core.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Fly on a Dask cluster.")]
ListNumbers = Annotated[bool, typer.Option("--list", help="List the Lua program's numbers.")]
ColumnMap = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="CHANNEL=HEADING[*SCALE]", help="Read a column of any CSV."),
]
Nose = Annotated[
    str | None,
    typer.Option(help="For the game's log: the direction that the craft was built facing."),
]


def print_lua_numbers(scenario: str, settings: list[str], as_json: bool) -> None:
    """Print the key, value and location of each number in the programs of `scenario`."""
    loaded_scenario = load_scenario(scenario, settings)
    if not loaded_scenario.programs:
        raise InputError(
            f"{loaded_scenario.origin}: has no program; add one, as --set program=FILE"
        )
    rows = [
        {"key": f"lua.{name}", "value": number.value, "place": f"{number.file}:{number.line}"}
        for name, number in list_lua_numbers(loaded_scenario.programs).items()
    ]
    if as_json:
        print_json(rows)
    else:
        print_table([row["key"], f"{row['value']:.12g}", row["place"]] for row in rows)


@contextmanager
def open_progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback that updates a progress bar, or None if stderr is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return

    columns = BarColumn(), MofNCompleteColumn(), "flights", TimeRemainingColumn()
    # The filter on sys.stderr would replace the bar's escape sequences.
    bar = Progress(*columns, console=Console(file=sys.__stderr__), transient=True)
    task = bar.add_task("", total=None)

    def update_progress(completed_count: int, total_count: int) -> None:
        bar.update(task, completed=completed_count, total=total_count)
        bar.start()  # not earlier, or it would draw over an overwrite prompt

    try:
        yield update_progress
    finally:
        bar.stop()
