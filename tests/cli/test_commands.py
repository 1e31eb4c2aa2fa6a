import json
import subprocess
import sys

import pytest
from pytest import approx

from support import run_cli


def test_run_records_and_replay_verifies(tmp_path):
    arguments = ["--record", "a.rec", "--csv", "a.csv", "--set", "duration_s=20", "--json"]
    process = run_cli("run", "cruise", *arguments, cwd=tmp_path)
    result = json.loads(process.stdout)
    assert (process.returncode, result["passed"], result["final"]["time_s"]) == (0, True, 20)
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 202
    process = run_cli("replay", "--verify", "a.rec", cwd=tmp_path)
    assert (process.returncode, "bit for bit" in process.stdout) == (0, True)


def test_failed_expectation_exits_1():
    process = run_cli("run", "cruise", "--set", "expect[0].min=64")
    assert (process.returncode, process.stdout.count("FAIL")) == (1, 1)


def test_non_finite_flight_exits_1_and_keeps_recording(tmp_path):
    unstable_settings = [
        "--set",
        "aircraft.rules.symmetric_sail.normal_drag=1e6",
        "--set",
        "start.trim=false",
    ]
    process = run_cli(
        "run",
        "phugoid",
        *unstable_settings,
        "--set",
        "world.air.profile=uniform",
        "--record",
        tmp_path / "a.rec",
    )
    assert process.returncode == 1 and "stopped being finite at" in process.stderr
    assert run_cli("replay", "--verify", tmp_path / "a.rec").returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "nothing.toml"],
        ["run", "--set", "duration_s"],
        ["run", "--csv", "no/such/directory.csv"],
        ["replay", "--verify", "nothing.rec"],
        ["fmc", "solveMaxCruise", "1"],
        ["fmc", "solveSailLift", "1", "fast"],
        ["list", "planets"],
    ],
)
def test_invalid_input_exits_2_with_one_message(arguments):
    process = run_cli(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert process.stderr.startswith("error: ") and process.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ("solveMaxCruise 45.25 32 20 1 30 256", {"velocity": 63.0253, "altitude": 226.566}),
        ("solve_sail_lift 0.47 nil 13.3", 59.5745),
        ("get-universal-drag-force 45.25 -60", 244.35),
        ("getPropellerRPM 400 0.47 60 90 --blades 30", 244.9861),
        ("getStressRemaining --throttle 1", 16384 - 15360),
        ("getPhysicsChainGravityForce", 45.25 * 11),
        ("getAltitudeFromPressure 2", None),
    ],
)
def test_fmc_method_returns_expected_result(arguments, result):
    process = run_cli("fmc", *arguments.split(), "--json")
    assert json.loads(process.stdout)["result"] == approx(result, abs=1e-3)


def test_list_includes_bundled_resources_and_channels():
    sections = json.loads(run_cli("list", "--json").stdout)
    names = {title: [item["name"] for item in items] for title, items in sections.items()}
    assert "trainer" in names["aircraft"] and "overworld" in names["worlds"]
    assert "circuit" in names["scenarios"] and "altitude_m" in names["channels"]


def test_list_and_fmc_do_not_import_numba():
    script = (
        "import sys; from trimtab.cli import app\n"
        "for words in (['list'], ['fmc', 'getPhysicsMass']): app(words, standalone_mode=False)\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
