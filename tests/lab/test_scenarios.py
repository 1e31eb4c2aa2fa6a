import pytest
from pytest import approx

from trimtab.fileio.resources import SCENARIOS
from trimtab.lab.scenarios.runner import run_scenario
from trimtab.sim import InputError, Recording
from trimtab.sim.recording.verification import verify_recording

BASE = {"aircraft": "trainer", "duration_s": 10, "start": {"altitude_m": 200}}


@pytest.mark.parametrize("name", SCENARIOS.list_names())
def test_bundled_scenario_passes(name):
    result = run_scenario(name)
    assert result.passed and result.expectations, result
    assert None not in result.events_s


def test_circuit_takes_off_turns_lands_and_stops(tmp_path):
    run_scenario("circuit", record=tmp_path / "circuit.rec")
    flight = Recording(tmp_path / "circuit.rec").channels()
    (airborne,) = (flight["on_ground"] == 0).nonzero()
    assert flight["on_ground"][0] and flight["roll_deg"].max() > 20
    assert 150 < flight["heading_deg"][airborne[-1]] < 210
    assert (flight["ground_speed_mps"][-1], flight["on_ground"][-1], flight["crashed"][-1]) == (
        0,
        1,
        0,
    )
    assert verify_recording(Recording(tmp_path / "circuit.rec")).difference is None


def test_events_fire_once_by_time_trigger_and_order():
    events = [
        {"at_s": 1.02, "set": {"throttle": 1}},
        {"name": "high", "when": {"channel": "altitude_m", "above": 205}, "set": {"roll": 0.1}},
        {"after": "high", "at_s": 0.5, "set": {"roll": 0}},
        {"when": {"channel": "altitude_m", "below": 0}},
    ]
    result = run_scenario(BASE | {"event": events})
    timed_s, trigger_s, chained_s, unfired_s = result.events_s
    assert (timed_s, chained_s - trigger_s, unfired_s) == (1.05, approx(0.5), None)
    assert (result.final["throttle"], result.final["roll"]) == (1, 0)
    for duration_s, is_above in ((trigger_s - 0.05, False), (trigger_s, True)):
        final = run_scenario(BASE | {"event": events, "duration_s": duration_s}).final
        assert (final["altitude_m"] > 205) == is_above


def test_expectations_apply_in_their_interval_and_report_violation_time():
    expect = [
        {"channel": "time_s", "min": 2, "max": 4, "after_s": 2, "before_s": 4},
        {"channel": "time_s", "max": 7},
        {"channel": "time_s", "min": 0.01},
        {"channel": "time_s", "min": 9, "ever": True},
        {"channel": "time_s", "min": 11, "ever": True},
    ]
    result = run_scenario(BASE | {"expect": expect})
    assert [check.passed for check in result.expectations] == [True, False, False, True, False]
    assert "it was 7.05 at 7.05 s" in result.expectations[1].message
    assert not result.passed


def test_settings_apply_to_scenario_aircraft_and_world():
    settings = [
        "duration_s=1",
        "start.speed_mps=50",
        "aircraft.blocks.transmission.control.throttle=128",
        "start.trim=false",
        "start.throttle=1",
        "world.universal_drag_per_s=0",
        "event[0].set.brake = 0.5",
    ]
    final = run_scenario(BASE | {"event": [{"at_s": 0}]}, settings).final
    assert [final[n] for n in ("time_s", "propeller_rpm", "universal_drag_n", "brake")] == [
        1,
        128,
        0,
        0.5,
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"event": [{"set": {"pitch": 1}}]}, r"event\[0\]: the event has no trigger"),
        ({"event": [{"at_s": 1, "set": {"pich": 1}}]}, r"event\[0\]: .*did you mean 'pitch'"),
        ({"event": [{"at_s": 1, "set": {"throttle": 100}}]}, "from 0 to 1, not 100"),
        ({"event": [{"after": "later"}, {"name": "later", "at_s": 1}]}, "unknown earlier event"),
        ({"expect": [{"channel": "altitude", "min": 1}]}, r"expect\[0\]: .*'altitude_m'"),
        ({"expect": [{"channel": "time_s"}]}, "give `min`"),
        ({"expect": [{"channel": "time_s", "min": 1, "after_s": 11}]}, "would check nothing"),
        ({"duration_s": 1e12}, "duration_s: 1e.12 exceeds the limit"),
        ({"aircraft": "trainr"}, "did you mean 'trainer'"),
    ],
)
def test_invalid_scenario_is_rejected(change, message):
    with pytest.raises(InputError, match=message):
        run_scenario(BASE | change)


def test_paths_are_relative_to_scenario_and_accept_backslashes(tmp_path):
    (tmp_path / "worlds").mkdir()
    (tmp_path / "worlds" / "low.toml").write_text('base = "overworld"\nground.altitude_m = 0')
    text = "\ufeffAircraft = 'Trainer'\r\nworld = 'worlds\\low.toml'\r\n\r\nduration_s = 1\r\n"
    (path := tmp_path / "parked.toml").write_bytes(text.encode())
    assert run_scenario(path).final["altitude_m"] < 4
    with pytest.raises(InputError, match="is also an input"):
        run_scenario(path, csv=tmp_path / "worlds" / "low.toml")
