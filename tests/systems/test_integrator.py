import numpy as np
import pytest
from pytest import approx

from support import (
    make_block,
    make_craft,
    make_uniform_world,
    make_weightless_world,
    spawn_untrimmed,
)
from trimtab.engine.vectors import Vec3, norm
from trimtab.lab.validation import compute_recorded_fall_error_mps
from trimtab.sim import Simulation

STONE = make_craft(make_block("minecraft:stone", (0, 0, 0)), make_block("ccpe:ins", (0, 1, 0)))
BRICK = make_craft(make_block("minecraft:stone", (0, 0, 0), (0, 1, 3)))


def test_drop_matches_reference_values():
    sim, plane = spawn_untrimmed(STONE, make_uniform_world(0))
    sim.tick(20)
    assert plane.craft.body.velocity_mps.z == approx(10.508228, abs=1e-6)
    assert 200 - plane.state["altitude_m"] == approx(5.346564, abs=1e-6)


@pytest.mark.parametrize("steps_per_tick", [2, 3])
def test_fall_matches_game_recording(steps_per_tick):
    assert compute_recorded_fall_error_mps(steps_per_tick) < 0.005


def test_universal_damping_reduces_both_velocities_in_vacuum():
    sim, plane = spawn_untrimmed(
        STONE, make_uniform_world(0, gravity_mps2=0), speed_mps=50, rates_dps=(90, 0, 0)
    )
    assert plane.state["universal_drag_n"] == approx(2 * 0.09 * 50)
    sim.step(40)
    decay = (1 + 0.09 * 0.025) ** -40
    assert plane.craft.body.velocity_mps.x == approx(50 * decay)
    assert plane.state["roll_rate_dps"] == approx(90 * decay)


def test_gyroscopic_step_matches_game_and_conserves_momentum_magnitude():
    sim, plane = spawn_untrimmed(BRICK, make_weightless_world(0), rates_dps=(100, 200, 50))
    inertia, angular_velocity = np.array(plane.craft.mass.inertia_kgm2), np.radians([100, 200, 50])
    expected_momentum = (
        inertia @ angular_velocity - np.cross(angular_velocity, inertia @ angular_velocity) * 0.025
    )
    expected_momentum *= np.linalg.norm(inertia @ angular_velocity) / np.linalg.norm(
        expected_momentum
    )
    sim.step()
    assert plane.craft.body.angular_velocity_radps == approx(
        np.linalg.solve(inertia, expected_momentum)
    )
    sim.run(60)
    momentum = plane.craft.mass.inertia_kgm2 @ plane.craft.body.angular_velocity_radps
    assert norm(momentum) == approx(np.linalg.norm(expected_momentum))


def test_level_flight_stores_downward_velocity():
    sim = Simulation("overworld")
    plane = sim.spawn("trainer", altitude_m=200)
    sim.run(5)
    assert plane.craft.body.velocity_mps.z == approx(17 / 36 * 11 * 0.025 / (1 + 0.09 * 0.025))
    assert (plane.state["altitude_m"], plane.state["climb_mps"]) == approx((200, 0), abs=1e-7)


def test_midpoint_rule_is_exact_for_projectile():
    sim, plane = spawn_untrimmed(STONE, "still-air", speed_mps=7, climb_mps=3)
    sim.run(2)
    assert plane.craft.body.position_m == approx(Vec3(14, 0, -200 - 6 + 9.80665 * 2))
