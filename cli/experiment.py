"""`trimtab experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from . import study_options
from .output import AsJson, print_endnotes, print_json, print_table
lazy from ..lab.study import experiments


def handle_experiment(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list them.")] = None,
    aircraft: Annotated[list[str] | None, typer.Argument(help="Names or files.")] = None,
    settings: study_options.Settings = None,
    csv: Annotated[Path | None, typer.Option(help="Write the table here.")] = None,
    plot: study_options.Plot = None,
    as_json: AsJson = False,
) -> None:
    """Fly a standard manoeuvre with each aircraft, and compare them."""
    if name is None:
        descriptions = {
            name: manoeuvre.description for name, manoeuvre in experiments.MANOEUVRES.items()
        }
        print_json(descriptions) if as_json else print_table(descriptions.items())
        return
    results = experiments.experiment(
        name, aircraft or (), settings=settings or (), csv=csv, plot=plot
    )
    flown_results = [result for result in results if result.log]
    if as_json:
        print_json(
            [
                {
                    "aircraft": result.aircraft,
                    "ended": result.ended,
                    "passed": not result.problems,
                    **result.figures,
                }
                for result in results
            ]
        )
    else:
        rows = [
            [name, *(result.aircraft for result in flown_results)],
            ["ended", *(result.ended for result in flown_results)],
        ]
        rows += [
            [figure_name, *(result.figures.get(figure_name) for result in flown_results)]
            for figure_name in experiments.list_figure_names(flown_results)
        ]
        print_table(rows if flown_results else [])
        refusals = (f"{result.aircraft} was {result.ended}" for result in results if not result.log)
        failures = (
            f"{result.aircraft} failed: {'; '.join(result.problems)}"
            for result in flown_results
            if result.problems
        )
        print_endnotes([*refusals, *failures], (csv, flown_results and plot))
    raise typer.Exit(1 if any(result.problems for result in results) else 0)
