from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lupa import lua52
from pytest import approx

from trimtab.computer import Program
from trimtab.fileio.resources import SCENARIOS
from trimtab.lab.scenario import Template
from trimtab.lab.scenarios.lua_numbers import list_lua_numbers, patch_programs
from trimtab.lab.scenarios.runner import run_scenario
from trimtab.lab.study import tune
from trimtab.lab.study.parameters import find_parameters
from trimtab.sim import InputError

SOURCE = b"""\xef\xbb\xbf-- 1 in a comment, caf\xe9\r
local KP, KI = 1.5, -2e-2 --[==[ 3 ]] 4 ]==]
local name = "5 \\" 6" .. [[7]]
local gains = { pitch = { p = 0x10 }, ["roll"] = .5, 8, 9 }
local function pid(a, b) return a + b end
local hold = pid(10, 11) gains.pitch.d = 12
local out = KP -13 * 14^2
do local KP = 15 end
return KP + KI + gains.pitch.p + hold + out
"""


def make_programs(source):
    return {"": Program(Path("a.lua"), Path(), {"a.lua": source}, None)}


def test_lua_numbers_are_named_after_assignment_targets():
    assert {
        name: number.value for name, number in list_lua_numbers(make_programs(SOURCE)).items()
    } == {
        "KP@2": 1.5,
        "KI": -0.02,
        "gains.pitch.p": 16,
        "gains.roll": 0.5,
        "gains.1": 8,
        "gains.2": 9,
        "hold.pid.1": 10,
        "hold.pid.2": 11,
        "gains.pitch.d": 12,
        "out#1": 13,
        "out#2": 14,
        "out#3": 2,
        "KP@8": 15,
    }
    with pytest.raises(InputError, match="is ambiguous; use one of: KP@2, KP@8"):
        patch_programs(make_programs(SOURCE), {"kp": 1})
    changed = patch_programs(make_programs(SOURCE), {"ki": 3})[""].files["a.lua"]
    assert changed == SOURCE.replace(b"-2e-2", b"3")


@given(*[st.floats(-1e6, 1e6) | st.integers(-99, 99)] * 4)
def test_patched_numbers_evaluate_correctly_in_lua(ki, argument, factor, base):
    values = {"KI": ki, "hold.pid.2": argument, "out#1": factor, "out#2": base}
    source = patch_programs(make_programs(SOURCE), values)[""].files["a.lua"][3:]
    expected = 1.5 + ki + 16 + (10 + argument) + (1.5 - factor * base**2)
    assert lua52.LuaRuntime(encoding=None).execute(source) == approx(expected)


def test_tuning_halves_the_settling_time_in_a_copy_of_the_program():
    original = (SCENARIOS.directory / "sluggish-hold.lua").read_bytes()
    gains = [f"lua.gains.{name}" for name in ("height", "climb", "trim")]
    result = tune("sluggish-hold", gains, trials=40, output="tuned.lua", plot="tuned.png")
    before, after = (
        run_scenario("sluggish-hold", settings).metrics["settling:altitude_m=200+-0.5"]
        for settings in ({}, {"program": "tuned.lua"})
    )
    assert after <= before / 2 and after == result.after.metrics["settling:altitude_m=200+-0.5"]
    assert result.passed and [check.name for check in result.checks] == [
        "3 substeps",
        "a tick of delay",
    ]
    assert len({result.after.cost, *(check.score.cost for check in result.checks)}) == 3
    assert (SCENARIOS.directory / "sluggish-hold.lua").read_bytes() == original
    assert Path("tuned.png").stat().st_size


FALL = {
    "aircraft": "trainer",
    "world": {"base": "overworld", "air": {"base_pressure": 0}, "universal_drag_per_s": 0},
    "duration_s": 2,
    "start": {"altitude_m": 100, "trim": False, "climb_mps": 1},
}


def test_tuning_finds_known_minimum_across_seeds_and_loads():
    """Under a gravity of 11 m/s², a climb rate of 0 at 2 s requires an initial 22 m/s."""
    options = {"seeds": 2, "loads_kg": [0, 5], "trials": 48}
    result = tune(FALL, "start.climb_mps=0..50", "rms:climb_mps=0@2", **options)
    assert (result.values["start.climb_mps"], result.cases) == (approx(22, abs=0.5), 4)


def test_initial_mass_parameter_includes_fuel_and_cargo():
    scenario = {"aircraft": "hauler", "duration_s": 0.05}
    (parameter,) = find_parameters(Template.from_source(scenario, ()), "edit.mass_kg")
    assert parameter.value == approx(run_scenario(scenario).final["mass_kg"], abs=1e-4)


def test_crash_fails_trial_regardless_of_cost():
    """From 33 m up, the ground is 2 s away at a sink of about 5.5 m/s."""
    result = tune(FALL, "start.climb_mps=-30..1", "altitude_m", trials=48)
    assert -7 < result.values["start.climb_mps"] < -4 and not result.after.failure
    all_crashed = tune(
        FALL, "start.climb_mps=-30..-20", "altitude_m", settings=["duration_s=5"], trials=6
    )
    assert not all_crashed.passed and "crashed" in all_crashed.after.failure


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("cruise", "start.throttle"), {}, "has no `cost`"),
        (("sluggish-hold", "lua.trim"), {}, "is 0, so give its range"),
        (("sluggish-hold", "lua.gains.hight"), {}, "did you mean 'gains.height'"),
        (
            ("sluggish-hold", "lua.TARGET"),
            {"output": SCENARIOS.directory / "sluggish-hold.lua"},
            "also an input",
        ),
    ],
)
def test_invalid_tuning_request_is_rejected(arguments, options, message):
    with pytest.raises(InputError, match=message):
        tune(*arguments, **options)
