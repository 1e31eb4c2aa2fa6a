"""Long columns of numbers, which move to a temporary file once they outgrow a memory budget."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Mapping, MutableMapping

import numpy as np

from ..engine.ecs.fields import Floats
from ..engine.errors import InputError

MAX_MEMORY_BYTES = 8 * 2**20


class ColumnStore[Key](MutableMapping[Key, Floats]):
    """A mapping that returns a new array at each look-up, so only columns in use take memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(MAX_MEMORY_BYTES)  # noqa: SIM115
        self._extents: dict[Key, list[tuple[int, int]]] = {}  # byte offsets and value counts
        weakref.finalize(self, self._file.close)

    def append(self, key: Key, values: Floats) -> None:
        """Add `values` to the end of the column `key`, which is created if need be."""
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(values, np.float64).data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}; "
                "free some space, or set TMPDIR"
            ) from None
        self._extents.setdefault(key, []).append((offset, len(values)))

    def extend(self, blocks: Iterable[Mapping[Key, Floats]]) -> None:
        """Append each column of each of `blocks`."""
        for block in blocks:
            for key, values in block.items():
                self.append(key, values)

    def read_range(self, key: Key, start: int = 0, stop: int | None = None) -> Floats:
        """Return `self[key][start:stop]`, without loading the rest. Neither may be negative."""
        indices = range(sum(count for _, count in self._extents[key]))[start:stop]
        values, extent_start = np.empty(len(indices)), 0
        for offset, count in self._extents[key]:
            first, last = max(start, extent_start), min(indices.stop, extent_start + count)
            if first < last:
                self._file.seek(offset + (first - extent_start) * values.itemsize)
                self._file.readinto(values[first - start : last - start].data)
            extent_start += count
        return values

    def __getitem__(self, key: Key) -> Floats:
        return self.read_range(key)

    def __setitem__(self, key: Key, values: Floats) -> None:
        self._extents[key] = []
        self.append(key, values)

    def __delitem__(self, key: Key) -> None:
        del self._extents[key]

    def __contains__(self, key: object) -> bool:
        return key in self._extents

    def __iter__(self) -> Iterator[Key]:
        return iter(self._extents)

    def __len__(self) -> int:
        return len(self._extents)
