"""Snapshots with a running estimator, written by commit f9e2a22.

`drifted-1` is `park-trainer` after `enter_weight(0.75)` and 600 s of calm cruise. `airship-1` is
`airship` after `enter_weight(342.25)` and 60 s, when that commit's estimate was negative.
"""

import gzip
from pathlib import Path

import msgpack
import numpy as np
import pytest
from pytest import approx

from trimtab.components.estimator import FIRST_BIAS, StateIndex
from trimtab.sim import Simulation


@pytest.mark.parametrize("stem", ["drifted-1", "airship-1"])
def test_migrated_estimator_retains_estimate_and_biases_then_converges(stem):
    packed = gzip.decompress((Path(__file__).parent / f"{stem}.snapshot.gz").read_bytes())
    root = msgpack.unpackb(packed)["aircraft"][0]["entities"]["root"]
    sim = Simulation.restore(packed)
    plane, sensors = sim.aircraft[0], root["instruments"][0][1]
    stored_kg = np.frombuffer(root["estimators"][0][1]["state"][0])[0]
    assert plane.craft.estimators[0].report.mass_kg == plane.fmc.estimate().mass_kg == stored_kg
    assert abs(stored_kg / plane.state["mass_kg"] - 1) > 0.1
    biases = plane.craft.instruments[0].biases.tolist()
    assert biases.pop(StateIndex.PITCH) == np.frombuffer(sensors["attitude_bias_rad"])[1]
    assert biases[FIRST_BIAS:] == np.frombuffer(sensors["biases"][0])[3:].tolist()

    for speed_mps in (14, 10, 12) if plane.craft.surfaces else (None,):
        plane.autopilot.engage(plane.state["altitude_m"], speed_mps)
        sim.run(15)
    estimate = plane.fmc.estimate()
    assert estimate.mass_kg == approx(plane.state["mass_kg"], rel=0.015)
    assert not estimate.model_mismatch
