"""Each kind of migration, on stored data that is first changed to an invented older schema."""

import gzip
from pathlib import Path

import msgpack
import numpy as np
import pytest

from trimtab.components.channels import Channels
from trimtab.sim import InputError, Simulation, migrations, snapshots
from trimtab.sim.migrations import Add, Remove, Rename, Transform, find_rows

VERSION = migrations.SCHEMA_VERSION


@pytest.fixture(scope="module")
def packed_state():
    stored = (Path(__file__).parents[1] / "stored/blocks-1.snapshot.gz").read_bytes()
    return msgpack.packb(snapshots.capture_state(Simulation.restore(gzip.decompress(stored))))


@pytest.fixture
def state(packed_state):
    return msgpack.unpackb(packed_state)


@pytest.fixture
def restore(monkeypatch):
    def restore_with(state, *entries):
        monkeypatch.setitem(migrations.MIGRATIONS, VERSION + 1, list(entries))
        monkeypatch.setattr(migrations, "SCHEMA_VERSION", VERSION + 1)
        return snapshots.rebuild_simulation(Simulation, state, True)

    return restore_with


def replace_name(packed, name, old_name):
    assert msgpack.packb(name) in packed
    return msgpack.unpackb(packed.replace(msgpack.packb(name), msgpack.packb(old_name)))


def list_roots(state):
    first, *others = state["aircraft"]
    return [first["model"], *(stored["entities"]["root"] for stored in (first, *others))]


@pytest.mark.parametrize(
    "path", ["sails", "*.terms", "channels.climb_mps", "fmc_cache.world.thermals"]
)
def test_renamed_field_raises_without_migration(packed_state, restore, path):
    owner, dot, name = path.rpartition(".")
    state = replace_name(packed_state, name, "former")
    state["world"] = msgpack.unpackb(packed_state)["world"]
    with pytest.raises(InputError, match="unknown"):
        restore(state)
    sim = restore(state, Rename(f"{owner}{dot}former", name))
    assert msgpack.packb(snapshots.capture_state(sim)) == packed_state


def test_recorded_paths_and_channels_follow_renames_and_removals(monkeypatch):
    entries = [
        Rename("old_table", "wheels"),
        Rename("wheels.old_mixer", "steer"),
        Rename("*.terms.old_gain", "gain"),
        Rename("channels.old_channel", "altitude_m"),
        Remove("channels.obsolete"),
        Remove("obsolete_table"),
    ]
    monkeypatch.setitem(migrations.MIGRATIONS, VERSION + 1, entries)
    path = ["old_table", 2, "old_mixer", "terms", 0]
    assert migrations.migrate_field(path, "old_gain", VERSION) == (
        ("wheels", 2, "steer", "terms", 0),
        "gain",
    )
    assert migrations.migrate_field(path, "old_gain", VERSION + 1) == (tuple(path), "old_gain")
    assert migrations.migrate_field(["obsolete_table", 0], "gain", VERSION) is None
    assert migrations.migrate_channel("old_channel", VERSION) == "altitude_m"
    assert migrations.migrate_channel("obsolete", VERSION) is None


def test_added_field_gets_computed_or_default_value(state, restore):
    for root in list_roots(state):
        for rows in find_rows(root, "shapes"):
            del rows.columns["friction"], rows.columns["restitution"]
    sim = restore(
        state,
        Add("shapes.friction"),
        Add("shapes.restitution", lambda rows: rows.get_values("half_size_m")[:, 0] / 2),
    )
    for craft in (sim.aircraft[0].model, sim.aircraft[2].craft):
        assert {shape.friction for shape in craft.shapes} == {1.0}
        assert all(shape.restitution == shape.half_size_m.x / 2 for shape in craft.shapes)


def test_removed_table_is_dropped_from_entities(packed_state, state, restore):
    for root in list_roots(state):
        root["obsolete"] = [[1, {"size": bytes(8)}]]
    parts = state["aircraft"][0]["entities"]["parts"]
    parts[0].append(["obsolete", 0])
    parts.append([["obsolete", 0]])
    assert (
        msgpack.packb(snapshots.capture_state(restore(state, Remove("obsolete")))) == packed_state
    )


def test_transform_converts_values_without_mutating_input(packed_state, state, restore):
    def scale_masses(root):
        for rows in find_rows(root, "mass_elements"):
            rows.set_values("mass_kg", 2 * rows.get_values("mass_kg"))

    before = restore(state).aircraft[0].craft.mass_elements.get_column("mass_kg")
    after = (
        restore(state, Transform(craft=scale_masses))
        .aircraft[0]
        .craft.mass_elements.get_column("mass_kg")
    )
    assert after.tolist() == (2 * before).tolist()
    assert msgpack.packb(state) == packed_state


def test_channel_references_are_updated_when_offsets_change(state, restore):
    for root in list_roots(state):
        root["channels"] = {"obsolete": bytes(8), **root["channels"]}
        for rows in find_rows(root, "events") + find_rows(root, "monitors"):
            rows.set_values("channel", rows.get_values("channel") + 1)
    craft = restore(state, Remove("channels.obsolete")).aircraft[0].craft
    names = np.array(list(Channels.fields))
    assert names[[craft.events[1].channel, craft.monitors[0].channel]].tolist() == [
        "altitude_m",
        "roll_deg",
    ]
