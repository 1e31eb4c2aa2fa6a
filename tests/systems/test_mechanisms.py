import math

import pytest
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed
from trimtab.sim import Simulation

FIN = "simulated:white_symmetric_sail[axis=y]"


def make_motor(rpm):
    return make_block("create:creative_motor", (0, 0, 0), id="motor", control=rpm)


def record_angles_deg(sim, plane, ticks):
    angles_deg = []
    for _ in range(ticks):
        sim.tick()
        angles_deg.append(math.degrees(plane.craft.frames[1].angle_rad))
    return angles_deg


CREATE_FLICKER = {"kinetics": {"flicker_per_change": 5}}


def spawn_spring_surface(rules=None, **keys):
    blocks = (
        make_motor(20),
        make_block(
            "simulated:directional_gearshift",
            (1, 0, 0),
            id="shift",
            driven_by="motor",
            control={"key": 1},
        ),
        make_block(
            "simulated:torsion_spring",
            (2, 0, 0),
            id="spring",
            driven_by="shift",
            travel_deg=15,
            control={"hold": 1},
        ),
        make_block(
            "create:mechanical_bearing[facing=east]",
            (3, 0, 0),
            id="hinge",
            driven_by={"spring": -1},
        ),
        make_block(FIN, (4, 0, 0), on="hinge"),
    )
    return spawn_untrimmed(
        make_craft(*blocks, signals={"key": keys, "hold": {}}, rules=rules or {}),
        make_weightless_world(0),
    )


def test_spring_turns_to_limit_and_returns_unless_powered():
    sim, plane = spawn_spring_surface()
    plane.controls.key = 15
    assert record_angles_deg(sim, plane, 6) == approx([0, 0, -6, -12, -15, -15])
    plane.controls.key, plane.controls.hold = 0, 15
    assert record_angles_deg(sim, plane, 6) == approx([-15] * 6)
    plane.controls.hold = 0
    assert record_angles_deg(sim, plane, 6) == approx([-15, -15, -9, -3, 0, 0])


@pytest.mark.parametrize(
    ("rules", "period_ticks", "expected_break_index"),
    [(None, 1, None), (CREATE_FLICKER, 1, 34), (CREATE_FLICKER, 5, None)],
)
def test_flicker_breaks_gearshift_only_under_create_rule(rules, period_ticks, expected_break_index):
    """Pulsed every tick, the score before change n is 4·(n − 1), which passes 128 at n = 34."""
    sim, plane = spawn_spring_surface(rules)
    break_index = None
    for change in range(1, 200):
        plane.controls.key = 15 * (change % 2)
        sim.tick(period_ticks)
        break_index = break_index or (change if plane.state["gearing_broken"] else None)
    assert break_index == expected_break_index


@pytest.mark.parametrize("stick", [0.2, 0.5, 0.9])
@pytest.mark.parametrize("rules", [None, CREATE_FLICKER])
def test_tapped_key_duty_cycle_equals_stick_and_breaks_nothing(stick, rules):
    sim, plane = spawn_spring_surface(rules, follows={"pitch": 15}, taps=True)
    plane.controls.pitch, pressed_ticks = stick, 0
    for _ in range(1000):
        sim.tick()
        pressed_ticks += bool(plane.craft.shafts[1].rpm)
    assert pressed_ticks / 1000 == approx(stick, abs=0.01) and not plane.state["gearing_broken"]


@pytest.mark.parametrize(
    ("kind", "deg_per_tick"), [("create:mechanical", 0.3 * 128), ("simulated:swivel", 0.3 * 96)]
)
def test_bearing_turns_with_shaft(kind, deg_per_tick):
    hinge = make_block(f"{kind}_bearing[facing=west]", (-1, 0, 0), id="hinge", driven_by="motor")
    sim, plane = spawn_untrimmed(
        make_craft(make_motor(128), hinge, make_block(FIN, (-2, 0, 0), on="hinge")),
        make_weightless_world(0),
    )
    assert record_angles_deg(sim, plane, 2) == approx([deg_per_tick, 2 * deg_per_tick])


def test_windmill_generates_one_rpm_per_eight_sails():
    mill = make_block("create:windmill_bearing[facing=up]", (0, 0, 0), id="mill")
    _, plane = spawn_untrimmed(
        make_craft(mill, make_block("white_wool", (-2, 1, -2), (2, 1, 2), on="mill"))
    )
    assert (plane.craft.shafts[0].rpm, plane.state["stress_capacity_su"]) == (3, 3 * 512)


@pytest.mark.parametrize(
    ("kind", "tilt_deg", "expected_deg"),
    [
        ("gyroscopic", 8, 0),
        ("gyroscopic", 20, 8),
        ("centred", 8, 8),
        ("z", 30, 0),
        ("z", 60, 15),
        ("x", 30, 30),
    ],
)
def test_gimbals_tilt_thrust_toward_vertical(kind, tilt_deg, expected_deg):
    blocks = [make_block(f"aeronautics:smart_propeller[axis={kind}]", (0, 1, 0), driven_by="motor")]
    if len(kind) > 1:
        bearing = "aeronautics:gyroscopic_propeller_bearing[facing=up]"
        blocks = [
            make_block(
                bearing, (0, 1, 0), id="rotor", driven_by="motor", control=15 * (kind == "centred")
            ),
            make_block("create:white_sail[facing=up]", (-1, 2, 0), (1, 2, 0), on="rotor"),
        ]
    _, plane = spawn_untrimmed(
        make_craft(make_motor(-64), *blocks), make_weightless_world(), pitch_deg=tilt_deg
    )
    north, _, down = plane.craft.flow.to_world @ plane.craft.loads.thrust.force_n
    assert math.degrees(math.atan2(-north, -down)) == approx(expected_deg, abs=1e-6)


def test_snapshot_restores_gates_and_pending_delays():
    lines = {
        "slow": {"gate": "repeater", "feeds": "a", "delay_ticks": 4},
        "flip": {"gate": "toggle", "feeds": "slow"},
        "less": {"gate": "subtractor", "feeds": "flip", "sides": [6]},
    }
    sim, plane = spawn_untrimmed(make_craft(make_motor(1), signals={"a": {}}, redstone=lines))
    plane.controls.a = 1
    sim.tick()
    plane.controls.a = 0
    sim = Simulation.restore(sim.snapshot())
    levels = []
    for _ in range(12):
        sim.tick()
        levels.append(sim.aircraft[0].controls.less)
    assert levels == [0] * 3 + [9] * 9


def spawn_with_spring(*extra_blocks, **signals):
    spring = make_block("simulated:torsion_spring", (1, 0, 0), id="spring", driven_by="motor")
    aircraft = make_craft(make_motor({"throttle": 20}), spring, *extra_blocks, signals=signals)
    sim, plane = spawn_untrimmed(aircraft, make_weightless_world(0))
    plane.controls.throttle = 1
    return sim, plane


def make_hinged_fin(index, driver):
    name, bearing = f"hinge_{index}", "create:mechanical_bearing[facing=up]"
    return make_block(bearing, (3 * index, 1, 0), id=name, driven_by=driver), make_block(
        FIN, (3 * index, 2, 0), on=name
    )


@pytest.mark.parametrize(("bearings", "angle_deg"), [(2, 90), (3, 0)])
def test_spring_has_capacity_for_two_bearings(bearings, angle_deg):
    sim, plane = spawn_with_spring(
        *(block for index in range(bearings) for block in make_hinged_fin(index, "spring"))
    )
    assert record_angles_deg(sim, plane, 20)[-1] == approx(angle_deg)
    assert (plane.state["stress_remaining_su"] < 0) == (bearings == 3)


def test_gearshift_between_spring_and_bearing_reverses_motion():
    shift = make_block(
        "create:gearshift", (2, 0, 0), id="shift", driven_by="spring", control={"key": 1}
    )
    sim, plane = spawn_with_spring(shift, *make_hinged_fin(0, "shift"), key={})
    sim.tick(2 + 5)
    plane.controls.key = 15
    assert record_angles_deg(sim, plane, 20)[-1] == approx(5 * 6 - 10 * 6)


def test_sequencer_executes_instructions_once_per_pulse():
    """A turn takes 2 ticks more than its angle needs, and each instruction 1 more to advance."""
    sequence = [{"turn_deg": 15}, {"wait_ticks": 2}, {"turn_deg": 20, "gear": -2}]
    keys = {"sequence": [*sequence, {"await_pulse": True}, {"turn_deg": 5}], "control": {"key": 1}}
    shift = make_block(
        "create:sequenced_gearshift", (1, 0, 0), id="shift", driven_by="motor", **keys
    )
    aircraft = make_craft(make_motor(20), shift, *make_hinged_fin(0, "shift"), signals={"key": {}})
    sim, plane = spawn_untrimmed(aircraft, make_weightless_world(0))
    assert record_angles_deg(sim, plane, 3) == [0] * 3
    plane.controls.key = 15
    assert record_angles_deg(sim, plane, 20) == approx([6, 12] + [15] * (4 + 3) + [3] + [-5] * 10)
    plane.controls.key = 0
    sim = Simulation.restore(sim.snapshot())
    sim.tick()
    sim.aircraft[0].controls.key = 15
    assert record_angles_deg(sim, sim.aircraft[0], 20) == approx([0] * 20)


@pytest.mark.parametrize(("efficiency", "rpm", "su"), [(1, 64, 16_384), (1 / 8, 16, 2_048)])
def test_steam_engine_speed_and_capacity_depend_on_efficiency(efficiency, rpm, su):
    _, plane = spawn_untrimmed(
        make_craft(make_block("create:steam_engine", (0, 0, 0), efficiency=efficiency))
    )
    assert (plane.craft.shafts[0].rpm, plane.state["stress_capacity_su"]) == (rpm, su)


def test_spring_driven_by_sequencer_stops_at_sequenced_angle():
    keys = {"sequence": [{"turn_deg": 20}], "control": {"key": 1}}
    shift = make_block(
        "create:sequenced_gearshift", (1, 0, 0), id="shift", driven_by="motor", **keys
    )
    spring = make_block(
        "simulated:torsion_spring", (2, 0, 0), id="spring", driven_by="shift", control=1
    )
    aircraft = make_craft(
        make_motor(20), shift, spring, *make_hinged_fin(0, "spring"), signals={"key": {}}
    )
    sim, plane = spawn_untrimmed(aircraft, make_weightless_world(0))
    plane.controls.key = 15
    assert record_angles_deg(sim, plane, 20)[-1] == approx(20)
