"""The wind tunnel's screen."""

import csv

import pygame
import pytest

from trimtab.lab.tunnel.tunnel import Tunnel
from trimtab.sandbox.screens.tunnel import SWEEP_POINT_COUNT


def drag_slider(user, name, offset_px):
    box, (low, high) = user.screen.widgets[name].box, user.screen.ranges[name]
    fraction = (user.screen.setting[name] - low) / (high - low)
    x, y = user.to_pixels((box.x + fraction * box.w, box.centery))
    user.post_event(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=1)
    user.post_event(
        pygame.MOUSEMOTION, pos=(x + offset_px, y), buttons=(1, 0, 0), rel=(offset_px, 0)
    )
    user.post_event(pygame.MOUSEBUTTONUP, pos=(x + offset_px, y), button=1)
    user.run_frames(2, 0)


def test_sliders_update_reading_and_sweep_is_saved(user, home):
    user.open_flight("park-trainer")
    user.press_keys("f7")
    screen, before = user.screen, user.screen.reading
    drag_slider(user, "speed_mps", 25)
    speed_ratio = screen.setting["speed_mps"] / before.setting["speed_mps"]
    assert speed_ratio > 1.3
    assert screen.reading.total.lift_n == pytest.approx(
        before.total.lift_n * speed_ratio**2, rel=0.02
    )
    user.select_option("sweep_variable", "Pitch")
    user.click_widget("Save CSV")
    (path,) = (home / "tunnel").iterdir()
    with path.open() as file:
        totals = [row for row in csv.DictReader(file) if row["part"] == "total"]
    assert [float(totals[end]["pitch"]) for end in (0, -1)] == [-1, 1] and len(
        totals
    ) == SWEEP_POINT_COUNT
    expected = Tunnel("park-trainer").read(**screen.setting | {"pitch": 1}).total.pitch_nm
    assert float(totals[-1]["pitch_nm"]) == pytest.approx(expected)
    user.click_widget("Reset")
    assert screen.reading.total.lift_n == pytest.approx(before.total.lift_n)


@pytest.mark.parametrize("name", ["trainer", "hover"])
def test_wind_tunnel_does_not_modify_flight(user, name):
    user.open_flight(name)
    user.run_for(0.3)
    before = user.flight.sim.snapshot()
    user.press_keys("f7", "f")
    user.run_for(1)
    assert user.screen.reading.parts
    user.press_keys("f7")
    assert len(user.app.screens) == 1 and user.flight.sim.snapshot() == before
