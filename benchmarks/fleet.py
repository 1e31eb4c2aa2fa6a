"""Times 4,096 quadcopters on every core, against Crazyflow: python benchmarks/fleet.py"""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Crazyflow needs it, before anything imports SciPy

import peers
from timing import (
    enter_temporary_directory,
    format_speedups,
    measure_best_s,
    print_section,
    report_time,
)

from trimtab.sim import Simulation

QUADS, SECONDS, PEER_HZ = 4096, 2, 500


def main() -> None:
    print_section(f"A fleet of {QUADS:,} `quad-6s`, on every core")
    sim = Simulation("still-air")
    sim.spawn_many("quad-6s", QUADS, altitude_m=100)
    hover = sim.fleet["throttle"]

    def update_throttles() -> None:
        sim.fleet["throttle"] = hover - 0.05 * sim.fleet["climb_mps"]

    step_s = measure_best_s(lambda: sim.run(SECONDS), update_throttles) / (
        QUADS * SECONDS * sim.step_rate_hz
    )
    assert abs(sim.fleet["altitude_m"] - 100).max() < 50
    report_time(
        "Read a channel and set a control of them all", "API", measure_best_s(update_throttles)
    )
    simulations = []  # so that freeing one fleet is not charged to the next
    spawn_s = measure_best_s(
        lambda: simulations[-1].spawn_many("quad-6s", QUADS, altitude_m=100),
        lambda: simulations.append(Simulation("still-air")),
    )
    report_time("`spawn_many`", "API", spawn_s)
    peer, second_s = peers.time_crazyflow(), step_s * sim.step_rate_hz
    report_time("An aircraft's step", "API", step_s, format_speedups(step_s, peer))
    peer_per_second = peer and (peer[0], peer[1] * PEER_HZ)
    report_time("An aircraft's second", "API", second_s, format_speedups(second_s, peer_per_second))


if __name__ == "__main__":
    with enter_temporary_directory():
        main()
