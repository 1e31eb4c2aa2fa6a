"""Converts components to and from msgpack-compatible data, preserving every bit.

Columns are stored by name, so new components and fields need no code here. Loading requires exactly
the component's fields, so older data must be migrated first. Addresses are never stored.
"""

from collections.abc import Iterator, Sequence, Set, Sized
from functools import cache
from typing import Any

import msgpack
import numpy as np

from ..errors import InputError
from .entities import EntityGroup, find_references
from .fields import Floats, Storage
from .tables import Component, Table

DECODE_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    msgpack.UnpackException,
)
STORED_DTYPE = "<f8"

Columns = dict[str, Any]


def dump_component(component: Component) -> dict[str, Any]:
    """Return the stored fields of `component` and its descendants, by name."""
    return _dump_rows(type(component), [component], _get_cell_array(component))


def load_component(component: Component, data: dict[str, Any]) -> None:
    """Overwrite `component` with `data`. A table whose row count is unchanged keeps its views.

    Raise InputError for an unknown or missing field, and one of DECODE_ERRORS for malformed data.
    """
    _load_rows(type(component), [component], _get_cell_array(component), data)


def dump_entity_group(entity_group: EntityGroup[Any]) -> dict[str, Any]:
    """Return the root's fields, and the rows that make up each entity."""
    return {"root": dump_component(entity_group.root), "parts": dump_parts(entity_group)}


def dump_parts(entity_group: EntityGroup[Any]) -> list[list[list[Any]]]:
    """Return the path of each component of each entity."""
    return [
        [list(component.get_path()) for component in part] for part in entity_group.parts.values()
    ]


def load_parts(root: Component, data: dict[str, Any]) -> list[tuple[Component, ...]]:
    """Load the result of `dump_entity_group` into `root`, and return each entity's components.

    No entity is created, so an error leaves nothing to undo.
    """
    check_names("entities", data, {"root", "parts"})
    load_component(root, data["root"])
    find_references(root, root.iterate_children())
    parts = [tuple(getattr(root, name)[row] for name, row in part) for part in data["parts"]]
    components = [component for part in parts for component in part]
    if len(set(components)) < len(components):
        raise ValueError("a row belongs to two entities")
    return parts


def check_names(owner: str, stored: dict[str, Any], expected: Set[str]) -> None:
    """Raise InputError unless the keys of `stored` are exactly `expected`."""
    if stored.keys() != expected:
        problems = [f"the unknown field {name!r:.60}" for name in stored if name not in expected]
        problems += [f"no field '{name}'" for name in sorted(expected) if name not in stored]
        raise InputError(
            f"{owner} has {' and '.join(problems[:4])}; the data is damaged, or was written by "
            "a modified Trimtab"
        )


def check_row_count(name: str, row_count: int, columns: Columns) -> None:
    """Raise ValueError if `columns` is too small, so a few bytes cannot claim unbounded memory."""
    sizes = (len(column) for column in columns.values() if isinstance(column, Sized))
    if type(row_count) is not int or not 0 < row_count <= max(sizes, default=0):
        raise ValueError(f"{name} does not have the {row_count!r:.20} rows that it declares")


def _get_cell_array(component: Component) -> Floats:
    return np.asarray(component.get_cells()).reshape(1, -1)


def _dump_rows(kind: type[Component], rows: Sequence[Component], cells: Floats) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, field in kind.fields.items():
        if not field.is_stored:
            continue
        block = cells[:, field.offset : field.offset + field.width]
        if field.storage is Storage.VALUE:
            columns[name] = block.astype(STORED_DTYPE).tobytes()
            continue
        values = [getattr(row, name) for row in rows]
        match field.storage:
            case Storage.INLINE:
                columns[name] = _dump_rows(field.kind, values, block)
            case Storage.TABLE:
                columns[name] = [_dump_table(table) for table in values]
            case Storage.FLOATS:
                columns[name] = [floats.astype(STORED_DTYPE).tobytes() for floats in values]
            case Storage.TEXT:
                columns[name] = values
    return columns


def _dump_table(table: Table[Any]) -> list[Any]:
    if not table:
        return [0, {}]
    return [len(table), _dump_rows(table.field.kind, table.rows, table.cells)]


def _load_rows(
    kind: type[Component], rows: Sequence[Component], cells: Floats, columns: dict[str, Any]
) -> None:
    check_names(kind.__name__, columns, _get_stored_names(kind))
    for name, column in columns.items():
        field = kind.fields[name]
        block = cells[:, field.offset : field.offset + field.width]
        if field.storage is Storage.VALUE:
            block[:] = np.frombuffer(column, STORED_DTYPE).reshape(block.shape)
        elif field.storage is Storage.INLINE:
            _load_rows(field.kind, [getattr(row, name) for row in rows], block, column)
        else:
            for row, stored in zip(rows, column, strict=True):
                match field.storage:
                    case Storage.TABLE:
                        _load_table(getattr(row, name), *stored)
                    case Storage.FLOATS:
                        setattr(row, name, np.frombuffer(stored, STORED_DTYPE).copy())
                    case Storage.TEXT if isinstance(stored, str):
                        setattr(row, name, stored)
                    case _:
                        raise TypeError(f"{kind.__name__}.{name} is not text")


def _load_table(table: Table[Any], row_count: int, columns: dict[str, Any]) -> None:
    if row_count or columns:
        check_row_count(table.field.name, row_count, columns)
    if row_count != len(table):
        table.fill(row_count)
    if row_count:
        _load_rows(table.field.kind, table.rows, table.cells, columns)


@cache
def _get_stored_names(kind: type[Component]) -> frozenset[str]:
    return frozenset(n for n, field in kind.fields.items() if field.is_stored)


class Checkpoint:
    """An in-memory copy of a root's cells. Its entities must not change before `restore`."""

    def __init__(self, root: Component) -> None:
        self._copies = [
            (cells, cells.copy()) for cells in (_get_cell_array(root), *_iterate_arrays(root))
        ]

    def save(self) -> None:
        """Replace the copy with the current numbers."""
        for cells, copy in self._copies:
            copy[:] = cells

    def restore(self) -> None:
        """Overwrite the cells with the copy."""
        for cells, copy in self._copies:
            cells[:] = copy


def _iterate_arrays(component: Component) -> Iterator[Floats]:
    for name, field in component.fields.items():
        if field.storage is Storage.FLOATS:
            yield getattr(component, name)
        elif field.storage is Storage.INLINE:
            yield from _iterate_arrays(getattr(component, name))
        elif field.storage is Storage.TABLE and (table := getattr(component, name)):
            yield table.cells
            for row in table if _has_arrays(field.kind) else ():
                yield from _iterate_arrays(row)


@cache
def _has_arrays(kind: type[Component]) -> bool:
    return any(
        field.storage in (Storage.FLOATS, Storage.TABLE)
        or (field.storage is Storage.INLINE and _has_arrays(field.kind))
        for field in kind.fields.values()
    )
