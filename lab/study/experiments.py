"""Flies a standard manoeuvre with several aircraft, and tabulates the results."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.errors import InputError, make_unknown_name_error
from ...fileio.atomic_write import check_outputs
from ...fileio.csv_writer import write_csv_table
from ...fileio.files import Source
from ..figures import check_plot_path
from ..logs.log import Log
from ..logs.plots import MAX_FLIGHTS
from ..logs.plots import plot as plot_logs
from ..scenario import Settings, Template, parse_settings
from ..staging import stage
from .manoeuvres import MANOEUVRES, Manoeuvre
from .tracing import trace_scenario

# Channels whose final values are reported for every flight.
_FINAL_CHANNELS = ("time_s", "distance_m", "altitude_m", "airspeed_mps")
_ENERGY_CHANNELS = ("battery_used_mah", "battery_soc", "fuel_kg")
_BATTERY_PANELS = ("charge", "voltage", "current", "used")


@dataclass(frozen=True)
class ExperimentResult:
    """One aircraft's flight of a manoeuvre."""

    aircraft: str
    ended: str  # "completed", "landed", "impact", another cause, or why it could not be flown
    figures: dict[str, float | None]  # omits figures that do not apply to the aircraft
    log: Log | None  # None if it could not be flown
    problems: list[str]  # the reasons why its scenario failed


def experiment(
    name: str,
    aircraft: Source | Iterable[Source],
    *,
    settings: Settings = (),
    csv: Source | None = None,
    plot: Source | None = None,
) -> list[ExperimentResult]:
    """Fly the manoeuvre `name`, a key of MANOEUVRES, with each of `aircraft`.

    `settings` change the scenario, as `--set` does. `csv` and `plot` are output paths.
    """
    manoeuvre_name = "-".join(name.lower().replace("_", " ").split())
    if manoeuvre_name not in MANOEUVRES:
        raise make_unknown_name_error("experiment", name, MANOEUVRES)
    sources = [aircraft] if isinstance(aircraft, str | os.PathLike) else list(aircraft)
    if not 0 < len(sources) <= MAX_FLIGHTS:
        raise InputError(f"an experiment takes 1 to {MAX_FLIGHTS} aircraft, not {len(sources)}")
    manoeuvre, parsed_settings = MANOEUVRES[manoeuvre_name], parse_settings(settings)
    table = {"duration_s": manoeuvre.duration_s, "start": manoeuvre.start}
    templates = [
        Template(manoeuvre_name, None, table | {"aircraft": os.fspath(source)}, parsed_settings)
        for source in sources
    ]
    input_paths = [path for template in templates for path in template.make_scenario().paths]
    check_plot_path(plot)
    check_outputs([Path(path) for path in (csv, plot) if path], input_paths)
    results = [_fly_manoeuvre(manoeuvre, template) for template in templates]
    if csv:
        names = list_figure_names(results)
        rows = (
            [result.aircraft, result.ended, *map(result.figures.get, names)] for result in results
        )
        write_csv_table(Path(csv), ["aircraft", "ended", *names], rows)
    if plot and (logs := [result.log for result in results if result.log]):
        has_battery = any("battery_soc" in log.channels for log in logs)
        plot_logs(
            logs, plot, [*manoeuvre.panels, *_BATTERY_PANELS * has_battery], title=manoeuvre_name
        )
    return results


def list_figure_names(results: list[ExperimentResult]) -> list[str]:
    """Return the name of every figure in `results`, in order of first occurrence."""
    return list(dict.fromkeys(name for result in results for name in result.figures))


def _fly_manoeuvre(manoeuvre: Manoeuvre, template: Template) -> ExperimentResult:
    label = template.table["aircraft"]
    try:
        # The script depends on the trimmed controls, so the aircraft is staged first.
        script = manoeuvre.make_script(stage(template.make_scenario()))
        scenario = replace(template, table=template.table | script).make_scenario()
        log, outcome = trace_scenario(scenario, label)
    except InputError as error:
        reason = f"not flown: {str(error).removeprefix(f'{template.origin}: ')}"
        return ExperimentResult(label, reason, {}, None, [reason])
    channels = log.channels
    figures: dict[str, float | None] = {
        name: float(channels[name][-1])
        for name in (*_FINAL_CHANNELS, *_ENERGY_CHANNELS)
        if name in channels
    }
    if outcome.failure or outcome.final["crashed"]:
        end_reason = outcome.failure or "impact"
    elif outcome.final["on_ground"]:
        end_reason = "landed" if not channels["on_ground"].all() else "stayed on the ground"
    else:
        has_ended_early = outcome.final["time_s"] < scenario.file.duration_s - 0.05
        end_reason = manoeuvre.early_end_reason if has_ended_early else "completed"
    return ExperimentResult(
        label, end_reason, figures | manoeuvre.measure_figures(channels), log, outcome.problems
    )
