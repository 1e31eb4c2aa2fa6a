"""Transmitters and gamepads, through SDL's virtual joysticks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trimtab.engine.errors import InputError
from trimtab.sandbox.pilot.calibration import Calibration
from trimtab.sandbox.pilot.profile import STICKS

# Yaw, a reversed non-centring throttle, reversed pitch, a short-range roll, and two switches.
REST = {"a0": 0, "a1": 0.9, "a2": 0, "a3": 0.1, "a4": -1, "a5": -1}


def connect_and_calibrate(user):
    transmitter = user.attach_controller(*REST.values())
    user.press_keys("f2")
    transmitter.set_inputs(a0=1, a1=-0.9, a2=1, a3=0.6)
    transmitter.set_inputs(a0=-1, a1=0.9, a2=-1, a3=-0.4)
    user.click_widget("Next")
    for inputs in (
        {},
        {"a1": -0.9},
        {"a3": 0.6},
        {"a2": -1},
        {"a0": 1},
        {"a4": 1},
        {"b2": 1},
        {"a5": 1},
    ):
        transmitter.set_inputs(**REST | {"b2": 0} | inputs)
        user.click_widget("Next")
    transmitter.set_inputs(**REST)
    user.click_widget("Skip")
    user.click_widget("Save")
    return transmitter


def test_calibrated_transmitter_bypasses_rates_and_expo(user):
    user.open_flight("park-trainer")  # its rates and expo must not apply
    transmitter = connect_and_calibrate(user)
    transmitter.set_inputs(a4=1)
    transmitter.set_inputs(a1=0, a3=0.35, a2=1, a0=0.01)
    user.run_frames(1, 1 / 120)
    half = (0.5 - 0.02) / (1 - 0.02)
    controls = [user.flight.plane.controls[name] for name in STICKS]
    assert controls == pytest.approx([half, half, -1, 0], abs=1e-3)
    transmitter.detach_device()
    user.run_for(0.3)
    assert user.state["time_s"] == 1 / 120 and "disconnected" in user.app.message


def test_motors_arm_only_after_low_throttle(user):
    user.open_flight("quad-6s")
    connect_and_calibrate(user).detach_device()
    user.restart_app()
    user.open_flight("quad-6s")
    transmitter = user.attach_controller(*(REST | {"a1": -0.9, "a4": 1}).values())

    def measure_throttle(**inputs):
        transmitter.set_inputs(**inputs)
        user.run_for(0.1)
        return round(user.state["throttle"], 2)

    assert measure_throttle() == 0 and "LOWER THE THROTTLE TO ARM" in user.screen.get_warnings()
    assert [measure_throttle(a1=0.9), measure_throttle(a1=-0.9)] == [0, 1]
    assert [measure_throttle(a4=-1), measure_throttle(a4=1)] == [0, 0]
    assert [measure_throttle(a1=0.9), measure_throttle(a1=-0.9)] == [0, 1]
    user.press_keys("r")
    assert measure_throttle() == 0
    transmitter.set_inputs(b2=1)
    assert user.flight.plane.controls["rate_mode"] == 1
    user.open_flight("tilt-tri")
    transmitter.set_inputs(a5=1)
    assert user.flight.plane.controls["cruise"] == 1


def test_known_gamepad_needs_no_calibration(user):
    user.open_flight("park-trainer")
    gamepad = user.attach_controller(0, 0, 0, 0, -1, -1, gamepad=True)
    gamepad.set_inputs(a1=-1, a2=1)
    user.run_for(0.5)
    gamepad.set_inputs(a1=0.05)
    user.run_for(0.5)
    assert user.state["throttle"] == pytest.approx(0.5, abs=0.01)
    assert user.state["roll"] == pytest.approx(0.8, abs=1e-3)  # the standard preset's rate
    gamepad.set_inputs(b6=1)
    assert user.screen.is_paused


@given(
    st.permutations(range(6)),
    st.lists(
        st.tuples(st.sampled_from([-1, 1]), st.floats(0.2, 0.8), st.floats(-0.2, 0.2)),
        min_size=4,
        max_size=4,
    ),
    st.floats(0, 1),
)
def test_calibration_accepts_any_axis_order_direction_and_range(order, axes, fraction):
    def make_readings(**sticks):
        raw = {f"a{axis_index}": 0.0 for axis_index in order}
        for name, axis_index, (sign, amplitude, centre) in zip(STICKS, order, axes, strict=False):
            raw[f"a{axis_index}"] = centre + sign * amplitude * sticks.get(
                name, -(name == "throttle")
            )
        return raw

    calibration = Calibration()
    calibration.update_ranges(make_readings(**dict.fromkeys(STICKS, 1)))
    calibration.finish_step(make_readings(**dict.fromkeys(STICKS, -1)))
    calibration.finish_step(make_readings())
    with pytest.raises(InputError, match="Nothing new has moved"):
        calibration.finish_step(make_readings())
    for name in STICKS:
        calibration.finish_step(make_readings(**{name: 1}))
    profile = calibration.build_profile(0)
    inputs = make_readings(throttle=2 * fraction - 1, roll=-fraction, pitch=fraction)
    assert profile.kind == "transmitter"
    assert [profile.read_stick(name, inputs) for name in STICKS] == pytest.approx(
        [fraction, -fraction, fraction, 0], abs=1e-9
    )
