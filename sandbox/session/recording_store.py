"""The directories of flight recordings. `recent` is pruned; `saved` is never pruned."""

import re
import time
from contextlib import suppress
from pathlib import Path

from ...fileio.atomic_write import (
    create_unused_file,
    is_being_written,
    translate_write_errors,
    write_atomically,
)
from ...sim.recording.recorder import copy_recording
from ..settings import get_data_directory

SUFFIX = ".flight"
MAX_FLIGHTS = 40
MAX_TOTAL_BYTES = 512 * 2**20
MAX_FLIGHT_BYTES = MAX_TOTAL_BYTES // 2  # a longer flight continues in a new file


class RecordingStore:
    """Allocates, saves and lists the window's recordings in the user's data directory."""

    def __init__(self) -> None:
        self.recent_directory, self.saved_directory = (
            get_data_directory() / "flights" / name for name in ("recent", "saved")
        )

    def allocate_recording_path(self, title: str) -> Path:
        """Prune old recordings, and return an unused path whose name includes `title`."""
        total_bytes = 0
        for index, path in enumerate(_list_newest_first(self.recent_directory)):
            with suppress(OSError):  # another window may have it open, or have removed it
                total_bytes += path.stat().st_size
                is_excess = index >= MAX_FLIGHTS - 1 or total_bytes > MAX_TOTAL_BYTES
                if index and is_excess and not is_being_written(path):
                    path.unlink()
        path = _create_timestamped_file(self.recent_directory, title, SUFFIX)
        path.unlink()  # only a new file is recorded in place, and so readable in flight
        return path

    def create_tunnel_csv(self, title: str) -> Path:
        """Return a new, empty file for a wind tunnel's CSV."""
        return _create_timestamped_file(get_data_directory() / "tunnel", title, ".csv")

    def save_recording(self, recording_path: Path) -> Path:
        """Copy `recording_path` to an unused name in `saved_directory`, and return the copy."""
        target = _create_unique_file(self.saved_directory, recording_path.stem)
        try:
            with write_atomically(target) as temporary_path:
                copy_recording(recording_path, temporary_path)
        except BaseException:
            target.unlink()
            raise
        return target

    def list_recordings(self) -> dict[str, Path]:
        """Return the paths by display label: saved recordings first, each group newest first."""
        return {
            f"{label}  {path.stem.replace('_', '  ')}": path
            for label, directory in (
                ("Saved", self.saved_directory),
                ("Recent", self.recent_directory),
            )
            for path in _list_newest_first(directory)
        }


def _list_newest_first(directory: Path) -> list[Path]:
    entries = []
    for path in directory.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            entries.append((path.stat().st_mtime_ns, path))
    return [path for _, path in sorted(entries, reverse=True)]


def _create_timestamped_file(directory: Path, title: str, suffix: str) -> Path:
    slug = "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40]
    return _create_unique_file(directory, f"{time.strftime('%Y-%m-%d_%H%M%S')}_{slug}", suffix)


def _create_unique_file(directory: Path, stem: str, suffix: str = SUFFIX) -> Path:
    """Create an empty file named `stem`, or `stem`_2 and so on, and return its path."""
    with translate_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        return create_unused_file(directory / f"{stem}{suffix}", separator="_")
