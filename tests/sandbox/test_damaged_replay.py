import pygame

from trimtab.sandbox.screens.replay import ReplayScreen
from trimtab.sim import Simulation


def test_truncated_recording_plays_to_last_complete_sample_with_warning(user, tmp_path):
    (sim := Simulation()).spawn("trainer", altitude_m=200, climb_mps=3)
    with sim.record(path := tmp_path / "cut.rec"):
        sim.run(60)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    user.open_flight("trainer")
    pygame.event.post(pygame.Event(pygame.DROPFILE, file=str(path)))
    user.run_frames(1, 0)
    replay = user.screen
    assert isinstance(replay, ReplayScreen)
    replay.seek_to(60)
    user.run_frames(1, 0)
    end_s = replay.frame_state.state["time_s"]
    assert 3 < end_s < 60 and f"only the flight up to {end_s:g} s" in user.app.message
