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
from trimtab.engine.errors import InputWarning
from trimtab.lab.card import check
from trimtab.sim import Simulation
from trimtab.systems.schedule import Job


def make_balloon(*others, **burner):
    """Return a craft with an envelope of 5 × 5 × 5 air cells, open at the bottom."""
    return make_craft(
        make_block("aeronautics:white_envelope", (-3, 2, -3), (3, 7, 3)),
        make_block("air", (-2, 2, -2), (2, 6, 2)),
        make_block("aeronautics:adjustable_burner", (0, 0, 0), control={"throttle": 15}, **burner),
        *others,
    )


def test_gas_volume_matches_game_lag():
    sim, ship = spawn_untrimmed(make_balloon(volume_m3=90), make_weightless_world())
    ship.controls.throttle, gas_m3 = 2 / 3, 0.0
    for _ in range(400):
        error_m3 = 60 - gas_m3
        gas_m3 += error_m3 / 180 * (1 + 5 / (1 + 3 * (error_m3 / (0.05 * 125)) ** 2))
    sim.tick(400)
    assert ship.state["gas_m3"] == approx(gas_m3)


def test_balloon_has_mean_and_covariance_of_air_cells():
    _, ship = spawn_untrimmed(make_balloon(make_block("stone", (1, 3, 1), (2, 6, 2))))
    cells = [
        (z, -x, -y)
        for x in range(-2, 3)
        for y in range(2, 7)
        for z in range(-2, 3)
        if min(x, y - 2, z) < 1
    ]
    balloon = ship.craft.balloons[0]
    assert balloon.centre_m == approx(np.mean(cells, axis=0) + np.array([0.5, -0.5, -0.5]))
    assert np.array(balloon.covariance_m2) == approx(np.cov(np.transpose(cells), bias=True))


def test_only_enclosed_air_lifts():
    inside, hole = make_block("stone", (1, 5, 1)), make_block("air", (3, 3, 0))
    _, ship = spawn_untrimmed(make_balloon(inside, hole), make_uniform_world(0.8), throttle=1)
    assert ship.state["buoyancy_n"] == approx(1.5 * (3 * 25 - 1) * 0.8 * 11)


@pytest.mark.parametrize("defect", [make_block("air", (2, 7, 2)), make_block("stone", (0, 4, 0))])
def test_burner_under_hole_or_obstruction_has_no_balloon(defect):
    with pytest.warns(InputWarning, match="fills nothing"):
        _, ship = spawn_untrimmed(make_balloon(defect), throttle=1)
    assert "gas_m3" not in ship.state


def test_each_envelope_block_adds_drag():
    _, ship = spawn_untrimmed(
        make_craft(make_block("white_wool", (0, 0, 0), (3, 1, 0))),
        make_weightless_world(0.5),
        speed_mps=7,
    )
    assert ship.state["drag_n"] == approx(8 * 0.33 * 0.5 * 7)


@pytest.mark.parametrize(("iron_extent", "lift_kg"), [(1, 1 + 2 * 4), (2, 10)])
def test_levitite_cancels_weight_but_never_climbs(iron_extent, lift_kg):
    blocks = (
        make_block("iron_block", (0, -iron_extent, 0), (0, iron_extent, 0)),
        make_block("aeronautics:levitite", (0, 0, 0)),
    )
    _, ship = spawn_untrimmed(make_craft(*blocks))
    assert ship.craft.loads.buoyancy.force_n.z == approx(-11 * lift_kg)


def test_slow_drag_matches_gaussian_quadrature():
    _, ship = spawn_untrimmed(
        make_craft(make_block("aeronautics:levitite", (0, 0, 0), (4, 1, 2))), "still-air"
    )
    velocity, angular_velocity = np.array([1.0, -0.5, 0.8]), np.array([0.3, 0.5, -0.7])
    ship.craft.body.update(velocity_mps=velocity, angular_velocity_radps=angular_velocity)
    ship.physics.run_job(Job.REFRESH, 0)
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    sigmas = np.sqrt((np.array([3, 5, 2]) ** 2 - 1) / 12 + 1 / 6)  # forward, right and down
    points = np.stack(np.meshgrid(nodes, nodes, nodes, indexing="ij"), -1).reshape(-1, 3) * sigmas
    fractions = np.einsum("i,j,k", weights, weights, weights).reshape(-1, 1) / weights.sum() ** 3
    velocities = velocity + np.cross(angular_velocity, points)
    slow = np.exp(-(velocities**2).sum(axis=1, keepdims=True) / 6) * (1.5, 1.5, 2)
    forces = -30 * 9.80665 * fractions * (slow + np.array([0.05, 0.05, 0.1])) * velocities
    assert ship.craft.loads.drag.force_n == approx(forces.sum(axis=0), rel=1e-6)
    assert ship.craft.loads.drag.moment_nm == approx(np.cross(points, forces).sum(axis=0), rel=1e-6)


def test_airship_flight_matches_card():
    figures = check("airship").figures
    sim = Simulation()
    ship = sim.spawn("airship")
    ship.controls.burner = 10
    sim.run(400)
    above_m = ship.craft.mass.centre_m.z - ship.craft.balloons[0].centre_m.z
    gas_altitude_m = 63 - 250 * math.log(ship.state["mass_kg"] / (1.5 * 500 * 10 / 15))
    assert ship.state["altitude_m"] + above_m == approx(gas_altitude_m, abs=1)
    assert ship.state["altitude_m"] == approx(figures.airship.heights_m[10], abs=1)
    assert ship.state["pitch_deg"] == approx(figures.airship.pitch_deg, abs=0.1)
    ship.controls.burner = next(
        n for n, y in figures.airship.heights_m.items() if y == figures.altitude_m
    )
    ship.controls.throttle = 1
    sim.run(200)
    assert ship.state["airspeed_mps"] == approx(figures.speeds.top_mps, rel=0.01)


def test_autopilot_holds_airship_altitude_heading_and_speed():
    sim = Simulation()
    ship = sim.spawn("airship", altitude_m=150)
    ship.autopilot.engage(altitude_m=180, heading_deg=90, speed_mps=5)
    sim.run(150)
    final_values = [ship.state[name] for name in ("altitude_m", "heading_deg", "airspeed_mps")]
    assert final_values == [approx(180, abs=0.5), approx(90, abs=2), approx(5, abs=0.2)]


@pytest.mark.parametrize(("north_m", "east_m"), [(100, 60), (-200, 30), (5, -10)])
def test_autopilot_lands_airship_at_target(north_m, east_m):
    sim = Simulation()
    ship = sim.spawn("airship", altitude_m=120)
    ship.autopilot.land(north_m=north_m, east_m=east_m)
    sim.run(150)
    assert ship.state["on_ground"] and not ship.state["crashed"]
    assert math.dist((ship.state["north_m"], ship.state["east_m"]), (north_m, east_m)) < 3
