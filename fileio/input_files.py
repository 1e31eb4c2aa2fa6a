"""The one list of the files that a run reads, kept by the functions that read them.

It decides what an output must not replace, whether a sweep may resume, and what workers receive.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ..engine.errors import InputError

PACKAGE = Path(__file__).parents[1]
BUNDLED_DIRECTORIES = (PACKAGE / "assets", PACKAGE / "aircraft" / "bundled")

_active = ContextVar[tuple["InputFiles", ...]]("active_input_files", default=())


class InputFiles:
    """The files read inside `track_reads`. Each is read once, so later changes have no effect.

    `contents` holds the bytes of each user file, or the error from reading it, by its path as
    given. Once `is_frozen` is set, no other user file can be read, here or in a pickled copy.
    """

    def __init__(self) -> None:
        self.contents: dict[str, bytes | InputError] = {}
        self.is_frozen = False
        self._absolute_paths: dict[str, None] = {}  # an ordered set

    @property
    def paths(self) -> list[Path]:
        """The absolute path of every file read, bundled files included."""
        return [Path(path) for path in self._absolute_paths]

    @contextmanager
    def track_reads(self) -> Iterator[InputFiles]:
        """Add every file that this thread reads inside the block. Blocks may be nested."""
        token = _active.set((*_active.get(), self))
        try:
            yield self
        finally:
            _active.reset(token)

    def _read_once(self, path: Path, read: Callable[[Path], bytes]) -> bytes:
        if (key := path.as_posix()) not in self.contents:
            if self.is_frozen:
                raise InputError(f"{path}: is not among the files that were read at the start")
            try:
                self.contents[key] = read(path)
            except InputError as error:
                self.contents[key] = error
        if isinstance(content := self.contents[key], InputError):
            raise InputError(*content.args)
        return content


def is_bundled(path: Path) -> bool:
    """Return whether `path` is one of Trimtab's own data files."""
    return any(path.is_relative_to(directory) for directory in BUNDLED_DIRECTORIES)


def is_tracking_reads() -> bool:
    """Return whether this thread is inside an `InputFiles.track_reads` block."""
    return bool(_active.get())


def read_input(path: Path, read: Callable[[Path], bytes]) -> bytes:
    """Return `read(path)`, and add `path` to every InputFiles that is tracking reads."""
    if not (trackers := _active.get()):
        return read(path)
    for tracker in trackers:
        tracker._absolute_paths[str(path.absolute())] = None
    if is_bundled(path):
        return read(path)  # each worker has its own copy, at its own path
    return trackers[-1]._read_once(path, read)
