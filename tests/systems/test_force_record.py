"""The breakdown of the loads by part."""

import numpy as np
import pytest
from pytest import approx

from trimtab.components.blocks import Sail
from trimtab.components.body import Loads, LoadSource
from trimtab.sim import Simulation
from trimtab.systems.force_record import FORCE, MOMENT, SOURCE

STARTS = [
    ("trainer", {"throttle": 0.3}),
    ("airship", {"altitude_m": 120, "throttle": 1}),
    ("park-trainer", {"altitude_m": 50}),
    ("tilt-tri", {"altitude_m": 50}),
]


@pytest.fixture(params=STARTS, ids=lambda start: start[0])
def plane(request):
    name, start = request.param
    plane = Simulation().spawn(name, **start)
    plane.controls.roll = 0.3
    plane.simulation.run(1)
    return plane


def test_rows_sum_to_force_and_moment_of_each_source(plane):
    rows = plane.get_force_breakdown().evaluate_loads()
    assert len(rows) > 1
    for source, name in zip(LoadSource, Loads.fields, strict=True):
        selected, load = rows[rows[:, SOURCE] == source], getattr(plane.craft.loads, name)
        assert source.name.lower() == name
        assert selected[:, FORCE].sum(axis=0) == approx(load.force_n, abs=1e-8)
        assert selected[:, MOMENT].sum(axis=0) == approx(load.moment_nm, abs=1e-8)


def test_part_forces_changes_no_bit_of_state(plane):
    for _ in range(2):
        snapshot = plane.simulation.snapshot()
        plane.part_forces()
        assert plane.simulation.snapshot() == snapshot
        plane.add_payload(0.1)  # which moves tables
        plane.simulation.step(3)


def test_owner_columns_identify_row_in_compiled_and_interpreted_code():
    sim = Simulation()
    plane = sim.spawn("trainer", altitude_m=200)
    rows = plane.part_forces(owners=True)
    interpreted = Simulation.restore(sim.snapshot(), compiled=False).aircraft[0]
    assert interpreted.part_forces(owners=True) == approx(rows)
    lift_rows = rows[rows[:, SOURCE] == LoadSource.LIFT]
    sails = [plane.find(Sail)[int(index)][1] for index in lift_rows[:, -1]]
    arms_m = [sail.position_m - plane.craft.mass.centre_m for sail in sails]
    assert lift_rows[:, 1:4] == approx(np.array(arms_m))
