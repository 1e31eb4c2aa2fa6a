"""Components and their tables.

A component is an annotated class. Its annotations define the columns of a numpy table, and an
instance is a view of one row, so Python and the compiled loop share one copy of every number.
Every cell is a float64, which holds counts, flags and addresses exactly.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from inspect import get_annotations
from typing import (
    Annotated,
    Any,
    ClassVar,
    Self,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from .accessors import make_accessor
from .fields import NONE, SHARED, Field, Floats, RowOf, Storage, flatten_value, get_cell_count
from .write_log import DETACHED_LOG, WriteLog

Path = tuple[str | int, ...]
Parent = tuple["Component", str]  # an owner, and the name of its field
_NO_OBJECTS: dict[str, Any] = {}


class _SlottedMeta(type):
    """Gives components no `__dict__`, so that assigning to a misspelt field raises."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **options: Any):  # noqa: ANN204
        return super().__new__(cls, name, bases, {"__slots__": (), **body}, **options)


class Component(metaclass=_SlottedMeta):
    """A view of one row. Fields start at their class's defaults, or at zero.

    `columnar=True` stores the table column by column, for loops that use vector instructions.
    `is_input=True` means that nothing is derived from the component until the next step.
    """

    __slots__ = ("_cells", "_objects", "_parent", "_start", "_stride", "_write_log", "row_index")

    fields: ClassVar[dict[str, Field]]
    width: ClassVar[int]
    columnar: ClassVar[bool]
    is_input: ClassVar[bool]
    _defaults: ClassVar[array]
    _declared_defaults: ClassVar[dict[str, Any]] = {}  # inherited, as properties replace them
    _object_fields: ClassVar[list[Field]]
    _child_fields: ClassVar[list[Field]]  # the object fields that contain components

    def __init_subclass__(cls, columnar: bool = False, is_input: bool = False) -> None:
        cls.columnar, cls.is_input = columnar, is_input
        cls.fields, cls._defaults = {}, array("d")
        cls._declared_defaults = cls._declared_defaults | dict(vars(cls))
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if get_origin(hint) is ClassVar:
                continue
            if hasattr(Component, name) or name in get_annotations(Component):
                raise TypeError(f"{cls.__name__}.{name} would hide Component.{name}; rename it")
            field = cls.fields[name] = _make_field(name, hint, len(cls._defaults))
            cls._defaults.extend(_get_default_cells(field, cls._declared_defaults.get(name)))
            setattr(cls, name, make_accessor(field))
        cls.width = len(cls._defaults)
        cls._object_fields = [f for f in cls.fields.values() if f.storage is not Storage.VALUE]
        cls._child_fields = [
            f for f in cls._object_fields if f.storage in (Storage.INLINE, Storage.TABLE)
        ]

    def __init__(self, **values: Any) -> None:
        self._bind_cells(memoryview(self._defaults[:]), 0, 1, None, NONE)
        self._initialize_objects()
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def create_many(cls, count: int, **columns: Any) -> list[Self]:
        """Return `count` new components from one array per field, faster than a loop would."""
        cells = np.tile(np.array(cls._defaults), (count, 1))  # a buffer would be aliased
        for name, column in columns.items():
            field = cls.fields[name]
            block = cells[:, field.offset : field.offset + field.width]
            block[:] = np.reshape(column, block.shape)
        flat, rows = cells.ravel().data, [object.__new__(cls) for _ in range(count)]
        for index, row in enumerate(rows):
            row._bind_cells(flat, index * cls.width, 1, None, NONE)
            row._initialize_objects()
        return rows

    def update(self, **values: Any) -> None:
        """Assign each of `values` to the field of that name."""
        for name, value in values.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        names = (n for n, f in self.fields.items() if f.storage in (Storage.VALUE, Storage.TEXT))
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

    def __getitem__(self, offset: int) -> float:
        """Return the cell at `offset`, for a field that is selected at run time."""
        return self._cells[self._start + offset * self._stride]

    def get_cells(self) -> Any:
        """Return this row's cells as a memoryview. Writes to it bypass the write log."""
        return self._cells[self._start : self._start + self.width * self._stride : self._stride]

    def get_address(self) -> int:
        """Return the memory address of this row's first cell."""
        return np.frombuffer(self._cells).ctypes.data + 8 * self._start

    def get_path(self) -> Path:
        """Return the field names and row indices from the root to this component."""
        if self._parent is None:
            return ()
        owner, name = self._parent
        return (
            (*owner.get_path(), name)
            if self.row_index == NONE
            else (*owner.get_path(), name, self.row_index)
        )

    def get_root(self) -> Component:
        """Return the top-level component that contains this one, or itself."""
        return self if self._parent is None else self._parent[0].get_root()

    def resolve_path(self, path: Iterable[str | int]) -> Any:
        """Return the descendant at `path`, which has the form that `get_path` returns."""
        target: Any = self
        for step in path:
            target = target._objects[step] if isinstance(step, str) else target.rows[step]
        return target

    def iterate_children(self) -> Iterator[Component]:
        """Yield every descendant component, depth first."""
        for child in self._iterate_direct_children():
            yield child
            if child._child_fields:
                yield from child.iterate_children()

    def set_write_log(self, write_log: WriteLog) -> None:
        """Log writes to this component and its descendants in `write_log`."""
        self._write_log = write_log
        for child in self._iterate_direct_children() if self._child_fields else ():
            child.set_write_log(write_log)

    def _iterate_direct_children(self) -> Iterator[Component]:
        for field in self._child_fields:
            if field.storage is Storage.INLINE:
                yield self._objects[field.name]
            else:
                yield from self._objects[field.name]

    def copy(self) -> Self:
        """Return a deep copy that has no parent."""
        clone = object.__new__(type(self))
        clone._bind_cells(memoryview(array("d", self.get_cells())), 0, 1, None, NONE)
        clone._copy_objects(self)
        return clone

    def _bind_cells(
        self, cells: Any, start: int, stride: int, parent: Parent | None, row_index: int
    ) -> None:
        self._cells, self._start, self._stride = cells, start, stride
        self._parent, self.row_index, self._write_log = parent, row_index, DETACHED_LOG
        self._objects: dict[str, Any] = {} if self._object_fields else _NO_OBJECTS

    def _make_inline_child(self, field: Field) -> Component:
        child = self._objects[field.name] = object.__new__(field.kind)
        child._bind_cells(
            self._cells, self._start + field.offset, self._stride, (self, field.name), NONE
        )
        return child

    def _initialize_objects(self) -> None:
        for field in self._object_fields:
            if field.storage is Storage.TABLE:
                self._objects[field.name] = Table(self, field)
            elif field.storage is Storage.INLINE:
                self._make_inline_child(field)._initialize_objects()
            elif field.storage is Storage.TEXT:
                self._objects[field.name] = ""
            else:
                self._objects[field.name] = _NO_FLOATS if field.storage is Storage.FLOATS else None

    def _copy_objects(self, source: Component) -> None:
        for field in self._object_fields:
            value = source._objects[field.name]
            if field.storage is Storage.TABLE:
                table = self._objects[field.name] = Table(self, field)
                if value.rows:
                    table.create_views(value.cells.copy("K"), value.rows)
            elif field.storage is Storage.INLINE:
                self._make_inline_child(field)._copy_objects(value)
            elif field.storage is Storage.FLOATS:
                self._objects[field.name] = value.copy()
                self._store_pointer(field, self._objects[field.name])
            else:
                self._objects[field.name] = value

    def _move_view(self, cells: Any, start: int, stride: int) -> None:
        self._cells, self._start, self._stride = cells, start, stride
        for field in self._child_fields:
            if field.storage is Storage.INLINE:
                self._objects[field.name]._move_view(cells, start + field.offset, stride)

    def _store_pointer(self, field: Field, target: Floats) -> None:
        start = self._start + field.offset
        self._cells[start], self._cells[start + 1] = target.ctypes.data, len(target)


_NO_FLOATS = np.zeros(0)


class Table[Row: Component]:
    """The rows of one component type. Call `pack` after `append` or `replace_rows`."""

    __slots__ = ("cells", "field", "owner", "rows")

    def __init__(self, owner: Component, field: Field) -> None:
        self.owner, self.field = owner, field
        self.rows: list[Row] = []
        self.cells: Floats = _NO_FLOATS

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __getitem__(self, row_index: int) -> Row:
        if row_index < 0:
            raise IndexError(f"row index {row_index} is negative")  # compiled code rejects it too
        return self.rows[row_index]

    def append(self, component: Row) -> None:
        """Add `component`, which must not have a parent, as the last row."""
        if not isinstance(component, self.field.kind) or component._parent is not None:
            raise ValueError(
                f"{self.field.name} requires a {self.field.kind.__name__} that has no parent"
            )
        component._parent, component.row_index = (self.owner, self.field.name), len(self.rows)
        self.rows.append(component)

    def replace_rows(self, components: Iterable[Row]) -> None:
        """Replace the rows. An omitted row keeps its values, and has no parent afterwards."""
        new_rows = list(components)
        for component in self.rows:
            component._parent, component.row_index = None, NONE
            component.set_write_log(DETACHED_LOG)
        self.rows = []
        for component in new_rows:
            self.append(component)

    def pack(self) -> None:
        """Copy the rows into one new array, and point their views and the owner at it."""
        kind, count = self.field.kind, len(self.rows)
        packed = b"".join([row.get_cells().tobytes() for row in self.rows])
        cells = np.frombuffer(packed).reshape(count, kind.width)
        flat, row_step, stride = self._set_cells(cells.copy("F" if kind.columnar else "C"))
        for index, row in enumerate(self.rows):
            row._move_view(flat, index * row_step, stride)
            row.set_write_log(self.owner._write_log)

    def create_views(self, cells: Floats, sources: Sequence[Row] = ()) -> None:
        """Create the rows of an empty table over `cells`, copying the object fields of
        `sources`.
        """
        kind, parent = self.field.kind, (self.owner, self.field.name)
        flat, row_step, stride = self._set_cells(cells)
        self.rows = [object.__new__(kind) for _ in range(len(cells))]
        for index, row in enumerate(self.rows):
            row._bind_cells(flat, index * row_step, stride, parent, index)
            if kind._object_fields:
                row._copy_objects(sources[index]) if sources else row._initialize_objects()

    def fill(self, row_count: int) -> None:
        """Replace the rows with `row_count` new ones that have default values."""
        kind = self.field.kind
        self.replace_rows(())
        cells = np.empty((row_count, kind.width), order="F" if kind.columnar else "C")
        cells[:] = kind._defaults
        self.create_views(cells)

    def _set_cells(self, cells: Floats) -> tuple[Any, int, int]:
        """Adopt `cells`. Return its flat view, its row stride and its column stride."""
        self.cells = cells
        self.owner._store_pointer(self.field, cells)
        kind, flat = self.field.kind, cells.ravel("K").data
        return (flat, 1, len(cells)) if kind.columnar else (flat, kind.width, 1)

    def get_column(self, name: str) -> Floats:
        """Return a view of the field `name` in every row: a scalar or a flat vector per row."""
        field = self.field.kind.fields[name]
        cells = self.cells.reshape(len(self.rows), self.field.kind.width)
        block = cells[:, field.offset : field.offset + field.width]
        return block[:, 0] if field.width == 1 else block


def _make_field(name: str, hint: Any, offset: int) -> Field:
    kind, *metadata = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    if kind is str:
        storage, width = Storage.TEXT, 0
    elif kind == Floats:
        storage, width = Storage.FLOATS, 2
    elif get_origin(kind) is not None:
        storage, width, kind = Storage.TABLE, 2, get_args(kind)[0]
    elif SHARED in metadata:
        storage, width = Storage.SHARED, 1
    elif issubclass(kind, Component):
        storage, width = Storage.INLINE, kind.width
    else:
        storage, width = Storage.VALUE, get_cell_count(kind)
    reference = next((item for item in metadata if isinstance(item, RowOf)), None)
    return Field(name, storage, kind, offset, width, tuple(metadata), reference)


def _get_default_cells(field: Field, default: Any) -> Iterable[float]:
    if field.storage is Storage.INLINE:
        return field.kind._defaults
    if default is not None:
        return flatten_value(default)
    return [NONE] if field.reference and field.reference.optional else [0.0] * field.width
