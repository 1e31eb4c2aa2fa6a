"""Reads a recording. Only its samples are needed, so it stays readable when the physics changes."""

import csv
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...components.channels import Channels
from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, InputWarning, prefix_errors
from ...fileio.atomic_write import write_atomically
from ...fileio.files import Source
from ..plugin_loading import PluginSources
from ..snapshots import translate_damage_errors
from .index import Block, Layout, RecordingIndex, get_step_rate_hz
from .record_reader import RecordReader
from .recorder import find_open_recorder


class Recording:
    """A recording file. A damaged or truncated one is read up to that point, with an InputWarning.

    An `aircraft` argument is an aircraft's number, and None selects the first. Samples that a
    rewind undid are omitted. The file is open only during a call. Playback and verification need
    the `plugins` that it was recorded with, and reading its channels does not.
    """

    def __init__(self, path: Source, plugins: PluginSources = None) -> None:
        self.path, self.plugins = Path(path), plugins
        self._index: RecordingIndex | None = None
        self._damage: str | None = None
        with self.open_reader() as reader:
            self.header = reader.read_header()
            self.physics_version: int = self.header["physics"]

    @property
    def damage(self) -> str | None:
        """Where the file is damaged or truncated, or None if it is complete."""
        with self.open_reader() as reader:
            self.load_index(reader)
        return self._damage

    def channels(
        self, aircraft: int | None = None, names: Iterable[str] | None = None
    ) -> dict[str, Floats]:
        """Return every sample of every channel, or of those among `names` that the aircraft has.

        A channel is NaN while its part is absent.
        """
        with self.open_reader() as reader:
            blocks = self._load_blocks(reader, aircraft)
            names = _list_channel_names(blocks, names)
            capacity, row_count = sum(block.stored_row_count for block in blocks), 0
            channels = {name: np.empty(capacity) for name in names}
            for block in blocks:
                rows, indices = block.read_rows(reader), block.segment.layout.channels
                span = slice(row_count, row_count := row_count + len(rows))
                for name, values in channels.items():
                    values[span] = rows[:, indices[name]] if name in indices else np.nan
        return {name: values[:row_count] for name, values in channels.items()}

    def iterate_channels(
        self, aircraft: int | None = None, names: Iterable[str] | None = None
    ) -> Iterator[dict[str, Floats]]:
        """Yield the result of `channels` in consecutive blocks, using bounded memory."""
        with self.open_reader() as reader:
            blocks = self._load_blocks(reader, aircraft)
            names = _list_channel_names(blocks, names)
            for block in blocks:
                rows, indices = block.read_rows(reader), block.segment.layout.channels
                absent = np.full(len(rows), np.nan)
                yield {n: (rows[:, indices[n]] if n in indices else absent).copy() for n in names}

    def get_channel_names(self, aircraft: int | None = None) -> list[str]:
        """Return the name of each channel that the aircraft had at any time."""
        with self.open_reader() as reader:
            return _list_channel_names(self._load_blocks(reader, aircraft))

    def count_samples(self, aircraft: int | None = None) -> int:
        """Return the length of each array that `channels` returns."""
        with self.open_reader() as reader:
            return sum(
                len(block.read_rows(reader)) if block.is_truncated else block.stored_row_count
                for block in self._load_blocks(reader, aircraft)
            )

    def write_csv(self, path: Source, aircraft: int | None = None) -> None:
        """Write every channel to `path`, which must not be the recording itself."""
        with (
            write_atomically(Path(path), [self.path]) as temporary_path,
            temporary_path.open("w", newline="", encoding="utf-8") as file,
            self.open_reader() as reader,
        ):
            blocks = self._load_blocks(reader, aircraft)
            # The index admits only our own names, so none can be a spreadsheet's formula.
            names = _list_channel_names(blocks)
            writer = csv.writer(file)
            writer.writerow(names)
            for block in blocks:
                rows, layout = block.read_rows(reader), block.segment.layout
                writer.writerows(zip(*(_list_cells(rows, layout, n) for n in names), strict=True))

    # The rest is for the other modules of this package.

    def iterate_notes(self, topic: str) -> Iterator[tuple[float, Any]]:
        """Yield the time and content of each note on `topic`. A content of None is a rewind."""
        with self.open_reader() as reader:
            index = self.load_index(reader)
            if topic not in index.topics:
                return
            rate_hz = get_step_rate_hz(index.header["start"]["world"])
            for _, (kind, step, *body) in reader.iterate_records():
                if kind in ("edit", "restore") and body[0]["world"] is not None:
                    rate_hz = get_step_rate_hz(body[0]["world"])
                if kind == "restore":
                    yield step / rate_hz, None
                elif kind == "note" and body[0] == topic:
                    yield step / rate_hz, body[1]

    @contextmanager
    def open_reader(self) -> Iterator[RecordReader]:
        """Yield the open file. Inside, malformed data raises an InputError that names it."""
        if recorder := find_open_recorder(self.path):
            recorder.flush_file()
        with prefix_errors(self.path), translate_damage_errors(), RecordReader(self.path) as reader:
            yield reader

    def load_index(self, reader: RecordReader) -> RecordingIndex:
        """Return the index of the file that `reader` has open, building it if the file changed."""
        if self._index and self._index.file_state == reader.file_state:
            return self._index
        index = RecordingIndex(reader)
        damage, self._damage = index.damage, None
        if damage and not (damage.is_truncation and find_open_recorder(self.path)):
            end_times_s = [blocks[-1].end_s for blocks in index.blocks.values() if blocks]
            if not end_times_s:
                raise InputError(f"{damage.describe()}, before its first sample")
            self._damage = (
                f"{damage.describe()}; only the flight up to {max(end_times_s):g} s is read"
            )
            warnings.warn(f"{self.path}: {self._damage}", InputWarning, stacklevel=3)
        self._index, self.header = index, index.header
        return index

    def _load_blocks(self, reader: RecordReader, aircraft: int | None) -> list[Block]:
        return self.load_index(reader).get_blocks(aircraft)


def _list_channel_names(blocks: list[Block], selection: Iterable[str] | None = None) -> list[str]:
    layouts = dict.fromkeys(block.segment.layout for block in blocks)
    names = dict.fromkeys(name for layout in layouts for name in layout.channels)
    if selection is None:
        return list(names)
    selected = {selection} if isinstance(selection, str) else set(selection)
    return [name for name in names if name in selected]


def _list_cells(rows: Floats, layout: Layout, name: str) -> list[Any]:
    if name not in layout.channels:
        return [""] * len(rows)
    values = rows[:, layout.channels[name]]
    return ((values != 0).astype(int) if Channels.fields[name].kind is bool else values).tolist()
