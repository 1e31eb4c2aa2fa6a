"""A recording, and the files made from it, survive exceptions, interrupts and kills."""

import os
import signal
import subprocess
import sys
import time

import pytest

from support import make_command_line
from trimtab.sim import InputError, InputWarning, Recording, Simulation
from trimtab.sim.recording.recorder import copy_recording
from trimtab.sim.recording.verification import verify_recording


@pytest.fixture
def recorded(tmp_path):
    sim, path = Simulation(), tmp_path / "out.rec"
    plane = sim.spawn("trainer", altitude_m=200)
    with sim.record(path):
        sim.run(60)
    return sim, plane, path


def test_exception_preserves_old_recording_and_interrupted_flight(recorded, tmp_path):
    sim, plane, path = recorded
    old_bytes = path.read_bytes()
    for seconds, name in ((2, "out.interrupted.rec"), (3, "out.interrupted-2.rec")):
        with pytest.raises(InputError, match=name), sim.record(path):
            sim.run(seconds)
            plane.controls.throtle = 1
        recording = Recording(tmp_path / name)
        assert (recording.count_samples(), recording.damage) == (10 * seconds + 1, None)
    with pytest.raises(InputError), sim.record(path):  # nothing was flown, so nothing is saved
        plane.controls.throtle = 1
    assert path.read_bytes() == old_bytes and len(list(tmp_path.iterdir())) == 3


def test_write_csv_rejects_recording_as_output(recorded, tmp_path):
    path = recorded[2]
    os.link(path, link := tmp_path / "link.csv")
    for output in (path, link):
        with pytest.raises(InputError, match="is also an input"):
            Recording(path).write_csv(output)
    assert Recording(path).count_samples() == 601


def test_open_recording_is_read_and_copied_up_to_current_step(recorded, tmp_path):
    sim, path = recorded[0], tmp_path / "live.rec"
    with sim.record(path):
        recording = Recording(path)
        for sample_count in (11, 21):
            sim.run(1)
            assert (recording.count_samples(), recording.damage) == (sample_count, None)
        copy_recording(path, tmp_path / "copy.rec")
    copy = Recording(tmp_path / "copy.rec")
    assert (copy.count_samples(), copy.damage, verify_recording(copy).complete) == (21, None, True)


def test_killed_process_retains_samples_older_than_flush_interval(tmp_path):
    program = (
        "import os, time; from trimtab.sim import Simulation\n"
        "sim = Simulation(); sim.spawn('trainer'); sim.record('a.rec'); sim.run(0.5)\n"
        "time.sleep(1.2); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    with pytest.warns(InputWarning, match="truncated"):
        assert Recording(tmp_path / "a.rec").channels()["time_s"][-1] == 0.5


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_sigint_during_csv_export_writes_complete_file(tmp_path):
    line = make_command_line("run", "cruise", "--set", "duration_s=2000", "--csv", "a.csv")
    process = subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.DEVNULL)
    temporary_path = tmp_path / ".a.csv.trimtab.part"
    while not (temporary_path.exists() and temporary_path.stat().st_size):
        assert process.poll() is None
        time.sleep(0.005)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 20_002
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
