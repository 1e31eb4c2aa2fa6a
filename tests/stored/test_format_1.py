"""Files written by commit f9e2a22 that fill every table. Expected values are read with msgpack."""

import csv
import gzip
import io
from functools import cache
from pathlib import Path

import msgpack
import numpy as np
import pytest

from trimtab.components.channels import Channels
from trimtab.components.craft import Craft
from trimtab.computer.playback import Playback as ProgramPlayback
from trimtab.engine.ecs.fields import Storage
from trimtab.sim import Recording, Simulation
from trimtab.sim.migrations import migrate_channel, migrate_field
from trimtab.sim.recording.playback import Playback
from trimtab.sim.snapshots import rebuild_simulation

FIXTURE_DIRECTORY = Path(__file__).parent
STEMS = ["blocks-1", "rc-1"]
# Fields, as stored table and name, whose values a `Transform` converts. Each has its own test.
CONVERTED_FIELDS = {
    *(("estimators", name) for name in ("state", "covariance", "ticks")),
    *(("instruments", name) for name in ("biases", "attitude_bias_rad")),
}


def read_fixture(name):
    return gzip.decompress((FIXTURE_DIRECTORY / f"{name}.gz").read_bytes())


@cache
def read_records(stem):
    return list(msgpack.Unpacker(io.BytesIO(read_fixture(f"{stem}.rec"))))


@pytest.fixture(params=STEMS)
def recording_path(request, tmp_path):
    (path := tmp_path / f"{request.param}.rec").write_bytes(read_fixture(path.name))
    return path


def iterate_stored(columns, paths):
    """Yield the path, name and stored value of each field of each row."""
    for name, column in columns.items():
        if isinstance(column, dict):
            yield from iterate_stored(column, [(*path, name) for path in paths])
            continue
        if isinstance(column, bytes):
            column = [row.tobytes() for row in np.frombuffer(column).reshape(len(paths), -1)]
        for path, value in zip(paths, column, strict=True):
            if isinstance(value, list):
                yield path, name, value[0]
                yield from iterate_stored(value[1], [(*path, name, n) for n in range(value[0])])
            else:
                yield path, name, value


def read_field(component, name):
    field, value = component.fields[name], getattr(component, name)
    match field.storage:
        case Storage.VALUE:
            return component.get_cells()[field.offset : field.offset + field.width].tobytes()
        case Storage.TABLE:
            return len(value)
        case Storage.FLOATS:
            return value.tobytes()
    return value


def assert_fields_equal(component, columns, prefix=()):
    for path, name, expected in iterate_stored(columns, [prefix]):
        if not (migrated := migrate_field(path, name, 1)):
            continue
        table = path[0] if path else ""
        if (table, name) in CONVERTED_FIELDS:
            continue
        if table in ("events", "watches") and name == "channel":  # an offset into the channels
            channel = list(columns["channels"])[int(np.frombuffer(expected)[0])]
            expected = np.float64(Channels.fields[migrate_channel(channel, 1)].offset).tobytes()
        owner = component.resolve_path(migrated[0][len(prefix) :])
        assert read_field(owner, migrated[1]) == expected, (path, name)


def assert_state_equal(sim, state):
    actual = sim.is_world_chosen, sim.seed, sim.steps, sim.step_remainder, sim.spawn_count
    keys = "world_chosen", "seed", "steps", "steps_owed", "spawned"
    assert actual == tuple(state[key] for key in keys)
    assert_fields_equal(sim.fmc_cache, state["fmc_cache"], ("fmc_cache",))
    for plane, stored in zip(sim.aircraft, state["aircraft"], strict=True):
        assert plane.number == stored["number"]
        assert plane.name == state["definitions"][stored["definition"]]["name"]
        assert list(plane.fmc.propeller_setup or ()) == (stored["propeller_setup"] or [])
        assert len(plane.entity_group.parts) == len(stored["entities"]["parts"])
        assert_fields_equal(plane.craft, stored["entities"]["root"])
        if stored["model"]:
            assert_fields_equal(plane.model, stored["model"])


def list_tables(kind, prefix=""):
    for name, field in kind.fields.items():
        if field.storage in (Storage.TABLE, Storage.FLOATS):
            yield prefix + name
        if field.storage in (Storage.TABLE, Storage.INLINE) and field.is_stored:
            yield from list_tables(field.kind, f"{prefix}{name}.")


def test_stored_snapshots_fill_every_table():
    """Loading rejects a field that has no migration, so this makes it check every component.

    For a new table, store another `*.snapshot.gz` that has a row in it.
    """
    filled = set()
    for path in FIXTURE_DIRECTORY.glob("*.snapshot.gz"):
        for plane in Simulation.restore(gzip.decompress(path.read_bytes())).aircraft:
            for component in (plane.craft, *plane.craft.iterate_children()):
                names = [step for step in component.get_path() if isinstance(step, str)]
                filled |= {
                    ".".join([*names, name])
                    for name, field in component.fields.items()
                    if field.storage in (Storage.TABLE, Storage.FLOATS)
                    and len(getattr(component, name))
                }
    assert filled == set(list_tables(Craft))


@pytest.mark.parametrize("stem", STEMS)
def test_snapshot_restores_every_cell_and_continues(stem):
    packed = read_fixture(f"{stem}.snapshot")
    sim = Simulation.restore(packed)
    assert_state_equal(sim, msgpack.unpackb(packed))
    assert_state_equal(Simulation.restore(sim.snapshot()), msgpack.unpackb(packed))
    plane = sim.aircraft[0]
    expected_m = plane.state["altitude_m"] + plane.state["climb_mps"] / 2
    sim.run(0.5)
    assert plane.state["altitude_m"] == pytest.approx(expected_m, abs=0.5)
    assert plane.fmc.estimate().mass_kg == pytest.approx(plane.state["mass_kg"], rel=0.1)


@pytest.mark.parametrize("stem", STEMS)
def test_every_recorded_state_restores_every_cell(stem):
    header, *records = read_records(stem)
    states = [header["start"], *(r[2] for r in records if r[0] in ("edit", "snapshot"))]
    for state in states:
        assert_state_equal(rebuild_simulation(Simulation, state, True), state)


def read_samples(stem):
    """Return each aircraft's samples as (columns, row), without those that a rewind undid."""
    header, *records = read_records(stem)
    step_rate_hz = 20 * header["start"]["world"]["steps_per_tick"]
    columns, samples = {}, {}
    for kind, step, *body in records:
        if kind == "columns":
            columns[body[0]] = body[2]
        elif kind in ("samples", "extra"):
            layout = columns[body[0]]
            width = len(layout["channels"]) + sum(field[2] for field in layout["fields"])
            rows = np.frombuffer(body[1]).reshape(-1, width)
            samples.setdefault(body[0], []).extend((layout, row) for row in rows)
        elif kind == "edit":
            for retained in samples.values():
                retained[:] = [sample for sample in retained if sample[1][0] <= step / step_rate_hz]
    return samples


def test_recording_has_every_sample_of_every_aircraft(recording_path):
    recording = Recording(recording_path)
    for number, samples in read_samples(recording_path.stem).items():
        channels = recording.channels(number)
        for index, (layout, row) in enumerate(samples):
            for name, expected in zip(layout["channels"], row, strict=False):
                assert channels[migrate_channel(name, 1)][index] == expected
        assert len(channels["time_s"]) == len(samples)


def test_recording_channels_match_exported_csv(recording_path):
    header, *rows = csv.reader(io.StringIO(read_fixture(f"{recording_path.stem}.csv").decode()))
    channels = Recording(recording_path).channels()
    for name, column in zip(header, np.array(rows, float).T, strict=True):
        assert channels[migrate_channel(name, 1)].tolist() == column.tolist()


def test_playback_shows_every_sampled_field(recording_path):
    playback = Playback(recording_path)
    for layout, row in read_samples(recording_path.stem)[0]:
        craft, start = playback.seek_to(row[0]).craft, 0
        channels = [(["channels"], name, 1) for name in layout["channels"]]
        for path, name, width in channels + layout["fields"]:
            if migrated := migrate_field(path, name, 1):
                actual = read_field(craft.resolve_path(migrated[0]), migrated[1])
                assert actual == row[start : start + width].tobytes(), (path, name)
            start += width


def test_recording_has_program_displays(tmp_path):
    (path := tmp_path / "blocks.rec").write_bytes(read_fixture("blocks-1.rec"))
    notes = [record[3] for record in read_records("blocks-1")[1:] if record[0] == "note"]
    changes = [change for note in notes for change in note["changes"]]
    expected = {(name, field): value for kind, name, field, value in changes if kind == "terminals"}
    terminals = ProgramPlayback(path).displays(2.5).terminals
    assert terminals
    for terminal in terminals:
        row_count = expected[terminal.name, "rows"]
        assert list(terminal.rows) == [expected[terminal.name, n] for n in range(row_count)]
