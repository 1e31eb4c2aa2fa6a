"""The figures here are those of CCPE's FMC page, and of the notes on its source."""

import inspect
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from support import make_block, make_craft, spawn_untrimmed
from trimtab.components.sensors import Fmc
from trimtab.sim import InputError, Simulation

PLANK = make_block("minecraft:oak_planks", (0, 0, -3), (0, 0, 3))


@pytest.fixture(scope="module")
def fmc():
    return spawn_untrimmed(make_craft(PLANK, make_block("ccpe:fmc", (0, 1, 0))))[1].fmc


CALLS = {
    "get_propeller_rpm": (400, 0.47, 60),
    "get_pressure_from_altitude": (100,),
    "get_altitude_from_pressure": (0.5,),
    "solve_sail_lift": (0.47, 60),
    "solve_sail_directionless_drag": (0.47, 60),
    "get_universal_drag_force": (45, 60),
    "solve_max_cruise": (45.25, 32, 20, 1, 30, 256),
}


@pytest.mark.parametrize("state", ["ccpe:fmc", "ccpe:aic"])
def test_methods_return_none_without_fmc_block(state):
    _, plane = spawn_untrimmed(make_craft(PLANK, make_block("create:shaft", (1, 0, 0))))
    methods = [
        name for name, _ in inspect.getmembers(plane.fmc) if name.startswith(("get_", "solve_"))
    ]

    def call_all_methods():
        return [getattr(plane.fmc, name)(*CALLS.get(name, ())) for name in methods]

    assert len(methods) == 15
    assert plane.fmc.init_propeller(1, 30) is False
    assert call_all_methods() == [None] * 15
    entity = plane.add_block(state, (1, 1, 0))
    assert plane.fmc.get_propeller_rpm(400, 0.47, 60) is None  # the failed call stored nothing
    assert plane.fmc.init_propeller(1, 30) is True
    assert None not in call_all_methods()
    plane.remove(entity)
    assert call_all_methods() == [None] * 15


def test_mass_weight_and_centres_are_relative_to_last_fmc():
    aircraft = make_craft(
        make_block("minecraft:stone", (0, 0, 0)),
        make_block("ccpe:fmc", (0, 1, 0)),
        make_block("ccpe:aero_bearing[facing=north]", (0, 0, -1), id="tail"),
        make_block("minecraft:iron_block", (0, 0, -2), on="tail"),
        make_block("ccpe:aic", (2, 0, 0), id="aic"),
    )
    sim, plane = spawn_untrimmed(
        aircraft, {"base": "overworld", "gravity_mps2": 3}, rates_dps=(40, 50, 60)
    )
    sim.run(1)  # turning changes nothing
    fmc, body_z, chain_z = plane.fmc, -0.375 / 2.375, (-0.5 - 8) / 6.5
    assert (fmc.get_physics_mass(), fmc.get_physics_chain_mass()) == (2.375, 6.5)
    assert (fmc.get_physics_gravity_force(), fmc.get_physics_chain_gravity_force()) == (
        26.125,
        71.5,
    )
    assert fmc.get_physics_center_of_mass_rel() == approx((-2, 0, body_z))
    assert fmc.get_physics_chain_center_of_mass_rel() == approx((-2, 0, chain_z))
    plane.remove(plane.part("aic"))
    assert fmc.get_physics_chain_center_of_mass_rel() == approx((0, -1, chain_z))
    plane.add_block("ccpe:fmc", (0, 0, -3), on="tail")  # anywhere in the chain counts
    assert fmc.get_physics_center_of_mass_rel() == approx((0, 0, 3 + body_z))


@pytest.mark.parametrize(
    ("state", "at", "capacity"),
    [
        ("ccpe:fmc", (0, 1, 0), 2048),
        ("ccpe:fmc[face=ceiling]", (0, -1, 0), 2048),
        ("ccpe:fmc[face=wall,facing=east]", (1, 0, 0), 2048),
        ("ccpe:aic[facing=west]", (-1, 0, 0), 2048),
        ("ccpe:fmc", (1, 0, 0), None),
        ("ccpe:fmc", (0, 1, 1), None),
    ],
)
def test_stress_is_read_from_mounting_block(state, at, capacity):
    engine = make_block("simulated:red_portable_engine", (0, 0, 0))
    fmc = spawn_untrimmed(
        make_craft(engine, make_block("oak_planks", (0, 0, 1)), make_block(state, at))
    )[1].fmc
    assert fmc.get_stress_capacity() == fmc.get_stress_remaining() == capacity


def test_propeller_rpm_matches_reference(fmc):
    assert fmc.init_propeller(1.9, 30.9)
    assert not fmc.init_propeller(0, 30) and not fmc.init_propeller(1, 0.9)  # and they are kept
    assert fmc.get_propeller_rpm(400, 0.47, 60, 90) == approx(244.9861, abs=1e-4)
    assert fmc.get_propeller_rpm(400, 0.47, 60) == approx(25.8970, abs=1e-4)
    assert fmc.get_propeller_rpm(-400, 0.47, -60, 90) == approx(-244.9861, abs=1e-4)
    assert fmc.get_propeller_rpm(400, 0, 60) is None
    assert fmc.init_propeller(2, 30)
    assert fmc.get_propeller_rpm(800, 0.47, 60, None) == approx(25.8970, abs=1e-4)


def test_pressure_from_altitude_matches_reference(fmc):
    expected = {
        -100: 1.5,
        -38.366277: 1.5,
        0: 1.286519,
        63: 1,
        67.5: 0.982155,
        100: 0.862154,
        163: 0.669597,
        200: 0.577582,
        252.1: 0.469324,
        263: 0.449329,
        280: 0.419790,
        290: 0.384108,
        300: 0.306447,
        310: 0.180510,
        320: 0,
        500: 0,
    }
    assert {y: fmc.get_pressure_from_altitude(y) for y in expected} == approx(expected, abs=1e-6)


def test_altitude_from_pressure_matches_reference(fmc):
    altitudes_m = [fmc.get_altitude_from_pressure(p) for p in (0.47, 1.5, 0)]
    assert altitudes_m == approx([251.7394, -38.3663, 320], abs=1e-4)
    assert fmc.get_altitude_from_pressure(1.51) is fmc.get_altitude_from_pressure(-0.01) is None


@given(st.floats(-38, 319))
def test_altitude_from_pressure_inverts_pressure_from_altitude(fmc, y):
    assert fmc.get_altitude_from_pressure(fmc.get_pressure_from_altitude(y)) == approx(y, abs=1e-9)


def test_sail_solvers_match_reference(fmc):
    assert fmc.solve_sail_lift(0.47, -60, None) == approx(13.395)
    assert fmc.solve_sail_lift(0.47, None, 13.3) == approx(59.5745, abs=1e-4)
    assert fmc.solve_sail_lift(None, -60, 13.395) == approx(0.47)
    assert fmc.solve_sail_lift(0.47, 0) == fmc.solve_sail_lift(0.47, None, 0) == 0
    assert fmc.solve_sail_directionless_drag(0.47, 60) == approx(1.942473, abs=1e-6)
    assert fmc.solve_sail_directionless_drag(0.47, None, 1.942473) == approx(60, abs=1e-4)
    assert fmc.solve_sail_directionless_drag(None, 60, 1.942473) == approx(0.47, abs=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        (1,),
        (None, 1),
        (None, None, 1),
        (1, 1, 1),
        (0, 1),
        (-1, None, 1),
        (1, None, -1),
        (None, 0, 1),
        (None, 1, -1),
    ],
)
def test_sail_solvers_return_none_for_invalid_arguments(fmc, arguments):
    assert fmc.solve_sail_lift(*arguments) is fmc.solve_sail_directionless_drag(*arguments) is None


def test_universal_drag_matches_reference(fmc):
    assert fmc.get_universal_drag_force(45.25, -60) == approx(244.35)
    assert fmc.get_universal_drag_force(45.25, 62.6) == approx(254.94, abs=0.005)
    assert fmc.get_universal_drag_force(0, 60) is None


@pytest.mark.parametrize(
    ("arguments", "velocity", "altitude"),
    [
        ((45.25, 32, 20, 1, 30, 256), 63.0253, 226.566),
        ((45.25, 36.9, 20.9, 1.9, 30.9, 256), 62.4739, 253.922),
        ((22, 26, 8, 1, 14, 256), 42.1904, 254.718),
    ],
)
def test_max_cruise_matches_reference(fmc, arguments, velocity, altitude):
    cruise = fmc.solve_max_cruise(*arguments)
    assert cruise.velocity == approx(velocity, abs=1e-4)
    assert cruise.altitude == approx(altitude, abs=1e-3)


@pytest.mark.parametrize("change", [(0, 0), (0, 4500), (1, 0.9), (2, -0.5), (3, 0), (4, 0), (5, 0)])
def test_max_cruise_returns_none_for_invalid_arguments(fmc, change):
    arguments = [45.25, 32, 20, 1, 30, 256]
    arguments[change[0]] = change[1]
    assert fmc.solve_max_cruise(*arguments) is None


@pytest.mark.parametrize("value", [None, "60", math.nan])
def test_non_numeric_argument_raises(fmc, value):
    with pytest.raises(InputError, match="speed_mps should be a number"):
        fmc.get_universal_drag_force(45, value)


def test_constants_are_cached_until_fmc_is_added():
    sim, plane = spawn_untrimmed("trainer", throttle=1)
    plane.fmc.init_propeller(1, 1)
    thrust_n, port = plane.state["thrust_n"], plane.sensors.get_pressure()

    def read_cached_values():
        fmc = plane.fmc
        return (
            fmc.get_pressure_from_altitude(63),
            fmc.get_universal_drag_force(1, 1),
            fmc.get_propeller_rpm(1, 1, 0),
        )

    changes = {"air": {"base_pressure": 0.5}, "rules": {"propeller": {"thrust": 0.8}}}
    sim.reload({"base": "overworld", "universal_drag_per_s": 0.2, **changes})
    assert (plane.state["thrust_n"], plane.sensors.get_pressure()) == approx(
        (2 * thrust_n, port / 2)
    )
    assert read_cached_values() == approx((1, 0.09, 5))
    sim.spawn(make_craft(PLANK))  # this has no FMC
    assert read_cached_values() == approx((1, 0.09, 5))
    assert Simulation.restore(sim.snapshot()).aircraft[0].fmc.get_propeller_rpm(1, 1, 0) == approx(
        5
    )
    sim.aircraft[1].add(Fmc())  # there is one cache for the whole simulation
    assert read_cached_values() == approx((0.5, 0.2, 1.25))
