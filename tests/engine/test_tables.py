import gc
from typing import Annotated

import esper
import msgpack
import numpy as np
import pytest

from trimtab.engine.ecs import snapshot
from trimtab.engine.ecs.entities import EntityGroup, EntityWorld
from trimtab.engine.ecs.fields import NONE, Floats, RowOf
from trimtab.engine.ecs.tables import Component, Table
from trimtab.engine.errors import InputError
from trimtab.engine.vectors import IDENTITY, Mat3, Vec3


class Peg(Component, columnar=True):
    position: Vec3
    size: float = 2.0


class Knot(Component):
    tight: bool


class Rope(Component):
    name: str
    tied_to: Annotated[int, RowOf("pegs")]
    backup_peg: Annotated[int, RowOf("pegs", optional=True)]
    knots: Table[Knot]


class Pole(Component):
    rotation: Mat3 = IDENTITY
    marks: Floats


class Tent(Component):
    pole: Pole
    pegs: Table[Peg]
    ropes: Table[Rope]


@pytest.fixture
def tent():
    entity_group = EntityGroup(EntityWorld(), Tent())
    entity_group.add([Peg(position=Vec3(n, 0, 0))] for n in range(3))
    entity_group.add(
        [[Rope(name="guy", tied_to=2, backup_peg=0, knots=[Knot(tight=True)])], [Rope()]]
    )
    entity_group.root.pole.marks = np.array([0.1, np.nan])
    return entity_group


def test_component_is_view_of_table_row(tent):
    pegs = tent.root.pegs
    pegs[1].size = 7
    pegs.get_column("position")[2] = 4, 5, 6
    assert pegs.get_column("size").tolist() == [2, 7, 2]
    assert pegs[2].position == Vec3(4, 5, 6)
    assert pegs.get_column("size").flags.c_contiguous


def test_esper_holds_same_views(tent):
    with tent.entity_world:
        assert sorted(esper.get_component(Peg), key=lambda pair: pair[0]) == tent.find(Peg)
        assert esper.component_for_entity(tent.entity, Pole) is tent.root.pole
    assert esper.get_component(Peg) == []


def test_misspelt_field_raises():
    with pytest.raises(AttributeError):
        Peg(sise=1)


def test_removal_renumbers_references_and_removes_dependants(tent):
    first, peg = tent.find(Peg)[0]
    tent.remove(tent.find_with_dependants([first]))
    (rope,) = tent.root.ropes
    assert (rope.name, rope.backup_peg) == ("guy", NONE)
    assert tent.root.pegs[rope.tied_to].position.x == 2
    assert (peg.row_index, peg.size) == (NONE, 2)


def test_snapshot_round_trips_any_component(tent):
    packed = msgpack.packb(snapshot.dump_entity_group(tent))
    parts = snapshot.load_parts(root := Tent(), msgpack.unpackb(packed))
    (clone := EntityGroup(EntityWorld(), root)).register_entities(parts)
    assert clone.root.ropes[0].knots[0].tight
    assert clone.root.pole.marks[0] == 0.1
    assert len(clone.parts) == 5
    assert msgpack.packb(snapshot.dump_entity_group(clone)) == packed  # so it holds no address


def test_missing_or_unknown_stored_field_raises(tent):
    data = snapshot.dump_entity_group(tent)
    columns = data["root"]["pegs"][0][1]
    size = columns.pop("size")
    with pytest.raises(InputError, match="Peg has no field 'size'"):
        snapshot.load_parts(Tent(), data)
    columns.update(size=size, length=size)
    with pytest.raises(InputError, match="Peg has the unknown field 'length'"):
        snapshot.load_parts(Tent(), data)


@pytest.mark.parametrize("row", [3.0, -1.0, float("nan")])
def test_snapshot_with_out_of_range_reference_is_rejected(tent, row):
    data = snapshot.dump_entity_group(tent)
    data["root"]["ropes"][0][1]["tied_to"] = np.array([row, 0]).tobytes()
    with pytest.raises(snapshot.DECODE_ERRORS):
        snapshot.load_parts(Tent(), data)


def test_esper_world_is_deleted_with_entity_world():
    gc.collect()
    before = len(esper.list_worlds())
    entity_world = EntityWorld()
    assert len(esper.list_worlds()) == before + 1
    del entity_world
    assert len(esper.list_worlds()) == before


def test_create_many_builds_components_from_arrays(tent):
    pegs = Peg.create_many(2, position=np.array([[1, 2, 3], [4, 5, 6]]))
    tent.add([peg] for peg in pegs)
    assert (tent.root.pegs[4].position, pegs[1].size) == (Vec3(4, 5, 6), 2)
    assert Peg.create_many(0, position=np.zeros((0, 3))) == []
