"""Decodes a user's text file: UTF-8, UTF-16 or UTF-32 with a byte order mark, or Windows-1252."""

from io import TextIOWrapper
from typing import BinaryIO, TextIO

lazy import charset_normalizer

from ..engine.errors import InputError

# Latin-1 accepts the five bytes that Windows-1252 leaves undefined, such as in a title in GBK.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_SAMPLE_BYTES = 2**20


def decode_text(data: bytes) -> str:
    """Return `data` as text, without any byte order mark."""
    return str(_match_encoding(data))


def decode_stream(file: BinaryIO) -> TextIO:
    """Return a text stream over `file`, a seekable table of numbers that may not fit in memory.

    The first lines decide the encoding. A later invalid byte becomes U+FFFD, which is no digit.
    """
    sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # end on a whole character, in every encoding
        sample += file.readline(_SAMPLE_BYTES)
        sample += bytes(-len(sample) % 4)
    file.seek(0)
    encoding = _match_encoding(sample).encoding
    return TextIOWrapper(file, "utf_8_sig" if encoding == "utf_8" else encoding, "replace")


def _match_encoding(data: bytes) -> charset_normalizer.CharsetMatch:
    # chunk_size=0 turns off the scoring for natural language, which misjudges numbers, symbols
    # and short files. The first encoding that decodes every byte is then the best match.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError("is not text in any known encoding; save it as UTF-8")
    return match
