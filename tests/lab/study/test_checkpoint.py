"""A sweep resumes only from results of the same inputs and physics, and destroys no others."""

import json
import shutil
from pathlib import Path

import platformdirs
import pytest
from pytest import approx

from support import ROOT
from trimtab.engine.errors import InputError, InputWarning
from trimtab.fileio.resources import AIRCRAFT
from trimtab.lab.study import executors, sweep
from trimtab.lab.study.checkpoint import read_checkpoint

FORMAT_1_PATH = ROOT / "tests" / "stored" / "drop-1.jsonl"
FULL_THROTTLE = {
    "aircraft": "park-trainer",
    "duration_s": 1,
    "event": [{"at_s": 0, "set": {"throttle": 1}}],
    "metrics": ["max:battery_current_a"],
}
SEEDS = {"seed": range(3)}


@pytest.fixture(autouse=True)
def use_batches_of_one(monkeypatch):
    monkeypatch.setattr(executors, "_MAX_BATCH_SIZE", 1)


@pytest.mark.parametrize(
    ("vary", "settings"),
    [(SEEDS, ["edit.stand_log=motor.csv"]), (SEEDS | {"edit.stand_log": [Path("motor.csv")]}, [])],
)
def test_sweep_resumes_only_while_stand_log_is_unchanged(
    vary, settings, write_stand_log, interrupt_sweep
):
    options = {"settings": settings, "workers": 1}
    write_stand_log("motor.csv", 20)
    with pytest.raises(KeyboardInterrupt):
        sweep(FULL_THROTTLE, vary, **options, progress=interrupt_sweep)
    write_stand_log("motor.csv", 7)
    changed = sweep(FULL_THROTTLE, vary, **options)
    assert changed.resumed == 0 and changed.column() == approx([7] * 3, rel=0.25)
    write_stand_log("motor.csv", 20)
    restored = sweep(FULL_THROTTLE, vary, **options)
    assert restored.resumed == 1 and restored.column() == approx([20] * 3, rel=0.25)


def test_file_changed_during_sweep_has_no_effect(write_stand_log):
    write_stand_log("a.csv", 20)
    write_stand_log("b.csv", 20)

    def replace_files(*_):
        write_stand_log("a.csv", 7)
        Path("b.csv").unlink(missing_ok=True)
        write_stand_log("missing.csv", 7)

    vary = {"edit.stand_log": "a.csv,b.csv,missing.csv", "edit.mass_kg": [-1, 0.75]}
    result = sweep(FULL_THROTTLE, vary, workers=1, progress=replace_files)
    assert result.column()[1] == result.column()[3] == approx(20, rel=0.25)
    assert "missing.csv: cannot be read" in result[5].reason


def test_every_combination_of_program_and_command_is_read_before_the_first_run():
    for name in ("a", "b"):
        Path(name).mkdir()
        Path(name, "x.lua").write_text("print(1)")
    scenario = {"aircraft": "trainer", "duration_s": 0.5, "program": "a", "command": "x"}

    def delete_programs(*_):
        for name in ("a", "b"):
            shutil.rmtree(name, ignore_errors=True)

    vary = {"program": "a,b", "command": ["x", "x.lua"]}
    result = sweep(scenario, vary, workers=1, progress=delete_programs)
    assert [row.status for row in result] == ["ok"] * 4


def test_rules_file_of_an_aircraft_is_part_of_the_hash():
    aircraft = json.loads(AIRCRAFT.find_path("trainer").read_text()) | {"rules": "rules.toml"}
    Path("craft.json").write_text(json.dumps(aircraft))
    scenario = {"aircraft": "craft.json", "duration_s": 0.5}
    Path("rules.toml").write_text("propeller.thrust = 0.2")
    sweep(scenario, SEEDS, journal="runs")
    Path("rules.toml").write_text("propeller.thrust = 0.3")
    with pytest.raises(InputError, match="an input file changed"):
        sweep(scenario, SEEDS, journal="runs")


def test_format_1_checkpoint_is_read_whole():
    assert read_checkpoint(FORMAT_1_PATH)[1] == {
        0: ("ok", "", [95.5, None]),
        1: ("missed", "too low", [80.0, 1.5]),
        3: ("failed", "it crashed", []),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FORMAT_1_PATH.read_bytes(), "3 finished runs are from an earlier Trimtab, whose physics"),
        (b'{"trimtab": "sweep", "format": 2, "physics": 1}\n', "physics version 1, and this is"),
        (b'{"trimtab": "sweep", "format": 3}\n', "a later Trimtab"),
        (b"my notes", "is not a sweep's journal"),
    ],
)
def test_checkpoint_that_cannot_resume_is_explained_and_unchanged(content, message):
    Path("runs").write_bytes(content)
    with pytest.raises(InputError, match=message):
        sweep(FULL_THROTTLE, SEEDS, journal="runs")
    assert Path("runs").read_bytes() == content


@pytest.mark.filterwarnings("error::trimtab.engine.errors.InputWarning")
def test_cached_format_1_checkpoint_is_reported_once_and_only_if_its_shape_matches(
    monkeypatch, tmp_path
):
    """The stored file has two metrics, and its highest run index is 3."""
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_: tmp_path)
    (tmp_path / "sweeps").mkdir()
    path = Path(shutil.copy(FORMAT_1_PATH, tmp_path / "sweeps" / f"{'c' * 32}.jsonl"))
    (tmp_path / "sweeps" / f"{'d' * 32}.jsonl").write_text("corrupt")
    metrics = ["altitude_m", "airspeed_mps"]
    sweep(FULL_THROTTLE, "seed=0..2", metrics)
    sweep(FULL_THROTTLE, "seed=0..3", metrics[:1])
    with pytest.warns(InputWarning, match="may have finished runs of this sweep.*physics"):
        assert sweep(FULL_THROTTLE, "seed=0..3", metrics).resumed == 0
    sweep(FULL_THROTTLE, "seed=0..3", metrics)
    assert path.read_bytes() == FORMAT_1_PATH.read_bytes()
