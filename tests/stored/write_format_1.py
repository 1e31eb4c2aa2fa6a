"""Wrote the `blocks-1` and `rc-1` fixtures. It runs only under commit f9e2a22.

Each fixture is a recording, the snapshot at its end, and its first aircraft's channels as CSV.
"""

import gzip
import tempfile
from pathlib import Path

from trimtab.lab.scenario import load_scenario
from trimtab.lab.staging import boot, stage
from trimtab.sim import Recording, Simulation

SCENARIO = """
aircraft = "trainer"
program = "altitude-hold"
duration_s = 10
seed = 7
start = { altitude_m = 180, roll_deg = 5 }
payload = { mass_kg = 2, at_m = [-0.5, 0, 0] }
entered_weight_kg = 46
event = [
    { at_s = 0.5, set = { yaw = 0.1 } },
    { when = { channel = "altitude_m", below = 100 }, autopilot = { altitude_m = 150 } },
]
expect = [{ channel = "roll_deg", min = -60, max = 60 }]
metrics = ["max:estimated_mass_kg"]
"""


def make_block(state, at, **keys):
    return {"block": state, "at": at, **keys}


MECHANISMS = {
    "kind": "blocks",
    "format": 1,
    "name": "Mechanisms",
    "nose": "south",
    "signals": {"key": {}},
    "redstone": {"less": {"gate": "subtractor", "feeds": "key", "sides": [{"throttle": 6}]}},
    "blocks": [
        make_block("create:creative_motor", [0, 0, 0], id="motor", control={"offset": 20}),
        make_block("simulated:red_portable_engine", [0, 0, 2], fuel_s=35),
        make_block("simulated:torsion_spring", [1, 0, 0], driven_by="motor", control="key"),
        make_block(
            "create:sequenced_gearshift",
            [2, 0, 0],
            driven_by="motor",
            control="key",
            sequence=[{"turn_deg": 150}, {"wait_ticks": 2}],
        ),
        make_block(
            "aeronautics:gyroscopic_propeller_bearing[facing=up]",
            [0, 1, 0],
            id="rotor",
            driven_by="motor",
            control="key",
        ),
        make_block("create:white_sail[facing=up]", [-1, 2, 0], to=[1, 2, 0], on="rotor"),
    ],
}


def record_blocks(path):
    path.with_suffix(".toml").write_text(SCENARIO)
    scenario = load_scenario(path.with_suffix(".toml"))
    plane = stage(scenario)
    simulation, computers = plane.simulation, boot(scenario, plane)
    with simulation.record(path, rate_hz=5):
        simulation.run(1)
        snapshot = simulation.snapshot()
        simulation.run(1)
        simulation.rewind(snapshot)
        simulation.run(0.6)
        simulation.aircraft[0].fmc.init_propeller(1, 4)
        simulation.spawn(MECHANISMS, altitude_m=150, trim=False).controls.key = 15
        simulation.run(0.4)
        simulation.spawn("airship", altitude_m=120, trim=False).controls.throttle = 0.5
        simulation.run(0.5)
        computers.stop()
    return simulation


def record_rc(path):
    simulation = Simulation("alpine", seed=3)
    altitude_m = simulation.world.ground.altitude_m + 900
    plane = simulation.spawn("hauler", altitude_m=altitude_m)
    plane.install_fmc()
    plane.fmc.enter_weight(plane.state["mass_kg"], model_error=0.02)
    plane.autopilot.engage(altitude_m=altitude_m + 5, heading_deg=20)
    with simulation.record(path, rate_hz=5):
        simulation.run(1)
        plane.add_payload(0.1)
        simulation.run(0.4)
        simulation.remove(simulation.spawn("flying-wing", altitude_m=altitude_m, trim=False))
        for name in ("glider", "park-trainer", "quad-6s", "tilt-tri"):
            simulation.spawn(name, altitude_m=altitude_m, trim=False).controls.throttle = 0.5
        simulation.run(0.5)
    return simulation


if __name__ == "__main__":
    for stem, record in (("blocks-1", record_blocks), ("rc-1", record_rc)):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, stem + ".rec")
            path.with_suffix(".snapshot").write_bytes(record(path).snapshot())
            Recording(path).write_csv(path.with_suffix(".csv"))
            for suffix in (".rec", ".snapshot", ".csv"):
                compressed = gzip.compress(path.with_suffix(suffix).read_bytes(), mtime=0)
                Path(__file__).with_name(stem + suffix + ".gz").write_bytes(compressed)
