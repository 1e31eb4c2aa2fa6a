"""Lua 5.3's `string.pack`, which Cobalt provides. The alignment options `!` and `X` are omitted."""

import re
import struct
from collections.abc import Iterator
from typing import Any, Literal

from ..binding import Api, ProgramError, Table, lua
from ..runtime import MAX_STRING_BYTES, MAX_VALUES

_DEFAULT_SIZES = {
    "b": 1,
    "h": 2,
    "i": 4,
    "l": 8,
    "j": 8,
    "t": 8,
    "s": 8,
    "f": 4,
    "d": 8,
    "n": 8,
    "x": 1,
}
_ByteOrder = Literal["little", "big"]


def _parse_options(format_string: str) -> Iterator[tuple[str, int, _ByteOrder]]:
    byte_order, total_bytes = "little", 0
    for match in re.finditer(r"([^ ])(\d{0,7})", format_string[:MAX_VALUES]):
        option, size = match[1], int(match[2] or _DEFAULT_SIZES.get(match[1].lower(), 0))
        if option in "<>=":
            byte_order = "big" if option == ">" else "little"
        elif option not in "bBhHiIlLjJTfdnsxzc" or (match[2] and option not in "iIsc"):
            raise ProgramError(f"invalid format option '{option}'")
        elif (total_bytes := total_bytes + size) > MAX_STRING_BYTES or (
            option in "iIs" and not 0 < size <= 16
        ):
            raise ProgramError(f"size ({size}) out of limits")
        else:
            yield option, size, byte_order


def _get_float_format(size: int, byte_order: _ByteOrder) -> str:
    return ("<" if byte_order == "little" else ">") + ("f" if size == 4 else "d")


class StringPacking(Api):
    """The implementation of `string.pack`, `string.unpack` and `string.packsize`."""

    @lua
    def pack(self, format_string: str, values: Table) -> str:
        """Return `values` serialised according to `format_string`."""
        parts, index = [], 0
        for option, size, byte_order in _parse_options(format_string):
            index += option != "x"
            try:
                parts.append(_pack_value(option, size, byte_order, values.get(index)))
            except TypeError, AttributeError, ValueError, OverflowError, struct.error:
                raise ProgramError(f"bad argument #{index + 1} (does not fit '{option}')") from None
        return b"".join(parts).decode("latin-1")

    @lua
    def unpack(self, format_string: str, string: str, start: int | None) -> list[Any]:
        """Return the values in `string` from the 1-based `start`, then the next position."""
        if len(string) > MAX_STRING_BYTES:
            raise ProgramError("data string too long")
        offset, values = (
            max(len(string) + start if start and start < 0 else (start or 1) - 1, 0),
            [],
        )

        def read_bytes(count: int) -> bytes:
            nonlocal offset
            if count < 0 or (offset := offset + count) > len(string):
                raise ProgramError("data string too short")
            return string[offset - count : offset].encode("latin-1")

        for option, size, byte_order in _parse_options(format_string):
            if option == "s":
                size = int.from_bytes(read_bytes(size), byte_order)
            data = read_bytes(string.find("\0", offset) - offset if option == "z" else size)
            if option in "szc":
                values.append(data.decode("latin-1"))
                read_bytes(option == "z")
            elif option in "fdn":
                values += struct.unpack(_get_float_format(size, byte_order), data)
            elif option != "x":
                values.append(float(int.from_bytes(data, byte_order, signed=option.islower())))
        return [*values, offset + 1]

    @lua
    def pack_size(self, format_string: str) -> int:
        """Return the size in bytes of the fixed-length `format_string`."""
        if "s" in format_string or "z" in format_string:
            raise ProgramError("variable-length format")
        return sum(size for _, size, _ in _parse_options(format_string))


def _pack_value(option: str, size: int, byte_order: _ByteOrder, value: Any) -> bytes:
    if option == "x":
        return b"\0"
    if option in "fdn":
        return struct.pack(_get_float_format(size, byte_order), value)
    if option not in "szc":
        return int(value).to_bytes(size, byte_order, signed=option.islower())
    data = value.encode("latin-1")
    if option == "c":
        return data + bytes(size - len(data))
    return data + b"\0" if option == "z" else len(data).to_bytes(size, byte_order) + data
