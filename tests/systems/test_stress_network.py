import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed
from trimtab.components.stress_network import Shaft

LEVER = {"lever": {"min": -256, "max": 256}}


def make_motor(rpm, at=(0, 0, 0), name="motor", **wiring):
    return make_block("create:creative_motor", at, id=name, control=rpm, **wiring)


def make_propeller(blades, driver):
    return [
        make_block("aeronautics:propeller_bearing[facing=up]", (5, 0, 0), id="p", driven_by=driver),
        make_block("create:white_sail[facing=up]", (5, 1, 0), (4 + blades, 1, 0), on="p"),
    ]


def spawn_network(*blocks):
    sim, plane = spawn_untrimmed(
        make_craft(*blocks, make_block("ccpe:fmc", (0, 1, 0)), signals=LEVER),
        make_weightless_world(0),
    )
    sim.tick()
    return sim, plane


def get_rpm(plane, name):
    return dict(plane.find(Shaft))[plane.part(name)].rpm


def get_load_su(plane):
    return plane.fmc.get_stress_capacity() - plane.fmc.get_stress_remaining()


@pytest.mark.parametrize(
    ("blades", "rpm", "su"),
    [(16, 256, 8192), (12, 256, 6144), (12, 125, 3000), (8, 256, 4096), (8, 125, 2000)],
)
def test_propeller_loads_match_game_readings(blades, rpm, su):
    assert get_load_su(spawn_network(make_motor(rpm), *make_propeller(blades, "motor"))[1]) == su


def test_windmill_and_idle_gearing_match_game_readings():
    idle = ["create:shaft", "create:gearbox", "create:stressometer", "create:speedometer"]
    _, plane = spawn_network(
        make_block(
            "create:windmill_bearing", (0, 0, 0), id="mill", control=16
        ),  # 128 sails or more
        *(make_block(name, (1 + n, 0, 0), driven_by="mill") for n, name in enumerate(idle)),
        make_block(
            "simulated:analog_transmission", (0, 0, 1), (0, 0, 4), driven_by="mill", control=15
        ),
    )
    assert (plane.fmc.get_stress_capacity(), get_load_su(plane)) == (8192, 0)


@pytest.mark.parametrize(
    ("name", "speeds"),
    [
        ("simulated:analog_transmission", dict(enumerate([256, *range(224, -1, -16)]))),
        ("create:clutch", {0: 256, 1: 0, 15: 0}),
        ("create:gearshift", {0: 256, 15: -256}),
        ("simulated:directional_gearshift", {0: 0, 15: 256, -15: -256}),
        ("create:rotation_speed_controller", {100.4: 100, -31: -31, 0: 0}),
        ("ccpe:transmission_peripheral", {100.25: 100.25, -256: -256}),
    ],
)
def test_signal_sets_transmission_ratio(name, speeds):
    transmission = make_block(name, (1, 0, 0), id="out", driven_by="motor", control={"lever": 1})
    sim, plane = spawn_network(make_motor(256), transmission)
    for signal, rpm in speeds.items():
        plane.controls["lever"] = signal
        sim.tick()
        assert get_rpm(plane, "out") == rpm


def test_overstress_stops_network_and_propeller_decelerates():
    engine = make_block("simulated:red_portable_engine", (0, 0, 0), id="engine")
    speed = {"id": "speed", "driven_by": "engine", "control": {"lever": 1}}
    controller = make_block("create:rotation_speed_controller", (1, 0, 0), **speed)
    sim, plane = spawn_network(engine, controller, *make_propeller(16, "speed"))
    plane.controls["lever"] = 64
    sim.tick(400)
    assert (plane.fmc.get_stress_remaining(), plane.state["propeller_rpm"]) == (0, 64)
    plane.controls["lever"] = 65
    sim.tick()
    assert plane.fmc.get_stress_remaining() == plane.state["stress_remaining_su"] == -32
    assert get_rpm(plane, "engine") == get_rpm(plane, "p") == 0
    assert plane.state["propeller_rpm"] == approx(64 * 0.9)


def test_fastest_source_sets_speed_and_all_sources_add_capacity():
    slow = make_block("simulated:red_portable_engine", (0, 0, 0), id="slow")
    shaft = make_block("create:shaft", (2, 0, 0), id="shaft", driven_by={"slow": -2, "fast": 1})
    _, plane = spawn_network(slow, make_motor(-100, (1, 0, 0), "fast"), shaft)
    assert (get_rpm(plane, "shaft"), get_rpm(plane, "slow")) == (-100, 50)
    assert plane.fmc.get_stress_capacity() == 32 * 64 + 100 * 16384


def test_clutch_separates_two_networks():
    clutch = make_block(
        "create:clutch", (1, 0, 0), id="clutch", driven_by="motor", control={"lever": 1}
    )
    sim, plane = spawn_network(
        make_motor(10), clutch, make_motor(5, (2, 0, 0), "other", driven_by="clutch")
    )
    assert plane.fmc.get_stress_capacity() == 15 * 16384
    plane.controls["lever"] = 15
    sim.tick()
    assert (plane.fmc.get_stress_capacity(), get_rpm(plane, "clutch")) == (10 * 16384, 5)


@pytest.mark.parametrize("drivers", [{"motor": 2}, {"motor": 1, "other": -1}])
def test_overspeed_and_opposed_sources_break_gearing(drivers):
    shaft = make_block("create:shaft", (2, 0, 0), driven_by=drivers)
    sim, plane = spawn_network(make_motor({"lever": 1}), make_motor(10, (1, 0, 0), "other"), shaft)
    assert not plane.state["gearing_broken"]
    for lever in (129, 0):
        plane.controls["lever"] = lever
        sim.tick()
        assert plane.state["gearing_broken"]


def test_ccpe_engine_capacity_is_independent_of_throttle():
    _, plane = spawn_network(make_block("ccpe:engine", (0, 0, 0), control=64))
    assert plane.fmc.get_stress_capacity() == 8192


@given(st.permutations(range(6)))
def test_gear_train_speed_is_independent_of_block_order(order):
    ratios, names = [-2, 0.5, -1, 2, 1, -0.5], ["motor", *"abcdef"]
    train = [
        make_block("create:shaft", (n + 1, 0, 0), id=names[n + 1], driven_by={names[n]: ratios[n]})
        for n in order
    ]
    assert get_rpm(spawn_network(*train, make_motor(24))[1], "f") == -24
