"""`trimtab tune`."""

from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from . import study_options
from .output import AsJson, format_cell, print_endnotes, print_json, print_table
lazy from ..fileio.atomic_write import is_being_written
lazy from ..lab.scenario import Scenario, load_scenario
lazy from ..lab.study import tuning
lazy from ..lab.study.program_copy import is_one_file
lazy from ..lab.study.tuning import Tuning


def handle_tune(
    scenario: study_options.ScenarioName,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY[=LOW..HIGH]", help="A number to adjust.")
    ] = None,
    cost: Annotated[
        list[str] | None, typer.Option(help="Such as hold:altitude_m=200 or 0.1*travel:pitch_deg.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="How many; 3 if it is gusty, else 1.")
    ] = None,
    loads: Annotated[
        list[float] | None,
        typer.Option("--load", metavar="KG", help="A payload to fly with; 0 is none."),
    ] = None,
    trials: Annotated[int | None, typer.Option(min=5, help="Sets of values to try.")] = None,
    seed: Annotated[int, typer.Option(help="Of the search.")] = 0,
    settings: study_options.Settings = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="For the program's copy; by default NAME-tuned."),
    ] = None,
    plot: study_options.Plot = None,
    workers: study_options.Workers = None,
    scheduler: study_options.Scheduler = None,
    list_numbers: study_options.ListNumbers = False,
    as_json: AsJson = False,
) -> None:
    """Find the values that lower a scenario's cost, and write a tuned copy of its program."""
    if list_numbers:
        study_options.print_lua_numbers(scenario, settings or [], as_json)
        return

    if any(key.strip().lower().startswith("lua.") for key in vary or ()) and not output:
        output, plot_path = _find_unused_output_paths(load_scenario(scenario, settings or ()))
        plot = plot or plot_path
    with study_options.open_progress_bar() as progress:
        result = tuning.tune(
            scenario,
            vary or (),
            cost or (),
            settings=settings or (),
            seeds=seeds,
            loads_kg=loads or (),
            trials=trials,
            seed=seed,
            output=output,
            plot=plot,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        print_json(asdict(result))
    else:
        _print_tuning(result)
    raise typer.Exit(0 if result.passed else 1)


def _find_unused_output_paths(scenario: Scenario) -> tuple[Path, Path]:
    """Return unused paths in the working directory for the tuned program and its plot."""
    stem = next((program.path.resolve().stem for program in scenario.programs.values()), "program")
    names = (f"{stem}-tuned{f'-{number}' if number > 1 else ''}" for number in count(1))
    pairs = ((Path(name + ".lua" * is_one_file(scenario)), Path(f"{name}.png")) for name in names)
    return next(
        pair for pair in pairs if not any(path.exists() or is_being_written(path) for path in pair)
    )


def _print_tuning(result: Tuning) -> None:
    before, after = result.before, result.after
    cases_text = f", over {result.cases} cases of seed and load" if result.cases > 1 else ""
    print(f"{result.flights:,} flights{cases_text}")
    print_table(
        [
            ["", "before", "after"],
            *(
                [key, result.original[key], value and f"{value:.12g}"]
                for key, value in result.values.items()
            ),
            ["cost", before.failure or before.cost, after.failure or after.cost],
            *([name, before.metrics[name], value] for name, value in after.metrics.items()),
        ]
    )
    for check in result.checks:
        detail = check.score.failure or f"the cost is {format_cell(check.score.cost)}"
        print(f"{'ok  ' if check.survived else 'FAIL'}  with {check.name}, {detail}")
    print_endnotes(result.notes, result.written)
