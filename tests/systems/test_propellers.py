import pytest
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed, to_grid
from trimtab.components.blocks import Propeller
from trimtab.engine.vectors import Vec3

MOTOR = make_block("create:creative_motor", (0, 0, 0), id="motor", control={"throttle": -200})
BALLAST = make_block("minecraft:bedrock", (0, 0, -1))


def make_propeller_craft(facing="south", **wiring):
    bearing = f"aeronautics:propeller_bearing[facing={facing}]"
    return make_craft(
        MOTOR,
        BALLAST,
        make_block(bearing, (0, 0, 1), id="p", driven_by="motor", **wiring),
        make_block("create:white_sail[facing=south]", (-2, -2, 2), (1, 1, 2), on="p"),
    )


@pytest.mark.parametrize(("speed", "thrust"), [(-5, 2048), (0, 2048), (30, 512), (45, 0)])
def test_propeller_thrust_matches_reference_values(speed, thrust):
    sim, plane = spawn_untrimmed(make_propeller_craft(), make_weightless_world(0.8), throttle=1)
    plane.craft.body.velocity_mps = Vec3(speed, 0, 0)
    sim.step()
    assert to_grid(plane, plane.craft.loads.thrust.force_n) == approx((0, 0, thrust))
    assert plane.state["stress_capacity_su"] - plane.state["stress_remaining_su"] == 6400
    assert plane.state["drag_n"] == plane.state["lift_n"] == 0  # blades are not sails


def test_spin_up_matches_reference_value():
    sim, plane = spawn_untrimmed(make_propeller_craft(), make_weightless_world(0.8))
    plane.controls.throttle = 1
    sim.tick(10)
    assert plane.state["propeller_rpm"] == approx(130.2643, abs=1e-4)


@pytest.mark.parametrize(
    ("facing", "handedness", "z"),
    [("south", "left", -2048), ("north", "right", 2048), ("north", "left", -2048)],
)
def test_thrust_sign_depends_on_facing_and_handedness(facing, handedness, z):
    _, plane = spawn_untrimmed(
        make_propeller_craft(facing, handedness=handedness), make_weightless_world(0.8), throttle=1
    )
    assert to_grid(plane, plane.craft.loads.thrust.force_n) == approx((0, 0, z))


@pytest.mark.parametrize(
    ("state", "per_rpm", "airflow", "spin_up", "su"),
    [
        ("aeronautics:wooden_propeller[facing=south]", 1, 0.1, 0.15, 4),
        ("aeronautics:andesite_propeller[facing=south,reversed=true]", -1, 0.1, 0.15, 4),
        ("create:encased_fan[facing=south]", 0.27, 0.09, 1, 2),
    ],
)
def test_small_propellers_and_fans_match_game_constants(state, per_rpm, airflow, spin_up, su):
    aircraft = make_craft(MOTOR, BALLAST, make_block(state, (0, 0, 1), driven_by="motor"))
    sim, plane = spawn_untrimmed(aircraft, make_weightless_world(0.5))
    plane.controls.throttle = 1
    sim.tick()
    assert plane.state["propeller_rpm"] == approx(200 * spin_up)
    assert plane.state["stress_capacity_su"] - plane.state["stress_remaining_su"] == 200 * su
    assert (plane.state["thrust_n"] > 0) == (spin_up == 1)  # only a fan acts in the same tick
    _, plane = spawn_untrimmed(aircraft, make_weightless_world(0.5), throttle=1, speed_mps=5)
    thrust_fraction = 1 - 5 / (200 * airflow) if per_rpm > 0 else 1
    assert plane.craft.loads.thrust.force_n.x == approx(per_rpm * 200 * 0.5 * thrust_fraction)


def test_thrust_acts_at_block_without_reaction_torque():
    fan = make_block("create:encased_fan[facing=south]", (0, 3, 0), driven_by="motor")
    _, plane = spawn_untrimmed(make_craft(MOTOR, fan), make_weightless_world(), throttle=1)
    assert plane.craft.loads.thrust.moment_nm == approx((0, -54 * 1.5, 0))


def test_adding_or_removing_propeller_affects_next_tick():
    sim, plane = spawn_untrimmed(make_propeller_craft(), make_weightless_world(0.8), throttle=1)
    plane.remove(plane.part("p"))
    sim.tick()
    assert (plane.state["thrust_n"], plane.state["mass_kg"]) == (0, 1001)  # the blades went too
    assert "propeller_rpm" not in plane.state
    plane.add_block("create:encased_fan[facing=south]", (0, 0, 1), driven_by="motor")
    sim.tick()
    assert plane.state["airspeed_mps"] == approx(0.27 * 200 * 0.8 * 0.05 / 1002, rel=1e-3)
    assert len(plane.find(Propeller)) == 1


def test_craft_rules_override_world_rules():
    world = make_weightless_world(0.8, rules={"propeller": {"thrust": 0.1}})
    assert spawn_untrimmed(make_propeller_craft(), world, throttle=1)[1].state[
        "thrust_n"
    ] == approx(1024)
    aircraft = make_propeller_craft() | {"rules": {"propeller": {"thrust": 0.4}}}
    assert spawn_untrimmed(aircraft, world, throttle=1)[1].state["thrust_n"] == approx(4096)
