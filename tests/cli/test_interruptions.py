"""Signals, full disks, concurrent runs and legacy consoles, from the command line."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from support import make_block, make_command_line, make_craft, run_cli, unix_only
from trimtab.sim import InputWarning, Recording
from trimtab.sim.recording.verification import verify_recording

LONG_RUN = ["run", "cruise", "--set", "duration_s=2000000", "--rate", "0.1"]


def start_recording_process(*arguments, directory, **options):
    """Start the command, and return its process once a recording in `directory` exceeds 500 kB."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(make_command_line(*arguments), cwd=directory, **pipes, **options)
    while not any(path.stat().st_size > 500_000 for path in directory.glob("*.rec")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)
    return process


def limit_file_size(size_bytes):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes,) * 2)}


@unix_only
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_sigint_or_sigterm_stops_run_and_finalizes_outputs(signal_number, tmp_path):
    process = start_recording_process(
        *LONG_RUN, "--record", "long.rec", "--csv", "long.csv", directory=tmp_path
    )
    process.send_signal(signal_number)
    _, errors = process.communicate(timeout=30)
    assert process.returncode == 128 + signal_number and "Traceback" not in errors
    verification = verify_recording(Recording(tmp_path / "long.rec"))
    assert (
        verification.difference is None
        and verification.complete
        and 0 < verification.duration_s < 2e6
    )
    assert (tmp_path / "long.csv").stat().st_size > 1000


def test_killed_run_leaves_readable_recording(tmp_path):
    process = start_recording_process(*LONG_RUN, "--record", "long.rec", directory=tmp_path)
    process.kill()
    process.communicate()
    with pytest.warns(InputWarning, match="truncated"):
        assert Recording(tmp_path / "long.rec").channels()["time_s"][-1] > 100


@unix_only
@pytest.mark.parametrize("option", ["--record", "--csv"])
def test_full_disk_gives_one_error_and_preserves_existing_file(option, tmp_path):
    path = tmp_path / "out"
    assert run_cli("run", "circuit", option, path).returncode == 0
    before = path.read_bytes()
    result = run_cli("run", "cruise", option, path, "--force", **limit_file_size(400_000))
    assert result.returncode == 2 and "cannot be written" in result.stderr
    assert "Traceback" not in result.stderr
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


@unix_only
@pytest.mark.parametrize("section", ["worlds", "parts"])
def test_full_disk_on_standard_output_gives_one_error(section, tmp_path):
    with (tmp_path / "out").open("wb") as file:
        result = run_cli("list", section, "--json", stdout=file, **limit_file_size(100))
    assert result.returncode == 2
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1


@unix_only  # on Windows, the second is refused while the first has the file open
def test_concurrent_processes_write_same_outputs(tmp_path):
    command_text = make_command_line(
        "run", "cruise", "--record", "a.rec", "--csv", "a.csv", "--force"
    )
    processes = [
        subprocess.Popen(command_text, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    assert verify_recording(Recording(tmp_path / "a.rec")).complete
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 6002


def test_every_command_takes_chinese_names_on_a_cp1252_console(tmp_path):
    (directory := tmp_path / "我的 飞机").mkdir()
    plank_craft = make_craft(make_block("oak_planks", (0, 0, 0)), name="木板")
    (directory / "木板.json").write_text(json.dumps(plank_craft, ensure_ascii=False), "utf-8")
    (directory / "试飞.toml").write_text('aircraft = "木板.json"\nduration_s = 1', "utf-8")
    exit_codes = {
        "run 试飞.toml --csv 数据.csv --record 飞行.rec": 0,
        "replay 飞行.rec --verify": 0,
        "plot 飞行.rec --panel height": 0,
        "compare 飞行.rec 数据.csv": 0,
        "edit 木板.json --set name=新板 -o 新板.json": 0,
        "check 木板.json": 0,
        "tunnel 木板.json": 0,
        "experiment glide 木板.json": 1,
        "sweep 试飞.toml --vary aircraft=木板.json,新板.json --journal 日志": 0,
        "tune sluggish-hold --list": 0,
        "fly 木板.json --size 640x360 --screenshot 图.png": 0,
        "import 没有.nbt": 2,
        "fmc": 0,
        "list": 0,
        "validate": 0,
        "--help": 0,
    }
    script = (  # one process runs all commands, as start-up dominates their time
        "import sys; from trimtab.cli import main\n"
        "for line in sys.argv[1:]:\n"
        "    sys.argv[1:] = line.split()\n"
        "    try: main()\n"
        "    except SystemExit as end: print('exit', end.code or 0)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *exit_codes],
        cwd=directory,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    codes = [
        int(command_text[5:])
        for command_text in result.stdout.splitlines()
        if command_text.startswith("exit ")
    ]
    assert codes == list(exit_codes.values()), result.stderr
    assert {"数据.csv", "飞行.png", "新板.json", "图.png"} <= {
        path.name for path in directory.iterdir()
    }


def test_24_hour_flight_completes():
    result = run_cli("run", "cruise", "--set", "duration_s=86400", "--json")
    assert result.returncode == 0 and json.loads(result.stdout)["final"]["east_m"] > 5_000_000
