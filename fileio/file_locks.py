"""Locks on output paths, and removal of the files that a killed writer left behind.

The writer of NAME holds `.NAME.trimtab.lock` and writes `.NAME.trimtab.part`. The operating system
releases a dead process's locks, so a temporary file whose lock can be acquired has no owner.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self
lazy import hashlib

lazy import filelock

LOCK_SUFFIX = ".trimtab.lock"
TEMPORARY_SUFFIX = ".trimtab.part"
MAX_STEM_BYTES = 200  # leaves space for the suffixes in a file name of 255 bytes


class PathLock:
    """An exclusive lock, among threads and processes, on writing the file `target`."""

    def __init__(self, target: Path) -> None:
        stem = target.name
        if len(encoded := os.fsencode(stem)) > MAX_STEM_BYTES:
            stem = hashlib.sha256(encoded).hexdigest()
        self.temporary_path = target.with_name(f".{stem}{TEMPORARY_SUFFIX}")
        self.lock_path = target.with_name(f".{stem}{LOCK_SUFFIX}")
        self._lock = filelock.FileLock(self.lock_path, thread_local=False)

    def acquire(self, timeout_s: float) -> Self:
        """Take the lock. Raise TimeoutError if another writer still has it after `timeout_s`."""
        self._lock.acquire(timeout_s, poll_interval=0.01)
        return self

    def release(self) -> None:
        """Remove the temporary file and the lock file, and release the lock if it is held."""
        if self._lock.is_locked:
            for path in (self.temporary_path, self.lock_path):
                with suppress(OSError):  # on Windows, filelock removes the lock file on release
                    path.unlink()
            self._lock.release()


@cache  # once a process, so that writing many files into one directory takes linear time
def remove_stale_files(directory: Path) -> None:
    """Remove the temporary and lock files in `directory` whose writer is no longer running."""
    with suppress(OSError):
        for name in os.listdir(directory):  # noqa: PTH208 (a Path for each entry is slow)
            if name.startswith(".") and name.endswith((LOCK_SUFFIX, TEMPORARY_SUFFIX)):
                with suppress(OSError, ValueError):  # includes the TimeoutError of a live writer
                    PathLock(directory / name[1:].rsplit(".", 2)[0]).acquire(0).release()
