"""Times the API's calls, other than flying: python benchmarks/calls.py"""

from functools import partial
from pathlib import Path

from flight import ALOFT, make_glider, spawn_aircraft
from timing import enter_temporary_directory, measure_best_s, print_section, report_time

from trimtab.lab.scenarios.runner import run_scenario
from trimtab.sim import Recording, Simulation
from trimtab.sim.recording.playback import Playback
from trimtab.sim.recording.verification import verify_recording
from trimtab.sim.trim.flight_condition import hold_flight_condition
from trimtab.sim.trim.solver import solve_trim


def benchmark_startup() -> None:
    print_section("Starting, trimming and predicting")
    for name in ("trainer", "park-trainer"):
        report_time(
            f"`spawn` `{name}`, trimmed",
            "API",
            measure_best_s(partial(spawn_aircraft, name, **ALOFT)),
        )
    for sails in (2000, 20_000):
        report_time(
            f"`spawn` {sails:,} sails",
            "API",
            measure_best_s(partial(spawn_aircraft, make_glider(sails))),
        )
    plane = spawn_aircraft("park-trainer", **ALOFT)
    with hold_flight_condition(plane, 200) as balance:
        report_time("A trim", "API", measure_best_s(lambda: solve_trim(balance, 12.0)))
    report_time(
        "Design the autopilot", "API", measure_best_s(lambda: plane.autopilot.engage(220, 14, 90))
    )
    plane.install_fmc()
    plane.fmc.enter_weight(0.8)
    report_time("The performance page", "API", measure_best_s(plane.fmc.performance))
    solve = partial(spawn_aircraft("trainer").fmc.solve_max_cruise, 45.25, 36, 20, 1, 30, 256)
    report_time("`solve_max_cruise`", "API", measure_best_s(solve))
    for name, label in (("cruise", "ten minutes' flight"), ("autoland", "on the autopilot")):
        report_time(
            f"The `{name}` scenario, {label}", "API", measure_best_s(partial(run_scenario, name))
        )


def benchmark_storage() -> None:
    print_section("Snapshots and recordings")
    for label, aircraft in (("`trainer`", "trainer"), ("2,000 sails", make_glider(2000))):
        sim = spawn_aircraft(aircraft).simulation
        report_time(f"`snapshot`, {label}", "API", measure_best_s(sim.snapshot))
        report_time(
            f"`restore`, {label}",
            "API",
            measure_best_s(partial(Simulation.restore, sim.snapshot())),
        )
    sim, path = spawn_aircraft("trainer", **ALOFT).simulation, Path("hour.rec")
    report_time(
        "Start and close a recording", "API", measure_best_s(lambda: sim.record(path).close())
    )
    with sim.record(path):
        sim.run(3600)
    report_time(
        "An hour's recording: `channels`", "API", measure_best_s(lambda: Recording(path).channels())
    )
    write = partial(Recording(path).write_csv, csv := Path("hour.csv"))
    report_time(
        "An hour's recording: `write_csv`", "API", measure_best_s(write, partial(csv.unlink, True))
    )
    report_time(
        "An hour's recording: verify",
        "API",
        measure_best_s(lambda: verify_recording(Recording(path))),
    )
    report_time(
        "An hour's recording: seek",
        "API",
        measure_best_s(partial(Playback(path).seek_to, 1234.5, True)),
    )


if __name__ == "__main__":
    with enter_temporary_directory():
        benchmark_startup()
        benchmark_storage()
