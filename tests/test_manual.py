"""The manual's examples run, its links lead somewhere, and its list of channels is complete."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from support import ROOT, run_cli
from trimtab.components.channels import CHANNELS
from trimtab.fileio.resources import AIRCRAFT, SCENARIOS
from trimtab.lab.scenarios.runner import run_scenario
from trimtab.sandbox.session.challenges import load_challenge
from trimtab.sim import Simulation

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def find_examples(language):
    for page in PAGES:
        blocks = re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        if blocks:
            yield pytest.param(blocks, id=page.name)


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for page in PAGES:  # an example that starts with a file's name is that file
        for code, name in re.findall(
            r"^```python\n(# (\w+\.py)\n.*?)^```", page.read_text("utf-8"), re.M | re.S
        ):
            Path(name).write_text(code, "utf-8")


@pytest.mark.parametrize("blocks", list(find_examples("python")))
def test_python_examples_run(blocks):
    names = {"__name__": "example"}
    for code in blocks:
        exec(code, names)
    assert len(names) > 2


@pytest.mark.parametrize("blocks", list(find_examples("sh")))
def test_shell_examples_succeed(blocks):
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        if line.startswith("trimtab "):
            result = run_cli(*shlex.split(line, comments=True)[1:])
            assert result.returncode == 0, f"{line}\n{result.stdout}{result.stderr}"


def save_example(page, language):
    """Save the first example in `language` on `page` as a file, and return its path."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    path = Path(f"example.{language}")
    path.write_text(re.search(rf"```{language}\n(.*?)```", text, re.S)[1], "utf-8")
    return path


def test_formats_page_examples_fly():
    assert Simulation().spawn(save_example("formats.md", "json"), throttle=1).state["thrust_n"] > 0
    assert run_scenario(save_example("formats.md", "toml")).passed


def test_example_scenarios_run_user_craft_and_program():
    shutil.copyfile(AIRCRAFT.find_path("trainer"), "plane.json")
    shutil.copyfile(SCENARIOS.directory / "sluggish-hold.lua", "startup.lua")
    assert run_scenario(save_example("minecraft.md", "toml")).final["altitude_m"] == approx(
        200, abs=5
    )
    assert run_scenario(save_example("lua.md", "toml")).passed


def test_example_challenge_awards_medal():
    assert load_challenge(save_example("sandbox.md", "toml")).get_medal(1) == "Gold"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_manual_lists_every_channel():
    page = (ROOT / "docs" / "channels.md").read_text("utf-8")
    assert re.findall(r"^\| `(\w+)` \|", page, re.M) == list(CHANNELS)
