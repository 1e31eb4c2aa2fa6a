"""`trimtab sweep`."""

from collections import Counter
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from . import study_options
from .output import AsJson, print_endnotes, print_json, print_table
lazy from ..lab.scenario import Scenario
lazy from ..lab.study.sweeps import Sweep
lazy from ..sandbox.app import App
lazy from ..sandbox.launch import WindowOptions, open_window
lazy from ..sandbox.screens.flight import FlightScreen
lazy from ..sandbox.session.flight_setup import FlightSetup
lazy from ..sandbox.ui.screen import Screen

_INTERRUPTED_EXIT_CODE = 130


def handle_sweep(
    scenario: study_options.ScenarioName,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUES", help="1,2,3 or LOW..HIGH or LOW..HIGH:POINTS[:log]"),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric", help="Such as max:altitude_m or rms:altitude_m=200. The first ranks."
        ),
    ] = None,
    highest: Annotated[bool, typer.Option("--highest", help="Rank the highest first.")] = False,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Random runs, in place of a grid.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the random samples.")] = 0,
    settings: study_options.Settings = None,
    top: Annotated[int, typer.Option(min=0, help="Rows to print.")] = 20,
    csv: Annotated[Path | None, typer.Option(help="Write every run here.")] = None,
    plot: study_options.Plot = None,
    open_run: Annotated[
        int | None, typer.Option("--open", metavar="RUN", help="Watch this run in the window.")
    ] = None,
    screenshot: Annotated[
        Path | None, typer.Option(help="With --open, save one frame instead.")
    ] = None,
    journal: Annotated[
        Path | None, typer.Option(help="Keep finished runs here, not in the cache.")
    ] = None,
    workers: study_options.Workers = None,
    scheduler: study_options.Scheduler = None,
    list_numbers: study_options.ListNumbers = False,
    as_json: AsJson = False,
) -> None:
    """Fly a scenario over many values, and rank the runs. Run it again to resume."""
    if list_numbers:
        study_options.print_lua_numbers(scenario, settings or [], as_json)
        return

    study = Sweep(scenario, vary or (), metrics or (), settings or (), samples, seed)
    if open_run is not None:
        _open_run(study.make_scenario(open_run), screenshot)
        return
    try:
        with study_options.open_progress_bar() as progress:
            study.run_all(csv, plot, journal, workers, scheduler, progress)
    except KeyboardInterrupt:
        saved_text = f"{len(study.results):,} of {len(study):,} runs are kept"
        typer.echo(f"interrupted: {saved_text}; run the same command to resume", err=True)
        raise typer.Exit(_INTERRUPTED_EXIT_CODE) from None
    counts = Counter(result.status for result in study.results.values())
    if as_json:
        rows = [asdict(row) for row in study.ranked(highest=highest)]
        print_json({"runs": len(study), "resumed": study.resumed, "rows": rows})
    else:
        _print_ranking(study, counts, highest, top)
        print_endnotes((), (csv, plot))
    raise typer.Exit(1 if counts["failed"] == len(study) else 0)


def _print_ranking(study: Sweep, counts: Counter, highest: bool, row_count: int) -> None:
    summary = [f"{len(study):,} runs"]
    counts_by_label = {
        "from before": study.resumed,
        "missed an expectation": counts["missed"],
        "failed": counts["failed"],
    }
    summary += [
        f"{run_count:,} {label}" for label, run_count in counts_by_label.items() if run_count
    ]
    order = f"{'highest' if highest else 'lowest'} {study.metrics[0]} first"
    print(f"{study.template.origin}: {', '.join(summary)}; {order}")
    displayed_rows = list(islice(study.ranked(highest=highest), row_count))
    if counts["failed"] and not any(row.status == "failed" for row in displayed_rows):
        displayed_rows.append(next(row for row in study if row.status == "failed"))
    rows = (
        [row.run, *row.values.values(), *row.metrics.values(), row.reason[:160]]
        for row in displayed_rows
    )
    print_table([["run", *study.keys, *study.metrics, ""], *rows])
    if len(study) > len(displayed_rows):
        print(f"  and {len(study) - len(displayed_rows):,} more, which --csv or --top would give")


def _open_run(scenario: Scenario, screenshot: Path | None) -> None:

    def create_screen(app: App) -> Screen:
        return FlightScreen(app, FlightSetup.from_scenario(scenario))

    open_window(create_screen, WindowOptions(screenshot=screenshot), scenario.paths)
