# pyright: basic, reportAttributeAccessIssue=false, reportIncompatibleMethodOverride=false
"""Lowers access to the tables of `ecs/tables.py`. No other module dereferences raw memory.

In compiled code a row or a table is a pointer to float64 cells and one integer. A table's integer
is its length. A row's is the distance between its cells, which only matters in a columnar table.
A field's offset is known while compiling, so `craft.body.mass_kg` is a single load. Tables belong
to their Python views, which outlive every call, so there are no reference counts. Every index is
checked, so no file can make the loop read outside a table.
"""

import operator
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
)

from ..ecs.fields import Field, Storage, get_member_types
from ..ecs.registry import get_table_names, locate_row

_INTEGER, _DOUBLE = ir.IntType(64), ir.DoubleType()
_CELL_POINTER = types.CPointer(types.float64)
_SCALAR_TYPES = {float: types.float64, int: types.int64, bool: types.boolean}


class RowType(types.Type):
    """The numba type of a row of `component`."""

    def __init__(self, component: Any) -> None:
        self.component = component
        super().__init__(f"{component.__module__}.{component.__name__}")

    @property
    def key(self) -> Any:
        return self.component  # numba's default is the name, which two classes may share


class TableType(types.IterableType):
    """A table of rows, or an array of floats."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Table({item})")

    @property
    def key(self) -> Any:
        return self.item

    @property
    def iterator_type(self) -> TableIteratorType:
        return TableIteratorType(self)


class TableIteratorType(types.SimpleIteratorType):
    """The numba type of an iterator over `table`."""

    def __init__(self, table: TableType) -> None:
        self.table = table
        super().__init__(f"Cursor({table.item})", table.item)

    @property
    def key(self) -> Any:
        return self.table


@register_model(RowType)
@register_model(TableType)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("cells", _CELL_POINTER), ("count", types.int64)])


@register_model(TableIteratorType)
class _IteratorModel(models.StructModel):
    def __init__(self, manager: Any, kind: TableIteratorType) -> None:
        parts = [("table", kind.table), ("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, parts)


def get_value_type(kind: Any) -> Any:
    """Return the numba type of the scalar or named tuple type `kind`."""
    if parts := get_member_types(kind):
        return types.BaseTuple.from_types([get_value_type(part) for part in parts], kind)
    return _SCALAR_TYPES[kind]


def _get_field_type(field: Field) -> Any:
    match field.storage:
        case Storage.VALUE:
            return get_value_type(field.kind)
        case Storage.INLINE | Storage.SHARED:
            return RowType(field.kind)
        case Storage.TABLE:
            return TableType(RowType(field.kind))
        case Storage.FLOATS:
            return TableType(types.float64)
    return None


@infer_getattr
class _FieldTemplate(AttributeTemplate):
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:
        field = row.component.fields.get(name)
        return field and _get_field_type(field)


def _make_span(builder: Any, cells: Any, count: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [cells, count])


def _get_cell_pointer(builder: Any, kind: RowType, row: Any, offset: Any) -> Any:
    if kind.component.columnar:
        offset = builder.mul(offset, builder.extract_value(row, 1))
    return builder.gep(builder.extract_value(row, 0), [offset], inbounds=True)


def _iterate_cell_pointers(
    builder: Any, kind: RowType, row: Any, field: Field
) -> Iterator[tuple[Any, Any]]:
    """Yield the address and the alias tag of each cell of `field`."""
    for offset in range(field.offset, field.offset + field.width):
        yield (
            _get_cell_pointer(builder, kind, row, _INTEGER(offset)),
            _make_alias_tag(builder, f"{kind}.{offset}"),
        )


def _make_alias_tag(builder: Any, name: str) -> Any:
    """Return TBAA metadata. Cells with different tags never alias, so a store to one lets LLVM keep
    the others in registers. An untagged access may alias any cell.
    """
    describe = builder.module.add_metadata
    access_type = describe([name, describe(["cells"]), _INTEGER(0)])
    return describe([access_type, access_type, _INTEGER(0)])


def _attach_alias_tag(access: Any, tag: Any) -> Any:
    access.set_metadata("tbaa", tag)
    return access


def _emit_load(context: Any, builder: Any, kind: Any, cells: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [_emit_load(context, builder, part, cells) for part in kind.types]
        return context.make_tuple(builder, kind, parts)
    cell, tag = next(cells)
    return context.cast(builder, _attach_alias_tag(builder.load(cell), tag), types.float64, kind)


def _emit_store(context: Any, builder: Any, kind: Any, value: Any, cells: Iterator[Any]) -> None:
    if isinstance(kind, types.BaseTuple):
        for index, part in enumerate(kind.types):
            _emit_store(context, builder, part, builder.extract_value(value, index), cells)
    else:
        cell, tag = next(cells)
        _attach_alias_tag(
            builder.store(context.cast(builder, value, kind, types.float64), cell), tag
        )


@lower_getattr_generic(RowType)
def _get_field(context: Any, builder: Any, kind: RowType, row: Any, name: str) -> Any:
    field = kind.component.fields[name]
    cells = _iterate_cell_pointers(builder, kind, row, field)
    if field.storage is Storage.VALUE:
        return _emit_load(context, builder, _get_field_type(field), cells)
    if field.storage is Storage.INLINE:
        return _make_span(builder, next(cells)[0], _INTEGER(1))
    address, *count = [_emit_load(context, builder, types.int64, cells) for _ in range(field.width)]
    start = builder.inttoptr(address, _DOUBLE.as_pointer())
    return _make_span(builder, start, count[0] if count else _INTEGER(1))


@lower_setattr_generic(RowType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, value_type), (row, value) = signature.args, arguments
    field = kind.component.fields[name]
    field_type = _get_field_type(field)
    value = context.cast(builder, value, value_type, field_type)
    _emit_store(
        context, builder, field_type, value, _iterate_cell_pointers(builder, kind, row, field)
    )


def _get_item(builder: Any, kind: TableType, table: Any, index: Any) -> Any:
    cells, count = builder.extract_value(table, 0), builder.extract_value(table, 1)
    if not isinstance(kind.item, RowType):
        return builder.load(builder.gep(cells, [index], inbounds=True))
    component = kind.item.component
    start = index if component.columnar else builder.mul(index, _INTEGER(component.width))
    return _make_span(builder, builder.gep(cells, [start], inbounds=True), count)


def _check_index(context: Any, builder: Any, index: Any, count: Any) -> None:
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, count)):
        context.call_conv.return_user_exc(builder, IndexError, ("row index is out of range",))


@lower_builtin("getiter", TableType)
def _start_iteration(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = cgutils.alloca_once_value(builder, _INTEGER(0))
    return cgutils.make_anonymous_struct(builder, [arguments[0], index])


@lower_builtin("iternext", TableIteratorType)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _advance_iteration(
    context: Any, builder: Any, signature: Any, arguments: Any, result: Any
) -> None:
    table, slot = (builder.extract_value(arguments[0], part) for part in (0, 1))
    index = builder.load(slot)
    has_next = builder.icmp_signed("<", index, builder.extract_value(table, 1))
    result.set_valid(has_next)
    with builder.if_then(has_next):
        result.yield_(_get_item(builder, signature.args[0].table, table, index))
        builder.store(builder.add(index, _INTEGER(1), flags=["nsw"]), slot)


@type_callable(len)
def _infer_length(context: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, TableType) else None


@lower_builtin(len, TableType)
def _get_length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@type_callable(operator.getitem)
def _infer_getitem(context: Any) -> Any:
    def infer_signature(source: Any, index: Any) -> Any:
        if isinstance(source, TableType | RowType):
            return getattr(source, "item", types.float64)(source, types.int64)
        return None

    return infer_signature


@lower_builtin(operator.getitem, TableType, types.int64)
def _read_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, index = arguments
    _check_index(context, builder, index, builder.extract_value(table, 1))
    return _get_item(builder, signature.args[0], table, index)


@lower_builtin(operator.getitem, RowType, types.int64)
def _read_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, (row, offset) = signature.args[0], arguments
    _check_index(context, builder, offset, _INTEGER(kind.component.width))
    return builder.load(_get_cell_pointer(builder, kind, row, offset))


@type_callable(operator.setitem)
def _infer_setitem(context: Any) -> Any:
    def infer_signature(floats: Any, index: Any, value: Any) -> Any:
        if floats == TableType(types.float64):
            return types.none(floats, types.int64, types.float64)
        return None

    return infer_signature


@lower_builtin(operator.setitem, TableType, types.int64, types.float64)
def _write_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    floats, index, value = arguments
    _check_index(context, builder, index, builder.extract_value(floats, 1))
    cell = builder.gep(builder.extract_value(floats, 0), [index])
    _attach_alias_tag(builder.store(value, cell), _make_alias_tag(builder, "floats"))
    return context.get_dummy_value()


@type_callable(locate_row)
def _infer_location(context: Any) -> Any:
    def infer_signature(root: Any, row: Any) -> Any:
        if isinstance(row, RowType) and row.component in get_table_names(root.component):
            return types.UniTuple(types.int64, 2)
        return None

    return infer_signature


@lower_builtin(locate_row, RowType, RowType)
def _locate_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (root_type, row_type), (root, row) = signature.args, arguments
    component, names = row_type.component, get_table_names(root_type.component)
    table = _get_field(context, builder, root_type, root, names[component])
    table_address, row_address = (
        builder.ptrtoint(builder.extract_value(x, 0), _INTEGER) for x in (table, row)
    )
    row_bytes = 8 * (1 if component.columnar else component.width)
    row_index = builder.udiv(builder.sub(row_address, table_address), _INTEGER(row_bytes))
    table_index = _INTEGER(list(names).index(component))
    return context.make_tuple(builder, signature.return_type, [table_index, row_index])


def make_row_reader(component: type) -> Any:
    """Return an intrinsic that converts an address to a row of `component`."""

    def emit_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _make_span(builder, builder.inttoptr(values[0], _DOUBLE.as_pointer()), _INTEGER(1))

    return intrinsic(lambda typing, address: (RowType(component)(types.int64), emit_row))
