"""Every bundled challenge can be won by a few proportional controllers."""

import math

import pytest

from trimtab.engine.errors import InputError
from trimtab.engine.vectors import Vec3, clamp
from trimtab.fileio.resources import CHALLENGES
from trimtab.sandbox.files import load_flight_setup
from trimtab.sandbox.pilot.actions import KeyBindings
from trimtab.sandbox.session.attempt import has_crossed_gate
from trimtab.sandbox.session.challenges import Gate, load_challenge
from trimtab.sandbox.session.flight import Flight
from trimtab.sandbox.session.flight_setup import FlightSetup


def compute_heading_error_deg(state, north_m, east_m):
    bearing_deg = math.degrees(math.atan2(east_m - state["east_m"], north_m - state["north_m"]))
    return (bearing_deg - state["heading_deg"] + 180) % 360 - 180


def compute_aim_point(state, target, lead_m):
    """Return a point on the axis of `target`, `lead_m` ahead of the aircraft."""
    heading_rad = math.radians(getattr(target, "heading_deg", 0))
    north, east = math.cos(heading_rad), math.sin(heading_rad)
    along_m = (state["north_m"] - target.north_m) * north + (state["east_m"] - target.east_m) * east
    return target.north_m + north * (along_m + lead_m), target.east_m + east * (along_m + lead_m)


def set_attitude_controls(plane, bank_deg, climb_mps, speed_mps):
    state, controls = plane.state, plane.controls
    controls.roll = 0.02 * (bank_deg - state["roll_deg"]) - 0.003 * state["roll_rate_dps"]
    path_deg = math.degrees((climb_mps - state["climb_mps"]) / speed_mps)
    controls.pitch = 0.05 + 0.04 * path_deg - 0.004 * state["pitch_rate_dps"] + abs(bank_deg) / 300
    controls.throttle = 0.5 + 0.2 * (speed_mps - state["airspeed_mps"])


def fly_aeroplane(plane, goal, speed_mps):
    state, target = plane.state, goal.gate or goal.land or goal.drop
    if not target:
        plane.controls.throttle = plane.controls.roll = plane.controls.pitch = 0
        return
    range_m = math.hypot(target.north_m - state["north_m"], target.east_m - state["east_m"])
    is_far = range_m > 8 * speed_mps or goal.drop
    turn_deg = compute_heading_error_deg(
        state,
        *(
            (target.north_m, target.east_m)
            if is_far
            else compute_aim_point(state, target, 3 * speed_mps)
        ),
    )
    height_m = (
        target.height_m
        if goal.gate
        else 25
        if goal.drop
        else 0.1 * (target.north_m - state["north_m"])
    )
    climb_mps = clamp(
        0.7 * (height_m - state["height_m"]) - 1.1 * bool(goal.land),
        -0.15 * speed_mps,
        0.2 * speed_mps,
    )
    set_attitude_controls(
        plane,
        clamp(1.3 * turn_deg, -40, 40),
        max(climb_mps, -1.5) if goal.land else climb_mps,
        speed_mps,
    )
    if goal.drop:
        throw_m = state["ground_speed_mps"] * math.sqrt(2 * state["height_m"] / 9.81)
        plane.controls["drop"] = float(abs(range_m - throw_m) < 1)


def fly_quadcopter(plane, goal):
    state, controls = plane.state, plane.controls
    controls.yaw = clamp(
        0.006 * compute_heading_error_deg(state, *compute_aim_point(state, goal.gate, 6)), -0.3, 0.3
    )
    slip_rad = math.radians(state["track_deg"] - state["heading_deg"])
    controls.pitch = clamp(0.15 * (state["ground_speed_mps"] * math.cos(slip_rad) - 5), -0.5, 0.5)
    controls.roll = clamp(-0.25 * state["ground_speed_mps"] * math.sin(slip_rad), -0.6, 0.6)
    controls.throttle = 0.33 + 0.1 * (goal.gate.height_m - state["height_m"] - state["climb_mps"])


def fly_glider(plane, _):
    state, thermal = plane.state, plane.simulation.world.thermals[0]
    range_m = math.hypot(thermal.north_m - state["north_m"], thermal.east_m - state["east_m"])
    turn_deg = compute_heading_error_deg(state, thermal.north_m, thermal.east_m) - 90 * min(
        20 / range_m, 1
    )
    set_attitude_controls(
        plane, clamp(turn_deg, -25, 25), state["climb_mps"] + state["airspeed_mps"] - 9, 9
    )
    plane.controls.throttle = 0


def fly_lesson_step(plane, step):
    """Set the controls as the lesson's `step` instructs."""
    state, controls = plane.state, plane.controls
    controls.throttle = [0.6, 0.6, 0.6, 0.6, 0.6, 0.42, 0.42, 0][step]
    controls.roll = 0.03 * (25 * (step in (2, 3)) - state["roll_deg"])
    controls.pitch, controls.brake = 0.2 * (step == 6), float(step == 7)


PILOTS = {
    "first-flight": lambda plane, attempt: fly_lesson_step(plane, attempt.goal_index),
    "spot-landing": lambda plane, attempt: fly_aeroplane(plane, attempt.goal, 12),
    "ring-course": lambda plane, attempt: fly_aeroplane(plane, attempt.goal, 40),
    "cargo-drop": lambda plane, attempt: fly_aeroplane(plane, attempt.goal, 18),
    "thermal-duration": lambda plane, attempt: fly_glider(plane, attempt.goal),
    "quad-gates": lambda plane, attempt: fly_quadcopter(plane, attempt.goal),
}


@pytest.mark.parametrize("name", CHALLENGES.list_names())
def test_bundled_challenge_can_be_won(name):
    flight = Flight(load_flight_setup(name), KeyBindings({}))
    plane, attempt = flight.plane, flight.attempt
    while not attempt.result:
        PILOTS[name](plane, attempt)
        flight.sim.tick()
        attempt.evaluate_tick(plane)
    assert attempt.result.score is not None, (attempt.result, attempt.goal_index)
    assert attempt.challenge.get_medal(attempt.result.score) or not attempt.challenge.file.medals


def test_thermal_challenge_disables_motor_and_needs_input_for_medal():
    flight = Flight(load_flight_setup("thermal-duration"), keys := KeyBindings({}))
    keys.pressed_actions = {"throttle_up"}
    flight.advance_time(600)
    assert flight.plane.state["throttle"] == 0
    score = flight.attempt.result.score
    assert score is None or not flight.attempt.challenge.get_medal(score)


def test_gate_counts_only_forward_crossing_within_radius():
    gate = Gate(north_m=0, east_m=10, height_m=5, radius_m=2, heading_deg=90)
    before, after = Vec3(0, 5, -70), Vec3(0, 15, -70)
    assert has_crossed_gate(gate, 64, before, after)
    assert not has_crossed_gate(gate, 64, after, before)
    assert not has_crossed_gate(gate, 64, before, after + Vec3(4, 0, 0))


def test_best_result_is_saved_unless_rewound(user, tmp_path):
    path = tmp_path / "sprint.toml"
    path.write_text(
        'title="Go"\naircraft="trainer"\n[[goal]]\nwhen=[{channel="throttle",above=0.09}]'
    )

    def run_attempt(wait_s, rewind=False):
        user.drop_file(path)
        user.run_for(wait_s)
        if rewind:
            user.hold_key("backspace", 0.3)
        user.hold_key("w", 0.3)
        return user.screen.title

    user.open_flight("trainer")
    assert [run_attempt(0.3), run_attempt(0.5)] == ["Complete: 0.5 s", "Complete: 0.7 s"]
    assert run_attempt(0.1, rewind=True) == "Complete: 0.2 s"
    user.restart_app()
    assert user.app.settings.best == {str(path.resolve()): 0.5}


def test_goal_on_missing_channel_is_rejected(tmp_path):
    path = tmp_path / "bad.toml"
    path.write_text('title="Go"\naircraft="trainer"\n[[goal]]\nwhen=[{channel="fuel_kg",below=1}]')
    with pytest.raises(InputError, match=r"goal\[0\].*fuel_kg"):
        Flight(FlightSetup.from_challenge(load_challenge(path)), KeyBindings({}))
