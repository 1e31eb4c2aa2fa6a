"""The field annotations that a component may use, and the float64 cells that each occupies."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
NONE = -1  # an optional reference to no row


class FieldFlag(Enum):
    """Flags for a field's `Annotated[...]` metadata."""

    SAMPLED = auto()  # recordings keep it with every sample, so that a replay can draw it
    SHARED = auto()  # points to a row kept elsewhere, which snapshots leave out
    SCRATCH = auto()  # working space that is written before it is read; snapshots omit it


SAMPLED, SHARED, SCRATCH = FieldFlag.SAMPLED, FieldFlag.SHARED, FieldFlag.SCRATCH


@dataclass(frozen=True)
class RowOf:
    """Declares that an int field is a row index in the root's `table`, which removals update.

    When that row is removed, an `optional` reference becomes NONE. Otherwise the referring entity
    is removed too.
    """

    table: str
    optional: bool = False


class Storage(Enum):
    """How a field is stored."""

    VALUE = auto()  # a number, or a named tuple of them, in the row
    INLINE = auto()  # another component, in the row
    SHARED = auto()  # the address of a row
    TABLE = auto()  # the address and length of a table
    FLOATS = auto()  # the address and length of an array
    TEXT = auto()  # a string, which only Python sees


@dataclass(frozen=True)
class Field:
    """One field of a component, with its `offset` and `width` in cells."""

    name: str
    storage: Storage
    kind: Any  # the value's type, or the type of the component that it contains
    offset: int
    width: int
    metadata: tuple[object, ...]
    reference: RowOf | None

    @property
    def is_stored(self) -> bool:
        """Whether snapshots contain this field."""
        return self.storage is not Storage.SHARED and SCRATCH not in self.metadata


@cache
def get_member_types(kind: type) -> tuple[type, ...]:
    """Return the member types of a named tuple, or an empty tuple for a scalar."""
    return tuple(get_type_hints(kind).values()) if issubclass(kind, tuple) else ()


def get_cell_count(kind: type) -> int:
    """Return the number of cells that a value of type `kind` occupies."""
    return sum(map(get_cell_count, get_member_types(kind))) or 1


def flatten_value(value: Any) -> list[float]:
    """Return the numbers in `value`, in cell order."""
    if not isinstance(value, tuple | list | np.ndarray):
        return [float(value)]
    if isinstance(value[0], tuple | list | np.ndarray):
        return [number for part in value for number in flatten_value(part)]
    return list(map(float, value))


@cache
def make_tuple_builder(kind: type) -> Callable[[Any], Any]:
    """Return a function that builds the named tuple `kind` from its cells."""
    parts = get_member_types(kind)
    if not get_member_types(parts[0]):
        return partial(tuple.__new__, kind)
    build, width = make_tuple_builder(parts[0]), get_cell_count(parts[0])
    spans = [slice(start, start + width) for start in range(0, width * len(parts), width)]
    return lambda cells: tuple.__new__(kind, [build(cells[span]) for span in spans])
