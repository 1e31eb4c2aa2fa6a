"""Final channels of reference flights, by which a test detects any change of physics.

After raising PHYSICS_VERSION, store the new values with: python tests/physics_fingerprint.py
"""

import json
import sys
from pathlib import Path

from trimtab.fileio.resources import AIRCRAFT, SCENARIOS
from trimtab.lab.scenarios.runner import run_scenario
from trimtab.sim import Simulation
from trimtab.systems.schedule import PHYSICS_VERSION

PATH = Path(__file__).parent / "data" / "physics-fingerprint.json"
FLIGHT_NAMES = [
    *(f"scenario {name}" for name in SCENARIOS.list_names()),
    *(f"{launch} {name}" for launch in ("air", "ground") for name in AIRCRAFT.list_names()),
]


def compute_final_channels(flight_name):
    """Fly a bundled scenario, or a bundled aircraft for 3 s with every stick off centre."""
    kind, name = flight_name.split()
    if kind == "scenario":
        return {channel: float(value) for channel, value in run_scenario(name).final.items()}
    sim = Simulation()
    plane = sim.spawn(name, **({"altitude_m": 120} if kind == "air" else {}))
    for control, value in {"throttle": 0.6, "pitch": 0.1, "roll": 0.2, "yaw": -0.15}.items():
        plane.controls[control] = value
    sim.run(3)
    return {channel: float(value) for channel, value in plane.state.items()}


def main():
    flights = {name: compute_final_channels(name) for name in FLIGHT_NAMES}
    stored = json.loads(PATH.read_text()) if PATH.exists() else {}
    if stored.get("physics_version") == PHYSICS_VERSION:
        # Only new flights and channels are added: changed values need a new version.
        flights = {name: flights[name] | stored["flights"].get(name, {}) for name in flights}
        print(f"PHYSICS_VERSION is still {PHYSICS_VERSION}: kept stored values", file=sys.stderr)
    PATH.write_text(json.dumps({"physics_version": PHYSICS_VERSION, "flights": flights}) + "\n")


if __name__ == "__main__":
    main()
