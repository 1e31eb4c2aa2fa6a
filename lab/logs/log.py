"""Reads a recording or a CSV file as a Log: one array for each channel."""

from collections.abc import Callable, Collection, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, prefix_errors
from ...fileio.column_store import ColumnStore
from ...fileio.files import Source
from ...sim import Recording
from ...sim.recording.record_reader import is_recording
from ..scenarios.metrics import BEARING_CHANNELS
from .log_csv import UNITS, ColumnMap, read_csv
from .log_times import sort_rows

CIRCULAR_CHANNELS = (*BEARING_CHANNELS, "roll_deg")
MAX_MAGNITUDE = 1e100  # so that squares stay finite
MAX_GAP_INTERVALS = 1.75  # a longer gap, in median intervals, means that a sample is missing


@dataclass(frozen=True)
class Log:
    """A flight's channels. `time_s` is strictly increasing.

    A missing sample is NaN, and a channel with no sample is omitted.
    """

    name: str
    channels: MutableMapping[str, Floats]
    path: Path | None = None
    notes: list[str] = field(default_factory=list)  # assumptions made while reading

    @cached_property
    def time_s(self) -> Floats:
        """The time of each row."""
        return self.channels["time_s"]

    @cached_property
    def interval_s(self) -> float:
        """The median interval between rows."""
        return float(np.median(np.diff(self.time_s))) if len(self.time_s) > 1 else 0.0


LogSource = Source | Log


def parse_names(texts: str | Iterable[str]) -> list[str]:
    """Return the unique lower-case names in `texts`, each of which may be comma-separated."""
    names = ",".join([texts] if isinstance(texts, str) else texts).lower().split(",")
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def read_log(source: LogSource, columns: ColumnMap = (), nose: str | None = None) -> Log:
    """Read the recording or CSV file `source` into memory.

    `columns` maps channels to headings, as in `altitude_m=Alt (ft)*0.3048`. `nose` is the direction
    that a game craft was built facing, which its log does not record.
    """
    log = open_log(source, columns, nose)
    return log if log is source else replace(log, channels=dict(log.channels))


def open_log(
    source: LogSource,
    columns: ColumnMap = (),
    nose: str | None = None,
    names: Collection[str] = UNITS,
) -> Log:
    """Like `read_log`, but a long log stays in a temporary file, and is loaded by the channel.

    Channels that are not in `names` may be left unread.
    """
    if isinstance(source, Log):
        return source
    path, notes = Path(source), []
    try:
        is_recording_file = is_recording(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if is_recording_file:
        channels, get_line_number, is_simulated = ColumnStore[str](), None, True
        channels.extend(Recording(path).iterate_channels(names=["time_s", *names]))
    else:
        channels, get_line_number, is_simulated = read_csv(path, columns, nose, names, notes)
    with prefix_errors(path):
        _normalize_channels(channels, get_line_number, is_simulated, notes)
        if len(channels) < 2 and names is UNITS:
            raise InputError("has no channel but time; name its columns, as --map altitude_m=Alt")
    return Log(path.name, channels, path, notes)


def open_logs(
    sources: Iterable[LogSource],
    columns: ColumnMap = (),
    nose: str | None = None,
    names: Collection[str] = UNITS,
) -> list[Log]:
    """Open each of `sources` as `open_log` does. Logs with equal file names are named by path."""
    columns = columns if isinstance(columns, Mapping) else list(columns)
    logs = [open_log(source, columns, nose, names) for source in sources]
    file_names = [log.name for log in logs]
    return [
        replace(log, name=str(log.path)) if log.path and file_names.count(log.name) > 1 else log
        for log in logs
    ]


def _normalize_channels(
    channels: ColumnStore[str],
    get_line_number: Callable[[int], int] | None,
    is_simulated: bool,
    notes: list[str],
) -> None:
    """Put the rows in order of time, and delete the channels that have no sample."""
    times_s = channels.get("time_s", np.zeros(0))
    times_s[abs(times_s) >= MAX_MAGNITUDE] = np.nan
    rows, channels["time_s"] = sort_rows(times_s, get_line_number, is_simulated, notes)
    is_unchanged = np.array_equal(rows, np.arange(len(times_s)))
    for name in [name for name in channels if name != "time_s"]:
        values = channels[name][rows]
        if not (is_valid := abs(values) < MAX_MAGNITUDE).any():
            del channels[name]
        elif not (is_unchanged and is_valid.all()):
            channels[name] = np.where(is_valid, values, np.nan)
    if "north_m" in channels and "east_m" in channels and "distance_m" not in channels:
        distances_m = np.hypot(channels["north_m"], channels["east_m"])
        if not np.isnan(distances_m).all():
            channels["distance_m"] = distances_m
