"""Checksummed zstd frames, the unit of storage of snapshots and recordings.

A frame is a 16-byte header and then the compressed payload. The header is four little-endian
32-bit integers: the compressed size, the decompressed size, the CRC-32 of the compressed payload,
and the CRC-32 of those 12 bytes. The last one distinguishes a damaged size from a truncated file.
"""

import io
import struct
import zlib
from collections.abc import Buffer
from typing import BinaryIO
lazy from compression import zstd

from ..engine.errors import InputError

MAX_PAYLOAD_BYTES = 2**31
_FIELDS = struct.Struct("<III")
HEADER_BYTES = _FIELDS.size + 4


class FrameError(InputError):
    """A frame that is damaged or exceeds the size limit."""


class TruncatedFrameError(FrameError):
    """The data ends inside a frame."""


def encode_frame(payload: Buffer, level: int = 1) -> bytes:
    """Return a frame that holds `payload`, compressed at the zstd `level`."""
    if (size := memoryview(payload).nbytes) > MAX_PAYLOAD_BYTES:
        raise FrameError(f"{size:,} bytes of data exceed the limit of {MAX_PAYLOAD_BYTES:,}")
    compressed = zstd.compress(payload, level)
    fields = _FIELDS.pack(len(compressed), size, zlib.crc32(compressed))
    return b"".join((fields, zlib.crc32(fields).to_bytes(4, "little"), compressed))


def read_frame(file: BinaryIO, max_bytes: int = MAX_PAYLOAD_BYTES) -> bytes | None:
    """Return the payload of the next frame in `file`, or None at the end of the file.

    Raise FrameError if the frame is damaged or its payload exceeds `max_bytes`.
    """
    if not (header := file.read(HEADER_BYTES)):
        return None
    if len(header) < HEADER_BYTES:
        raise TruncatedFrameError("is truncated inside a frame header")
    fields = header[: _FIELDS.size]
    if zlib.crc32(fields) != int.from_bytes(header[_FIELDS.size :], "little"):
        raise FrameError("is damaged: the checksum of a frame header does not match")
    compressed_size, size, checksum = _FIELDS.unpack(fields)
    # zstd expands incompressible data by less than 1/128, plus its own header.
    if size > max_bytes or compressed_size > size + size // 128 + 128:
        raise FrameError(
            f"has a frame of {size:,} bytes ({compressed_size:,} compressed); "
            f"the limit is {max_bytes:,}"
        )
    if len(compressed := file.read(compressed_size)) < compressed_size:
        raise TruncatedFrameError(
            f"is truncated: a frame has {len(compressed):,} of its {compressed_size:,} bytes"
        )
    if zlib.crc32(compressed) != checksum:
        raise FrameError("is damaged: the checksum of a frame does not match")
    decompressor = zstd.ZstdDecompressor()
    try:
        payload = decompressor.decompress(compressed, size + 1)
    except zstd.ZstdError as error:
        raise FrameError(f"is damaged: {error}") from None
    if len(payload) != size or not decompressor.eof or decompressor.unused_data:
        raise FrameError(f"is damaged: a frame does not hold the {size:,} bytes that it declares")
    return payload


def get_payload_size(frame: bytes) -> int:
    """Return the decompressed size that the header of `frame` declares."""
    return _FIELDS.unpack_from(frame)[1]


def decode_frame(frame: bytes, max_bytes: int = MAX_PAYLOAD_BYTES) -> bytes:
    """Return the payload of `frame`, which must be exactly one frame, or raise FrameError."""
    file = io.BytesIO(frame)
    if (payload := read_frame(file, max_bytes)) is None or file.read(1):
        raise FrameError(f"is damaged: its {len(frame):,} bytes are not exactly one frame")
    return payload
