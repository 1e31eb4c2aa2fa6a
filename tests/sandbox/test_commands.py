"""The window's commands, recording store, playback and sound."""

import os

import numpy as np
import pygame
import pytest
from recording_frames import read_frames, write_frames

from support import run_cli
from trimtab.sandbox.launch import make_flight_screen_factory
from trimtab.sandbox.screens.flight import FlightScreen
from trimtab.sandbox.screens.loading import LoadingScreen
from trimtab.sandbox.session import recording_store
from trimtab.sandbox.sound import SAMPLE_RATE_HZ, SoundLevels, Synthesizer
from trimtab.sim import InputWarning, Simulation
from trimtab.sim.recording.playback import Playback


def test_bare_command_runs_headless_without_display():
    result = run_cli(env=os.environ | {"SDL_VIDEODRIVER": "offscreen"})
    assert result.returncode == 0
    assert "no display" in result.stdout.splitlines()[0] and "passed" in result.stdout
    result = run_cli("fly")
    assert result.returncode == 2 and "--screenshot" in result.stderr


def test_screenshot_needs_no_display_and_writes_no_settings(tmp_path, home):
    sim = Simulation()
    sim.spawn("park-trainer", launch="air")
    with sim.record(tmp_path / "a.flight"):
        sim.run(2)
    fly_command = ["fly", "--program", "altitude-hold", "--page", "computer"]
    for command in (fly_command, ["replay", tmp_path / "a.flight"]):
        options = ["--at", 1, "--forces", "parts", "--charts", "--size", "800x450"]
        result = run_cli(*command, *options, "--screenshot", tmp_path / "a.png", "--force")
        assert result.returncode == 0, result.stderr
        image = pygame.image.load(tmp_path / "a.png")
        assert image.size == (800, 450) and len(np.unique(pygame.surfarray.array3d(image))) > 200
    assert not home.exists()
    result = run_cli("fly", "trainor", "--screenshot", tmp_path / "b.png")
    assert result.returncode == 2 and "did you mean 'trainer'" in result.stderr


def test_window_draws_while_loading(user):
    user.app.push(loading := LoadingScreen(user.app, make_flight_screen_factory("trainer")))
    loading.draw_frame(user.app.canvas)
    assert user.app.canvas.get_pixels().any()
    while user.screen is loading and user.app.is_running:
        user.run_frames(1, 0)
    assert loading.progress == 1 and isinstance(user.screen, FlightScreen)


def test_recording_store_is_bounded_and_retains_saved_flights(monkeypatch):
    monkeypatch.setattr(recording_store, "MAX_TOTAL_BYTES", 10_000)
    flights = recording_store.RecordingStore()
    (first := flights.allocate_recording_path("../a")).write_bytes(b"first")
    saved = [flights.save_recording(first), flights.save_recording(first)]
    for size, expected_count in ((1, recording_store.MAX_FLIGHTS), (3000, 4)):
        for _ in range(recording_store.MAX_FLIGHTS + 5):
            flights.allocate_recording_path("b").write_bytes(b"x" * size)
        assert len(list(flights.recent_directory.iterdir())) == expected_count
    assert [path.read_bytes() for path in set(saved)] == [b"first"] * 2


def test_playback_returns_samples_across_edit_and_up_to_truncation(tmp_path):
    sim, path, expected = Simulation(), tmp_path / "a.flight", {}
    plane = sim.spawn("trainer", launch="air")
    with sim.record(path):
        for second in range(1, 7):
            plane.controls.roll = second / 20
            sim.run(0.5)
            expected[sim.time_s] = (
                dict(plane.state),
                plane.craft.body.attitude,
                plane.craft.frames[2].angle_rad,
            )
            sim.run(0.5)
            if second == 3:
                plane.add_payload(5)
    playback = Playback(path)
    for time_s in (5.5, 0.5, 3.5, 2.5):
        replayed = playback.seek_to(time_s + 0.03, with_forces=True)
        assert (
            dict(replayed.state),
            replayed.craft.body.attitude,
            replayed.craft.frames[2].angle_rad,
        ) == expected[time_s]
    write_frames(path, read_frames(path)[:4])  # the header, and a batch with two frames of samples
    with pytest.warns(InputWarning, match="truncated"):
        assert Playback(path).end_s == pytest.approx(3)


def test_motor_sound_has_requested_frequency():
    synthesizer = Synthesizer()
    wave = np.concatenate(
        [synthesizer.generate_chunk(SoundLevels(200, 1, 0.3)) for _ in range(16)][1:]
    )
    assert abs(np.fft.rfft(wave)).argmax() * SAMPLE_RATE_HZ / len(wave) == pytest.approx(200, abs=1)
    assert abs(wave).max() < 1


@pytest.mark.parametrize("driver", ["dummy", "none-such"])
def test_flight_runs_with_and_without_audio_device(user, monkeypatch, driver):
    monkeypatch.setenv("SDL_AUDIODRIVER", driver)
    user.open_flight("trainer")
    user.hold_key("w", 0.5)
    channel = user.app.sound.channel
    assert channel.get_busy() if driver == "dummy" else channel is None
    assert user.state["throttle"] > 0
