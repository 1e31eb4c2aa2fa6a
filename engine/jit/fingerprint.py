"""Checksums of the code that a compiled program depends on, for its cache key."""

import sys
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, get_args

import numpy as np

from ..ecs.registry import get_parameter_types
from ..ecs.tables import Component
from .decorators import MARKED, SYSTEMS


def hash_packages(*packages: ModuleType) -> bytes:
    """Hash the contents of every source file in `packages`, at any depth and under any name."""
    paths = (path for package in packages for path in Path(package.__path__[0]).rglob("*.py"))
    return sha256(b"".join(sorted(sha256(path.read_bytes()).digest() for path in paths))).digest()


def hash_code(value: Any) -> bytes:
    """Hash the functions and component types in `value`, and everything that they refer to.

    numba freezes globals into machine code, and a user's may come from another module, a
    configuration file or a notebook cell. So this hashes the live objects, and not source files.
    """
    return sha256("\n".join(_describe_value(value, (), {})).encode()).digest()


def _describe_value(value: Any, names: tuple[str, ...], visited: dict[Any, int]) -> Iterator[str]:
    """`names` are the attributes that the enclosing function may read from a module or a class."""
    value = getattr(value, "py_func", value) if callable(value) else value  # numba's dispatchers
    if isinstance(value, FunctionType | ModuleType | type):
        key = (value, () if isinstance(value, FunctionType) else names)
        if key in visited:
            yield f"reference {visited[key]}"
            return
        visited[key] = len(visited)
    match value:
        case FunctionType():
            names = tuple(_get_names(value.__code__))
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = (value.__defaults__, value.__kwdefaults__)
            global_values = _select_names(value.__globals__, names)
            label = "function"
            # A system's annotations select the tables that it is passed.
            tables = (
                [get_args(h) for h in get_parameter_types(value).values()]
                if value in SYSTEMS
                else ()
            )
            children = [value.__code__, MARKED.get(value), defaults, closure, global_values, tables]
        case CodeType():
            label = f"{value.co_code.hex()} {value.co_names} {value.co_varnames}"
            children = value.co_consts
        case ModuleType():
            label = value.__name__
            children = [] if _is_library(value.__name__) else [_select_names(vars(value), names)]
        case type() if issubclass(value, Component):
            label = f"component {value.columnar}"
            children = [
                (f.name, f.storage, f.offset, f.kind, repr(f.reference))
                for f in value.fields.values()
            ]
        case type() if issubclass(value, Enum):
            label, children = "enum", list(value)
        case type():
            label, children = f"{value.__qualname__} {getattr(value, '_fields', ())}", ()
        case partial():
            label, children = "partial", [value.func, value.args, value.keywords]
        case np.ndarray():
            label, children = f"{value.dtype} {value.shape} {value.tobytes().hex()}", ()
        case Mapping():
            label, children = f"mapping {len(value)}", list(value.items())
        case tuple() | list():
            label, children = f"sequence {len(value)} {getattr(value, '_fields', ())}", value
        case frozenset():
            label, children = repr(sorted(map(repr, value))), ()
        case Enum() | np.generic() | int() | float() | complex() | str() | bytes() | slice():
            label, children = repr(value), ()
        case _:  # a built-in function, or an object that numba cannot compile
            label, children = getattr(value, "__name__", type(value).__name__), ()
    yield label
    for child in children:
        yield from _describe_value(child, names, visited)


def _get_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _get_names(constant)


def _select_names(namespace: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: namespace[name] for name in names if name in namespace}


def _is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in {*sys.stdlib_module_names, "numba", "numpy"}
