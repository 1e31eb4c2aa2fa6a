"""Chassis, boilers, timers and sensors, saved as the game saves them."""

import math

import pytest
from pytest import approx

from support import make_weightless_world, spawn_untrimmed
from trimtab.components.stress_network import Shaft

MOTOR = ("create:creative_motor[facing=east]", (0, 0, 0), {"ScrollValue": 64})
STONE, SHAFT = "minecraft:stone", "create:shaft[axis=x]"
ANALOG = ("simulated:analog_transmission[axis=x]", (1, 0, 0))
COG = ("create:cogwheel[axis=x]", (1, -1, 0))
FAN = ("aeronautics:wooden_propeller[facing=east]", (2, -1, 0))


def get_rpm_at(craft, plane, cell):
    entity = plane.part(next(entry.id for entry in craft.file.blocks if entry.at == cell))
    return dict(plane.find(Shaft))[entity].rpm


def measure_signal(craft, ticks=3, **start):
    """Return the redstone level at the transmission, computed from its cog's speed."""
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world(0), **start)
    sim.tick(ticks)
    rpm = -get_rpm_at(craft, plane, COG[1])
    return 0 if rpm == 64 else 15 - rpm / 4


def count_carried_blocks(craft):
    return sum(entry.count_blocks() for entry in craft.file.blocks if entry.on)


BEARING = [("create:mechanical_bearing[facing=up]", (0, 0, 0)), (STONE, (0, -1, 0))]


@pytest.mark.parametrize(
    ("chassis", "count"),
    [
        ("linear_chassis[axis=x]", 1),
        ("linear_chassis[axis=x,sticky_top=true]", 1 + 2),
        ("linear_chassis[axis=z,sticky_top=true]", 1),
        ("radial_chassis[axis=y,sticky_east=true]", 1 + 2 + 1),
        ("radial_chassis[axis=y,sticky_north=true]", 1),
    ],
)
def test_chassis_carries_blocks_in_range_of_sticky_sides(import_blocks, chassis, count):
    arm = [(STONE, (x, 1, 0)) for x in range(1, 5)] + [(STONE, (2, 1, 1)), (STONE, (2, 1, 2))]
    craft = import_blocks(*BEARING, (f"create:{chassis}", (0, 1, 0), {"ScrollValue": 2}), *arm)
    assert count_carried_blocks(craft) == count


def test_slime_attaches_to_neighbours_except_honey(import_blocks):
    neighbours = [(STONE, (1, 1, 0)), ("honey_block", (-1, 1, 0)), (STONE, (1, 2, 0))]
    assert (
        count_carried_blocks(import_blocks(*BEARING, ("slime_block", (0, 1, 0)), *neighbours)) == 2
    )


@pytest.mark.parametrize(
    ("boiler", "rpm", "su"),
    [
        ({"ActiveHeat": 1, "Supply": 10.0, "Engines": 1}, 64, 16_384),
        ({"ActiveHeat": 9, "Supply": 90.0, "Engines": 2}, 48, 8_192),  # limited by the tank size
        ({"PassiveHeat": 1, "Supply": 10.0, "Engines": 1}, 16, 2_048),
    ],
)
def test_steam_engine_speed_and_capacity_follow_saved_boiler(import_blocks, boiler, rpm, su):
    controller_data = {"Boiler": boiler, "Size": 1, "Height": 4, "LastKnownPos": [70, 60, 50]}
    other_tanks = [
        (
            "create:fluid_tank",
            (0, y, 0),
            {"Controller": [70, 60, 50], "LastKnownPos": [70, 60 + y, 50]},
        )
        for y in range(1, 4)
    ]
    engine = ("create:steam_engine[face=wall,facing=east]", (1, 3, 0))
    shaft = ("create:powered_shaft[axis=y]", (3, 3, 0))
    frame = [(STONE, (x, 2, 0)) for x in range(1, 4)]
    craft = import_blocks(
        ("create:fluid_tank", (0, 0, 0), controller_data), *other_tanks, engine, shaft, *frame
    )
    _, plane = spawn_untrimmed(craft.table)
    assert (get_rpm_at(craft, plane, shaft[1]), plane.state["stress_capacity_su"]) == (rpm, su)


def test_engine_reverses_to_match_coupled_engine(import_blocks):
    engines = [
        (f"simulated:red_portable_engine[facing={direction}]", (x, 0, 0))
        for direction, x in (("east", 0), ("west", 2))
    ]
    _, plane = spawn_untrimmed(import_blocks(*engines, (SHAFT, (1, 0, 0))).table)
    assert plane.state["stress_capacity_su"] == 4096 and not plane.state["gearing_broken"]


@pytest.mark.parametrize(("first", "rpm"), [(True, 64 * 1.5), (False, 64 / 1.5)])
def test_chain_gearshift_ratio_follows_lever(import_blocks, first, rpm):
    names = ["adjustable_chain_gearshift", "encased_chain_drive"][:: 1 if first else -1]
    chain = [
        (f"create:{name}[axis=x,axis_along_first=true,part={part}]", (1, y, 0))
        for y, (name, part) in enumerate(zip(names, ("start", "end"), strict=True))
    ]
    lever = ("create:analog_lever[face=wall,facing=south]", (1, int(not first), 1), {"State": 0})
    craft = import_blocks(MOTOR, *chain, (SHAFT, (2, 1, 0)), lever)
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world(0))
    assert get_rpm_at(craft, plane, (2, 1, 0)) == 64
    plane.controls.analog_lever = 7
    sim.tick()
    assert get_rpm_at(craft, plane, (2, 1, 0)) == approx(rpm)


def test_pulse_timer_triggers_sequenced_gearshift(import_blocks):
    turn = {"Type": "TURN_ANGLE", "Modifier": "BACK", "Value": 30}
    blocks = [
        ("create:sequenced_gearshift[axis=x,vertical=false]", (1, 0, 0), {"Instructions": [turn]}),
        ("create:pulse_timer[facing=south]", (1, 0, 1), {"ScrollValue": 20}),
        ("create:mechanical_bearing[facing=east]", (2, 0, 0)),
        (STONE, (3, 0, 0)),
    ]
    sim, plane = spawn_untrimmed(import_blocks(MOTOR, *blocks).table, make_weightless_world(0))
    sim.tick(55)
    assert math.degrees(plane.craft.frames[1].angle_rad) == approx(-90)


def test_accumulator_mapped_to_throttle_still_counts_lever_input(import_blocks):
    counter = ("simulated:redstone_accumulator[facing=south]", (1, 0, 1), {"ScrollValue": 4})
    craft = import_blocks(MOTOR, ANALOG, COG, FAN, counter, ("lever[face=floor]", (1, 0, 2)))
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world())
    for throttle, rpm in ((0, 0), (1, -64)):
        plane.controls.throttle = throttle
        sim.tick()
        assert get_rpm_at(craft, plane, FAN[1]) == rpm
    plane.controls.accumulator, plane.controls.lever = 0, 15
    sim.tick(4 + 5 + 5)
    assert plane.controls.accumulator == 3


def test_throttle_is_found_behind_disengaged_clutch(import_blocks):
    lever = ("simulated:throttle_lever[face=floor]", (1, 1, 0), {"State": 0})
    clutch = [("create:clutch[axis=x]", (2, -1, 0)), ("lever[face=floor,powered=true]", (2, -1, 1))]
    craft = import_blocks(MOTOR, ANALOG, COG, lever, *clutch, (FAN[0], (3, -1, 0)))
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world())
    plane.controls.throttle = 8 / 15
    sim.tick()
    assert get_rpm_at(craft, plane, (3, -1, 0)) == -64 * 8 / 16


@pytest.mark.parametrize(("towards", "level"), [(0, 15 * 4 // 10), (1, 0)])
def test_velocity_sensor_powers_trailing_side(import_blocks, towards, level):
    sensor = "simulated:velocity_sensor[facing=up,axis_along_first=false]"
    saved = {"ScrollValue": 10, "ScrollValueTowards": towards}
    craft = import_blocks(MOTOR, ANALOG, COG, (sensor, (1, 0, 1), saved), nose="south")
    assert measure_signal(craft, speed_mps=4.1) == level


def test_optical_sensor_detects_ground_and_craft_blocks(import_blocks):
    sensor = ("simulated:optical_sensor[facing=south,target=floor]", (1, 0, 1), {"ScrollValue": 7})
    assert measure_signal(import_blocks(MOTOR, ANALOG, COG, sensor), altitude_m=200) == 0
    assert measure_signal(import_blocks(MOTOR, ANALOG, COG, sensor), altitude_m=67) == approx(
        10, abs=1
    )
    legs = [(STONE, (1, -2, 0)), (STONE, (1, -3, 1))]
    assert measure_signal(import_blocks(MOTOR, ANALOG, COG, sensor, *legs)) == round(15 * 5.5 / 7.5)


@pytest.mark.parametrize(("heading_deg", "level"), [(0, 15), (60, 5), (180, 0)])
def test_navigation_table_with_magnet_points_north(import_blocks, heading_deg, level):
    magnet = {"CurrentStack": {"id": "simulated:redstone_magnet"}}
    table = ("simulated:navigation_table[facing=up]", (1, 0, 1), magnet)
    craft = import_blocks(MOTOR, ANALOG, COG, table, nose="north")
    assert measure_signal(craft, heading_deg=heading_deg) == level


def test_modulating_receiver_level_falls_with_distance(import_blocks):
    ranges = {"MinRange": 1, "MaxRange": 8}
    receiver = ("simulated:modulating_linked_receiver[facing=south]", (1, 0, 1), ranges)
    sender = [
        ("create:redstone_link[facing=up,receiver=false]", (1, 0, 5)),
        ("redstone_block", (1, 0, 6)),
    ]
    spine = [(STONE, (1, -1, z)) for z in range(1, 7)]
    assert (
        measure_signal(import_blocks(MOTOR, ANALOG, COG, receiver, *sender, *spine))
        == 14 * 4 // 7 + 1
    )


def test_comparator_on_chest_retains_saved_level(import_blocks):
    comparator = ("comparator[facing=south]", (1, 0, 1), {"OutputSignal": 6})
    assert (
        measure_signal(
            import_blocks(MOTOR, ANALOG, COG, comparator, ("chest", (1, 0, 2), {"id": "chest"}))
        )
        == 6
    )


def test_comparator_reads_spring_angle_on_one_side(import_blocks):
    spring = ("simulated:torsion_spring[facing=east]", (1, 0, 0), {"ScrollValue": 96})
    sides = [
        block
        for direction, z in (("south", -1), ("north", 1))
        for block in (
            (f"comparator[facing={direction}]", (1, 0, z)),
            ("create:clutch[axis=x]", (1, 0, 2 * z)),
            (MOTOR[0], (0, 0, 2 * z), MOTOR[2]),
        )
    ]
    craft = import_blocks(MOTOR, spring, *sides)
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world(0))
    sim.tick(12)
    assert [get_rpm_at(craft, plane, (1, 0, z)) for z in (-2, 2)] == [64, 0]


@pytest.mark.parametrize(("mode", "free"), [(0, []), (1, [15]), (2, [0]), (3, [0, 15])])
def test_swivel_unlocks_according_to_mode(import_blocks, mode, free):
    swivel = ("simulated:swivel_bearing[facing=up]", (0, 0, 0), {"ScrollValue": mode})
    craft = import_blocks(swivel, (STONE, (0, 1, 0)), ("lever[face=wall,facing=east]", (1, 0, 0)))
    sim, plane = spawn_untrimmed(craft.table, make_weightless_world(0))
    for level in (0, 15):
        if "lever" in craft.file.signals:
            plane.controls.lever = level
        sim.tick()
        assert plane.craft.bearings[0].is_free == (level in free)


def test_overstressed_spring_is_reported(import_blocks):
    presses = [("create:mechanical_press[facing=east]", (x, 0, 0)) for x in (2, 3)]
    craft = import_blocks(MOTOR, ("simulated:torsion_spring[facing=east]", (1, 0, 0)), *presses)
    assert any("spring_1 is overstressed" in note.text for note in craft.notes.iter_kind("found"))
