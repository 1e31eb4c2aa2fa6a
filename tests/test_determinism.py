"""The physics must not change unless PHYSICS_VERSION does."""

import json

import pytest
from pytest import approx

from physics_fingerprint import FLIGHT_NAMES, PATH, compute_final_channels
from trimtab.systems.schedule import PHYSICS_VERSION

# The last bits depend on the machine's libm, BLAS and vector width, so bits are not compared.
TOLERANCE = 1e-6


@pytest.mark.parametrize("flight_name", FLIGHT_NAMES)
def test_flight_matches_fingerprint_of_physics_version(flight_name):
    stored = json.loads(PATH.read_text())
    assert stored["physics_version"] == PHYSICS_VERSION, "run python tests/physics_fingerprint.py"
    expected, actual = stored["flights"][flight_name], compute_final_channels(flight_name)
    assert {channel: actual[channel] for channel in expected} == approx(
        expected, rel=TOLERANCE, abs=TOLERANCE, nan_ok=True
    ), "the physics changed: raise PHYSICS_VERSION, then run python tests/physics_fingerprint.py"
