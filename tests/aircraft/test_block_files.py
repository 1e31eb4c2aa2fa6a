import json
import re

import pytest
from pytest import approx

from support import make_block, make_craft, spawn_untrimmed
from trimtab.sim import InputError, InputWarning, Simulation

STONE = make_block("minecraft:stone", (0, 0, 0))
PLANK = make_craft(
    make_block("minecraft:oak_planks", (0, 0, -3), (0, 0, 3)),
    make_block("create:white_sail[facing=up]", (1, 0, 0), (4, 0, 1)),
    make_block("ccpe:fmc", (0, 1, 0)),
)
SERVO = "ccpe:servo_bearing[facing=up]"
PROPELLER = "aeronautics:propeller_bearing[facing=up]"


@pytest.mark.parametrize(
    ("aircraft", "message"),
    [
        (make_craft(), "blocks: there are none; add one"),
        (make_craft(make_block("ccpe:fmc", (0, 0, 0))), "blocks: the total mass is 0 kg"),
        (make_craft(make_block("minecraft:air", (0, 0, 0))), "blocks: the total mass is 0 kg"),
        (
            make_craft(STONE, make_block("create:white_sail[facing=upp]", (1, 0, 0))),
            r"blocks\[1\].*upp.*'up'",
        ),
        (
            make_craft(make_block("create:white_sial[facing=up]", (1, 0, 0))),
            "did you mean 'create:white_sail'",
        ),
        (
            make_craft(STONE, make_block(SERVO, (0, 1, 0))),
            r"blocks\[1\] .*\[0, 1, 0\].*carries nothing",
        ),
        (
            make_craft(STONE, make_block(PROPELLER, (0, 1, 0), id="p")),
            'carries nothing; add "on": "p"',
        ),
        (
            make_craft(make_block(PROPELLER, (0, 1, 0), id="p"), {**STONE, "on": "p"}),
            "needs 2 blades",
        ),
        (make_craft(make_block(SERVO, (0, 1, 0), id="a", on="a")), "would carry itself"),
        (make_craft({**STONE, "on": "wing"}), "unknown bearing 'wing'"),
        (make_craft({**STONE, "control": 3}), "'control' does nothing on this block"),
        (
            make_craft({**STONE, "id": "a"}, make_block("stone", (1, 0, 0), id="A")),
            "already in use",
        ),
        (
            make_craft(make_block("create:shaft", (0, 0, 0), driven_by="engin")),
            "unknown id 'engin'",
        ),
        (
            make_craft(make_block("create:creative_motor", (0, 0, 0), control={"throtle": 1})),
            "'throttle'",
        ),
        (
            make_craft(
                make_block("ccpe:aero_bearing[facing=up]", (0, 1, 0), id="a", control=5),
                {**STONE, "on": "a"},
            ),
            "only moves while its shaft turns",
        ),
        (make_craft({**STONE, "at": [0, 0]}), r"blocks\[0\]\.at\[2\]: this is missing"),
        (make_craft({**STONE, "to": [999, 999, 999]}), "over the limit of 1,000,000"),
        (make_craft(STONE, nose="up"), "nose: should be 'north'"),
        (make_craft(STONE, noze="south"), "did you mean 'nose'"),
        (make_craft(STONE, rules={"propeller": {"trust": 1}}), "did you mean 'thrust'"),
        (make_craft(STONE) | {"format": 2}, "format 2.*upgrade"),
        ({"hello": 1}, "not an aircraft"),
    ],
)
def test_invalid_craft_error_has_location_and_hint(aircraft, message, tmp_path):
    (path := tmp_path / "my craft.json").write_text(json.dumps(aircraft))
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{message}"):
        Simulation().spawn(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b'{"kind": "blocks",\n "blocks": [,]}', "line 2"),
        (b"[1]", "one object"),
        (b'{"kind": 1, "kind": 2}', "given twice"),
        (b"[" * 100_000, "nested more than"),
    ],
)
def test_invalid_json_is_rejected(data, message, tmp_path):
    (path := tmp_path / "craft.json").write_bytes(data)
    with pytest.raises(InputError, match=message):
        Simulation().spawn(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encoding_and_upper_case_give_same_state(encoding, tmp_path):
    text = json.dumps(PLANK, indent=1).upper().replace("\n", "\r\n")
    (path := tmp_path / "PLANK.JSON").write_bytes(text.encode(encoding))
    assert (
        spawn_untrimmed(path, speed_mps=9)[1].state == spawn_untrimmed(PLANK, speed_mps=9)[1].state
    )


def test_later_block_replaces_earlier_and_air_clears_cell():
    box = make_block("minecraft:stone", (2, 2, 2), (0, 0, 0))
    _, plane = spawn_untrimmed(
        make_craft(box, make_block("air", (1, 1, 1)), make_block("iron_block", (0, 0, 0)))
    )
    assert plane.state["mass_kg"] == 25 * 2 + 4


def test_unknown_block_warns_and_has_default_mass_until_described(tmp_path):
    aircraft = make_craft(make_block("somemod:jet", (0, 0, 0), (2, 0, 0)))
    with pytest.warns(InputWarning, match=r"somemod:jet \(3 of them\) is not known"):
        assert spawn_untrimmed(aircraft)[1].state["mass_kg"] == 3
    (tmp_path / "mods.toml").write_text('[blocks."somemod:jet"]\nmass = 5')
    (tmp_path / "jet.json").write_text(json.dumps(aircraft | {"rules": "mods.toml"}))
    sim, plane = spawn_untrimmed(tmp_path / "jet.json")
    assert plane.state["mass_kg"] == 15
    (tmp_path / "mods.toml").unlink()
    assert Simulation.restore(sim.snapshot()).aircraft[0].state["mass_kg"] == 15


def test_contact_points_update_after_block_removal():
    sim = Simulation()
    plane = sim.spawn(
        make_craft(
            make_block("oak_slab[type=bottom]", (-1, 0, -1), (1, 0, 1)),
            make_block("create:shaft", (0, -1, 0), id="foot"),
        ),
        altitude_m=66,
        trim=False,
    )
    plane.remove(plane.part("foot"))
    sim.run(3)
    assert plane.state["height_m"] == approx(0.25, abs=0.0025)


def test_datapack_file_loads_as_world(tmp_path):
    curve = [{"altitude": 0, "value": 1, "slope": 0}, {"altitude": 100, "value": 0.5, "slope": 0}]
    pack = {"dimension": "minecraft:overworld", "base_gravity": [0, -4, 0], "universal_drag": 0}
    (path := tmp_path / "moon.json").write_text(
        json.dumps(pack | {"base_pressure": 2, "pressure_function": curve})
    )
    sim, plane = spawn_untrimmed(PLANK, path, altitude_m=150)
    assert [plane.fmc.get_pressure_from_altitude(y) for y in (-9, 25, 150)] == [2, 2 - 5 / 32, 1]
    plane = sim.spawn(make_craft(STONE), altitude_m=150, trim=False)
    sim.run(1)
    assert plane.craft.body.velocity_mps.z == approx(4)


@pytest.mark.parametrize(
    ("pack", "anchors"),
    [
        ({"dimension": "minecraft:the_nether"}, [0, 32, 88, 128]),
        ({"dimension": "minecraft:overworld"}, [-38.366277, 63, 263, 280, 320]),
        ({"dimension": "minecraft:overworld", "pressure_function": []}, []),
    ],
)
def test_generated_anchors_match_game(pack, anchors):
    assert [layer.top_m for layer in Simulation(pack).world.air.make_layers()[:-1]] == approx(
        anchors
    )


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ("overwold", "did you mean 'overworld'"),
        ({"gravity": 3}, "did you mean 'gravity_mps2'"),
        ({"base": "mars"}, "base: should be a bundled world"),
        (
            {
                "dimension": "x:y",
                "pressure_function": [{"altitude": 1, "value": 1, "slope": 0}] * 2,
            },
            "must rise",
        ),
    ],
)
def test_invalid_world_is_rejected(world, message):
    with pytest.raises(InputError, match=message):
        Simulation(world)
