from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trimtab.fileio.text_decoding import decode_stream, decode_text


@given(st.text(max_size=20).filter(lambda text: not text.startswith("\ufeff")))
@settings(derandomize=True, database=None, deadline=None)
def test_valid_utf_8_is_always_decoded_as_utf_8(text):
    assert decode_text(text.encode()) == decode_text(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["µ", "5 €", "Time (µs)\n0", "# coding: koi8-r\nGröße – 2°"])
def test_short_files_are_decoded(text, encoding):
    assert decode_text(text.encode(encoding)) == text
    assert decode_stream(BytesIO(text.encode(encoding))).read() == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("padding", ["", "a", "ab"])
def test_long_stream_is_decoded_at_any_sample_boundary(encoding, padding):
    text = padding + ("€" * 50 + "\n") * 21_000
    assert decode_stream(BytesIO(text.encode(encoding))).read() == text
