"""The committed versions of one aircraft, each in a separate file."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from ...engine.errors import InputError, prefix_errors
from ...fileio.atomic_write import write_atomically
from ...fileio.files import read_table
from ...fileio.schema import Schema
from .rc_data import Data


class Version(Schema):
    """A named, timestamped copy of an aircraft's data."""

    format: Literal[1]
    name: str
    time: str
    aircraft: dict[str, Any]

    @classmethod
    def create_now(cls, name: str, aircraft: Data, **fields: Any) -> Self:
        """Return an unvalidated version with the current time, and a subclass's `fields`."""
        timestamp = time.strftime("%Y-%m-%d %H:%M")
        return cls.model_construct(format=1, name=name, time=timestamp, aircraft=aircraft, **fields)

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Return the version in the file at `path`."""
        table = read_table(path)
        with prefix_errors(path):
            return cls.parse(table)

    def write_file(self, path: Path) -> None:
        """Write the version to `path` atomically."""
        with write_atomically(path, create_directory=True) as temporary_path:
            temporary_path.write_text(json.dumps(vars(self)), encoding="utf-8")


class History:
    """The versions stored in `directory`, oldest first. If that is None, they are only in
    memory.
    """

    def __init__(self, directory: Path | None) -> None:
        self._directory, self.versions = directory, list[Version]()
        for path in sorted(directory.glob("version-*.json")) if directory else ():
            with suppress(InputError):  # a damaged file or a later format is skipped
                self.versions.append(Version.read_file(path))

    def __contains__(self, aircraft: object) -> bool:
        return any(version.aircraft == aircraft for version in self.versions)

    def add_version(self, name: str, aircraft: Data) -> None:
        """Append `aircraft` as the version `name`, and store it."""
        version = Version.create_now(
            name.strip()[:80] or f"Version {len(self.versions) + 1}", aircraft
        )
        if self._directory:
            version.write_file(self._directory / f"version-{time.time_ns():020}-{os.getpid()}.json")
        self.versions.append(version)
