"""The most recent samples of a flight's channels, for its trail and charts."""

from collections.abc import Mapping

import numpy as np

from ...components.channels import Channels
from ...components.craft import Craft
from ...engine.ecs.fields import Floats

SPAN_S = 30.0
SAMPLE_INTERVAL_TICKS = 2
MAX_LINE_POINTS = 320  # per drawn line
_CAPACITY_ROWS = 1200  # exceeds SPAN_S, so that samples remain after a rewind

Trace = Mapping[str, Floats]


def get_trail_m(trace: Trace) -> Floats:
    """Return the positions in `trace` as rows of north, east and down."""
    return np.column_stack([trace["north_m"], trace["east_m"], -trace["altitude_m"]])


def find_span(times_s: Floats, now_s: float) -> slice:
    """Return the slice of `times_s` that lies within SPAN_S seconds before `now_s`."""
    return slice(*np.searchsorted(times_s, (now_s - SPAN_S, now_s), "right"))


class TraceBuffer:
    """A fixed-capacity buffer of channel samples, which discards the oldest when full."""

    def __init__(self) -> None:
        self._rows, self._row_count = np.empty((_CAPACITY_ROWS, Channels.width)), 0
        self._offsets = {name: field.offset for name, field in Channels.fields.items()}

    def append_sample(self, craft: Craft) -> None:
        """Append the current channels of `craft`."""
        if self._row_count == _CAPACITY_ROWS:
            self._row_count = _CAPACITY_ROWS * 3 // 4
            self._rows[: self._row_count] = self._rows[-self._row_count :]
        self._rows[self._row_count] = craft.channels.get_cells()
        self._row_count += 1

    def truncate_after(self, time_s: float) -> None:
        """Discard the samples later than `time_s`."""
        self._row_count = self._find_span(time_s).stop

    def get_trace(self, time_s: float) -> Trace:
        """Return each channel's samples for the SPAN_S seconds before `time_s`."""
        columns = self._rows[self._find_span(time_s)].T
        return {name: columns[offset] for name, offset in self._offsets.items()}

    def _find_span(self, time_s: float) -> slice:
        return find_span(self._rows[: self._row_count, self._offsets["time_s"]], time_s)
