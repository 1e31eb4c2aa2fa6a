"""Reads and writes the frames of a format 2 recording, as `docs/formats.md` specifies them."""

import io
import struct
import zlib
from compression import zstd

import msgpack

PREAMBLE = b"\x82\xa7trimtab\xa9recording\xa6format\x02"


def read_frames(path):
    """Return the unpacked content of each frame."""
    file, contents = io.BytesIO(path.read_bytes()), []
    assert file.read(len(PREAMBLE)) == PREAMBLE
    while header := file.read(16):
        compressed_size, size, checksum, header_checksum = struct.unpack("<4I", header)
        compressed = file.read(compressed_size)
        assert (checksum, header_checksum) == (zlib.crc32(compressed), zlib.crc32(header[:12]))
        payload = zstd.decompress(compressed)
        assert len(payload) == size
        contents.append(msgpack.unpackb(payload))
    return contents


def write_frames(path, contents):
    """Write a recording with valid checksums, whatever `contents` holds."""
    pieces = [PREAMBLE]
    for payload in map(msgpack.packb, contents):
        compressed = zstd.compress(payload, 1)
        header = struct.pack("<3I", len(compressed), len(payload), zlib.crc32(compressed))
        pieces += [header, struct.pack("<I", zlib.crc32(header)), compressed]
    path.write_bytes(b"".join(pieces))


def list_records(contents):
    """Return the records among the result of `read_frames`."""
    return [
        record for content in contents[1:] if isinstance(content[0], list) for record in content
    ]
