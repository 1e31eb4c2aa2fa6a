"""Runs a scenario headless, and writes its output files."""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ...engine.errors import InputError
from ...fileio.atomic_write import check_output_directory, check_outputs
from ...fileio.files import Source
from ...sim import Aircraft, FlightError
from ...sim.recording.recorder import DEFAULT_RATE_HZ
from ...systems.telemetry.scenario_events import has_ended
from ..figures import check_plot_path
from ..scenario import Scenario, ScenarioSource, Settings, load_scenario
from ..staging import boot, count_steps, stage
from .outcome import Outcome, make_outcome
from .scenario_file import ScenarioFile
lazy from ...computer.flight_log import record_flight_log
lazy from ...sim import Recording
lazy from ..logs import plots


def assert_passes(scenario: ScenarioSource | Scenario, settings: Settings = ()) -> Outcome:
    """Run `scenario` and return its outcome, or raise AssertionError with every problem."""
    __tracebackhide__ = True
    result = run_scenario(scenario, settings)
    if not result.passed:
        raise AssertionError("\n".join(result.problems))
    return result


def run_scenario(
    scenario: ScenarioSource | Scenario,
    settings: Settings = (),
    record: Source | None = None,
    csv: Source | None = None,
    rate_hz: float = DEFAULT_RATE_HZ,
    flight_log: Source | None = None,
    save_disk: Source | None = None,
    plot: Source | None = None,
) -> Outcome:
    """Run `scenario` with `settings`, and return its outcome.

    The optional output paths are `record` for a recording, `csv` and `plot` for the channels, all
    sampled at `rate_hz`; `flight_log` for the game's recorder CSV; and `save_disk` for a directory
    of the files that the program wrote.
    """
    if not isinstance(scenario, Scenario):
        scenario = load_scenario(scenario, settings)
    check_plot_path(plot)
    check_outputs([Path(path) for path in (record, csv, flight_log, plot) if path], scenario.paths)
    if save_disk:
        _check_disk_directory(scenario, Path(save_disk))
    plane, failure = stage(scenario), None
    computers = boot(scenario, plane)
    with ExitStack() as stack:
        if (csv or plot) and not record:
            record = Path(stack.enter_context(tempfile.TemporaryDirectory()), "flight")
        if record:  # `csv` and `plot` are exported from it, even after an interrupt
            recorder = plane.simulation.record(record, rate_hz)
            stack.push(partial(_export_on_exit, record, csv, plot, scenario.origin))
            stack.callback(recorder.close)
        if flight_log:
            stack.enter_context(record_flight_log(plane, flight_log))
        if computers:
            stack.callback(computers.stop)
        try:
            _run_until_end(plane, scenario.file)
        except FlightError as error:
            failure = str(error)
    if computers and save_disk:
        computers.save_disks(Path(save_disk))
    return make_outcome(scenario, plane, failure, computers)


def _export_on_exit(
    record: Source, csv: Source | None, plot: Source | None, title: str, *exception_info: object
) -> None:
    if isinstance(exception_info[1], InputError):  # such as a full disk: keep existing files
        return
    try:
        _write_exports(record, csv, plot, title)
    except KeyboardInterrupt, SystemExit:  # Ctrl-C or SIGTERM; a second one abandons the files
        if not isinstance(exception_info[1], KeyboardInterrupt | SystemExit):
            _write_exports(record, csv, plot, title)
        raise


def _write_exports(record: Source, csv: Source | None, plot: Source | None, title: str) -> None:
    if csv:
        Recording(record).write_csv(csv)
    if plot:
        plots.plot(record, plot, title=title)


def _run_until_end(plane: Aircraft, file: ScenarioFile) -> None:
    simulation, craft, step_count = plane.simulation, plane.craft, count_steps(plane, file)
    chunk_steps = simulation.world.steps_per_tick if file.until else step_count
    while simulation.steps < step_count and not has_ended(craft):
        simulation.step(min(chunk_steps, step_count - simulation.steps))


def _check_disk_directory(scenario: Scenario, directory: Path) -> None:
    if not scenario.program:
        raise InputError(f"{directory}: there is no disk to save, as the scenario has no `program`")
    check_output_directory(directory)
