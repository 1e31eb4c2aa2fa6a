"""The autopilot's keys and the FMC's page."""

import pygame
import pytest

from trimtab.sandbox.pilot.autoflight import get_mode_label
from trimtab.sim import Recording
from trimtab.sim.recording.verification import verify_recording


def start_on_autopilot(user, name="park-trainer"):
    user.open_flight(name, launch="air")
    user.press_keys("z")
    return user.flight.plane.autopilot


def click_page_button(user, name):
    user.click_at(user.app.canvas.to_pixels(user.screen.page.boxes[name]).center)


def test_autopilot_holds_current_state_and_keys_step_targets(user):
    autopilot, start = start_on_autopilot(user), dict(user.flight.rewind_points[0].state)
    initial_targets = {"altitude_m": start["altitude_m"], "speed_mps": start["airspeed_mps"]}
    assert autopilot.targets == pytest.approx(initial_targets | {"heading_deg": 0}, abs=1e-6)
    user.press_keys("i", "i", "i", "k", "0", "0", "9", "u", "u", "u", "o")
    expected = [
        round(initial_targets["altitude_m"] / 5) * 5 + 10,
        round(initial_targets["speed_mps"]) + 1,
        340,
    ]
    assert list(autopilot.targets.values()) == pytest.approx(expected)
    user.flight.advance_time(40)
    actual = [user.state[name] for name in ("altitude_m", "airspeed_mps", "heading_deg")]
    assert actual == pytest.approx(expected, abs=1) and not user.screen.is_paused


def test_display_and_pilot_follow_autopilot_controls(user):
    start_on_autopilot(user)
    user.press_keys("i", "i", "i", "i")
    user.flight.advance_time(3)
    user.run_frames(1, 0)
    effective_inputs = {name: user.screen.frame_state.state[name] for name in ("throttle", "pitch")}
    assert effective_inputs["throttle"] > user.flight.plane.controls.throttle + 0.05
    user.press_keys("f6")
    user.screen.seek_to(3)
    user.run_frames(1, 0)
    assert user.screen.frame_state.state["throttle"] == pytest.approx(
        effective_inputs["throttle"], abs=0.02
    )
    user.press_keys("f6", "z")
    user.hold_key("s", 0.2)
    assert user.state["throttle"] == pytest.approx(effective_inputs["throttle"] - 0.1, abs=0.015)
    assert user.state["pitch"] == pytest.approx(effective_inputs["pitch"])
    user.flight.flush_recording()
    assert verify_recording(Recording(user.flight.recording_path)).difference is None


def test_rejected_command_shows_reason_and_changes_nothing(user):
    autopilot = start_on_autopilot(user)
    user.press_keys(*"9" * 12)
    assert "autopilot" in user.app.message and autopilot.targets["speed_mps"] > 5
    user.press_keys(";")
    assert "cannot hover" in user.app.message and autopilot.status == "hold"
    user.press_keys("x")
    assert not autopilot.engaged
    user.press_keys("z")
    assert "armed" in user.app.message and not autopilot.engaged
    user.open_flight("spot-landing")
    user.press_keys("8")
    assert "challenge" in user.app.message and not user.flight.plane.autopilot.engaged


def test_leveller_and_damper_toggle_independently(user):
    user.open_flight("park-trainer", launch="air")
    user.hold_key("right", 0.6)
    assert user.state["roll_deg"] > 10
    modes = []
    for key in "lyly":
        user.press_keys(key)
        user.flight.advance_time(2)
        modes.append(get_mode_label(user.flight.plane))
    assert modes == ["leveller", "leveller + damper", "damper", ""]
    assert abs(user.state["roll_deg"]) < 3


def test_autopilot_keys_take_off_and_land(user):
    user.open_flight("park-trainer")
    user.press_keys("z")
    assert "take off" in user.app.message
    user.press_keys("7")
    user.flight.advance_time(20)
    assert user.state["height_m"] > 12
    user.press_keys("8")
    user.flight.advance_time(150)
    user.run_frames(1, 0)
    assert get_mode_label(user.flight.plane) == "landed" and not user.state["crashed"]


def test_replay_shows_recorded_autopilot_state(user):
    def read_annunciator():
        user.run_frames(1, 0)
        return get_mode_label(plane := user.screen.frame_state.plane), plane.autopilot.targets

    user.open_flight("autoland")
    recorded = {}
    for time_s in (2, 30, 55):
        user.screen.seek_to(time_s)
        recorded[user.state["time_s"]] = read_annunciator()
    user.press_keys("f6", "p")
    for time_s, (mode, targets) in recorded.items():
        user.screen.seek_to(time_s)
        assert mode and read_annunciator() == (mode, targets)
    annunciator = user.app.canvas.surface.subsurface(
        user.app.canvas.to_pixels(pygame.Rect(12, 46, 216, 50))
    )
    assert max(pygame.transform.average_color(annunciator)[:3]) < 80  # its dark background


def test_hover_key_engages_position_hold(user):
    user.open_flight("hover", launch="air")
    user.hold_key("up", 0.3)
    user.press_keys(";")
    position_m = user.state["north_m"], user.state["altitude_m"]
    user.flight.advance_time(30)
    assert (user.state["north_m"], user.state["altitude_m"]) == pytest.approx(position_m, abs=1)
    assert get_mode_label(user.flight.plane) == "position hold"


def wait_for_prediction(user):
    """Return the FMC page's prediction, after its thread has finished."""
    while user.screen.page.pending_prediction:
        user.screen.page.pending_prediction.result()
        user.app.run_frame(0)
    return user.screen.page.prediction


def test_fmc_page_accepts_weight_and_tracks_hidden_load(user):
    start_on_autopilot(user)
    view, empty_kg = user.screen.view, user.state["mass_kg"]
    user.press_keys("f3", "return")
    assert "Type a weight" in user.app.message
    user.press_keys("0", ".", "9", "4", "backspace", "return")
    page, fmc = user.screen.page, user.flight.plane.fmc
    assert fmc.estimate().entered_kg == 0.9 and wait_for_prediction(user).entered_kg == 0.9
    assert user.screen.view == view and not user.flight.is_rewound and not user.screen.is_paused
    click_page_button(user, "scratchpad")
    user.press_keys(".", "1", "5")
    click_page_button(user, "Add hidden load")
    user.flight.advance_time(25)
    wait_for_prediction(user)
    user.run_for(6, fps=10)
    assert user.state["mass_kg"] == pytest.approx(empty_kg + 0.15)
    assert wait_for_prediction(user).estimated_kg == pytest.approx(empty_kg + 0.15, rel=0.03)
    click_page_button(user, "Drop load")
    click_page_button(user, "Add hidden load")
    assert 1.05 <= user.state["mass_kg"] / empty_kg <= 1.25
    user.flight.flush_recording()
    assert verify_recording(Recording(user.flight.recording_path)).difference is None
    user.hold_key("backspace", 6)  # rewind to before the FMC was installed
    assert page.prediction is None
    user.press_keys("r")
    assert page.prediction is None and user.state["mass_kg"] == empty_kg


def test_fmc_page_shows_model_mismatch_in_red(user):
    def count_red_pixels():
        user.run_for(0.5)
        title = user.app.canvas.to_pixels(user.screen.page.box)
        title.height //= 12
        pixels = pygame.surfarray.array3d(user.app.canvas.surface.subsurface(title))
        return (pixels[..., 0] // 2 > pixels[..., 1]).sum()

    autopilot = start_on_autopilot(user)
    user.press_keys("f3", "0", ".", "7", "5", "return")
    user.flight.advance_time(5)
    assert count_red_pixels() == 0
    for surface in user.flight.plane.craft.surfaces:
        surface.area_m2 *= 0.85
    for speed_mps in (15, 11):
        autopilot.engage(speed_mps=speed_mps)
        user.flight.advance_time(15)
    assert user.state["model_mismatch"] and count_red_pixels() > 0
