"""Hashes of a study's inputs and of Trimtab's own files."""

import hashlib
import json
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from ...fileio.input_files import BUNDLED_DIRECTORIES, PACKAGE, InputFiles

_DATA_SUFFIXES = (".json", ".lua", ".toml")


def hash_inputs(description: Any, input_files: InputFiles) -> str:
    """Hash `description`, as JSON, with the contents of `input_files` and of the bundled data.

    No identifier from Trimtab's source is hashed, so a refactoring keeps checkpoints valid.
    """
    file_digests = {
        path: hashlib.sha256(content).hexdigest()
        for path, content in sorted(input_files.contents.items())
        if isinstance(content, bytes)
    }
    data_digest = _hash_package_files(BUNDLED_DIRECTORIES, _DATA_SUFFIXES)
    text = json.dumps([description, file_digests, data_digest], default=_convert_to_json)
    return hashlib.sha256(text.encode()).hexdigest()


def hash_source() -> str:
    """Hash Trimtab's code and bundled data, alike in a checkout and in an installed package."""
    packages = (module.name for module in pkgutil.iter_modules([str(PACKAGE)]) if module.ispkg)
    return _hash_package_files((PACKAGE / name for name in packages), (".py", *_DATA_SUFFIXES))


def _hash_package_files(directories: Iterable[Path], suffixes: tuple[str, ...]) -> str:
    paths = {
        path.relative_to(PACKAGE).as_posix(): path
        for directory in directories
        for path in directory.rglob("[!.]*")  # editors keep hidden lock and swap files
        if path.suffix in suffixes
    }
    digest = hashlib.sha256()
    for name in sorted(paths):
        content = paths[name].read_bytes().replace(b"\r\n", b"\n")  # as Git writes on Windows
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def _convert_to_json(value: Any) -> Any:
    """Convert a value from a Python caller, such as a numpy array, a path or a date."""
    return value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value, fallback=str)
