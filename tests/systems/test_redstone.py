"""Timers and sensors. The expected ticks and levels are worked from the mods' own rules."""

import math

import pytest

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed

STONE = make_block("stone", (0, 0, 0))


def simulate_gate(line, back, side=""):
    """Return the gate's output. Each character of the inputs and result is one tick's hex level."""
    gate = {"feeds": "back", "sides": "side", **line}
    sim, plane = spawn_untrimmed(
        make_craft(STONE, signals={"back": {}, "side": {}}, redstone={"out": gate})
    )
    output = ""
    for back_level, side_level in zip(back, side.ljust(len(back), "0"), strict=True):
        plane.controls.back, plane.controls.side = int(back_level, 16), int(side_level, 16)
        sim.tick()
        output += f"{int(plane.controls.out):x}"
    return output


@pytest.mark.parametrize(
    ("gate", "period_ticks", "back", "out"),
    [
        ("pulse_extender", 4, "0100000", "0ffff00"),
        ("pulse_extender", 4, "0100100000", "0fffffff00"),
        ("pulse_repeater", 4, "0111111111", "000ff00000"),
        ("pulse_repeater", 4, "1000000100000", "00ff00000ff00"),
        ("pulse_timer", 5, "00000000000", "f000ff000ff"),
        ("pulse_timer", 2, "000011", "0f0f00"),
        ("pulse_timer", 5, "0011100000", "f0000f000f"),
        ("accumulator", 2, "0111111100", "0011122222"),
        ("inductor", 2, "0222222222000000", "0001112222221110"),
        ("inductor", 0, "0999444", "0009994"),
    ],
)
def test_timer_output_matches_expected_sequence(gate, period_ticks, back, out):
    assert simulate_gate({"gate": gate, "period_ticks": period_ticks}, back) == out


def test_accumulator_decrements_on_side_input_and_holds_with_both():
    line = {"gate": "accumulator", "period_ticks": 2, "start": 9}
    assert simulate_gate(line, "0000011111", "0111111111") == "9988888888"


def test_inverted_extender_is_off_only_during_pulse():
    line = {"gate": "pulse_extender", "period_ticks": 2, "inverted": True, "delay_ticks": 2}
    assert simulate_gate(line, "0100000") == "fff000f"  # the delay makes the pulse 2 ticks long


def test_repeater_extends_short_pulse_and_torch_ignores_it():
    assert simulate_gate({"gate": "repeater", "delay_ticks": 4}, "0100000000") == "00000ffff0"
    assert simulate_gate({"gate": "torch", "delay_ticks": 2}, "0100111000") == "ffffff000f"


def test_latch_gives_priority_to_later_input():
    assert simulate_gate({"gate": "latch"}, "0111001", "0010011") == "0f0ff0f"


def test_latch_can_be_set_manually():
    lines = {"held": {"gate": "toggle", "feeds": "key"}}
    sim, plane = spawn_untrimmed(make_craft(STONE, signals={"key": {}, "held": {}}, redstone=lines))
    plane.controls.held = 15
    sim.tick(3)
    assert plane.controls.held == 15
    plane.controls.key = 1
    sim.tick()
    assert plane.controls.held == 0


def read_sensor(line, world=None, **start):
    sensor = {"at": [0, 0, 0], **line}
    sim, plane = spawn_untrimmed(
        make_craft(STONE, redstone={"out": sensor}), world or make_weightless_world(0), **start
    )
    sim.tick()
    return plane.controls.out


@pytest.mark.parametrize(("toward", "level"), [("south", 15 * 7 // 20), ("north", 0), ("up", 0)])
def test_velocity_sensor_rounds_down(toward, level):
    assert (
        read_sensor({"gate": "velocity", "toward": toward, "limit_mps": 20}, speed_mps=7) == level
    )


@pytest.mark.parametrize("pitch_deg", [0, 40])
def test_optical_sensor_measures_along_ray(pitch_deg):
    ray_m = 6 / math.cos(math.radians(pitch_deg)) - 0.5
    level = read_sensor({"gate": "optical", "toward": "down"}, altitude_m=70, pitch_deg=pitch_deg)
    assert level == round(15 * (15.5 - ray_m) / 15.5)


def test_wall_mounted_navigation_table_projects_target_onto_its_plane():
    line = {"gate": "compass", "toward": "up", "facing": "east", "target": [500, 300, -100]}
    assert read_sensor(line, heading_deg=0) == round(math.atan2(100.5, 99.5) * 30 / math.pi)


@pytest.mark.parametrize(("rpm", "level"), [(0, 0), (15, 4), (65, 9), (256, 15)])
def test_gauge_reads_speedometer(rpm, level):
    motor = make_block("create:creative_motor", (0, 0, 0), id="motor", control=rpm)
    dial = make_block("create:speedometer", (1, 0, 0), id="dial", driven_by="motor")
    sim, plane = spawn_untrimmed(
        make_craft(motor, dial, redstone={"out": {"gate": "gauge", "reads": "dial"}})
    )
    sim.tick()
    assert plane.controls.out == level
    plane.remove(plane.part("dial"))
    sim.tick()
    assert plane.controls.out == 0


def test_gauges_read_stress_and_fuel():
    engine = make_block("simulated:red_portable_engine", (0, 0, 0), id="engine", fuel_s=35)
    dial = make_block("create:stressometer", (1, 0, 0), id="dial", driven_by="engine")
    press = make_block("create:mechanical_press", (2, 0, 0), driven_by="engine")
    lines = {name: {"gate": "gauge", "reads": name} for name in ("engine", "dial")}
    sim, plane = spawn_untrimmed(make_craft(engine, dial, press, redstone=lines))
    sim.tick()
    assert (plane.controls.engine, plane.controls.dial) == (700 // 200 + 1, math.ceil(14 * 8 / 64))
