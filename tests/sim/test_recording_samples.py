"""Sample rates, edits as deltas, and reading a part of a recording."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx
from recording_frames import list_records, read_frames

from trimtab.computer import Playback as ProgramOutput
from trimtab.computer.playback import OutputWriter
from trimtab.computer.views import Displays, TerminalView
from trimtab.sim import InputError, Recording, Simulation
from trimtab.sim.recording.playback import Playback
from trimtab.sim.recording.verification import verify_recording


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.rec"


@pytest.mark.parametrize(("rate_hz", "nearest"), [(30, "20 or 40 Hz"), (1000, "use 40 Hz")])
def test_invalid_sample_rate_error_lists_valid_rates(path, rate_hz, nearest):
    (sim := Simulation()).spawn("trainer")
    with pytest.raises(InputError, match=f"{nearest}.*1, 2, 4, 5, 8, 10, 20, 40 Hz"):
        sim.record(path, rate_hz)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(
    ("aircraft", "rate_hz"), [("park-trainer", 30), ("trainer", 13.3333), ("trainer", 0.1)]
)
def test_sample_interval_uses_world_selected_by_first_spawn(path, aircraft, rate_hz):
    with (sim := Simulation()).record(path, rate_hz):
        sim.spawn(aircraft, altitude_m=200)
        sim.run(30)
    assert np.diff(Recording(path).channels()["time_s"]) == approx(1 / rate_hz, rel=1e-5)
    assert verify_recording(Recording(path)).difference is None
    assert Playback(path).plane.simulation.step_rate_hz == sim.step_rate_hz


def test_rate_invalid_in_selected_world_ends_recording(path):
    (sim := Simulation()).record(path, 30)
    with pytest.raises(InputError, match="20 or 40 Hz"):
        sim.spawn("trainer")
    assert sim.recorder is None


def test_edit_record_stores_only_changed_aircraft(path):
    with (sim := Simulation("overworld")).record(path):
        planes = [sim.spawn("trainer", altitude_m=200 + index) for index in range(4)]
        for plane in planes:
            sim.step(7)
            plane.autopilot.engage(250)
        sim.remove(planes.pop(1))
        sim.step(7)
        sim.reload({"base": "overworld", "gravity_mps2": 10})
        planes[0].add_payload(1)
        sim.step(7)
    edits = [record[2] for record in list_records(read_frames(path)) if record[0] == "edit"]
    changed_numbers = [[stored["number"] for stored in edit["aircraft"]] for edit in edits]
    assert changed_numbers == [[0], [1], [2], [3]] * 2 + [[], [0, 2, 3], [0]]
    recording = Recording(path)
    assert (verify_recording(recording).difference, verify_recording(recording).samples) == (
        None,
        3 * 10 + 7,
    )
    for plane in planes:
        altitudes_m = recording.channels(plane.number)["altitude_m"]
        assert (len(altitudes_m), altitudes_m[-1]) == (12, plane.state["altitude_m"])
    gravities = [Playback(path).seek_to(time_s).simulation.world.gravity_mps2 for time_s in (0, 2)]
    assert gravities == [(0, -11, 0), (0, -10, 0)]


def test_rewinds_across_spawn_removal_and_start_leave_unique_sample_times(path):
    (sim := Simulation()).spawn("trainer", altitude_m=200)
    before_start = sim.snapshot()
    sim.run(1)
    with sim.record(path):
        sim.run(1)
        sim.rewind(before_start)
        sim.run(1)
        before_spawn = sim.snapshot()
        sim.spawn("trainer", altitude_m=150)
        sim.rewind(before_spawn)
        other = sim.spawn("trainer", altitude_m=250)
        sim.run(1)
        before_removal = sim.snapshot()
        sim.run(1)
        sim.remove(other)
        sim.rewind(before_removal)
        sim.run(1)
    recording = Recording(path)
    assert recording.channels()["time_s"] == approx(np.arange(31) / 10)
    assert recording.channels(1)["time_s"] == approx(np.arange(10, 31) / 10)
    assert (recording.channels(1)["altitude_m"][0], recording.count_samples(1)) == (250, 21)
    assert verify_recording(recording).difference is None


def test_streaming_and_playback_use_bounded_memory(path):
    (sim := Simulation()).spawn("trainer", altitude_m=200, climb_mps=1)
    with sim.record(path, 40):
        sim.run(3600)
    recording = Recording(path)
    expected = recording.channels(names=["altitude_m", "time_s", "battery_soc"])
    assert list(expected) == ["time_s", "altitude_m"]
    tracemalloc.start()
    try:
        heights_m = [block["altitude_m"] for block in recording.iterate_channels()]
        playback = Playback(path)
        for index in (100_000, 2015, 2016, 2017, 144_000, 0):
            time_s = expected["time_s"][index]
            assert playback.seek_to(time_s).state["altitude_m"] == expected["altitude_m"][index]
            assert playback.get_adjacent_sample_times(time_s) == approx(
                (time_s, min(time_s + 0.025, 3600))
            )
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 144_000 * 100 * 8 / 5
    assert np.array_equal(np.concatenate(heights_m), expected["altitude_m"])
    window = playback.read_channels(30, 90)["altitude_m"]
    assert np.array_equal(window, expected["altitude_m"][1201:3601])


def test_recorded_displays_and_lines_reflect_rewind_across_pages(path):
    def run_program(first_tick, end_tick, label):
        notes = OutputWriter(recorder, 0)
        for tick in range(first_tick, end_tick):
            sim.tick()
            view = TerminalView("main", [[f"{label} {tick}"], ["fixed"]], [0], None)
            notes.write_changes(Displays([view], []), [f"{label} {tick}"])

    (sim := Simulation()).spawn("trainer")
    with sim.record(path) as recorder:
        run_program(0, 150, "old")
        snapshot = sim.snapshot()
        run_program(150, 400, "undone")
        sim.rewind(snapshot)
        run_program(150, 350, "new")
    output = ProgramOutput(path)
    expected = [(approx((n + 1) / 20), f"{'old' if n < 150 else 'new'} {n}") for n in range(350)]
    assert output.printed == expected and not output.displays(0).terminals
    for time_s, line in output.printed:
        assert output.displays(time_s).terminals[0].rows == [[line], ["fixed"]]
