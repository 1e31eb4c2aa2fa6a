"""Reads a program from the user's files: a Lua file with its modules, or a directory."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..engine.errors import InputError, prefix_errors
from ..fileio.files import Source, read_bytes
from ..fileio.resources import PROGRAMS
from ..fileio.text_decoding import decode_text
from .disk import CAPACITY_BYTES, MIN_ENTRY_BYTES

_DEPENDENCY_PATTERN = re.compile(
    rb"""\b(?:require|dofile|loadfile|loadAPI|shell\.run|shell\.execute)[\s(,]*["']([\w./-]{1,200})"""
)


@dataclass(frozen=True)
class Program:
    """The files that a program puts on a disk, and the command that starts it."""

    path: Path
    directory: Path  # becomes the root of the disk
    files: dict[str, bytes]
    command: str | None  # a shell command; None runs the start-up files
    explicit_command: str | None = None

    @property
    def paths(self) -> list[Path]:
        """The host paths of `files`."""
        return [self.directory / name for name in self.files]

    def read_again(self) -> Program:
        """Return the program as its files now are."""
        return load_program(self.path, command=self.explicit_command)


def load_program(
    program: Source, base_directory: Path = Path(), command: str | None = None
) -> Program:
    """Read `program`: a bundled name, or a file or directory relative to `base_directory`.

    `command` is a shell command that runs instead of the start-up files.
    """
    path = PROGRAMS.find_path(program, base_directory)
    with prefix_errors(path):
        try:
            if path.is_dir():
                files = _read_files(path, _walk_files(path))
                if not command and not any(
                    re.fullmatch(r"startup(\.lua|/.*)?", name) for name in files
                ):
                    raise InputError("has no startup.lua; add one, or give the `command` to run")
                return Program(path, path, files, command, command)
            if not path.is_file():
                raise InputError("is not a file or a directory")
            files = _read_files(
                path.parent,
                _walk_files(path.parent)
                if _is_in_saved_world(path)
                else _iterate_dependencies(path),
            )
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
        return Program(path, path.parent, files, command or f'"/{path.name}"', command)


def _is_in_saved_world(path: Path) -> bool:
    """Return whether `path` is in a `computer/N/` directory of a saved world."""
    directory = path.resolve().parent
    return directory.name.isdecimal() and directory.parent.name == "computer"


def _walk_files(directory: Path) -> Iterator[Path]:
    """Yield the files under `directory`, except symbolic links and directories such as `.git`."""
    for parent, subdirectories, names in os.walk(directory):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        files = (Path(parent, name) for name in sorted(names))
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def _iterate_dependencies(path: Path) -> Iterator[Path]:
    """Yield `path`, and the Lua files under its directory that it loads by a literal name."""
    directory, paths = path.parent, [path]
    for file in paths:
        yield file
        for name in dict.fromkeys(_DEPENDENCY_PATTERN.findall(_read_file(file))):
            name = name.decode().strip("/")
            module = name.replace(".", "/").strip("/")
            for candidate in (
                directory / name,
                directory / f"{module}.lua",
                directory / module / "init.lua",
            ):
                is_inside = candidate.resolve() == directory.resolve() / candidate.relative_to(
                    directory
                )
                if (
                    is_inside
                    and candidate.suffix == ".lua"
                    and candidate not in paths
                    and candidate.is_file()
                ):
                    paths.append(candidate)


def _read_file(path: Path) -> bytes:
    """Return the bytes at `path`. Lua cannot read UTF-16, so such source becomes UTF-8."""
    data = read_bytes(path)
    is_source = path.suffix.lower() == ".lua" or path.name == "startup"
    if is_source and data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return decode_text(data).encode()
    return data


def _read_files(directory: Path, paths: Iterator[Path]) -> dict[str, bytes]:
    files, remaining_bytes = {}, CAPACITY_BYTES
    for path in paths:
        if (remaining_bytes := remaining_bytes - max(path.stat().st_size, MIN_ENTRY_BYTES)) < 0:
            raise InputError(
                f"is more than a computer's disk holds, {CAPACITY_BYTES:,} bytes, at {path.name}; "
                "keep only the program's files in its directory"
            )
        files[path.relative_to(directory).as_posix()] = _read_file(path)
    return files
