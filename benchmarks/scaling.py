"""Times edits at two sizes, to show that they are linear: python benchmarks/scaling.py"""

import gc
from collections.abc import Callable

from timing import enter_temporary_directory, measure_best_s, print_section, report_time

from trimtab.sim import Simulation

Setup = Callable[[int], Callable[[], object]]


def prepare_gates(gate_count: int) -> Callable[[], object]:
    """Return a function that spawns a chain of `gate_count` redstone torches."""
    gates = {f"g{n}": {"gate": "torch", "feeds": f"g{n - 1}"} for n in range(1, gate_count + 1)}
    blocks = [{"block": "stone", "at": [0, 0, 0]}]
    craft = {"kind": "blocks", "format": 1, "nose": "south", "blocks": blocks}
    return lambda: Simulation().spawn({**craft, "signals": {"g0": {}}, "redstone": gates})


def prepare_spawns(aircraft_count: int) -> Callable[[], object]:
    """Return a function that spawns `aircraft_count` aircraft, one call each."""
    sim = Simulation()
    return lambda: [sim.spawn("quad-6s", altitude_m=50) for _ in range(aircraft_count)]


def prepare_edits(aircraft_count: int) -> Callable[[], object]:
    """Return a function that adds a payload to each of `aircraft_count` aircraft."""
    planes = Simulation().spawn_many("quad-6s", aircraft_count, altitude_m=50)
    return lambda: [plane.add_payload(0.1) for plane in planes]


def prepare_removals(aircraft_count: int) -> Callable[[], object]:
    """Return a function that removes each of `aircraft_count` aircraft, newest first."""
    sim = Simulation()
    planes = sim.spawn_many("quad-6s", aircraft_count, altitude_m=50)
    return lambda: [sim.remove(plane) for plane in reversed(planes)]


def prepare_rewind(aircraft_count: int) -> Callable[[], object]:
    """Return a function that rewinds a simulation of `aircraft_count` aircraft."""
    sim = Simulation()
    sim.spawn_many("quad-6s", aircraft_count, altitude_m=50)
    snapshot = sim.snapshot()
    return lambda: sim.rewind(snapshot)


def measure_s(prepare: Setup, size: int) -> float:
    """Return the best time of the function that `prepare(size)` returns."""
    runs = []

    def reset_state() -> None:
        runs[:] = [prepare(size)]
        # Free the previous simulation now: first its esper world, and then its components.
        gc.collect()
        gc.collect()

    return measure_best_s(lambda: runs[0](), reset_state)


def report_scaling(label: str, prepare: Setup, size: int) -> None:
    """Print the time at `size`, and its ratio to the time at a tenth of `size`."""
    small_s, large_s = measure_s(prepare, size // 10), measure_s(prepare, size)
    comparison = f"{large_s / small_s:.1f} × the time of {size // 10:,}"
    report_time(label.format(f"{size:,}"), "API", large_s, comparison)


if __name__ == "__main__":
    with enter_temporary_directory():
        print_section("Scaling")
        report_scaling("`spawn` {} redstone gates", prepare_gates, 10_000)
        report_scaling("`spawn` {} aircraft, one call each", prepare_spawns, 1000)
        report_scaling("`add_payload` on each of {} aircraft", prepare_edits, 1000)
        report_scaling("`remove` each of {} aircraft", prepare_removals, 2000)
        report_scaling("`rewind` {} aircraft", prepare_rewind, 500)
