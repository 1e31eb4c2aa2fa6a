import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from support import (
    SHARED,
    make_block,
    make_craft,
    make_weightless_world,
    needs_shared,
    spawn_untrimmed,
)
from trimtab.aircraft.definition import load_aircraft
from trimtab.aircraft.edits import apply_settings, parse_setting
from trimtab.aircraft.workshop import block_edits as edits
from trimtab.aircraft.workshop.changes import find_block_changes, list_rebuild_steps
from trimtab.aircraft.workshop.draft import Draft
from trimtab.aircraft.workshop.grid import Grid, make_empty_craft
from trimtab.aircraft.workshop.mirror import find_mirror_plane, mirror_side
from trimtab.engine.errors import InputError

SAIL = "create:white_sail[facing=up]"


def load_table(aircraft):
    return load_aircraft(aircraft).file.plain()


def test_removing_and_adding_block_in_box_round_trips():
    beam = load_table(make_craft(make_block("oak_planks", (0, 0, 0), (0, 0, 4))))
    with_gap = edits.remove_blocks(beam, (0, 0, 2))
    assert spawn_untrimmed(with_gap)[1].state["mass_kg"] == 4 * 0.5
    assert not find_block_changes(
        Grid(beam), Grid(edits.add_blocks(with_gap, "oak_planks", (0, 0, 2)))
    )
    with pytest.raises(InputError, match="needs one block"):
        edits.remove_blocks(beam, (0, 0, 0), (0, 0, 4))


def test_rotation_cycles_through_valid_facings():
    wheel, facings = (
        edits.add_blocks(make_empty_craft(), "offroad:wheel_mount[facing=east]", (0, 0, 0)),
        [],
    )
    for _ in range(4):
        wheel = edits.rotate_block(wheel, (0, 0, 0))
        facings.append(Grid(wheel).get_block((0, 0, 0)).state["facing"])
    assert facings == ["west", "north", "south", "east"]


def test_propeller_is_built_driven_and_removed():
    assembly = edits.add_blocks(make_empty_craft(), "create:creative_motor", (0, 0, 1))
    assembly = edits.add_blocks(assembly, "aeronautics:propeller_bearing[facing=north]", (0, 0, 0))
    assembly = edits.set_entry_key(
        edits.set_driver(assembly, (0, 0, 0), (0, 0, 1)), (0, 0, 1), "control", {"throttle": 100}
    )

    def measure_thrust_n(aircraft):
        return spawn_untrimmed(aircraft, make_weightless_world(), throttle=1)[1].state["thrust_n"]

    enlarged = edits.add_blocks(assembly, "create:white_sail[facing=north]", (2, 0, -1), (5, 0, -1))
    enlarged = edits.set_carrier(enlarged, [(x, 0, -1) for x in range(2, 6)], (0, 0, 0))
    # In the game, thrust is proportional to the blade count to the power 1.5.
    assert measure_thrust_n(enlarged) / measure_thrust_n(assembly) == approx((9 / 5) ** 1.5)
    assert measure_thrust_n(edits.remove_blocks(assembly, (0, 0, 1))) == 0
    assert not any("on" in entry for entry in edits.remove_blocks(assembly, (0, 0, 0))["blocks"])
    with pytest.raises(InputError, match="carries nothing"):
        edits.remove_blocks(assembly, (-1, -1, -1), (1, 1, -1))


@pytest.mark.parametrize("bearing", ["ccpe:aero_bearing", "ccpe:servo_bearing"])
def test_mirrored_elevon_has_no_pitch_roll_coupling(bearing):
    half = make_craft(
        make_block("oak_planks", (0, 0, -3), (0, 0, 3)),
        make_block(
            f"{bearing}[facing=east]", (1, 0, -3), id="left", control={"pitch": 20, "roll": 20}
        ),
        make_block("simulated:white_symmetric_sail[axis=y]", (2, 0, -3), (3, 0, -3), on="left"),
        ccpe="1.1.2",
    )
    whole = mirror_side(load_table(half), "left", 0)
    assert Grid(whole).get_entry((-3, 0, -3))["on"] == "right"
    for stick, other in (("pitch", "roll"), ("roll", "pitch")):
        sim, plane = spawn_untrimmed(whole, make_weightless_world(), speed_mps=20)
        setattr(plane.controls, stick, 1)
        sim.run(0.3)
        assert abs(plane.state[f"{other}_rate_dps"]) < 0.02 * abs(plane.state[f"{stick}_rate_dps"])


def test_mirroring_keeps_wiring_of_symmetric_blocks_and_propeller():
    trainer = load_table("trainer")
    assert find_mirror_plane(Grid(trainer)) == 0
    changes = find_block_changes(Grid(trainer), Grid(mirror_side(trainer, "left", layer=1)))
    assert [change.cell for change in changes] == [(-7, 1, 0)]  # the green light turns red


def test_rebuild_steps_list_every_change():
    settings = (f'edit.add_block=["{SAIL}", [7, 1, 0], [8, 1, 0]]', "edit.remove_block=[6, 3, 0]")
    after = apply_settings(load_table("trainer"), map(parse_setting, settings))
    assert list_rebuild_steps(find_block_changes(Grid(load_table("trainer")), Grid(after))) == [
        "Fetch 2 × create:white_sail",
        f"Replace ccpe:red_position_light with {SAIL} at 7 1 0",
        f"Add {SAIL} at 8 1 0",
        "Remove simulated:red_symmetric_sail[axis=x] at 6 3 0",
    ]


_NEARBY_CELLS = st.tuples(st.integers(-4, 4), st.integers(-1, 2), st.integers(-4, 6))
_BLOCKS = st.sampled_from(
    [
        *("oak_planks", "air", SAIL, "create:creative_motor", "create:shaft[axis=z]"),
        *(f"{name}[facing=east]" for name in ("ccpe:aero_bearing", "ccpe:servo_bearing")),
        "aeronautics:propeller_bearing[facing=up]",
    ]
)


@pytest.mark.filterwarnings("ignore::trimtab.engine.errors.InputWarning")
@pytest.mark.parametrize("name", ["trainer", "hover"])
@settings(max_examples=20)
@given(data=st.data())
def test_random_edits_keep_craft_valid_and_undo_restores_it(name, data):
    draft = Draft(load_aircraft(name))
    states = [copy.deepcopy(draft.aircraft)]
    for _ in range(8):
        grid = Grid(draft.aircraft)
        cell = st.sampled_from(sorted(grid.cells_by_id.values()) or [(0, 0, 0)]) | st.sampled_from(
            sorted(grid.entries)
        )
        edit, *arguments = data.draw(
            st.tuples(
                st.just(edits.add_blocks), _BLOCKS, cell | _NEARBY_CELLS, st.none() | _NEARBY_CELLS
            )
            | st.tuples(st.just(edits.remove_blocks), cell, st.none() | _NEARBY_CELLS)
            | st.tuples(st.just(edits.rotate_block), cell)
            | st.tuples(st.just(edits.set_carrier), st.lists(cell, max_size=2), st.none() | cell)
            | st.tuples(st.just(edits.set_driver), cell, st.none() | cell)
            | st.tuples(st.just(mirror_side), st.sampled_from(["left", "right"]))
        )
        try:
            draft.record_edit("edit", edit(draft.aircraft, *arguments))
        except InputError as error:
            assert len(str(error)) > 20
        if draft.aircraft != states[-1]:
            spawn_untrimmed(draft.aircraft)
            states.append(copy.deepcopy(draft.aircraft))
    for state in reversed(states):
        assert draft.aircraft == state
        draft.undo_edit()


@needs_shared
@pytest.mark.filterwarnings("ignore::trimtab.engine.errors.InputWarning")
def test_editing_imported_schematic_keeps_every_key():
    for path in sorted((SHARED / "schematics").glob("*.nbt")):
        before = load_table(path)
        x, y, z = max(Grid(before).entries)
        after = edits.add_blocks(before, "oak_planks", (x + 1, y, z))
        assert after["blocks"][:-1] == before["blocks"]
        assert edits.remove_blocks(after, (x + 1, y, z)) == before


def test_mod_block_with_air_suffix_occupies_its_cell():
    tank = make_craft(make_block("stone", (0, 0, 0)), make_block("mod:compressed_air", (1, 0, 0)))
    assert edits.remove_blocks(load_table(tank), (1, 0, 0))["blocks"] == [
        {"block": "stone", "at": [0, 0, 0]}
    ]
