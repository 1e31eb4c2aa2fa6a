import math

import pytest
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed, to_grid
from trimtab.components.blocks import Sail


def spawn_with_bearing(bearing, *others, ccpe=None, **wiring):
    blocks = [
        make_block("minecraft:stone", (0, 0, 0)),
        make_block("ccpe:fmc", (0, 1, 0)),
        make_block(bearing, (1, 0, 0), id="hinge", control={"pitch": 60}, **wiring),
        make_block("simulated:white_symmetric_sail[axis=y]", (2, 0, 0), (2, 0, 1), on="hinge"),
        *others,
    ]
    sim, plane = spawn_untrimmed(
        make_craft(*blocks, **({"ccpe": ccpe} if ccpe else {})), make_weightless_world(0)
    )
    plane.controls.pitch = 1
    return sim, plane


def record_angles_deg(sim, plane, steps):
    angles_deg = []
    for _ in range(steps):
        sim.step()
        angles_deg.append(math.degrees(plane.craft.frames[1].angle_rad))
    return angles_deg


def test_old_aero_bearing_reaches_command_within_one_tick():
    sim, plane = spawn_with_bearing("ccpe:aero_bearing[facing=east]", ccpe="1.2.1")
    assert record_angles_deg(sim, plane, 3) == approx([30, 60, 60])


@pytest.mark.parametrize(("rpm", "per_tick"), [(0, 0), (-20, 6), (256, 28.8)])
def test_aero_bearing_slews_at_shaft_speed(rpm, per_tick):
    motor = make_block("create:creative_motor", (0, 0, 1), id="motor", control=rpm)
    sim, plane = spawn_with_bearing("ccpe:aero_bearing[facing=east]", motor, driven_by="motor")
    assert record_angles_deg(sim, plane, 4) == approx([per_tick * n / 2 for n in (1, 2, 3, 4)])
    assert plane.state["stress_capacity_su"] - plane.state["stress_remaining_su"] == 4 * abs(rpm)


def test_servo_bearing_slews_18_degrees_per_tick_after_one_tick_delay():
    sim, plane = spawn_with_bearing("ccpe:servo_bearing[facing=east]")
    assert record_angles_deg(sim, plane, 11) == approx([0, 0, 9, 18, 27, 36, 45, 54, 57, 60, 60])


def test_bearing_takes_shorter_arc():
    sim, plane = spawn_with_bearing("ccpe:servo_bearing[facing=east]")
    plane.craft.bearings[0].command.offset = 280
    assert record_angles_deg(sim, plane, 7) == approx([0, 0, -9, -18, -19, -20, -20])


@pytest.mark.parametrize(
    ("bearing", "sense"),
    [
        ("ccpe:aero_bearing[facing=east]", 1),
        ("ccpe:aero_bearing[facing=west]", -1),
        ("ccpe:servo_bearing[facing=east]", 1),
        ("ccpe:servo_bearing[facing=west]", 1),
    ],
)
def test_bearing_sign_depends_on_type_and_facing(bearing, sense):
    sim, plane = spawn_with_bearing(bearing, ccpe="1.1.2")
    sim.tick(6)
    _, tip = plane.find(Sail)[1]
    # Right-handed about +X, a point on +Z goes down.
    assert to_grid(plane, tip.position_m) == approx((2.5, 0.5 - sense * math.sin(math.pi / 3), 1))


def test_aero_bearing_load_counts_in_chain_mass_only():
    _, aero = spawn_with_bearing("ccpe:aero_bearing[facing=east]", ccpe="1.1.2")
    _, servo = spawn_with_bearing("ccpe:servo_bearing[facing=east]")
    assert (aero.fmc.get_physics_mass(), aero.fmc.get_physics_chain_mass()) == (2.375, 3)
    assert (servo.fmc.get_physics_mass(), servo.fmc.get_physics_chain_mass()) == (3, 3)


def test_nested_bearings_compose_rotations():
    sim, plane = spawn_untrimmed(
        make_craft(
            make_block("create:white_sail[facing=up]", (2, 1, 1), on="wrist"),
            make_block(
                "ccpe:servo_bearing[facing=east]", (1, 1, 0), id="wrist", on="waist", control=90
            ),
            make_block("ccpe:servo_bearing[facing=up]", (0, 0, 0), id="waist", control=90),
        ),
        make_weightless_world(0),
    )
    sim.tick()
    # The wrist takes the sail to (2, 0, 0), and the waist takes that to (0, 0, -2).
    assert to_grid(plane, plane.craft.sails[0].position_m) == approx((0.5, 0.5, -1.5))
