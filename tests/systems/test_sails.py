import math

import numpy as np
import pytest
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed, to_grid
from trimtab.components.blocks import Sail
from trimtab.engine.vectors import Vec3, rotate_inverse

BALLAST = make_block("minecraft:stone", (0, 0, 0))
MASSLESS_SAILS = {"blocks": {"*sail": {"mass": 0}}}


@pytest.mark.parametrize(
    ("sail", "steps_per_tick", "impulse"),
    [
        ("create:white_sail[facing=up]", 2, (0, 0.2998643, -0.0413292)),
        ("create:white_sail[facing=up]", 3, (0, 0.1999104, -0.0275528)),
        ("simulated:white_symmetric_sail[axis=y]", 2, (0, 0.0327399, -0.0413292)),
    ],
)
def test_sail_impulse_matches_reference_values(sail, steps_per_tick, impulse):
    aircraft = make_craft(BALLAST, make_block(sail, (4, 0, -1)), rules=MASSLESS_SAILS)
    sim, plane = spawn_untrimmed(
        aircraft, make_weightless_world(0.8, steps_per_tick=steps_per_tick)
    )
    body, grid, dt_s = plane.craft.body, plane.craft.inertial.to_grid, 0.05 / steps_per_tick
    body.velocity_mps, body.angular_velocity_radps = (
        rotate_inverse(grid, Vec3(0, -3, 30)),
        rotate_inverse(grid, Vec3(0.1, 0, 0.5)),
    )
    sim.step()
    load = plane.craft.loads.lift + plane.craft.loads.drag
    assert to_grid(plane, load.force_n * dt_s) == approx(impulse, abs=1e-7)
    assert to_grid(plane, load.moment_nm * dt_s) == approx(np.cross((4, 0, -1), impulse), abs=3e-7)
    momentum_change = (body.velocity_mps - rotate_inverse(grid, Vec3(0, -3, 30))) * 2.0
    assert to_grid(plane, momentum_change) == approx(impulse, abs=1e-7)


def test_sail_forces_match_specification():
    aircraft = make_craft(make_block("create:white_sail[facing=up]", (0, 0, 0)))
    _, plane = spawn_untrimmed(aircraft, make_weightless_world(0.47), speed_mps=60)
    assert (plane.state["lift_n"], plane.state["drag_n"]) == approx((13.395, 1.942473))


def test_each_sail_uses_local_pressure():
    """The mast's sails are at Y = 200, 290 and 310, in two pieces of the game's curve."""
    heights = {0: 0.577582, 90: 0.384108, 110: 0.180510}
    sails = [make_block("create:white_sail[facing=up]", (1, y, 0)) for y in heights]
    _, plane = spawn_untrimmed(make_craft(BALLAST, *sails, rules=MASSLESS_SAILS), speed_mps=10)
    assert plane.state["lift_n"] == approx(0.475 * 10 * sum(heights.values()), abs=1e-5)


def test_lift_is_unchanged_in_reverse_flow():
    sim, plane = spawn_untrimmed(
        make_craft(make_block("create:white_sail[facing=up]", (0, 0, 0))), make_weightless_world()
    )
    plane.craft.body.velocity_mps = Vec3(-20, 0, 0)
    sim.step()
    assert plane.craft.loads.lift.force_n == approx((0, 0, -9.5))


def test_sail_forces_include_wind():
    world = make_weightless_world(wind={"speed_mps": 8, "from_deg": 0})
    _, plane = spawn_untrimmed(
        make_craft(make_block("create:white_sail[facing=up]", (0, 0, 0))), world
    )
    assert (plane.state["airspeed_mps"], plane.state["lift_n"]) == approx((8, 3.8))


def test_sail_on_bearing_uses_rotated_normal():
    sim, plane = spawn_untrimmed(
        make_craft(
            make_block("minecraft:bedrock", (0, 0, 0)),
            make_block("ccpe:servo_bearing[facing=east]", (1, 0, 0), id="flap", control=30),
            make_block("simulated:white_symmetric_sail[axis=y]", (2, 0, 0), on="flap"),
        ),
        make_weightless_world(),
        speed_mps=10,
    )
    sim.step()
    normal = np.array([0, math.cos(math.pi / 6), math.sin(math.pi / 6)])
    expected = -1.75 * normal * 10 * normal[2] - np.array([0, 0, 0.6888202261])
    assert to_grid(plane, plane.craft.loads.drag.force_n) == approx(expected)


def test_adding_or_removing_sail_affects_next_tick():
    sim, plane = spawn_untrimmed(
        make_craft(make_block("minecraft:bedrock", (0, 0, 0))),
        make_weightless_world(),
        speed_mps=40,
    )
    entity = plane.add_block("create:white_sail[facing=up]", (0, 1, 0))
    sim.tick()
    assert plane.state["mass_kg"] == 1000.25
    assert plane.state["climb_mps"] == approx(0.475 * 40 * 0.05 / 1000.25, rel=1e-3)
    plane.remove(entity)
    climb_mps = plane.state["climb_mps"]
    sim.tick()
    assert (plane.state["lift_n"], plane.state["climb_mps"]) == (0, climb_mps)
    assert plane.find(Sail) == []


def test_part_forces_sum_to_loads():
    _, plane = spawn_untrimmed("trainer", speed_mps=45, throttle=0.9, rates_dps=(20, 5, 9))
    rows, loads = plane.part_forces(), plane.craft.loads
    for source_index, load in enumerate([loads.lift, loads.drag, loads.thrust]):
        arms, forces = rows[rows[:, 0] == source_index, 1:4], rows[rows[:, 0] == source_index, 4:]
        assert forces.sum(axis=0) == approx(load.force_n)
        assert np.cross(arms, forces).sum(axis=0) == approx(load.moment_nm, abs=1e-9)
