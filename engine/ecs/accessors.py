"""The properties through which Python reads and writes a component's cells."""

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

from .fields import Field, Storage, flatten_value, get_member_types, make_tuple_builder

if TYPE_CHECKING:
    from .tables import Component


def make_accessor(field: Field) -> property:
    """Return the property that reads and writes `field`, and logs each write."""
    name, kind, offset, width = field.name, field.kind, field.offset, field.width

    build = (
        make_tuple_builder(kind)
        if field.storage is Storage.VALUE and get_member_types(kind)
        else kind
    )

    def read_number(self: Component) -> Any:
        return kind(self._cells[self._start + offset * self._stride])

    def write_number(self: Component, value: Any) -> None:
        self._cells[self._start + offset * self._stride] = value
        if not self._write_log.is_muted:
            self._write_log.writes[self, name] = None

    def read_tuple(self: Component) -> Any:
        start = self._start + offset * self._stride
        return build(self._cells[start : start + width * self._stride : self._stride])

    def write_tuple(self: Component, value: Any) -> None:
        start = self._start + offset * self._stride
        numbers = array("d", flatten_value(value) if isinstance(value[0], tuple | list) else value)
        self._cells[start : start + width * self._stride : self._stride] = numbers
        if not self._write_log.is_muted:
            self._write_log.writes[self, name] = None

    def read_object(self: Component) -> Any:
        return self._objects[name]

    def write_object(self: Component, value: Any) -> None:
        if field.storage is Storage.TABLE:
            self._objects[name].replace_rows(value)
            self._objects[name].pack()
        elif field.storage is Storage.FLOATS:
            self._objects[name] = np.ascontiguousarray(value, np.float64).ravel()
            self._store_pointer(field, self._objects[name])
        else:
            self._objects[name] = value
            if field.storage is Storage.SHARED:
                self._cells[self._start + offset] = value.get_address()
        if not self._write_log.is_muted and field.storage is not Storage.SHARED:
            self._write_log.writes[self, name] = None

    if field.storage is Storage.INLINE:
        return property(read_object)
    if field.storage is not Storage.VALUE:
        return property(read_object, write_object)
    if get_member_types(kind):
        return property(read_tuple, write_tuple)
    return property(read_number, write_number)
