"""The commands that read flights: `plot` and `compare`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..engine.errors import InputError
from . import study_options
from .output import AsJson, print_endnotes, print_json, print_table
lazy from ..aircraft.edits import parse_setting
lazy from ..lab.logs import comparison, plots
lazy from ..lab.logs.comparison import Comparison
lazy from ..lab.logs.log import open_logs
lazy from ..lab.study import fitting
lazy from ..lab.study.fitting import Fit


def handle_plot(
    flights: Annotated[list[Path], typer.Argument(help="Recordings or CSV files, to be overlaid.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="PNG or SVG; by default, FLIGHT.png here.")
    ] = None,
    panels: Annotated[
        list[str] | None,
        typer.Option("--panel", help="Such as track, forces or voltage; or a channel."),
    ] = None,
    columns: study_options.ColumnMap = None,
    nose: study_options.Nose = None,
    as_json: AsJson = False,
) -> None:
    """Draw flights: track, height, speed, attitude, controls, forces, battery and more."""
    logs = open_logs(flights, columns or (), nose, plots.get_panel_channels(panels or ()))
    output = output or Path(f"{flights[0].stem}.png")
    drawn_panels = plots.plot(logs, output, panels or ())
    notes = [f"{log.name}: {note}" for log in logs for note in log.notes]
    if as_json:
        print_json({"output": str(output), "panels": drawn_panels, "notes": notes})
    else:
        print_endnotes(notes, [output])


def handle_compare(
    first: Annotated[Path, typer.Argument(help="A recording or a CSV file.")],
    second: Annotated[
        str, typer.Argument(help="Another; or, with --fit, an aircraft or scenario.")
    ],
    channels: Annotated[list[str] | None, typer.Option("--channel", help="Only these.")] = None,
    columns: study_options.ColumnMap = None,
    nose: study_options.Nose = None,
    offset: Annotated[
        float | None, typer.Option(help="Seconds to add to the second's times; by default, found.")
    ] = None,
    tolerances: Annotated[
        list[str] | None,
        typer.Option("--tolerance", metavar="CHANNEL=SIZE", help="The error at which they part."),
    ] = None,
    plot: study_options.Plot = None,
    fit: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY[=LOW..HIGH]", help="Adjust this to match the log."),
    ] = None,
    held_out: Annotated[
        float, typer.Option(help="The fraction of the log that a fit does not use.")
    ] = 0.3,
    settings: study_options.Settings = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the fitted aircraft here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Line two flights up and say how they differ; or fit an aircraft to a log."""
    common_options = {"columns": columns or (), "nose": nose, "plot": plot}
    if fit:
        if tolerances or offset is not None:
            raise InputError(
                "--offset and --tolerance are for two flights; leave them out of a fit"
            )
        result = fitting.fit(
            first,
            second,
            fit,
            channels or (),
            settings=settings or (),
            held_out=held_out,
            output=output,
            **common_options,
        )
    elif settings or output:
        raise InputError("--set and --output are for a fit; give --fit KEY as well")
    else:
        tolerance_by_channel = {
            ".".join(path): tolerance for path, tolerance in map(parse_setting, tolerances or ())
        }
        result = comparison.compare(
            first,
            second,
            channels or (),
            offset_s=offset,
            tolerances=tolerance_by_channel,
            **common_options,
        )
    if as_json:
        print_json(asdict(result))
        return
    if isinstance(result, fitting.Fit):
        _print_fit(result)
    else:
        _print_comparison(result)
    print_endnotes(result.notes, (output, plot))


def _print_comparison(result: Comparison) -> None:
    offset_text = f", with {result.offset_s:g} s added to its times" if result.offset_s else ""
    print(f"The second less the first, from {result.from_s:g} to {result.to_s:g} s{offset_text}")
    identical_channels = [name for name, entry in result.channels.items() if not entry.largest]
    rows = [
        [name, *asdict(entry).values()] for name, entry in result.channels.items() if entry.largest
    ]
    if rows:
        print_table(
            [["", "samples", "mean", "rms", "largest", "at_s", "tolerance", "parts_s"], *rows]
        )
    if identical_channels:
        names = ", ".join(identical_channels) if rows else f"all {len(identical_channels)} channels"
        print(f"Identical: {names}")
    print(
        f"They part at {result.parts_s:g} s, in {result.parts_in}"
        if result.parts_in
        else "They never part"
    )


def _print_fit(result: Fit) -> None:
    rows = ([key, *asdict(entry).values()] for key, entry in result.parameters.items())
    print_table([["", "before", "fitted", "±"], *rows])
    fitted_interval, held_out_interval = (
        "{:g} to {:g} s".format(*span) for span in (result.fitted_s, result.held_out_s)
    )
    print(f"RMS errors. It was fitted to {fitted_interval}, and {held_out_interval} was held out")
    rows = (
        [name, *errors, *result.held_out_errors[name]]
        for name, errors in result.fitted_errors.items()
    )
    print_table([["", "before", "after", "held out: before", "after"], *rows])
