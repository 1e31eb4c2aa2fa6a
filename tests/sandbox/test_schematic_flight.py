"""A schematic in the window."""

import pytest

from support import SHARED, needs_shared

SCHEMATIC_PATH = SHARED / "schematics" / "example_plane.nbt"


@needs_shared
def test_dropped_schematic_takes_off_with_typewriter_keys(user):
    user.open_flight("trainer")
    user.drop_file(SCHEMATIC_PATH)
    user.click_widget("Fly")
    assert user.state["mass_kg"] == 106.25
    user.post_key("space", True)
    user.run_for(4)
    assert user.flight.plane.controls["key_space"] == 15 and user.state["brake"] == 0
    user.hold_key("w", 4)
    assert user.state["throttle"] == 0 and not user.state["on_ground"]
    user.post_key("space", False)
    user.run_for(0.2)
    assert user.flight.plane.controls["key_space"] == 0


@needs_shared
def test_typewriter_keys_can_be_switched_to_default_bindings(user):
    user.open_flight(str(SCHEMATIC_PATH))
    user.press_keys("b")
    user.hold_key("w", 2)
    assert user.state["throttle"] == pytest.approx(1)
    assert user.flight.plane.controls["key_w"] == 0
