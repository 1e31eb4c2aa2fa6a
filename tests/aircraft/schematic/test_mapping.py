"""The pilot's controls, mapped onto the keys and levers of craft that are not aeroplanes."""

import pytest
from pytest import approx

from trimtab.sim import InputError, Simulation

CLUTCH = [
    ("create:creative_motor[facing=east]", (0, 0, 0), {"ScrollValue": 64}),
    ("create:clutch[axis=x]", (1, 0, 0)),
    ("aeronautics:wooden_propeller[facing=east]", (2, 0, 0)),
]


def make_deck(width, length):
    return [("oak_planks", (x, 0, z)) for x in range(width) for z in range(length)]


def make_link(cell, item):
    data = {"FrequencyFirst": {"id": item}, "FrequencyLast": {}}
    return "create:redstone_link[facing=east,receiver=true]", cell, data


def make_typewriter(cell, **keys):
    key_tags = [
        {"GLFWKey": ord(key.upper()), "FirstItem": {"id": item}, "SecondItem": {}}
        for key, item in keys.items()
    ]
    return "simulated:linked_typewriter", cell, {"Keys": key_tags}


def make_rotor(x, y, z, kind="propeller_bearing"):
    cross = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
    blades = [("create:white_sail[facing=up]", (x + a, y + 1, z + b)) for a, b in cross]
    return [(f"aeronautics:{kind}[facing=up]", (x, y, z)), *blades]


def test_mapped_lever_accepts_direct_input(import_blocks):
    sim = Simulation()
    plane = sim.spawn(import_blocks(*CLUTCH, ("lever[face=floor]", (1, 1, 0))).table)
    for name, value, rpm in (("lever", 0, 64), ("lever", 15, 0), ("throttle", 1, 64)):
        plane.controls[name] = value
        sim.run(4)
        assert plane.state["propeller_rpm"] == approx(rpm, abs=0.01)


def test_lever_follows_latest_of_stick_and_direct_input():
    sim = Simulation()
    ship = sim.spawn("airship")
    for name, value, level in (("pitch", 0.5, 7 + 4), ("burner", 2, 2), ("pitch", -0.25, 7 - 2)):
        ship.controls[name] = value
        sim.tick(2)
        assert ship.controls.burner == level


def test_autopilot_hovers_quadcopter_with_four_keys(import_blocks):
    blocks = [
        *make_deck(11, 11),
        make_typewriter((5, 1, 5), w="apple", s="bone", a="coal", d="egg"),
    ]
    for (x, z), item in {(5, 1): "apple", (5, 9): "bone", (1, 5): "coal", (9, 5): "egg"}.items():
        motor = ("create:creative_motor[facing=up]", (x, 1, z), {"ScrollValue": -170})
        blocks += [motor, ("create:clutch[axis=y]", (x, 2, z)), make_link((x + 1, 2, z), item)]
        blocks += make_rotor(x, 3, z)
    sim = Simulation()
    quad = sim.spawn(import_blocks(*blocks, nose="north").table, altitude_m=120)
    quad.autopilot.engage(altitude_m=130)
    sim.run(40)
    assert quad.state["altitude_m"] == approx(130, abs=1) and abs(quad.state["roll_deg"]) < 5
    assert not quad.state["gearing_broken"]


def test_helicopter_maps_throttle_to_rotor_and_pitch_to_pusher(import_blocks):
    mast = [
        ("create:creative_motor[facing=up]", (2, 1, 3), {"ScrollValue": 256}),
        ("simulated:analog_transmission[axis=y]", (2, 2, 3)),
        ("simulated:throttle_lever[face=wall,facing=north]", (2, 2, 2), {"State": 15}),
        ("create:cogwheel[axis=y]", (2, 2, 4)),
        *make_rotor(2, 3, 4, "gyroscopic_propeller_bearing"),
    ]
    pusher = [
        ("create:creative_motor[facing=south]", (2, 1, 6), {"ScrollValue": 32}),
        ("create:clutch[axis=z]", (2, 1, 7)),
        ("aeronautics:wooden_propeller[facing=south]", (2, 1, 8)),
        ("create:analog_lever[face=floor]", (3, 1, 7)),
    ]
    signals = import_blocks(*make_deck(5, 9), *mast, *pusher, nose="north").file.signals
    assert signals["throttle_lever"].follows == {"throttle": -15}
    assert signals["analog_lever"].follows == {"pitch": 15}  # which stops it


def test_levitite_ship_climbs_with_lift_propeller(import_blocks):
    blocks = [
        *make_deck(5, 5),
        *(("aeronautics:levitite", (x, 1, z)) for x in (0, 4) for z in (0, 4)),
        ("create:creative_motor[facing=up]", (2, 1, 2), {"ScrollValue": 128}),
        ("simulated:directional_gearshift[facing=east,axis_along_first=true]", (2, 2, 2)),
        ("aeronautics:wooden_propeller[facing=up]", (2, 3, 2)),
        make_link((3, 2, 2), "apple"),
        make_link((1, 2, 2), "bone"),
        make_typewriter((2, -1, 2), w="apple", s="bone"),
        ("iron_block", (2, -2, 2)),
    ]
    sim = Simulation()
    ship = sim.spawn(import_blocks(*blocks).table, altitude_m=150)
    ship.autopilot.engage(altitude_m=160)
    sim.run(90)
    assert ship.state["altitude_m"] == approx(160, abs=0.5)


def test_gearbox_conducts_redstone(import_blocks):
    blocks = ("create:gearbox[axis=y]", (1, 1, 0)), ("lever[face=floor]", (1, 2, 0))
    assert list(import_blocks(*CLUTCH, *blocks).file.signals) == ["lever"]


@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        ("signals.levr = { follows = { yaw = 15 } }", "did you mean 'lever'"),
        ("signals.control = { follows = { yaw = 15 } }", "no block or redstone line uses"),
        ("signals.clutch_1 = { follows = { yaw = 15 } }", "unknown signal 'clutch_1'"),
        ("signals.lever = { follows = { lever = 1 } }", "unknown control 'lever'"),
        ('[[blocks]]\nblock = "air"\nat = [9, 9, 9]', "no block at"),
        ("[[blocks]]\nat = [2, 0, 0]\ntravel_deg = 5", "toml: aeronautics:wooden_propeller at "),
    ],
)
def test_wiring_file_error_names_cause(import_blocks, wiring, message):
    with pytest.raises(InputError, match=message):
        import_blocks(*CLUTCH, ("lever[face=floor]", (1, 1, 0)), wiring=wiring)


def test_wiring_file_sets_idle_and_control(import_blocks):
    wiring = "[[blocks]]\nat = [0, 0, 0]\nidle = true"
    assert (
        not Simulation().spawn(import_blocks(*CLUTCH, wiring=wiring).table).state["propeller_rpm"]
    )
    wiring = '[[blocks]]\nat = [1, 0, 0]\ncontrol = "brake"'
    assert import_blocks(*CLUTCH, wiring=wiring).file.blocks[1].control == {"brake": 1}


@pytest.mark.parametrize(
    "usage",
    [
        'blocks = [{ at = [1, 0, 0], control = "Cut" }]',
        'redstone.inverse = { gate = "torch", feeds = "cut" }',
        'redstone.cut = { gate = "latch" }',
        'blocks = [{ block = "computercraft:computer_normal", at = [0, 1, 0], '
        'outputs = { top = "cut" } }]',
    ],
)
def test_wiring_file_accepts_referenced_signal(import_blocks, usage):
    craft = import_blocks(*CLUTCH, wiring=f"signals.cut = {{ start = 15 }}\n{usage}")
    assert craft.file.signals["cut"].start == 15
