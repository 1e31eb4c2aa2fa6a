"""Reads the records of a recording of format 1 or 2, up to the first damage.

Both formats give the same records. Call the methods inside `snapshots.translate_damage_errors`.
"""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgpack
import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.ecs.snapshot import DECODE_ERRORS, STORED_DTYPE
from ...engine.errors import InputError
from ..frames import FrameError, TruncatedFrameError, read_frame
from ..snapshots import check_stamp
from .record_writer import FORMAT, PREAMBLE
from .sample_codec import decode_samples

SAMPLE_KINDS = ("samples", "extra")
_SIGNATURE = b"\xa7trimtab\xa9recording"  # the first key and value, after the map's one-byte tag
_MAX_FORMAT_1_RECORD_BYTES = 2**30
_READ_BYTES = 2**16
_VALUE_BYTES = 8

# The offset of a record in the file, or of its frame; and its index in that frame.
Location = tuple[int, int]


class StoredSamples(NamedTuple):
    """The location and time span of a record's samples, which `read_samples` returns."""

    offset: int
    row_count: int
    start_s: float
    end_s: float


class Damage(NamedTuple):
    """Why reading stopped before the `end` record. Nothing from `offset` on is used."""

    offset: int
    is_truncation: bool

    def describe(self) -> str:
        """Return a phrase to follow the file's name."""
        return f"is {'truncated' if self.is_truncation else 'damaged'} at byte {self.offset:,}"


def is_recording(path: Path) -> bool:
    """Return whether the file `path` starts with a recording's signature."""
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE) + 1)[1:] == _SIGNATURE


def count_values(columns: dict[str, Any]) -> int:
    """Return the number of values in a sample that has these `columns`."""
    return len(columns["channels"]) + sum(width for _, _, width in columns["fields"])


class RecordReader:
    """An open recording. After `iterate_records` is exhausted, `damage` is why it ended early."""

    def __init__(self, path: Path) -> None:
        try:
            if not is_recording(path):
                raise InputError(
                    "this is not a Trimtab recording; make one with `trimtab run --record`"
                )
            self._file = path.open("rb")
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None
        self.format = FORMAT if self._file.read(len(PREAMBLE)) == PREAMBLE else 1
        status = os.fstat(self._file.fileno())
        self._size_bytes = status.st_size
        self.file_state = status.st_ino, status.st_size, status.st_mtime_ns
        self.damage: Damage | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def read_header(self) -> dict[str, Any]:
        """Return the header, or raise InputError if it is damaged or of a later format."""
        try:
            if self.format == 1:
                header = self._make_unpacker(0).unpack()
            else:
                header = msgpack.unpackb(self._read_frame(len(PREAMBLE)))
        except msgpack.OutOfData, TruncatedFrameError:
            raise InputError("is truncated before its first sample") from None
        check_stamp(header, "recording", FORMAT)
        if header["format"] != self.format:
            raise ValueError(f"its header has format {header['format']}, and its content does not")
        return header

    def iterate_records(self) -> Iterator[tuple[Location, list[Any]]]:
        """Yield each record after the header. A sample record ends with its `StoredSamples`."""
        self._offset, self.damage, kind = 0, None, None
        records = self._iterate_format_1() if self.format == 1 else self._iterate_format_2()
        try:
            for location, record in records:
                kind = record[0]
                yield location, record
        except TruncatedFrameError:
            pass
        except FrameError:
            self.damage = Damage(self._offset, is_truncation=False)
            return
        if kind != "end" or self._offset < self._size_bytes:
            self.damage = Damage(self._offset, is_truncation=kind != "end")

    def read_record(self, location: Location) -> list[Any]:
        """Return the stored form of the record at a `location` that `iterate_records` gave."""
        offset, index = location
        if self.format == 1:
            return self._make_unpacker(offset).unpack()
        return msgpack.unpackb(self._read_frame(offset))[index]

    def read_samples(self, offset: int, row_count: int, width: int) -> Floats:
        """Return the samples at `offset`, with the shape (`row_count`, `width`)."""
        position = self._file.tell()  # of any iteration that is in progress
        if self.format == 1:
            self._file.seek(offset)
            data = self._file.read(row_count * width * _VALUE_BYTES)
            rows = np.frombuffer(data, STORED_DTYPE).reshape(-1, width)
        else:
            rows = decode_samples(self._read_frame(offset))
        self._file.seek(position)
        if rows.shape != (row_count, width):
            raise ValueError(f"samples have the shape {rows.shape}, not {(row_count, width)}")
        return rows

    def _read_frame(self, offset: int) -> bytes:
        self._file.seek(offset)
        if (payload := read_frame(self._file)) is None:
            raise TruncatedFrameError(f"is truncated at byte {offset:,}")
        return payload

    def _read_next_frame(self) -> bytes:
        payload = self._read_frame(self._offset)
        self._offset = self._file.tell()
        return payload

    def _iterate_format_2(self) -> Iterator[tuple[Location, list[Any]]]:
        self._offset = len(PREAMBLE)
        self._read_next_frame()
        while (frame_offset := self._offset) < self._size_bytes:
            for index, record in enumerate(msgpack.unpackb(self._read_next_frame())):
                if record[0] in SAMPLE_KINDS:
                    kind, step, number, row_count, start_s, end_s = record
                    stored = StoredSamples(self._offset, row_count, float(start_s), float(end_s))
                    self._read_next_frame()  # verifies its checksum
                    yield (frame_offset, index), [kind, step, number, stored]
                else:
                    yield (frame_offset, index), record

    def _make_unpacker(self, offset: int) -> msgpack.Unpacker:
        self._file.seek(offset)
        # A damaged length must not allocate more memory than the file could fill.
        limit = min(_MAX_FORMAT_1_RECORD_BYTES, max(self._size_bytes, _READ_BYTES))
        return msgpack.Unpacker(
            self._file, max_buffer_size=limit + _READ_BYTES, read_size=_READ_BYTES
        )

    def _iterate_format_1(self) -> Iterator[tuple[Location, list[Any]]]:
        """Format 1 has no checksums, so only damage to its structure can be detected."""
        unpacker, row_formats = self._make_unpacker(0), {}
        unpacker.skip()
        self._offset = unpacker.tell()
        try:
            for kind, step, *body in unpacker:
                end = unpacker.tell()
                if kind == "columns":
                    time_index = body[2]["channels"].index("time_s")
                    row_formats[body[0]] = count_values(body[2]), time_index
                elif kind in SAMPLE_KINDS:
                    body[1] = _locate_samples(body[1], end, *row_formats[body[0]])
                location, self._offset = (self._offset, 0), end
                # Every edit of format 1 holds the whole state, and may be a rewind.
                yield location, ["restore" if kind == "edit" else kind, step, *body]
        except (*DECODE_ERRORS, struct.error) as error:
            raise FrameError(repr(error)) from None


def _locate_samples(data: bytes, end_offset: int, width: int, time_index: int) -> StoredSamples:
    row_count, remainder = divmod(len(data), width * _VALUE_BYTES)
    if remainder or not row_count:
        raise ValueError(f"{len(data)} bytes are not whole samples of {width} values")
    (start_s,) = struct.unpack_from("<d", data, time_index * _VALUE_BYTES)
    (end_s,) = struct.unpack_from("<d", data, len(data) - (width - time_index) * _VALUE_BYTES)
    return StoredSamples(end_offset - len(data), row_count, start_s, end_s)
