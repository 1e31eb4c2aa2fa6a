from itertools import count
from typing import NamedTuple

import pytest

from support import make_block, make_craft
from trimtab.computer import Computer, Installation, install
from trimtab.sim import Aircraft, Simulation

COMPUTER_ONLY_CRAFT = make_craft(make_block("computercraft:computer_advanced", (0, 0, 0)))


class Flight(NamedTuple):
    sim: Simulation
    plane: Aircraft
    computers: Installation
    computer: Computer

    @property
    def printed(self):
        assert not self.computers.errors, self.computers.errors[0]
        return self.computers.printed

    @property
    def numbers(self):
        return [float(token) for line in self.printed for token in line.split()]


@pytest.fixture
def fly(tmp_path):
    """Return a function that runs Lua source as `startup.lua`, with `ss` as CCPE's module."""
    disk_indices = count()

    def run_program(
        source, aircraft=COMPUTER_ONLY_CRAFT, ticks=1, files=None, world=None, options=None, **start
    ):
        (directory := tmp_path / f"disk{next(disk_indices)}").mkdir()
        source = 'local ss = require("ccpe.sensor_system") ' + source
        for name, text in {"startup.lua": source, **(files or {})}.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        sim = Simulation(world)
        plane = sim.spawn(aircraft, **start)
        computers = install(plane, directory, **(options or {}))
        sim.tick(ticks)
        return Flight(sim, plane, computers, computers.main)

    return run_program
