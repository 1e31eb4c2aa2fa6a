"""Input past each limit in the manual is refused, within a cap on memory and time."""

import json
import os
import subprocess
import sys

import pytest

from support import (
    ROOT,
    make_block,
    make_craft,
    make_rc_aircraft,
    make_rc_motor,
    make_rc_part,
    make_rc_surface,
    unix_only,
)
from trimtab.aircraft.definition import load_aircraft
from trimtab.sim import InputError, Simulation

SCENARIO = 'aircraft = "trainer"\nduration_s = 1\n'
READ_AIRCRAFT_COMMAND = "fmc getPhysicsMass --aircraft"
# Each case is a command, its input file's name, a factory for its content, and the exceeded limit.
LIMIT_CASES = [
    (READ_AIRCRAFT_COMMAND, "a.json", lambda: " " * (2**26 + 1), "64 MiB"),
    ("run", "a.toml", lambda: SCENARIO + "[[event]]\nat_s = 1\n" * 2**18, "4 MiB"),
    (READ_AIRCRAFT_COMMAND, "a.json", lambda: '{"blocks":' * 10**6, "32 deep"),
    ("run", "a.toml", lambda: "a = " + "[" * 10**6, "32 deep"),
    ("run", "a.toml", lambda: 'a."\\"" . ' * 10**5 + "a = 1", "32 deep"),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_craft(make_block("stone", (0, 0, 0), (9999,) * 3)),
        "1,000,000",
    ),
    (READ_AIRCRAFT_COMMAND, "a.json", lambda: make_craft(*[{}] * 1_000_001), "1,000,000"),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_craft(make_block("create:shaft", (0, 0, 0), (99,) * 3)),
        "100,000",
    ),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_rc_aircraft(parts=[make_rc_part("pack")] * 10_001),
        "10,000",
    ),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_rc_aircraft(surfaces=[make_rc_surface()] * 501),
        "500",
    ),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_rc_aircraft(motors=[make_rc_motor()] * 101),
        "100",
    ),
    (
        READ_AIRCRAFT_COMMAND,
        "a.json",
        lambda: make_rc_aircraft(contactPoints=make_rc_aircraft()["contactPoints"] * 129),
        "128",
    ),
    (
        "fmc getPhysicsMass --world",
        "a.json",
        lambda: {"hills": {"heights_m": [[0] * 2049]}},
        "2,048",
    ),
    ("run", "a.toml", lambda: SCENARIO + "[[event]]\nat_s = 1\n" * 10_001, "10,000"),
    ("run", "a.toml", lambda: SCENARIO + "[[expect]]\n" * 10_001, "10,000"),
    ("run --set duration_s=2592001", "a.toml", lambda: SCENARIO, "30 days"),
    ("sweep --vary seed=0..9999999999", "a.toml", lambda: SCENARIO, "1,000,000"),
    (
        "sweep --vary seed=0..9999 --vary duration_s=1..9:9999",
        "a.toml",
        lambda: SCENARIO,
        "1,000,000",
    ),
    ("sweep --vary seed=0..9 --samples 9999999999", "a.toml", lambda: SCENARIO, "1,000,000"),
    ("tunnel --vary speed=0:70:1e-9", "a.json", make_rc_aircraft, "10,000"),
]
# One process runs all cases, as start-up dominates their time. Each gets 3 to 4 s of CPU.
RESOURCE_LIMITED_SCRIPT = """
import resource, sys, time
from trimtab.cli import app
from trimtab.engine.errors import InputError

resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)
for line in sys.argv[1:]:
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 4, resource.RLIM_INFINITY))
    try:
        app(line.split(), standalone_mode=False)
    except InputError as error:
        print(repr(str(error)), flush=True)
"""


@unix_only
def test_limit_errors_name_documented_limits(tmp_path):
    Simulation().step()  # so that no compiling counts against the cap
    lines = []
    for index, (arguments, name, make_content, _) in enumerate(LIMIT_CASES):
        text = content if isinstance(content := make_content(), str) else json.dumps(content)
        (tmp_path / f"{index}{name}").write_text(text)
        lines.append(f"{arguments} {index}{name}")
    process = subprocess.run(
        [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *lines],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    messages = process.stdout.splitlines()
    assert len(messages) == len(lines), process.stdout + process.stderr[-500:]
    documented_limits = (
        (ROOT / "docs" / "formats.md").read_text("utf-8").partition("\n## Limits")[2]
    )
    for message, (*_, limit) in zip(messages, LIMIT_CASES, strict=True):
        assert limit in message and limit in documented_limits


def test_validation_stops_at_first_invalid_item():
    with pytest.raises(InputError, match=r"blocks\[0\]: unknown key 'blok'[^\n]*$"):
        load_aircraft(make_craft(*[{"blok": "stone"}] * 1_000_000))
