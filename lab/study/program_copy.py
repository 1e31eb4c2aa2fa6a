"""Writes a copy of a scenario's tuned program, never over the original."""

from pathlib import Path

from ...engine.errors import InputError
from ...fileio.atomic_write import (
    check_output_directory,
    check_outputs,
    write_atomically,
    write_directory,
)
from ..scenario import Scenario


def is_one_file(scenario: Scenario) -> bool:
    """Return whether the programs of `scenario` consist of a single file."""
    programs = list(scenario.programs.values())
    return len(programs) == 1 and list(programs[0].files) == [programs[0].path.name]


def check_copy(scenario: Scenario, path: Path, other_outputs: list[Path]) -> None:
    """Raise InputError unless `write_copy` may write to `path` as well as `other_outputs`."""
    if not scenario.program:
        raise InputError(f"{path}: there is no program to copy; leave out the output")
    if is_one_file(scenario):
        check_outputs([path, *other_outputs], scenario.paths)
    else:
        check_output_directory(path)


def write_copy(scenario: Scenario, path: Path) -> None:
    """Write the programs to `path`: one file, or a directory with one for each computer."""
    if is_one_file(scenario):
        (program,) = scenario.programs.values()
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(program.files[program.path.name])
    else:
        files = {
            str(Path(Path(computer).name, name)): data
            for computer, program in scenario.programs.items()
            for name, data in program.files.items()
        }
        write_directory(path, files)
