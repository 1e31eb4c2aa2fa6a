import math

import pytest
from pytest import approx

from support import make_block, make_craft, make_uniform_world, spawn_untrimmed
from trimtab.engine.vectors import Vec3
from trimtab.sim import Simulation

SLED = make_block("minecraft:stone", (-1, 0, -1), (1, 0, 1))
VACUUM = make_uniform_world(0, universal_drag_per_s=0)
# The cart's inertias are 145/3 in roll and 73/3 in pitch, and its hubs are 3 m out and 1 m along.
WHEEL_DAMPING = 10 / (1 / 26 + 3**2 / (145 / 3) + 1**2 / (73 / 3))


def spawn_parked(aircraft, world="overworld", **start):
    sim = Simulation(world)
    return sim, sim.spawn(aircraft, **start)


def make_cart(*others, **wiring):
    """Return a craft of 26 kg on four wheels."""
    mounts = [
        make_block(f"offroad:wheel_mount[facing={side}]", (x, 0, z), strength=5, **wiring)
        for side, x in (("west", -2), ("east", 2))
        for z in (-1, 1)
    ]
    return make_craft(
        SLED, *mounts, *others, rules={"blocks": {"create:creative_motor": {"mass": 0}}}
    )


@pytest.mark.parametrize("world", [VACUUM, {"base": "still-air", "sleep": {"speed_mps": 0}}])
def test_dropped_hull_comes_to_rest_on_ground(world):
    sim = Simulation(world)
    ground_m = sim.world.ground.altitude_m
    plane = sim.spawn(make_craft(SLED), altitude_m=ground_m + 2, trim=False, roll_deg=10)
    sim.run(5)
    assert plane.state["height_m"] == approx(0.5, abs=0.0025)  # the game's allowed overlap
    assert plane.state["roll_deg"] == approx(0, abs=0.01)
    assert plane.state["on_ground"] and not plane.state["crashed"]
    weight_n = 18 * -sim.world.gravity_mps2[1]
    assert plane.craft.loads.contact.force_n.z == approx(-weight_n, rel=1e-4)


@pytest.mark.parametrize(("material", "friction"), [("stone", 1), ("mud", 0.25)])
@pytest.mark.parametrize("heading_deg", [0, 30])
def test_sliding_hull_decelerates_by_coulomb_friction(material, friction, heading_deg):
    sim, plane = spawn_parked(
        make_craft({**SLED, "block": material}), VACUUM, heading_deg=heading_deg
    )
    plane.craft.body.velocity_mps = Vec3(10, 0, 0)
    sim.run(1)
    assert plane.state["ground_speed_mps"] == approx(10 - 0.5125 * friction * 11, rel=1e-3)
    assert plane.state["east_m"] == approx(0, abs=1e-6)


def test_friction_holds_hull_against_thrust_without_creep():
    motor = make_block("create:creative_motor", (0, 1, 0), id="motor", control=-256)
    fan = make_block("create:encased_fan[facing=south]", (0, 1, 1), driven_by="motor")
    sim, plane = spawn_parked(make_craft(SLED, motor, fan), make_uniform_world())
    sim.run(600)
    assert 60 < plane.state["thrust_n"] < 0.5125 * 20 * 11
    assert math.hypot(plane.state["north_m"], plane.state["east_m"]) < 1e-3


def test_slime_has_restitution_of_one_half():
    sim, plane = spawn_untrimmed(make_craft({**SLED, "block": "slime_block"}), VACUUM, 64.5 + 5)
    speeds = []
    for _ in range(50):
        sim.step()
        speeds.append(plane.craft.body.velocity_mps.z)
    assert min(speeds) == approx(-0.5 * (max(speeds) + 11 * 0.025), rel=1e-6)


@pytest.mark.parametrize(("impact_mps", "crashed"), [(7.5, False), (8.5, True), (120, True)])
def test_fast_impact_crashes_without_tunnelling(impact_mps, crashed):
    sim, plane = spawn_untrimmed(make_craft(SLED), VACUUM, 64.6, climb_mps=-impact_mps)
    sim.run(1)
    assert plane.state["crashed"] == crashed
    assert plane.state["height_m"] == approx(0.5, abs=0.0025)


def test_wheel_springs_support_weight():
    sim, plane = spawn_parked(make_cart(), VACUUM)
    sim.run(10)
    # The damper acts on the stored downward velocity, and carries part of the weight.
    compression_m = (26 * 11 / 4 - WHEEL_DAMPING * 17 / 36 * 11 * 0.025) / (40 * WHEEL_DAMPING)
    assert plane.craft.wheels[0].compression_m == approx(compression_m)
    assert plane.state["height_m"] == approx(0.96875 + 0.65 * 5 / 6 - compression_m)


@pytest.mark.parametrize(("brake", "resistance"), [(0, 0.075), (1, 0.375)])
def test_rolling_drag_and_brakes_are_viscous(brake, resistance):
    sim, plane = spawn_parked(make_cart(brake={"brake": 15}), VACUUM, speed_mps=10)
    plane.controls.brake = brake
    sim.step()
    assert plane.craft.loads.wheels.force_n.x == approx(-4 * 2 * WHEEL_DAMPING * resistance * 10)


@pytest.mark.parametrize(("friction", "grip"), [(1, 1), (0, 0.1), (1.65, 1.65)])
def test_side_grip_scales_with_block_friction(friction, grip):
    sim, plane = spawn_parked(make_cart(), VACUUM | {"ground": {"block_friction": friction}})
    plane.craft.body.velocity_mps = Vec3(0, 0.5, 0)
    sim.step()
    assert plane.craft.loads.wheels.force_n.y == approx(-4 * 1.2 * WHEEL_DAMPING * grip * 0.5)


def test_driven_wheels_wake_body_and_reach_terminal_speed():
    motor = make_block("create:creative_motor", (0, 1, 0), id="motor", control={"throttle": 64})
    sim, plane = spawn_parked(
        make_cart(motor, driven_by="motor"), {"base": "overworld", "universal_drag_per_s": 0}
    )
    assert plane.state["asleep"]
    plane.controls.throttle = 1
    sim.run(30)
    assert plane.craft.body.velocity_mps.x == approx(1.75 * 64 / (2 * WHEEL_DAMPING * 0.075))


def test_steering_removes_two_fifths_of_error_per_tick_and_turns_right():
    sim, plane = spawn_parked("trainer", speed_mps=8)
    plane.controls.yaw = 1
    sim.tick(2)
    assert math.degrees(plane.craft.wheels[2].steer_rad) == approx(16 * (1 - 0.6**2))
    sim.run(1)
    assert 3 < plane.state["heading_deg"] < 90


@pytest.mark.parametrize("world", ["overworld", "still-air"])
def test_parked_craft_sleeps_without_creep(world):
    sim, plane = spawn_parked("trainer", world, heading_deg=123)
    initial_state = dict(plane.state)
    sim.run(3600)
    assert plane.state["asleep"] and plane.state["on_ground"]
    for name in ("north_m", "east_m", "altitude_m", "pitch_deg"):
        assert plane.state[name] == initial_state[name]
    assert plane.state["heading_deg"] == approx(123)


def test_strength_setting_limits_stiffness_of_heavy_craft():
    sim, plane = spawn_parked(
        make_cart(make_block("minecraft:iron_block", (-2, 1, -2), (2, 1, 2))), VACUUM
    )
    sim.run(40)
    compression_m = (126 * 11 / 4 - 50 * 17 / 36 * 11 * 0.025) / (40 * 50)
    assert plane.craft.wheels[0].compression_m == approx(compression_m)


def test_body_wakes_on_thrust_change_and_sleeps_after_two_seconds():
    motor = make_block("create:creative_motor", (0, 1, 0), id="motor", control={"throttle": 50})
    fan = make_block("create:encased_fan[facing=south]", (0, 1, 1), driven_by="motor")
    sim, plane = spawn_parked(make_craft(SLED, motor, fan))
    assert plane.state["asleep"]
    plane.controls.throttle = 1
    sim.step(79)
    assert not plane.state["asleep"]
    sim.step()
    assert plane.state["asleep"] and plane.state["thrust_n"] > 0
