"""A damaged recording is read up to the damage, with a warning, and never gives a wrong value."""

import gzip
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
from recording_frames import list_records, read_frames, write_frames

from support import run_cli
from trimtab.sim import InputError, InputWarning, Recording, Simulation
from trimtab.sim.recording.playback import Playback
from trimtab.sim.recording.verification import verify_recording


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    path, sim = tmp_path_factory.mktemp("damage") / "intact.rec", Simulation()
    plane = sim.spawn("trainer", altitude_m=200, climb_mps=3)
    with sim.record(path):
        sim.run(10)
        plane.controls.pitch = 0.05
        plane.add_payload(1)
        sim.run(10)
    return path


def write_with_flipped_bit(source, destination, bit_index):
    data = bytearray(source.read_bytes())
    data[bit_index // 8] ^= 1 << bit_index % 8
    destination.write_bytes(data)
    return destination


def test_every_bit_flip_is_refused_or_reported_and_changes_no_value(intact, tmp_path):
    expected, partial_count = Recording(intact).channels(), 0
    bit_indices = random.Random(14).sample(range(8 * intact.stat().st_size), 1000)
    for bit_index in [*range(8 * 44), *bit_indices]:  # the preamble and a frame header too
        path = write_with_flipped_bit(intact, tmp_path / "flipped.rec", bit_index)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                channels = (recording := Recording(path)).channels()
            except InputError:
                continue
        assert [warning.category for warning in caught] == [InputWarning]
        assert "is damaged at byte" in recording.damage
        for name, values in channels.items():
            assert values.tobytes() == expected[name][: len(values)].tobytes()
        partial_count += 1
    assert partial_count > 500


def test_every_truncation_is_refused_or_reported(intact, tmp_path):
    contents, path = read_frames(intact), tmp_path / "cut.rec"
    for frame_count in range(len(contents)):
        write_frames(path, contents[:frame_count])
        with (
            warnings.catch_warnings(action="error"),
            pytest.raises((InputError, InputWarning), match="truncated"),
        ):
            Recording(path).channels()


def test_playback_verification_and_commands_report_damage(intact, tmp_path):
    path = write_with_flipped_bit(
        intact, tmp_path / "flipped.rec", 8 * intact.stat().st_size * 6 // 10
    )
    with pytest.warns(InputWarning, match="flipped.rec: is damaged at byte"):
        playback = Playback(path)
    assert 3 < playback.end_s < 20 and f"up to {playback.end_s:g} s" in playback.damage
    assert dict(playback.seek_to(3).state) == dict(Playback(intact).seek_to(3).state)
    verification = verify_recording(Recording(path))
    assert "is damaged at byte" in verification.difference and not verification.complete
    assert verification.duration_s == pytest.approx(playback.end_s)
    result = run_cli("plot", path, "-o", tmp_path / "plot.svg")
    assert result.returncode == 0 and "flipped.rec: is damaged at byte" in result.stderr


def test_format_1_recording_is_read_up_to_damaged_structure(tmp_path):
    data = gzip.decompress((Path(__file__).parents[1] / "stored" / "rc-1.rec.gz").read_bytes())
    (path := tmp_path / "old.rec").write_bytes(data)
    expected = Recording(path).channels()["altitude_m"]
    offset = data.rindex(b"\x94\xa7samples")
    path.write_bytes(data[:offset] + b"\xc1" + data[offset + 1 :])  # a tag that msgpack never uses
    with pytest.warns(InputWarning, match=f"is damaged at byte {offset:,}"):
        actual = Recording(path).channels()["altitude_m"]
    assert len(actual) > 1 and np.array_equal(actual, expected[: len(actual)])


@pytest.mark.parametrize("key", ["channels", "fields"])
def test_unknown_stored_column_raises(intact, tmp_path, key):
    contents = read_frames(intact)
    columns = next(record[4] for record in list_records(contents) if record[0] == "columns")
    columns[key][1] = "unheard_of" if key == "channels" else [["body"], "unheard_of", 3]
    write_frames(path := tmp_path / "unknown.rec", contents)
    with pytest.raises(InputError, match="unheard_of"):
        Playback(path)
