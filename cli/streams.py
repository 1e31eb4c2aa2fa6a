"""Keeps the control characters in users' files and programs from reaching the terminal."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from ..engine.text import replace_control_characters


class _FilteredStream(io.TextIOBase):
    """A text stream with no `buffer`, through which a library could bypass the filter."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    @property
    def encoding(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._stream.encoding

    def write(self, text: str) -> int:
        return self._stream.write(replace_control_characters(text))

    def flush(self) -> None:
        self._stream.flush()

    def close(self) -> None:
        """Leave the stream open and unflushed: garbage collection calls this."""

    def isatty(self) -> bool:
        return self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno()


@contextmanager
def filter_standard_streams() -> Iterator[None]:
    """Replace control characters on sys.stdout and sys.stderr. Colour goes to sys.__stderr__."""
    with (
        redirect_stdout(sys.stdout and _FilteredStream(sys.stdout)),
        redirect_stderr(sys.stderr and _FilteredStream(sys.stderr)),
    ):
        yield
