"""Measures the time, bytes and memory of recordings: python benchmarks/recording.py"""

import math
import os
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from flight import ALOFT, GUSTS, spawn_aircraft
from timing import (
    MAIN,
    enter_temporary_directory,
    measure_best_s,
    measure_peak_mb,
    print_row,
    print_section,
    report_time,
)

from trimtab.sim import Aircraft, Recording, Simulation
from trimtab.sim.recording.playback import Playback

ROUND_COUNT = 15
PATH = Path("flight.rec")


def time_flight(sim: Simulation, seconds: float, is_recorded: bool) -> tuple[float, float]:
    """Return the wall and CPU seconds of a flight, until its last sample is in the file."""
    sim.step()  # binds the compiled loop
    if is_recorded:
        PATH.unlink(missing_ok=True)
        sim.record(PATH).flush_file()
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    sim.run(seconds)
    if sim.recorder:
        sim.recorder.flush_file()
    times_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    if sim.recorder:
        sim.recorder.close()
    return times_s


def compute_raw_bytes(path: Path) -> int:
    """Return the size of the samples as float64, which is less than their size in format 1."""
    recording = Recording(path)
    with recording.open_reader() as reader:
        blocks = recording.load_index(reader).get_blocks(None)
    return sum(8 * block.stored_row_count * block.segment.layout.width for block in blocks)


def report_cost(label: str, plane: Aircraft, seconds: float) -> None:
    """Time it with and without recording in turn, so that a busy moment cannot favour one."""
    sim, snapshot = plane.simulation, plane.simulation.snapshot()
    wall_s, cpu_s = [math.inf] * 2, [math.inf] * 2
    for is_recorded in [False, True] * ROUND_COUNT:
        sim.rewind(snapshot)
        wall, cpu = time_flight(sim, seconds, is_recorded)
        wall_s[is_recorded] = min(wall_s[is_recorded], wall)
        cpu_s[is_recorded] = min(cpu_s[is_recorded], cpu)
    assert not (plane.state["asleep"] or plane.state["crashed"]), plane.state
    wall_extra, cpu_extra = (100 * (times[1] / times[0] - 1) for times in (wall_s, cpu_s))
    step_s = wall_s[1] / (seconds * sim.step_rate_hz)
    extra = f"{wall_extra:+.0f} %; {cpu_extra:+.0f} % CPU"
    report_time(f"A recorded step: {label}", "API", step_s, extra)
    size_bytes = PATH.stat().st_size
    comparison = f"{100 * size_bytes / compute_raw_bytes(PATH):.0f} % of format 1"
    size = f"{size_bytes / seconds * 3600 / 1e6:.1f} MB"
    print_row("Its file, for each hour", "API", size, comparison)


def report_costs() -> None:
    """Report the time and the bytes that recording adds to a flight."""
    print_section("Recording")
    report_cost("`trainer`, cruising", spawn_aircraft("trainer", **ALOFT), 1200)
    report_cost("`trainer`, taxiing", spawn_aircraft("trainer", throttle=0.2), 1200)
    report_cost("`park-trainer`, cruising", spawn_aircraft("park-trainer", **ALOFT), 200)
    (plane := spawn_aircraft("park-trainer", GUSTS, **ALOFT)).autopilot.engage(400)
    report_cost("`park-trainer`, autopilot in gusts", plane, 200)


def record_spawns(count: int) -> None:
    """Record `count` calls of `spawn`."""
    with (sim := Simulation("overworld")).record(PATH):
        for index in range(count):
            sim.spawn("trainer", altitude_m=200, east_m=50 * index)


def record_autopilots(count: int) -> None:
    """Record `count` aircraft that each engage their autopilot, and then fly for a minute."""
    planes = (sim := Simulation("overworld")).spawn_many("trainer", count, altitude_m=200)
    with sim.record(PATH):
        for index, plane in enumerate(planes):
            plane.autopilot.engage(150 + index)
        sim.run(60)


def report_scaling(label: str, record: Callable[[int], None]) -> None:
    """Report `record` with 100 aircraft, against the same with 10."""
    results = [
        (measure_best_s(lambda n=count: record(n)), PATH.stat().st_size) for count in (10, 100)
    ]
    (small_s, small_bytes), (large_s, large_bytes) = results
    comparison = (
        f"{large_s / small_s:.1f} × the time of 10; "
        f"{large_bytes / 1e6:.2f} MB, {large_bytes / small_bytes:.1f} × the bytes"
    )
    report_time(label, "API", large_s, comparison)


def time_fleet_channels(count: int) -> float:
    """Return the seconds to read the channels of each of `count` aircraft."""

    def read_channels() -> None:
        recording = Recording(PATH)
        for number in range(count):
            recording.channels(number)

    record_autopilots(count)
    return measure_best_s(read_channels)


def report_fleets() -> None:
    """Report how recording and reading grow with the number of aircraft."""
    report_scaling("Spawn 100 aircraft while recording", record_spawns)
    report_scaling("Engage 100 autopilots and fly a minute, recording", record_autopilots)
    small_s, large_s = map(time_fleet_channels, (10, 100))
    comparison = f"{large_s / small_s:.1f} × the time of 10"
    report_time("`channels(i)` for each of 100 aircraft", "API", large_s, comparison)


def report_peak_memory(label: str, *arguments: object) -> None:
    """Report the time and the peak resident memory of Python with these `arguments`."""
    start_s = time.perf_counter()
    peak_mb = measure_peak_mb(*arguments)
    wall_s = time.perf_counter() - start_s
    report_time(label, "Command", wall_s, f"{peak_mb:.0f} MB at most")


def report_day() -> None:
    """Report the reading of a 24-hour recording."""
    sim, path = spawn_aircraft("trainer", **ALOFT).simulation, Path("day.rec")
    with sim.record(path):
        sim.run(86_400)
    report_time("24 hours: open for playback", "API", measure_best_s(lambda: Playback(path)))
    playback, generator, times_s = Playback(path), random.Random(1), []
    for _ in range(200):
        start_s = time.perf_counter()
        playback.seek_to(generator.uniform(0, 86_400))
        times_s.append(time.perf_counter() - start_s)
    report_time("24 hours: seek to a random time, median", "API", statistics.median(times_s))
    if os.name != "posix":  # `resource` does not exist
        print_row("24 hours: peak memory", "", "skipped", "it needs a POSIX system")
        return
    frame = ("--at", 80_000, "--charts", "--screenshot", "day.png")
    report_peak_memory("24 hours: `replay`, to the first frame", MAIN, "replay", path, *frame)
    report_peak_memory("24 hours: `replay --verify`", MAIN, "replay", path, "--verify")
    report_peak_memory("24 hours: `plot`", MAIN, "plot", path, "-o", "day.svg")
    report_peak_memory("24 hours: `compare` with itself", MAIN, "compare", path, path)
    export = "from trimtab.sim import Recording; Recording('day.rec').write_csv('day.csv')"
    report_peak_memory("24 hours: `write_csv`", "-c", export)


if __name__ == "__main__":
    with enter_temporary_directory():
        report_costs()
        report_fleets()
        report_day()
