"""Unlocked swivel bearings, against the pendulum's period and the conservation laws."""

import math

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
from trimtab.components.kinematics import get_lever_arm
from trimtab.engine.vectors import Vec3, cross, quat_to_matrix, rotate_tensor
from trimtab.sim import Simulation

FRICTIONLESS = {"bearing": {"swivel_damping_per_s": 0}}


def make_hinge(facing, at):
    state = f"simulated:swivel_bearing[facing={facing}]"
    return make_block(state, at, id="hinge", unlock={"unlock": 1})


def record_angles_rad(sim, plane, ticks):
    return np.array([sim.tick() or plane.craft.frames[1].angle_rad for _ in range(ticks)])


def test_pendulum_period_matches_formula():
    stand = (
        make_block("iron_block", (-3, 0, -3), (3, 0, 3)),
        make_block("iron_block", (0, 1, 0), (0, 6, 0)),
    )
    bob = make_block("iron_block", (1, 3, 0), on="hinge")
    aircraft = make_craft(
        *stand, make_hinge("east", (0, 7, 0)), bob, signals={"unlock": {}}, rules=FRICTIONLESS
    )
    sim = Simulation(make_uniform_world(0, universal_drag_per_s=0))
    plane = sim.spawn(aircraft)
    plane.controls.unlock, plane.craft.bearings[0].swing_radps = 15, 0.1
    angles = record_angles_rad(sim, plane, 400)
    (rising,) = np.nonzero((angles[:-1] < 0) & (angles[1:] >= 0))
    inertia_kgm2 = 4 * (16 + 1 / 6) + 1 / 6  # with the plate, which is 1 kg on the axis
    period_s = math.tau * math.sqrt(inertia_kgm2 / (4 * 11 * 4))
    assert np.diff(rising).mean() / 20 == approx(period_s, rel=0.01)
    assert angles[-100:].max() == approx(0.1 * period_s / math.tau, rel=0.05)


def compute_invariants(craft):
    """Return the momentum, angular momentum about the centre of mass, and kinetic energy."""
    body, load, rate_radps = craft.body, craft.frames[1], craft.bearings[0].swing_radps
    to_world = np.array(quat_to_matrix(body.attitude))
    momentum, angular_momentum, energy_j = np.zeros(3), np.zeros(3), 0.0
    for frame in craft.frames:
        arm_m = get_lever_arm(craft, frame.row_index, frame.centre_m)
        swing = load.axis * (rate_radps * (frame.row_index == 1))
        relative_mps = cross(body.angular_velocity_radps, arm_m) + cross(
            swing, arm_m - get_lever_arm(craft, 1, load.pivot_m)
        )
        velocity, angular_velocity = (
            body.velocity_mps + Vec3(*to_world @ relative_mps),
            body.angular_velocity_radps + swing,
        )
        spin_momentum = rotate_tensor(frame.rotation, frame.inertia_kgm2) @ angular_velocity
        momentum += np.multiply(velocity, frame.mass_kg)
        angular_momentum += (
            to_world @ spin_momentum + np.cross(to_world @ arm_m, velocity) * frame.mass_kg
        )
        energy_j += (
            frame.mass_kg * np.dot(velocity, velocity) + np.dot(angular_velocity, spin_momentum)
        ) / 2
    return momentum, angular_momentum, energy_j


@pytest.fixture
def tumbling_flight():
    hull = make_block("oak_planks", (-1, 0, -2), (1, 0, 3))
    arm = (
        make_block("stone", (1, 2, 3), (3, 2, 3), on="hinge"),
        make_block("stone", (3, 3, 3), on="hinge"),
    )
    aircraft = make_craft(
        hull, make_hinge("up", (1, 1, 3)), *arm, signals={"unlock": {"start": 15}}
    )
    sim, plane = spawn_untrimmed(
        aircraft | {"rules": FRICTIONLESS}, make_weightless_world(0, steps_per_tick=50)
    )
    plane.craft.body.angular_velocity_radps, plane.craft.bearings[0].swing_radps = (
        Vec3(0.3, -0.2, 0.5),
        1.0,
    )
    sim.step()
    return sim, plane


def test_tumbling_pair_conserves_momenta_and_energy(tumbling_flight):
    sim, plane = tumbling_flight
    momentum, angular_momentum, energy_j = compute_invariants(plane.craft)
    assert np.ptp(record_angles_rad(sim, plane, 100)) > 1
    final = compute_invariants(plane.craft)
    assert final[0] == approx(momentum, abs=0.005 * np.linalg.norm(momentum))
    assert final[1] == approx(angular_momentum, abs=0.005 * np.linalg.norm(angular_momentum))
    assert final[2] == approx(energy_j, rel=0.005)


def test_locking_conserves_angular_momentum_and_fixes_angle(tumbling_flight):
    sim, plane = tumbling_flight
    sim.tick(5)
    _, angular_momentum, _ = compute_invariants(plane.craft)
    plane.controls.unlock = 0
    angles = record_angles_rad(sim, plane, 20)
    assert np.ptp(angles) == 0 and angles[0] > 0.1
    assert compute_invariants(plane.craft)[1] == approx(
        angular_momentum, abs=0.005 * np.linalg.norm(angular_momentum)
    )


@pytest.mark.parametrize(("unlock", "angle_deg"), [(15, 90), (0, 0)])
def test_unlocked_vane_aligns_with_flow(unlock, angle_deg):
    vane = make_block("simulated:white_symmetric_sail[axis=z]", (1, 2, 0), (3, 2, 0), on="hinge")
    hull = make_block("iron_block", (-9, -1, -9), (9, 0, 9))
    aircraft = make_craft(
        hull, make_hinge("up", (0, 1, 0)), vane, signals={"unlock": {"start": unlock}}
    )
    sim, plane = spawn_untrimmed(aircraft, make_weightless_world(), speed_mps=20)
    assert math.degrees(record_angles_rad(sim, plane, 200)[-1]) == approx(angle_deg, abs=1)
