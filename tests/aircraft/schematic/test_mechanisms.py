"""Gearing and redstone, against the rules of Create and Minecraft."""

import math

import pytest
from pytest import approx

from support import make_weightless_world, spawn_untrimmed
from trimtab.components.stress_network import Shaft

MOTOR = ("create:creative_motor[facing=east]", (0, 0, 0), {"ScrollValue": 64})
COG, LARGE, SHAFT = (
    "create:cogwheel[axis=x]",
    "create:large_cogwheel[axis=x]",
    "create:shaft[axis=x]",
)
CHAIN = "create:encased_chain_drive[axis=x,axis_along_first=true,part={}]"
BELT = ("create:belt[facing=south,slope=horizontal,part={}]", {"Controller": [7, 7, 7]})
ANALOG, STONE = "simulated:analog_transmission[axis=x]", "minecraft:stone"
CONTROLLER = "create:rotation_speed_controller[axis=x]"
WIRE = "redstone_wire[east=side,west=side]"


def spawn_weightless(craft):
    return spawn_untrimmed(craft.table, make_weightless_world(0))


def get_rpm_at(craft, plane, cell):
    entity = plane.part(next(entry.id for entry in craft.file.blocks if entry.at == cell))
    return dict(plane.find(Shaft))[entity].rpm


def make_lever(cell, level):
    return "create:analog_lever[face=floor]", cell, {"State": level}


@pytest.mark.parametrize(
    ("blocks", "rpm"),
    [
        ([(COG, (1, 0, 0)), (COG, (1, 1, 0))], -64),
        ([(LARGE, (1, 0, 0)), (COG, (1, 1, 1))], -128),
        ([(COG, (1, 0, 0)), (LARGE, (1, 1, 1))], -32),
        ([(LARGE, (1, 0, 0)), ("create:large_cogwheel[axis=y]", (2, 1, 0))], 64),
        ([(LARGE, (1, 0, 0)), ("create:large_cogwheel[axis=y]", (2, -1, 0))], -64),
        ([("create:gearbox[axis=y]", (1, 0, 0)), (SHAFT, (2, 0, 0))], -64),
        ([("create:gearbox[axis=y]", (1, 0, 0)), ("create:shaft[axis=z]", (1, 0, 1))], 64),
        ([("create:gearbox[axis=y]", (1, 0, 0)), ("create:shaft[axis=z]", (1, 0, -1))], -64),
        ([(CHAIN.format("start"), (1, 0, 0)), (CHAIN.format("end"), (1, 1, 0))], 64),
        ([(CHAIN.format("none"), (1, 0, 0)), (CHAIN.format("none"), (1, 1, 0))], 0),
        (
            [
                *(
                    (BELT[0].format(p), (1, 0, z), BELT[1])
                    for z, p in enumerate(["start", "middle", "end"])
                ),
                (SHAFT, (2, 0, 2)),
            ],
            64,
        ),
        (
            [
                (CONTROLLER, (1, 0, 0), {"ScrollValue": -200}),
                ("create:large_cogwheel[axis=z]", (1, 1, 0)),
            ],
            -200,
        ),
        ([(ANALOG, (1, 0, 0)), make_lever((1, 1, 0), 7), (COG, (1, 0, 1))], -32),
        (
            [(COG, (1, 0, 0)), (ANALOG, (1, 0, 1)), make_lever((1, 1, 1), 7), (SHAFT, (2, 0, 1))],
            -128,
        ),
        ([(COG, (1, 0, 0)), (ANALOG, (1, 0, 1)), make_lever((1, 1, 1), 13), (SHAFT, (2, 0, 1))], 0),
        (
            [
                ("create:gearshift[axis=x]", (1, 0, 0)),
                ("redstone_block", (1, 1, 0)),
                (SHAFT, (2, 0, 0)),
            ],
            -64,
        ),
    ],
)
def test_gearing_gives_expected_rpm(import_blocks, blocks, rpm):
    craft = import_blocks(MOTOR, *blocks)
    _, plane = spawn_weightless(craft)
    assert get_rpm_at(craft, plane, blocks[-1][1]) == approx(rpm)
    assert not plane.state["gearing_broken"]


def test_coupled_engines_sum_stress_capacity(import_blocks):
    engine = "simulated:red_portable_engine[facing=east]"
    fuel = {"BurnTime": 20, "Inventory": {"item": {"id": "minecraft:coal", "count": 2}}}
    blocks = [
        (engine, (0, 0, 0), fuel),
        (engine, (0, 1, 0), {"ScrollValue": 1}),
        (COG, (1, 0, 0)),
        (COG, (1, 1, 0)),
    ]
    sim, plane = spawn_weightless(import_blocks(*blocks))
    assert (plane.state["stress_capacity_su"], plane.state["engine_fuel_s"]) == (4096, 161)
    sim.run(162)
    assert plane.state["stress_capacity_su"] == 2048


def test_wire_loses_one_level_per_block(import_blocks):
    line = [(state, (x, y, 1)) for x in range(2, 6) for state, y in ((WIRE, 0), (STONE, -1))]
    blocks = [
        (COG, (1, 0, 0)),
        (ANALOG, (1, 0, 1)),
        *line,
        make_lever((6, 0, 1), 10),
        (SHAFT, (0, 0, 1)),
    ]
    craft = import_blocks(MOTOR, *blocks)
    assert get_rpm_at(craft, spawn_weightless(craft)[1], (0, 0, 1)) == approx(-64 * 16 / (15 - 7))


def test_repeater_and_torch_delay_signal(import_blocks):
    blocks = [
        ("create:clutch[axis=x]", (1, 0, 0)),
        ("redstone_wall_torch[facing=north]", (1, 0, 1)),
        (STONE, (1, 0, 2)),
        ("repeater[facing=south,delay=3]", (1, 0, 3)),
        ("lever[face=floor]", (1, 0, 4)),
    ]
    craft = import_blocks(MOTOR, *blocks)
    sim, plane = spawn_weightless(craft)
    plane.controls.lever, speeds = 15, []
    for _ in range(10):
        sim.tick()
        speeds.append(get_rpm_at(craft, plane, (1, 0, 0)))
    assert speeds == [0] * (6 + 2) + [64] * 2


def test_links_transmit_computer_output_and_handheld_controller(import_blocks):
    def make_link(cell, receiver, item):
        data = {"FrequencyFirst": {"id": item}, "FrequencyLast": {}}
        return f"create:redstone_link[facing=up,receiver={receiver}]", cell, data

    blocks = [
        ("create:clutch[axis=x]", (1, 0, 0)),
        make_link((1, 1, 0), "true", "minecraft:apple"),
        ("create:gearshift[axis=x]", (2, 0, 0)),
        make_link((2, 1, 0), "true", "minecraft:bone"),
        ("computercraft:computer_normal[facing=north]", (-1, 0, 0), {"ComputerId": 4}),
        make_link((-1, 1, 0), "false", "minecraft:apple"),
    ]
    craft = import_blocks(MOTOR, *blocks)
    sim, plane = spawn_weightless(craft)
    computer = next(entry for entry in craft.file.blocks if entry.computer_id == 4)
    for name, rpm in (("link_bone_air", -64), (computer.outputs["top"], 0)):
        plane.controls[name] = 3
        sim.tick()
        assert get_rpm_at(craft, plane, (2, 0, 0)) == rpm


def test_steering_wheel_maps_to_yaw_and_turns_rudder(import_blocks):
    blocks = [
        ("simulated:steering_wheel[facing=south,on_floor=false]", (0, 0, 0), {"ScrollValue": 30}),
        ("create:mechanical_bearing[facing=up]", (0, 1, 0)),
        ("simulated:white_symmetric_sail[axis=x]", (0, 2, 0)),
        *((STONE, (0, 0, z)) for z in range(1, 12)),
    ]
    sim, plane = spawn_untrimmed(
        import_blocks(*blocks).table, make_weightless_world(), speed_mps=10
    )
    plane.controls.yaw = 1
    sim.tick(3)
    assert abs(math.degrees(plane.craft.frames[1].angle_rad)) == approx(3 * 16 * 0.3)
    sim.tick(5)
    assert abs(math.degrees(plane.craft.frames[1].angle_rad)) == approx(30)
    assert plane.state["yaw_rate_dps"] > 0


def test_altitude_sensor_controls_burner(import_blocks):
    envelope = [
        ("white_wool", (x, y, z))
        for x in range(3)
        for y in (2, 3)
        for z in range(3)
        if (x, y, z) != (1, 2, 1)
    ]
    sensor = (
        "simulated:altitude_sensor[face=ceiling]",
        (1, 0, 1),
        {"low_signal": 1.0, "high_signal": 0.0},
    )
    burner = ("aeronautics:adjustable_burner", (1, 1, 1), {"ScrollValue": 15})
    _, plane = spawn_untrimmed(import_blocks(sensor, burner, *envelope).table, altitude_m=245)
    assert plane.craft.balloons[0].target_gas_m3 == round(15 * (320 - 243.5) / 384)
