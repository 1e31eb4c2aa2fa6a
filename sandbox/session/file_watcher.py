"""Reloads a running program when its source files change."""

from contextlib import suppress
from pathlib import Path

from ...computer import Installation

POLL_INTERVAL_S = 0.25
FileStates = dict[Path, tuple[int, int]]


class FileWatcher:
    """Polls the source files of `computers`.

    A reload waits until two polls agree, since an editor may save in several writes.
    """

    def __init__(self, computers: Installation) -> None:
        self._computers, self._elapsed_s = computers, 0.0
        self._loaded_states = self._polled_states = self._read_file_states()

    def reload_if_saved(self, dt_s: float) -> bool:
        """Advance the poll timer by `dt_s`, and return whether the programs were reloaded."""
        self._elapsed_s += dt_s
        if self._elapsed_s < POLL_INTERVAL_S:
            return False
        previous_states = self._polled_states
        self._polled_states = self._read_file_states()
        self._elapsed_s = 0.0
        if self._polled_states != previous_states or self._polled_states == self._loaded_states:
            return False
        try:
            self._computers.reload()
        finally:  # so that an unreadable program is reported only once
            self._loaded_states = self._read_file_states()
        return True

    def _read_file_states(self) -> FileStates:
        states = {}
        for path in (path for computer in self._computers for path in computer.sources):
            with suppress(OSError):
                status = path.stat()
                states[path] = status.st_mtime_ns, status.st_size
        return states
