"""Hand-written files give the expected result, or an error that names the cause."""

import pytest

from trimtab.aircraft.definition import load_aircraft
from trimtab.game.rules import Rules
from trimtab.lab.scenario import load_scenario
from trimtab.sandbox.settings import Settings
from trimtab.sim import InputError
from trimtab.worlds.world_file import load_world


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.toml", "", "is empty"),
        ("a.json", " \r\n", "is empty"),
        ("a.json", '{\n// mine\n"base": "alpine"}', "line 2.*in '// mine'; JSON has no comments"),
        ("a.json", '{"base": "alpine",}', "no comma after a last item"),
        ("a.toml", 'base =\xa0"alpine"', r"line 1.*in 'base =\\xa0"),
        ("a.toml.txt", 'base = "alpine"', "if it is TOML, end its name in .toml"),
        ("a.toml", r'rules = "C:\Users\me\rules.toml"', "write a path with /"),
        ("a.toml", r'rules = "server\rules.toml"', "write a path with /"),
        ("a.json", r'{"rules": "a\u0000"}', "cannot be a file's name"),
    ],
)
def test_parse_error_names_cause(name, text, message, tmp_path):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load_world(tmp_path / name)


def test_backslash_paths_resolve_in_aircraft_world_and_program(tmp_path):
    (directory := tmp_path / "my 文件").mkdir()
    files = {
        "rules.toml": "propeller.thrust = 0.3\n[blocks.'mod:jet']\nRole = ' Sail'",
        "world.toml": r"rules = '..\my 文件\rules.toml'",
        "craft.json": r'{"kind": "blocks", "format": 1, "nose": "south", "rules": ".\\rules.toml",'
        '"blocks": [{"block": "stone", "at": [0, 0, 0]}]}',
        "startup.lua": "print(1)",
    }
    for name, text in files.items():
        (directory / name).write_text(text, "utf-8")
    file_names = {"aircraft": "craft.json", "world": "world.toml", "program": "startup.lua"}
    lines = [f"{key} = 'my 文件\\{name}'\n" for key, name in file_names.items()]
    (tmp_path / "test.toml").write_text("".join(lines) + "duration_s = 1", "utf-8")
    scenario = load_scenario(tmp_path / "test.toml")
    for rules in (scenario.world.rules, scenario.aircraft.file.rules):
        assert Rules(rules)["propeller"]["thrust"] == 0.3
    assert list(scenario.program.files) == ["startup.lua"]


def test_settings_ignore_letter_case():
    radio = {"kind": "Gamepad", "sticks": {"Roll": {"source": "A0"}}}
    settings = Settings.parse(
        {"View": "Chase", "keys": {"Brake": "z"}, "controllers": {"R": radio}}
    )
    assert (settings.view, settings.keys) == ("chase", {"brake": "z"})
    assert settings.controllers["R"].read_stick("roll", {"a0": 1}) == 1


def test_wrong_resource_kind_is_named_in_error(tmp_path):
    with pytest.raises(InputError, match="'trainer' is a bundled aircraft, not a scenario"):
        load_scenario("trainer")
    load_aircraft("glider").save_file(tmp_path / "mine.json")
    with pytest.raises(InputError, match=r'is an aircraft.*--set "aircraft='):
        load_scenario(tmp_path / "mine.json")
