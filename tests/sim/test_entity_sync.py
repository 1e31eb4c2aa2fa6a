"""Entities and components that are added or deleted through esper."""

import esper
import pytest
from pytest import approx

from support import make_block, make_craft, make_uniform_world, spawn_untrimmed
from trimtab.components.blocks import Bearing, Sail
from trimtab.components.body import Body, MassElement
from trimtab.components.craft import Craft
from trimtab.components.parts import Label
from trimtab.sim import InputError, Recording, Simulation
from trimtab.sim.plugins import Component, PartOf
from trimtab.sim.recording.verification import verify_recording

CRATE = make_craft(make_block("minecraft:oak_planks", (0, 0, 0)))


class Unregistered(Component):
    value: float


def spawn_trainer(world=None):
    sim = Simulation(world)
    plane = sim.spawn("trainer", altitude_m=250)
    sim.step()  # so that `step` takes its fast path from here on
    return sim, plane


def delete_sails(*_):
    for entity, _ in esper.get_component(Sail):
        esper.delete_entity(entity)


@pytest.mark.parametrize("in_processor", [False, True])
def test_trainer_free_falls_after_sails_are_deleted(in_processor):
    sim, plane = spawn_trainer(make_uniform_world(universal_drag_per_s=0))
    plane.controls.throttle = 0
    if in_processor:
        sim.add_processor(delete_sails)
    else:
        with sim.entities:
            delete_sails()
    sim.run(1)
    climb_mps = plane.state["climb_mps"]
    sim.run(2)
    assert plane.state["lift_n"] == 0
    assert plane.state["climb_mps"] - climb_mps == approx(-2 * 11, rel=0.01)


def test_esper_deletion_is_bit_identical_to_remove():
    (first, plane), (second, other) = spawn_trainer(), spawn_trainer()
    plane.remove(plane.find(Bearing)[0][0], plane.find(Sail)[3][0])
    with second.entities:
        esper.delete_entity(other.find(Bearing)[0][0], immediate=True)
        esper.delete_entity(other.find(Sail)[3][0])
        esper.delete_entity(10**6)  # which does not exist
    first.run(1)
    second.run(1)
    assert first.snapshot() == second.snapshot()


def test_edit_applies_at_step_or_snapshot_inside_with_block():
    sim, plane = spawn_trainer()
    with sim.entities:
        sim.step()
        esper.create_entity(MassElement(mass_kg=5))
        mass_kg = plane.state["mass_kg"]
        sim.step()
        assert plane.state["mass_kg"] == approx(mass_kg + 5)
        delete_sails()
        assert not Simulation.restore(sim.snapshot()).aircraft[0].find(Sail)


def test_components_are_added_replaced_moved_and_removed():
    sim, crate = spawn_untrimmed(CRATE)
    mass_kg, first = crate.state["mass_kg"], crate.add(Label(name="first"))
    second = crate.add(Label(name="second"))

    def get_added_kg():
        return approx(crate.state["mass_kg"] - mass_kg)

    with sim.entities:
        esper.add_component(first, MassElement(mass_kg=2))
    assert get_added_kg() == 2
    with sim.entities:
        esper.add_component(first, element := MassElement(mass_kg=3))
    assert get_added_kg() == 3
    with sim.entities:
        esper.add_component(second, esper.remove_component(first, MassElement))
    assert get_added_kg() == 3 and crate.find(MassElement)[-1] == (second, element)
    with sim.entities:
        esper.remove_component(second, MassElement)
    assert get_added_kg() == 0 and crate.part("second") == second


def test_part_of_selects_aircraft_and_other_objects_are_ignored():
    sim = Simulation()
    first, second = sim.spawn_many(CRATE, 2)
    with sim.entities:
        esper.create_entity(MassElement(mass_kg=2), PartOf(second), "a note")
        marker = esper.create_entity("only a note")
        esper.add_component(first.find(MassElement)[0][0], "another note")
    assert second.state["mass_kg"] - first.state["mass_kg"] == approx(2)
    with sim.entities:
        assert esper.entity_exists(marker) and not esper.get_component(PartOf)


def test_deleting_root_entity_removes_aircraft():
    sim = Simulation()
    first, second = sim.spawn_many(CRATE, 2)
    with sim.entities:
        esper.delete_entity(min(esper.get_component(Craft))[0])
    sim.run(1)
    assert first.is_removed and sim.aircraft == [second]
    with sim.entities:
        assert esper.get_component(MassElement) == second.find(MassElement)


def test_recording_with_esper_edit_verifies(tmp_path):
    sim, _ = spawn_trainer()
    with sim.record(tmp_path / "flight.rec"):
        sim.run(1)
        with sim.entities:
            delete_sails()
        sim.run(1)
    result = verify_recording(Recording(tmp_path / "flight.rec"))
    assert result.complete and not result.difference


def delete_mass_elements(plane):
    for entity, _ in plane.find(MassElement):
        esper.delete_entity(entity)


@pytest.mark.parametrize(
    "edit, message",
    [
        (delete_mass_elements, "with no mass"),
        (lambda _: esper.create_entity(MassElement(mass_kg=1)), "has no owner among 2 aircraft"),
        (lambda p: esper.create_entity(Unregistered(), PartOf(p)), "Unregistered has no table"),
        (lambda p: esper.create_entity(Sail(frame=70), PartOf(p)), "Sail.frame=70 is out of range"),
        (lambda p: esper.create_entity(p.craft.sails[0], PartOf(p)), "Sail is already in use"),
        (
            lambda p: esper.remove_component(p.entity_group.entity, Body),
            "its body, entity 1, are fixed",
        ),
    ],
)
def test_invalid_edit_is_undone(edit, message):
    sim, plane = spawn_trainer()
    sim.spawn(CRATE)
    reference = Simulation.restore(sim.snapshot())
    with pytest.raises(InputError, match=message), sim.entities:
        esper.delete_entity(plane.find(Sail)[-1][0])
        edit(plane)
    with sim.entities:
        assert sorted(esper.get_component(Sail)) == sorted(plane.find(Sail))
        esper.create_entity("a note")  # so that the tables are compared again
    sim.run(1)
    reference.run(1)
    assert dict(plane.state) == dict(reference.aircraft[0].state)
