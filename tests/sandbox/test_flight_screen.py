"""The window, driven by posted events, and their effects on the flight."""

import json

import numpy as np
import pygame
import pytest

from trimtab.aircraft.definition import load_aircraft
from trimtab.fileio.resources import AIRCRAFT
from trimtab.lab.card.figures import measure
from trimtab.lab.scenario import load_scenario
from trimtab.lab.staging import stage
from trimtab.sandbox.draw.camera import VIEWS
from trimtab.sandbox.launch import create_hangar_screen
from trimtab.sandbox.pilot.actions import ACTIONS, KeyBindings
from trimtab.sandbox.preview import AircraftPreview
from trimtab.sandbox.screens.flight import FlightScreen
from trimtab.sandbox.screens.hangar import HangarScreen
from trimtab.sandbox.screens.replay import ReplayScreen
from trimtab.sandbox.session import flight as flights
from trimtab.sandbox.session.flight_setup import FlightSetup
from trimtab.sim import Recording
from trimtab.sim.recording.verification import verify_recording


def test_from_hangar_to_take_off_rewind_save_and_replay(user, home):
    user.app.replace_screens(create_hangar_screen(user.app))
    user.click_widget("trainer")
    user.click_widget("Fly")
    assert user.state["on_ground"]
    user.hold_key("w", 1.4)
    assert user.state["throttle"] == pytest.approx(0.7)
    user.run_for(4.6)
    state_at_6_s = dict(user.state)
    assert not state_at_6_s["on_ground"] and state_at_6_s["height_m"] > 5

    user.hold_key("left", 1.0)
    assert user.state["roll_deg"] < -10
    user.hold_key("backspace", 0.4)  # 0.8 s of flight, rounded to the previous half second
    assert dict(user.state) == state_at_6_s
    user.hold_key("right", 0.5)
    user.run_for(1)
    final = dict(user.state)
    assert final["roll_deg"] > 3

    user.press_keys("f5")
    (saved,) = (home / "flights" / "saved").iterdir()
    channels = Recording(saved).channels()
    assert channels["time_s"][-1] == final["time_s"] == 7.5
    assert channels["roll_deg"].min() > -2  # the rewound left turn is not recorded
    assert verify_recording(Recording(saved)).difference is None

    user.press_keys("f6")
    assert isinstance(user.screen, ReplayScreen)
    user.run_for(6)
    assert user.screen.frame_state.state == state_at_6_s
    bar = user.app.canvas.to_pixels(user.screen.timeline_box)
    user.click_at((bar.right + 2, bar.centery))
    assert user.screen.frame_state.state == final
    user.press_keys("f6")
    assert dict(user.state) == final


@pytest.mark.parametrize("aircraft", ["trainer", "park-trainer"])
def test_flight_is_identical_at_30_fps_144_fps_and_headless(user, aircraft):
    script = [("w", 1.5), ("down", 0.5), ("right", 0.5)]
    snapshots = []
    for fps in (30, 144):
        user.open_flight(aircraft)
        for key, seconds in script:
            user.hold_key(key, seconds, fps)
        snapshots.append(user.flight.sim.snapshot())
    flight = flights.Flight(FlightSetup.from_aircraft(aircraft), keys := KeyBindings({}))
    for action, (_, seconds) in zip(("throttle_up", "pitch_up", "roll_up"), script, strict=True):
        keys.pressed_actions = {action}
        flight.advance_time(seconds)
    assert flight.plane.state["airspeed_mps"] > 5
    assert snapshots[0] == snapshots[1] == flight.sim.snapshot()


def test_views_do_not_change_scenario_result(user):
    user.open_flight("circuit")
    user.press_keys("f", "f", "c", "]", "]", "]")
    for _ in range(100):
        user.press_keys("v")
        user.run_frames(1)
        if user.flight.is_finished:
            break
    plane = stage(load_scenario("circuit"))
    plane.simulation.run(60)
    assert dict(user.state) == dict(plane.state)
    assert user.screen.title == "Scenario passed"


def test_pause_single_tick_and_speed(user):
    user.open_flight("trainer")
    user.press_keys("p")
    user.run_for(0.3)
    user.press_keys(".", ".")
    assert user.state["time_s"] == 0.1
    user.press_keys("p", *"[[[[[")
    user.run_for(0.8)
    assert user.state["time_s"] == pytest.approx(0.1 + 0.8 / 8)
    user.press_keys(*"]" * 12)
    assert user.screen.speed == 64


def test_restart_restores_charge_and_fuel(user):
    for aircraft, channel in (("park-trainer", "battery_soc"), ("hauler", "fuel_kg")):
        user.open_flight(aircraft)
        initial_value = user.state[channel]
        user.hold_key("w", 1.5)
        assert user.state[channel] < initial_value
        user.press_keys("r")
        assert (user.state[channel], user.state["time_s"], user.state["throttle"]) == (
            initial_value,
            0,
            0,
        )


def test_keys_ramp_controls_and_mouse_sets_stick(user):
    user.open_flight("trainer")
    user.hold_key("right", 0.2)
    assert user.state["roll"] == pytest.approx(0.4)
    user.run_for(0.2)
    assert user.state["roll"] == 0
    user.press_keys("j")
    view = user.app.canvas.to_pixels(user.screen.area)
    user.post_event(
        pygame.MOUSEMOTION, pos=(view.centerx, view.bottom), rel=(0, 0), buttons=(0, 0, 0)
    )
    user.run_for(0.1)
    assert (user.state["pitch"], user.state["roll"]) == (1, 0)


def test_focus_loss_pauses_and_releases_keys(user):
    user.open_flight("trainer")
    user.post_key("w", True)
    user.run_for(0.2)
    user.post_event(pygame.WINDOWFOCUSLOST)
    user.run_for(0.5)
    assert user.state["time_s"] == 0.2
    user.press_keys("p")
    user.run_for(0.5)
    assert user.state["throttle"] == pytest.approx(0.1)


def test_hangar_sets_world_wind_and_launch_and_air_start_waits_for_input(user):
    user.open_flight("trainer")
    user.press_keys("h")
    user.click_widget("glider")
    user.select_option("world", "alpine")
    user.select_option("wind", "3 m/s across")
    user.select_option("launch", "In the air")
    user.press_keys("return")
    world = user.flight.sim.world
    assert (user.flight.plane.name, world.name, world.wind.speed_mps) == ("Glider", "alpine", 3)
    user.run_for(0.3)
    assert user.state["time_s"] == 0 and user.state["height_m"] > 10
    user.hold_key("left", 0.2)
    assert user.state["time_s"] == 0.2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("junk.json", b"\x00\xff\x10", "junk.json"),
        ("cut.json", b'{"kind": "blocks", ', "not valid JSON"),
        ("none.json", b'{"kind":"blocks","format":1,"nose":"south","blocks":[]}', "there are none"),
        (
            "deep.toml",
            b'aircraft="trainer"\nduration_s=1\nstart={altitude_m=1}',
            "below the ground",
        ),
        ("cut.flight", b"\x84\xa7trimtab\xa9recording", "truncated"),
        ("absent.json", None, "is not a file"),
    ],
)
def test_invalid_file_shows_message_and_preserves_flight(user, tmp_path, name, content, cause):
    user.open_flight("trainer")
    user.hold_key("w", 0.5)
    screen, before = user.screen, user.flight.sim.snapshot()
    if content:
        (tmp_path / name).write_bytes(content)
    user.drop_file(tmp_path / name)
    assert name in user.app.message and cause in user.app.message
    assert user.app.screens == [screen] and user.flight.sim.snapshot() == before
    assert user.flight.sim.recorder and not user.app.settings.recent


@pytest.mark.parametrize("name", ["trainer", "tilt-tri"])
def test_hangar_thrust_ratio_matches_check_card(name):
    displayed = AircraftPreview(load_aircraft(name)).figures["Thrust / weight"]
    assert float(displayed) == pytest.approx(measure(name).thrust_to_weight, abs=0.005)


def test_hangar_lists_every_aircraft_and_runs_program_on_selection(user, tmp_path):
    user.app.replace_screens(create_hangar_screen(user.app))
    user.run_frames(1, 0)
    assert set(AIRCRAFT.list_names()) <= user.screen.widgets.keys()
    user.click_widget("glider")
    user.select_option("world", "alpine")
    (tmp_path / "a.lua").write_text("")
    user.drop_file(tmp_path / "a.lua")
    assert (user.flight.plane.name, user.flight.sim.world.name) == ("Glider", "alpine")


def test_valid_files_open_and_are_listed_as_recent(user, tmp_path):
    plank = {"block": "oak_planks", "at": [0, 0, 0], "to": [0, 0, 3]}
    craft = {"kind": "blocks", "format": 1, "name": "<b>Plank", "nose": "south", "blocks": [plank]}
    (tmp_path / "plank.json").write_text(json.dumps(craft))
    (tmp_path / "moon.toml").write_text("gravity_mps2 = 1.6")
    (tmp_path / "go.toml").write_text('aircraft = "plank.json"\nduration_s = 5')
    user.open_flight("trainer")
    user.drop_file(tmp_path / "plank.json")
    user.drop_file(tmp_path / "moon.toml")
    assert isinstance(user.screen, HangarScreen)
    user.click_widget("Fly")
    assert (user.flight.plane.name, user.flight.sim.world.name) == ("<b>Plank", "moon")
    user.drop_file(tmp_path / "go.toml")
    assert user.flight.setup.scenario
    user.restart_app()
    user.app.replace_screens(create_hangar_screen(user.app))
    user.click_widget("Recent files")
    user.select_option("options", "go.toml")
    assert isinstance(user.screen, FlightScreen) and user.flight.setup.scenario


def test_rebinding_and_overlays_persist(user):
    user.open_flight("trainer")
    user.press_keys("4", "f", "c", "f1")
    user.click_widget("throttle_up")
    user.press_keys("a", "escape")
    user.click_at(user.app.canvas.to_pixels(user.screen.panels["charts"].box).move(9, 9).topleft)
    user.select_option("options", "climb_mps")
    user.restart_app()
    user.open_flight("trainer")
    user.hold_key("a", 0.2)
    assert (user.state["throttle"], user.state["yaw"]) == (pytest.approx(0.1), 0)
    assert user.app.keys.get_key("yaw_down") == "w"
    assert user.screen.view == "chase" and user.screen.diagram
    assert user.app.settings.charts[0] == "climb_mps"


def test_unreadable_settings_are_reported_and_not_overwritten(user, home):
    home.mkdir()
    (home / "settings.json").write_text('{"format": 2}')
    user.restart_app()
    assert "settings.json" in user.app.message
    user.open_flight("trainer")
    user.press_keys("4")
    user.restart_app()
    assert (home / "settings.json").read_text() == '{"format": 2}'


def test_second_dropped_recording_becomes_ghost(user):
    paths = []
    for seconds in (1.5, 0.5):
        user.open_flight("trainer")
        user.hold_key("w", seconds)
        user.run_for(2 - seconds)
        paths.append((user.flight.recording_path, user.state["north_m"]))
    user.open_flight("trainer")
    for path, _ in paths:
        user.drop_file(path)
    user.press_keys("f", "f")
    user.run_for(2.5)
    norths_m = [actor.pose.position_m[0] for actor in user.screen.frame_state.actors]
    assert norths_m == pytest.approx([north_m for _, north_m in paths])


def test_rewind_history_is_bounded_and_includes_start():
    flight = flights.Flight(FlightSetup.from_aircraft("trainer", launch="air"), KeyBindings({}))
    flight.advance_time(150)
    assert len(flight.rewind_points) <= flights.MAX_REWIND_POINTS < 150 * 2
    assert len(flight.trace_buffer.get_trace(150)["time_s"]) == 300
    flight.rewind_to(0)
    assert flight.sim.time_s == 0


def test_random_keys_and_window_sizes_raise_no_error(user):
    keys = [action.key for name, action in ACTIONS.items() if name != "fullscreen"]
    random = np.random.default_rng(1)
    user.open_flight("tilt-tri")
    for index in range(150):
        user.hold_key(str(random.choice([*keys, "escape", "escape", "return"])), 0.1)
        if index % 50 == 49:
            pygame.display.set_mode(
                [(701, 433), (300, 200), (640, 361)][index // 50], pygame.RESIZABLE
            )
    assert user.app.is_running and user.app.settings.view in VIEWS


def test_diverged_flight_stops_with_reason_and_can_be_rewound(user):
    user.open_flight("trainer")
    user.press_keys("f", "c")
    user.run_for(0.6)
    user.flight.plane.craft.body.update(
        asleep=False, position_m=(0, 0, -200), velocity_mps=(1e90, 0, 0)
    )
    user.run_for(0.3)
    assert user.screen.title == "The flight cannot go on" and "Trainer" in user.screen.text
    user.hold_key("backspace", 0.5)
    user.hold_key("w", 0.2)
    assert user.state["on_ground"] and user.state["throttle"] > 0


def test_long_recording_continues_in_new_file(user, home, monkeypatch):
    monkeypatch.setattr("trimtab.sandbox.screens.flight.MAX_FLIGHT_BYTES", 15_000)
    user.open_flight("cruise")
    user.press_keys(*"]]]]")
    user.run_for(1)
    user.flight.close()
    paths = (home / "flights" / "recent").iterdir()
    spans_s = sorted(tuple(Recording(path).channels()["time_s"][[0, -1]]) for path in paths)
    assert len(spans_s) > 1 and spans_s[0][1] == spans_s[1][0]


def test_scenario_runs_its_program_in_window(user):
    user.open_flight("altitude-hold")
    user.screen.seek_to(150)
    user.run_frames(1)
    assert user.screen.title == "Scenario passed"


def test_file_browser_opens_file_in_subdirectory(user, tmp_path, monkeypatch):
    (tmp_path / "worlds").mkdir()
    (tmp_path / "worlds" / "moon.toml").write_text("gravity_mps2 = 1.6")
    monkeypatch.chdir(tmp_path)
    user.app.replace_screens(create_hangar_screen(user.app))
    user.click_widget("Open…")
    user.select_option("options", "worlds/")
    user.select_option("options", "moon.toml")
    user.click_widget("Fly")
    assert user.flight.plane.craft.world.gravity_mps2.z == 1.6


def test_scenario_in_window_ends_at_until_trigger(user, tmp_path):
    path = tmp_path / "short.toml"
    until = '[[until]]\nchannel = "time_s"\nabove = 0.52'
    path.write_text(f'aircraft = "trainer"\nduration_s = 9\n{until}')
    user.open_flight(str(path))
    user.run_for(1)
    assert (user.state["time_s"], user.screen.title) == (0.55, "Scenario passed")
