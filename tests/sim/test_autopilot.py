import math

import pytest
from pytest import approx

from support import SHARED, needs_shared
from trimtab.components.contact import ContactType
from trimtab.sim import InputError, Simulation

RCFORGE = ["ft-22-raptor", "ft-bronco", "ft-tiny-trainer", "vt-simple-trainer", "bronco-tri-vtol"]
AEROPLANES = [
    *("trainer", "park-trainer", "flying-wing", "glider", "hauler", "tilt-tri"),
    *(
        pytest.param(SHARED / f"rcforge/aircraft/{n}.json", marks=needs_shared, id=n)
        for n in RCFORGE
    ),
]


def spawn_cruising(name, world=None, **start):
    sim = Simulation(world)
    plane = sim.spawn(name)
    start = {"cruise": True, **start} if plane.craft.vtols else start
    sim.remove(plane)
    return sim, sim.spawn(name, altitude_m=sim.world.ground.altitude_m + 80, **start)


def measure_max_error(sim, plane, seconds, channel, expected):
    errors = []
    for _ in range(seconds * 10):
        sim.run(0.1)
        errors.append(abs(plane.state[channel] - expected))
    return max(errors)


def fly_until_landed(sim, plane):
    """Return the maximum sink rate at touchdown, in m/s."""
    state, sink_rates_mps = plane.state, [0]
    while not (plane.autopilot.status == "landed" and state["ground_speed_mps"] < 0.05):
        was_airborne, sink_mps = not state["on_ground"], -state["climb_mps"]
        sim.tick()
        sink_rates_mps += [sink_mps] * (was_airborne and state["on_ground"])
        assert not state["crashed"] and sim.time_s < 400
    return max(sink_rates_mps)


@pytest.mark.parametrize("name", [*AEROPLANES, "quad-6s", "hover"])
def test_circuit_from_ground_or_hand_launch_lands_on_runway(name):
    sim = Simulation()
    plane = sim.spawn(name)
    craft = plane.craft
    if (
        craft.surfaces
        and not craft.vtols
        and all(p.contact_type != ContactType.WHEEL for p in craft.contacts)
    ):
        sim.remove(plane)
        plane = sim.spawn(name, launch="hand")
    plane.autopilot.fly_circuit()
    east_positions_m = []
    sim.add_processor(lambda _: east_positions_m.append(plane.state["east_m"]), 1)
    assert fly_until_landed(sim, plane) < 1
    assert (
        max(east_positions_m) > 20
        and abs(plane.state["east_m"]) < 8
        and -5 < plane.state["north_m"] < 200
    )


def test_landing_in_gusty_crosswind_reaches_touchdown_point():
    sim, plane = spawn_cruising(
        "park-trainer", {"wind": {"speed_mps": 2.5, "from_deg": 40, "gust_mps": 0.7}}
    )
    plane.autopilot.land(north_m=50, east_m=-30, heading_deg=90)
    while plane.autopilot.status != "landed":
        sim.tick()
    assert math.dist((plane.state["north_m"], plane.state["east_m"]), (50, -30)) < 30
    assert plane.state["north_m"] == approx(50, abs=3) and not plane.state["crashed"]


@pytest.mark.parametrize("name", AEROPLANES)
def test_autopilot_holds_altitude_speed_and_heading(name):
    sim, plane = spawn_cruising(name)
    altitude_m, speed_mps = plane.state["altitude_m"] + 20, plane.state["airspeed_mps"] * 1.1
    plane.autopilot.engage(altitude_m=altitude_m, speed_mps=speed_mps, heading_deg=120)
    sim.run(50)
    assert (plane.state["airspeed_mps"], plane.state["heading_deg"]) == approx(
        (speed_mps, 120), abs=0.1
    )
    plane.autopilot.engage(altitude_m=altitude_m, heading_deg=290)
    assert measure_max_error(sim, plane, 40, "altitude_m", altitude_m) < 1
    assert plane.state["airspeed_mps"] == approx(speed_mps, abs=0.1)


@pytest.mark.parametrize(("altitude_m", "speed_mps"), [(250, 45), (280, 40)])
def test_block_craft_holds_altitude_and_speed_at_low_pressure(altitude_m, speed_mps):
    sim = Simulation()
    plane = sim.spawn("trainer", altitude_m=150)
    plane.autopilot.engage(altitude_m=altitude_m, speed_mps=speed_mps)
    sim.run(120)
    for _ in range(10):
        sim.run(1)
        assert plane.state["altitude_m"] == approx(altitude_m, abs=1)
        assert plane.state["airspeed_mps"] == approx(speed_mps, rel=0.01)


def test_block_craft_climbs_from_runway_to_near_ceiling():
    sim = Simulation()
    plane = sim.spawn("trainer")
    plane.autopilot.engage(altitude_m=250)
    sim.run(120)
    assert measure_max_error(sim, plane, 20, "altitude_m", 250) < 0.1


@pytest.mark.parametrize("name", ["trainer", "flying-wing"])
def test_lateral_modes_do_not_override_pitch_or_throttle(name):
    sim, plane = spawn_cruising(name, roll_deg=35)
    plane.autopilot.engage()
    plane.controls.throttle = throttle = plane.controls.throttle + 0.02
    sim.run(12)
    assert (plane.state["roll_deg"], plane.state["throttle"]) == (approx(0, abs=0.5), throttle)
    plane.controls.roll = 0.5
    sim.run(12)
    assert plane.state["roll_deg"] == approx(14, abs=1)
    plane.autopilot.engage(heading_deg=10)
    sim.run(50)
    assert plane.state["heading_deg"] == approx(10, abs=1)


def test_pitch_damper_opposes_pitch_rate_with_configurable_gain():
    sim, plane = spawn_cruising("trainer", rates_dps=(0, 10, 0))
    plane.controls.pitch = 0.1
    plane.autopilot.engage(wing_leveller=False, pitch_damper=True)
    assert plane.autopilot.gains["pitch_per_pitch_rate"] > 0
    plane.autopilot.engage(
        wing_leveller=False, pitch_damper=True, gains={"pitch_per_pitch_rate": 2}
    )
    sim.step()
    assert plane.state["pitch"] == approx(0.1 - 2 * math.radians(10), rel=0.01)
    with pytest.raises(InputError, match="did you mean 'altitude_gain'"):
        plane.autopilot.engage(gains={"altitude_gian": 1})


@pytest.mark.parametrize("name", ["park-trainer", "quad-6s"])
def test_route_passes_near_every_waypoint(name):
    sim, plane = spawn_cruising(name)
    route, min_distances_m = [(300, 0, 90), (300, 300, 70), (0, 300, 70)], [math.inf] * 3
    plane.autopilot.fly_to(route)
    for _ in range(3000):
        sim.run(0.1)
        position_m = [plane.state[channel] for channel in ("north_m", "east_m", "altitude_m")]
        min_distances_m = [
            min(minimum, math.dist(position_m, point))
            for minimum, point in zip(min_distances_m, route, strict=True)
        ]
    assert max(min_distances_m) < (
        3 if name == "quad-6s" else 25
    )  # an aeroplane turns inside its corners


@pytest.mark.parametrize("name", ["quad-6s", "tilt-tri", "hover"])
def test_hover_holds_position_in_wind(name):
    world = {"base": "overworld" if name == "hover" else "still-air", "wind": {"speed_mps": 3}}
    sim = Simulation(world)
    plane = sim.spawn(name, altitude_m=100, north_m=7, east_m=-4, roll_deg=8)
    plane.autopilot.engage(altitude_m=104)
    sim.run(60)
    assert math.dist(plane.craft.body.position_m, (7, -4, -104)) < 0.5


def test_untrimmable_command_raises_and_changes_no_state():
    sim, plane = spawn_cruising("park-trainer")
    plane.autopilot.engage(altitude_m=90)
    before = sim.snapshot()
    for arguments, reason in [
        ({"speed_mps": 40}, "thrust"),
        ({"speed_mps": 4}, "too slow"),
        ({"altitude_m": -5}, "not above the ground"),
    ]:
        with pytest.raises(InputError, match=reason):
            plane.autopilot.engage(**arguments)
    assert sim.snapshot() == before and plane.autopilot.targets == approx(
        {"altitude_m": 90, "speed_mps": 12}
    )


def test_disengage_retains_throttle_and_pitch():
    sim, plane = spawn_cruising("park-trainer")
    plane.autopilot.engage(speed_mps=16)
    sim.run(30)
    engaged_inputs = plane.state["throttle"], plane.state["pitch"]
    plane.autopilot.disengage()
    assert (
        plane.controls.throttle,
        plane.controls.pitch,
    ) == engaged_inputs and not plane.autopilot.engaged
    assert measure_max_error(sim, plane, 5, "airspeed_mps", 16) < 0.1


def test_heading_command_without_yaw_authority_raises():
    with pytest.raises(InputError, match="yaw control has no effect"):
        spawn_cruising("hover")[1].autopilot.engage(heading_deg=90)
