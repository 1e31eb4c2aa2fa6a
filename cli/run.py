"""`trimtab run`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .output import (
    AsJson,
    format_cell,
    format_channel_value,
    print_columns,
    print_endnotes,
    print_json,
)
from .study_options import Plot, Settings
lazy from ..lab.scenario import load_scenario
lazy from ..lab.scenarios.runner import run_scenario

DEFAULT_SCENARIO = "circuit"
MAX_TERMINAL_LINES = 40
_SUMMARY_CHANNELS = (
    "altitude_m",
    "airspeed_mps",
    "climb_mps",
    "heading_deg",
    "on_ground",
    "crashed",
)


def handle_run(
    scenario: Annotated[
        str, typer.Argument(help="A TOML file, or a bundled name.")
    ] = DEFAULT_SCENARIO,
    record: Annotated[Path | None, typer.Option(help="Write a recording here.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write every channel here.")] = None,
    program: Annotated[
        str | None, typer.Option(help="A Lua file or a computer's directory, in place of its own.")
    ] = None,
    flight_log: Annotated[
        Path | None, typer.Option(help="Write the game's flight-recorder CSV here.")
    ] = None,
    save_disk: Annotated[
        Path | None,
        typer.Option(help="Put the files that the program wrote in this new directory."),
    ] = None,
    plot: Plot = None,
    settings: Settings = None,
    rate: Annotated[float, typer.Option(help="Samples a second, in the files.")] = 10.0,
    as_json: AsJson = False,
) -> None:
    """Fly a scenario with no window, and check its expectations."""
    program_settings = [f"program={json.dumps(program, ensure_ascii=False)}"] if program else []
    loaded_scenario = load_scenario(scenario, [*program_settings, *(settings or ())])
    result = run_scenario(loaded_scenario, (), record, csv, rate, flight_log, save_disk, plot)
    if not as_json:
        _print_terminal(result.terminal or [], result.screen or [])
    for problem in filter(None, (result.failure, *(result.program_errors or ()))):
        typer.echo(f"error: {problem}", err=True)
    for note in result.program_notes or ():
        typer.echo(f"note: {note}", err=True)
    if as_json:
        print_json(asdict(result))
    else:
        duration_text = "" if result.failure else f", after {result.final['time_s']:g} s"
        aircraft_name, world_name = loaded_scenario.aircraft.file.name, loaded_scenario.world.name
        print(f"{loaded_scenario.origin}: {aircraft_name} in {world_name}{duration_text}")
        if not result.failure:
            summary = [
                (name, format_channel_value(result.final[name])) for name in _SUMMARY_CHANNELS
            ]
            print_columns(
                [*summary, *((name, format_cell(value)) for name, value in result.metrics.items())]
            )
        for index, fired_s in enumerate(result.events_s):
            if fired_s is None:
                print(f"note  event[{index}] never happened")
        if result.mishap:
            print(f"FAIL  {result.mishap}, which no `expect` allows")
        for check in result.expectations:
            print(f"{'ok  ' if check.passed else 'FAIL'}  {check.message}")
        print_endnotes((), (record, csv, flight_log, save_disk, plot))
        print("passed" if result.passed else "failed")
    raise typer.Exit(0 if result.passed else 1)


def _print_terminal(printed_lines: list[str], screen_lines: list[str]) -> None:
    """Print a program's last output lines, or its final screen if it printed none."""
    if len(printed_lines) > MAX_TERMINAL_LINES:
        print(f"| ({len(printed_lines) - MAX_TERMINAL_LINES} earlier lines are in --json)")
    for line in printed_lines[-MAX_TERMINAL_LINES:] or (screen_lines if any(screen_lines) else []):
        print(f"| {line}")
