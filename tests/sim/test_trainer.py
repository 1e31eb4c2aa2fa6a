"""The bundled trainer, against what was measured of the game's."""

import numpy as np
import pytest
from pytest import approx
from scipy.signal import find_peaks

from support import make_block, make_craft
from trimtab.components.blocks import Sail
from trimtab.sim import InputError, Simulation


def spawn_trainer(**start):
    sim = Simulation("overworld")
    return sim, sim.spawn("trainer", **start)


def test_trainer_has_documented_parts():
    _, plane = spawn_trainer()
    lifts = [sail.lift for _, sail in plane.find(Sail)]
    assert (lifts.count(0.475), lifts.count(0), plane.craft.propellers[0].blade_count) == (
        36,
        20,
        30,
    )
    assert plane.fmc.get_physics_mass() < plane.fmc.get_physics_chain_mass() == 45.25
    assert "reconstruction" in plane.definition.file.description


def test_level_flight_at_full_throttle_matches_game():
    sim, plane = spawn_trainer(altitude_m=254, throttle=1)
    sim.run(60)
    state = plane.state
    assert (state["altitude_m"], state["throttle"]) == approx((254, 1))
    assert state["airspeed_mps"] == approx(62.6, rel=0.03)
    assert 105 <= state["drag_n"] <= 145
    assert state["thrust_n"] == approx(state["drag_n"] + state["universal_drag_n"], rel=0.03)
    assert plane.fmc.get_stress_capacity() - plane.fmc.get_stress_remaining() == 2 * 30 * 256


@pytest.mark.parametrize("heading_deg", [0, 37, 180, 301])
def test_trimmed_trainer_holds_heading_for_ten_minutes(heading_deg):
    sim, plane = spawn_trainer(altitude_m=200, heading_deg=heading_deg)
    for _ in range(60):
        sim.run(10)
        assert plane.state["heading_deg"] == approx(heading_deg, abs=0.01)
    assert plane.state["altitude_m"] == approx(200, abs=0.01)


def measure_phugoid(damper_gain):
    """Return the period in s, and the ratio of successive amplitudes."""
    sim, plane = spawn_trainer(altitude_m=235, throttle=1)
    plane.controls.pitch, climb_rates_mps = 0, []

    def apply_pitch_damper(_):
        plane.controls.pitch = (
            -damper_gain * plane.state["pitch_rate_dps"] / 30
        )  # full stick is 30°
        climb_rates_mps.append(plane.state["climb_mps"])

    sim.add_processor(apply_pitch_damper)
    sim.run(150)
    peaks, _ = find_peaks(climb_rates_mps, prominence=0.05)
    assert len(peaks) >= 4
    return np.diff(peaks).mean() / 20, (climb_rates_mps[peaks[3]] / climb_rates_mps[peaks[0]]) ** (
        1 / 3
    )


def test_pitch_damper_reduces_uncontrolled_phugoid():
    period_s, undamped_ratio = measure_phugoid(damper_gain=0)
    assert 12 <= period_s <= 44  # the range that the game's flights showed
    assert measure_phugoid(damper_gain=0.5)[1] < undamped_ratio < 1


@pytest.mark.parametrize(
    ("control", "channel"), [("pitch", "pitch_rate_dps"), ("roll", "roll_rate_dps")]
)
def test_positive_control_gives_positive_rate(control, channel):
    sim, plane = spawn_trainer(altitude_m=200)
    plane.controls[control] = 0.5
    sim.run(0.5)
    assert plane.state[channel] > 3


def test_trainer_takes_off_with_throttle_only():
    sim, plane = spawn_trainer()
    plane.controls.throttle = 1
    sim.run(5)
    assert plane.state["height_m"] > 20 and not plane.state["crashed"]


@pytest.mark.parametrize("world", ["overworld", "still-air"])
@pytest.mark.parametrize("speed_mps", [None, 36, 50])
def test_trim_holds_speed_and_altitude(world, speed_mps):
    sim = Simulation(world)
    plane = sim.spawn("trainer", altitude_m=120, speed_mps=speed_mps)
    speed_mps = speed_mps or plane.state["airspeed_mps"]
    sim.run(20)
    assert (plane.state["altitude_m"], plane.state["airspeed_mps"]) == approx(
        (120, speed_mps), abs=1e-4
    )


def test_trim_balances_asymmetric_load():
    sim, plane = spawn_trainer()
    asymmetric_craft = plane.definition.file.plain()
    asymmetric_craft["blocks"].append(make_block("minecraft:oak_planks", (3, 0, 0)))
    plane = sim.spawn(asymmetric_craft, altitude_m=150)
    sim.run(30)
    assert plane.controls.roll > 0.01
    assert (plane.state["altitude_m"], plane.state["east_m"]) == approx(
        (150, 30 * plane.craft.body.path_velocity_mps.y), abs=1e-3
    )


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ({"altitude_m": 200, "speed_mps": 68}, "needs more thrust"),
        ({"altitude_m": 200, "speed_mps": 90}, "no thrust at that speed"),
        ({"altitude_m": 200, "speed_mps": 12}, "too slow|pitch control"),
        ({"altitude_m": 300}, "needs more thrust|no thrust at that speed"),
        ({"altitude_m": 400, "speed_mps": 50}, "no air"),
        ({"altitude_m": 30}, "below the ground"),
    ],
)
def test_infeasible_start_raises_with_reason(start, reason):
    sim = Simulation("overworld")
    with pytest.raises(InputError, match=f"trainer: .*({reason})"):
        sim.spawn("trainer", **start)
    assert sim.aircraft == []


def test_trim_error_reports_overstress_and_missing_engine():
    underpowered_craft = spawn_trainer()[1].definition.file.plain()
    underpowered_craft["blocks"][0]["to"] = underpowered_craft["blocks"][0]["at"]
    with pytest.raises(InputError, match=r"overstressed.*7,168 su short"):
        Simulation().spawn(underpowered_craft, altitude_m=200)
    with pytest.raises(InputError, match=r"no thrust.*trim off"):
        Simulation().spawn(
            make_craft(make_block("create:white_sail[facing=up]", (0, 0, 0))), altitude_m=200
        )
