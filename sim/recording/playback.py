"""Shows a recording at any time, by writing its samples into a restored simulation.

Nothing is simulated, so a recording plays the same under any later physics. Samples are read on
demand, so memory does not grow with the recording's length.
"""

import weakref
from bisect import bisect_right
from collections import OrderedDict
from typing import Any

import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, make_unknown_name_error, prefix_errors
from ...fileio.files import Source
from ...systems.schedule import Job
from ..aircraft import Aircraft
from ..plugin_loading import PluginSources
from ..simulation import Simulation
from ..snapshots import make_stamp, rebuild_simulation, translate_damage_errors
from .index import Block, Segment
from .record_reader import Location, RecordReader
from .recording import Recording

DIVERGENCE_LIMIT = 1e12  # a sample with a larger magnitude belongs to a diverged flight
_CACHE_BYTES = 2**25
_TOLERANCE_S = 1e-9


class Playback:
    """Plays a recording's first aircraft. After `seek_to`, `plane` has the state at that time."""

    plane: Aircraft

    def __init__(self, path: Source, plugins: PluginSources = None) -> None:
        self.recording = Recording(path, plugins)
        self._cache: OrderedDict[Block, Floats] = OrderedDict()
        self._cache_bytes = 0
        self._window: tuple[range, dict[str, Floats]] = range(0), {}
        self._segment: Segment | None = None
        with prefix_errors(path), translate_damage_errors():
            # It stays open, so that the file may be replaced or pruned while it plays.
            self._reader = RecordReader(self.recording.path)
            weakref.finalize(self, self._reader.close)
            index = self.recording.load_index(self._reader)
            self._blocks, self._start_state = index.get_blocks(None).copy(), index.header["start"]
        self.damage = self.recording.damage
        while self._blocks and not len(self._load_times(-1)):
            self._blocks.pop()
        self._start_times_s = [block.start_s for block in self._blocks]
        if not self._blocks:
            raise InputError(f"{path}: is truncated before its first sample")
        layouts = dict.fromkeys(block.segment.layout for block in self._blocks)
        self._channel_names = [
            name
            for name in next(iter(layouts)).channels
            if all(name in layout.channels for layout in layouts)
        ]
        self._first_index = self._find_next_block(0)
        self.start_s = float(self._load_times(self._first_index)[0])
        self.end_s = float(self._load_times(-1)[-1])
        self.seek_to(self.start_s)

    def read_channels(self, start_s: float, end_s: float) -> dict[str, Floats]:
        """Return the channels present in every segment, for `start_s` < time <= `end_s`."""
        indices = range(self._find_sample(start_s)[0], self._find_sample(end_s)[0] + 1)
        if indices != self._window[0]:
            pieces = [(self._load_rows(i), self._blocks[i].segment.layout) for i in indices]
            channels = {
                name: np.concatenate([rows[:, layout.channels[name]] for rows, layout in pieces])
                for name in self._channel_names
            }
            self._window = indices, channels
        channels = self._window[1]
        span = slice(*np.searchsorted(channels["time_s"], (start_s, end_s), "right"))
        return {name: values[span] for name, values in channels.items()}

    def get_adjacent_sample_times(self, time_s: float) -> tuple[float, float]:
        """Return the times of the samples on either side of `time_s`."""
        index, row_index = self._find_sample(time_s)
        times_s = self._load_times(index)[row_index : row_index + 2].tolist()
        if len(times_s) == 1 and index + 1 < len(self._blocks):
            times_s.append(float(self._load_times(self._find_next_block(index + 1))[0]))
        return times_s[0], times_s[-1]

    def seek_to(self, time_s: float, with_forces: bool = False) -> Aircraft:
        """Load the last sample at or before `time_s`, and return the aircraft.

        With `with_forces`, `part_forces` is valid too: the current physics computes each part's
        force, while the totals remain the recorded ones.
        """
        index, row_index = self._find_sample(time_s)
        if (segment := self._blocks[index].segment) is not self._segment:
            with prefix_errors(self.recording.path), translate_damage_errors():
                plane = self._restore_aircraft(segment)
                self._targets = _list_targets(plane, segment)
            self.plane, self._segment = plane, segment
        row = self._load_rows(index)[row_index].copy()
        self._write_row(row)
        if with_forces:
            self.plane.physics.run_job(Job.REFRESH, 0)
            self._write_row(row)
        return self.plane

    def _write_row(self, row: Floats) -> None:
        for cells, columns in self._targets:
            cells[:] = row[columns]

    def _find_sample(self, time_s: float) -> tuple[int, int]:
        """Return the block and row of the last sample at or before `time_s`, or of the first."""
        time_s += _TOLERANCE_S
        last_index = bisect_right(self._start_times_s, time_s) - 1
        for index in range(last_index, self._first_index - 1, -1):
            if count := int(self._load_times(index).searchsorted(time_s, "right")):
                return index, count - 1
        return self._first_index, 0

    def _find_next_block(self, start: int) -> int:
        """Return the first index from `start` on whose block has a sample that can be shown."""
        return next(i for i in range(start, len(self._blocks)) if len(self._load_times(i)))

    def _load_times(self, index: int) -> Floats:
        return self._load_rows(index)[:, self._blocks[index].segment.layout.channels["time_s"]]

    def _load_rows(self, index: int) -> Floats:
        if (block := self._blocks[index]) in self._cache:
            self._cache.move_to_end(block)
            return self._cache[block]
        with prefix_errors(self.recording.path), translate_damage_errors():
            rows = block.read_rows(self._reader)
        rows = np.asfortranarray(rows[(abs(rows) < DIVERGENCE_LIMIT).all(axis=1)])
        while self._cache_bytes > _CACHE_BYTES:
            self._cache_bytes -= self._cache.popitem(last=False)[1].nbytes
        self._cache[block] = rows
        self._cache_bytes += rows.nbytes
        return rows

    def _read_state(self, location: Location | None) -> dict[str, Any]:
        if location is None:
            return self._start_state
        return self._reader.read_record(location)[2]

    def _restore_aircraft(self, segment: Segment) -> Aircraft:
        """Return the segment's aircraft, alone in a new simulation."""
        state = self._read_state(segment.state_location)
        stored = {aircraft["number"]: aircraft for aircraft in state["aircraft"]}[segment.number]
        contents = {
            "world": state["world"] or self._read_state(segment.world_location)["world"],
            "definitions": [state["definitions"][stored["definition"]]],
            "aircraft": [stored | {"definition": 0}],
        }
        if "values" in state:  # an edit, which has the header's stamp
            state = state["values"] | {
                key: self._start_state[key] for key in make_stamp("snapshot", 0)
            }
        plugins = self.recording.plugins
        plane = rebuild_simulation(
            Simulation, state | contents, compiled=True, plugins=plugins
        ).aircraft[0]
        # The impulses of single contact points are not sampled, and the stored ones are stale.
        plane.craft.contacts.get_column("last_impulse_ns")[:] = 0
        return plane


def _list_targets(plane: Aircraft, segment: Segment) -> list[tuple[Floats, slice]]:
    """Return the cells of `plane` that each slice of a sample is to be written to."""
    targets = []
    for (path, name), columns in segment.layout.fields.items():
        component = plane.craft.resolve_path(path)
        if not (field := component.fields.get(name)):
            raise make_unknown_name_error(
                f"field of {type(component).__name__}", name, component.fields
            )
        if field.width != columns.stop - columns.start:
            raise ValueError(
                f"field {name} has {columns.stop - columns.start} sample columns; "
                f"expected {field.width}"
            )
        cells = np.asarray(component.get_cells())[field.offset : field.offset + field.width]
        targets.append((cells, columns))
    return targets
