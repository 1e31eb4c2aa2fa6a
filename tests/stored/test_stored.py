"""One small file of each stored format, which every later version must open. Never remake them."""

import gzip
import io
import shutil
from pathlib import Path

import msgpack
import pytest
from pytest import approx

from support import invoke_cli
from trimtab.aircraft.definition import load_aircraft
from trimtab.aircraft.workshop.catalog import read_catalog
from trimtab.aircraft.workshop.draft import Draft
from trimtab.lab.scenarios.runner import run_scenario
from trimtab.sandbox.session.challenges import load_challenge
from trimtab.sandbox.settings import SettingsFile
from trimtab.sim import InputError, Recording, Simulation
from trimtab.sim.recording.playback import Playback
from trimtab.worlds.world_file import load_world

FIXTURE_DIRECTORY = Path(__file__).parent
GRAVITY_MPS2 = 9.80665


def read_fixture(name):
    return gzip.decompress((FIXTURE_DIRECTORY / name).read_bytes())


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIMTAB_HOME", str(tmp_path / "home"))
    return shutil.copytree(FIXTURE_DIRECTORY / "home-1", tmp_path / "home")


def test_format_1_recording_is_readable(tmp_path):
    (path := tmp_path / "drop.rec").write_bytes(read_fixture("drop-1.rec.gz"))
    recording = Recording(path)
    channels = recording.channels()
    assert channels["altitude_m"] == approx(100 - GRAVITY_MPS2 / 2 * channels["time_s"] ** 2)
    assert channels["time_s"][-1] == 1
    assert recording.header["start"]["definitions"][0]["name"] == "Stone"


def test_recording_of_older_physics_version_plays(tmp_path):
    header, *records = msgpack.Unpacker(io.BytesIO(read_fixture("drop-1.rec.gz")))
    header["physics"] = 0
    (path := tmp_path / "old.rec").write_bytes(b"".join(map(msgpack.packb, (header, *records))))
    assert Playback(path).seek_to(1).state["altitude_m"] == approx(100 - GRAVITY_MPS2 / 2)
    invoke_cli("replay", path, "--at", 1, "--size", "640x360", "--screenshot", tmp_path / "old.png")
    assert (tmp_path / "old.png").stat().st_size > 5000
    with pytest.raises(InputError, match=r"physics version 0.*can be played"):
        invoke_cli("replay", path, "--verify")


def test_format_1_snapshot_restores_and_continues():
    sim = Simulation.restore(read_fixture("drop-1.snapshot.gz"))
    sim.run(1)
    assert sim.aircraft[0].state["altitude_m"] == approx(100 - GRAVITY_MPS2 * 2)


def test_format_1_scenario_runs_with_craft_and_world():
    assert run_scenario(FIXTURE_DIRECTORY / "drop-1.toml").passed


def test_format_1_challenge_loads_with_rc_aircraft():
    challenge = load_challenge(FIXTURE_DIRECTORY / "drop-1.challenge.toml")
    assert (challenge.aircraft.file.name, challenge.get_medal(3)) == ("Brick", "Silver")


def test_format_1_settings_load_controller_and_best_result(home):
    file = SettingsFile()
    settings, radio = file.settings, file.settings.controllers["Radio"]
    assert (file.error_message, settings.view, settings.keys) == ("", "chase", {"brake": "z"})
    assert settings.best == {"spot-landing": 3.5}
    readings = {"a2": 0.4, "a0": 0.5, "b1": 1}
    assert [radio.read_stick(name, readings) for name in ("throttle", "roll")] == approx(
        [0.75, -0.5]
    )
    assert radio.get_active_switches(readings) == {"brake"}


def test_format_1_workshop_history_draft_and_catalog_load(home):
    draft = Draft(None, home / "workshop")
    assert [version.name for version in draft.history.versions] == ["One stone", "Recovered draft"]
    assert draft.aircraft["blocks"][0]["to"] == [1, 0, 0]
    assert list(read_catalog(home / "catalogs" / "shop-servos.json")) == ["my-servo"]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("stone-1.json", load_aircraft),
        ("brick-1.json", load_aircraft),
        ("vacuum-1.toml", load_world),
        ("drop-1.toml", run_scenario),
        ("drop-1.challenge.toml", load_challenge),
    ],
)
def test_later_format_requests_upgrade(name, read, tmp_path):
    text = (
        (FIXTURE_DIRECTORY / name).read_text("utf-8").replace("format = 1", "format = 2\nnew = 1")
    )
    for key in ('"format"', '"schemaVersion"'):
        text = text.replace(f"{key}: 1", f'{key}: 2, "new": 1')
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(InputError, match="reads 1; upgrade Trimtab"):
        read(tmp_path / name)


def test_settings_of_later_format_are_not_overwritten(home):
    (path := home / "settings.json").write_text('{"format": 2, "new": 1}')
    file = SettingsFile()
    file.settings.sound = False
    file.save_changes()
    assert "upgrade Trimtab" in file.error_message and path.read_text() == '{"format": 2, "new": 1}'
