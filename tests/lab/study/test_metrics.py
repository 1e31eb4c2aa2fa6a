import numpy as np
import pytest
from pytest import approx

from trimtab.lab.scenarios.runner import assert_passes, run_scenario
from trimtab.sim import InputError, Recording

PHUGOID = {"aircraft": "trainer", "duration_s": 60, "start": {"altitude_m": 200, "climb_mps": 3}}


def record_scenario(tmp_path, scenario):
    result = run_scenario(scenario, record=tmp_path / "a.rec", rate_hz=20)
    return result, Recording(tmp_path / "a.rec").channels()


def test_metrics_match_formulas_on_recorded_ticks(tmp_path):
    kinds = ["final", "min", "max", "mean", "travel"]
    names = [f"{kind}:climb_mps@1..50" for kind in kinds]
    names += [f"{kind}:climb_mps=0@1..50" for kind in ("rms", "hold", "overshoot", "reach")]
    names += ["settling:climb_mps=0+-1.5@1..50", "settling:climb_mps=99"]
    result, flight = record_scenario(tmp_path, PHUGOID | {"metrics": names})
    climb = flight["climb_mps"][20:1001]
    expected = [
        *(climb[-1], climb.min(), climb.max(), climb.mean(), abs(np.diff(climb)).sum()),
        np.sqrt((climb**2).mean()),
        np.average(abs(climb), weights=np.arange(len(climb)) + 1),
        -climb.min(),
        np.argmax(climb <= 0) / 20,
        (np.flatnonzero(abs(climb) > 1.5)[-1] + 1) / 20,
        None,
    ]
    assert climb[0] > 1.5 and climb.min() < 0
    assert list(result.metrics.values()) == approx(expected)


def test_heading_error_wraps_at_360_degrees():
    start = {"altitude_m": 200, "heading_deg": 350}
    result = run_scenario(PHUGOID | {"start": start, "metrics": "rms:heading_deg=10"})
    assert result.metrics["rms:heading_deg=10"] == approx(20, abs=0.01)


def test_until_ends_flight_at_first_matching_tick(tmp_path):
    until = [{"channel": "altitude_m", "above": 203}, {"channel": "crashed", "above": 0.5}]
    result, flight = record_scenario(tmp_path, PHUGOID | {"until": until, "metrics": "time_s"})
    assert flight["altitude_m"][-2] <= 203 < flight["altitude_m"][-1] == result.final["altitude_m"]
    assert result.metrics["time_s"] == result.final["time_s"] < 5


def test_extra_delay_postpones_command_by_one_tick(tmp_path):
    source = """local elevator = require("ccpe.sensor_system").getPeripheral(3)
        elevator.setTargetAngle(0) sleep(PAUSE) elevator.setTargetAngle(10)"""
    final_states = []
    for pause_s, has_extra_delay in ((1, False), (1, True), (1.05, False)):
        (program := tmp_path / "step.lua").write_text(source.replace("PAUSE", str(pause_s)))
        changes = {"program": str(program), "extra_delay": has_extra_delay, "duration_s": 2}
        final_states.append(assert_passes(PHUGOID | changes).final)
    assert final_states[0] != final_states[1] == final_states[2]


def test_assert_passes_reports_failed_expectation():
    with pytest.raises(AssertionError, match=r"airspeed_mps at least 64 .*: it was"):
        assert_passes("cruise", {"expect[0].min": 64, "duration_s": 1})


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("mx:altitude_m", "did you mean 'max'"),
        ("max:altitude", "did you mean 'altitude_m'"),
        ("rms:altitude_m", "needs a target"),
        ("battery_soc", "it has no batteries"),
        ("max:altitude_m@70", "after the flight ends"),
        ("max(altitude_m)", "write KIND:CHANNEL"),
    ],
)
def test_invalid_metric_is_rejected(metric, message):
    with pytest.raises(InputError, match=message):
        run_scenario(PHUGOID | {"metrics": metric})
