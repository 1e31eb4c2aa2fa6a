"""The unsaved drafts of one aircraft on disk: a file for each window that is editing it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...fileio.atomic_write import translate_write_errors
from ...fileio.file_locks import PathLock
from .history import Version
from .rc_data import Data


class StoredDraft(Version):
    """An unsaved draft. `base_sha256` is the digest of the file that it edits, if known."""

    base_sha256: str | None = None


class DraftStore:
    """A window owns a draft file while it holds that file's lock, and changes no other."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._owned: tuple[Path, PathLock] | None = None

    def write_draft(self, aircraft: Data, base_sha256: str | None) -> None:
        """Store `aircraft` as this window's draft."""
        path, _ = self._owned = self._owned or self._claim_unused_path()
        StoredDraft.create_now("Draft", aircraft, base_sha256=base_sha256).write_file(path)

    def discard_draft(self) -> None:
        """Remove this window's draft, if it has one."""
        if self._owned:
            with translate_write_errors(path := self._owned[0]):
                path.unlink(missing_ok=True)
        self.close()

    def close(self) -> None:
        """Leave this window's draft for the next window to recover."""
        if self._owned:
            self._owned[1].release()
        self._owned = None

    def scan_drafts(self) -> Iterator[tuple[Path, bool]]:
        """Yield each draft's path, newest first, and whether no window owns it.

        The caller may remove an unowned draft: it stays locked until the next one is yielded.
        """
        modified_ns = {}
        for path in self._directory.glob("draft*.json"):
            with suppress(FileNotFoundError):  # its window has just discarded it
                modified_ns[path] = path.stat().st_mtime_ns
        for path in sorted(modified_ns, key=modified_ns.__getitem__, reverse=True):
            lock = _try_lock(path)
            try:
                if path.exists():
                    yield path, lock is not None
            finally:
                if lock:
                    lock.release()

    def rename_unreadable(self, path: Path) -> Path:
        """Rename the unreadable draft at `path`, and return its new path."""
        with translate_write_errors(path):
            return path.replace(path.with_name(f"unread-{time.time_ns()}.json"))

    def _claim_unused_path(self) -> tuple[Path, PathLock]:
        numbers, path = count(2), self._directory / "draft.json"
        while True:
            if lock := _try_lock(path):
                if not path.exists():
                    return path, lock
                lock.release()
            path = self._directory / f"draft-{next(numbers)}.json"


def _try_lock(path: Path) -> PathLock | None:
    # Each write locks `path` itself, so ownership uses another name.
    with translate_write_errors(path), suppress(TimeoutError):
        return PathLock(path.with_suffix(".owner")).acquire(0)
    return None
