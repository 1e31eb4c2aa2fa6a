"""The telemetry log of an EdgeTX or OpenTX transmitter, converted to channels.

Attitude is omitted, since its signs differ between flight controllers.
"""

import re
from collections.abc import Iterator

import numpy as np

from ...engine.ecs.fields import Floats
from ...fileio.csv_reader import Table
from ...fileio.csv_values import parse_number
from ...fileio.headings import find_columns
from ...fileio.units import CHARGE, CURRENT, LENGTH, SPEED, VOLTAGE

SIGNATURE_KEYS = {"date", "time", "txbatv"}  # headings, in lower case and without punctuation
FULL_STICK = 1024
EARTH_RADIUS_M = 6_371_000.0
# Each sensor's channel and quantity.
_SENSORS = {
    "Alt": ("altitude_m", LENGTH),
    "VSpd": ("climb_mps", SPEED),
    "ASpd": ("airspeed_mps", SPEED),
    "GSpd": ("ground_speed_mps", SPEED),
    "Curr": ("battery_current_a", CURRENT),
    "Capa": ("battery_used_mah", CHARGE),
    "RxBt": ("battery_voltage_v", VOLTAGE),
    "VFAS": ("battery_voltage_v", VOLTAGE),
}
# Each stick's control, as a scale and an offset. The radio counts forward as positive.
_STICKS = {
    "Thr": ("throttle", 0.5, 0.5),
    "Ele": ("pitch", -1.0, 0.0),
    "Ail": ("roll", 1.0, 0.0),
    "Rud": ("yaw", 1.0, 0.0),
}
_LINK_PATTERNS = ("rqly", "rssi", "1rss")  # which read 0 only with no link
_VOLTAGE_PATTERN = "rxbt|vfas"
_TRANSMITTER_PATTERN = r"tx ?bat|ch ?\d+"  # these have units, but are not telemetry
# A value cannot fall to zero and come back faster than this, in SI units a second.
_MAX_RATES = {"altitude_m": 40.0, "airspeed_mps": 20.0, "ground_speed_mps": 20.0}


def find_channels(table: Table) -> set[str]:
    """Return the channels that the radio's sensors and sticks in `table` give."""
    sensors = {_SENSORS[sensor][0] for sensor, _ in _find_sensors(table)}
    return sensors | {_STICKS[stick][0] for stick, _ in _find_sticks(table)}


def find_numeric_columns(table: Table) -> list[int]:
    """Return the columns of numbers that `RadioLog` reads."""
    columns = [column for _, columns in _find_sensors(table) for column in columns]
    columns += [column for _, column in _find_sticks(table)]
    return (
        columns
        + find_columns(table.headings, *_LINK_PATTERNS)
        + find_columns(table.headings, _VOLTAGE_PATTERN)
    )


class RadioLog:
    """EdgeTX logs 0 for every sensor while the link is lost, and for one that stops reporting.

    OpenTX repeats the last values instead. Here both become missing samples.
    """

    def __init__(self, table: Table, times_s: Floats) -> None:
        self._table, self._times_s = table, times_s
        self._no_battery = self._find_zeros(_VOLTAGE_PATTERN)
        self._no_link = self._find_zeros(*_LINK_PATTERNS)
        if table.find_column(*_LINK_PATTERNS) is None:
            self._no_link = self._no_battery

    def read_channels(self, mapped: set[str], notes: list[str]) -> Iterator[tuple[str, Floats]]:
        """Yield the name and values of each channel that is not in `mapped`."""
        position = self._read_position()
        yield from position.items()
        for sensor, columns in _find_sensors(self._table):
            channel, quantity = _SENSORS[sensor]
            if channel in mapped:
                continue
            if len(columns) > 1:
                notes.append(
                    f"it has more than one {sensor}; choose, as --map {channel}={sensor}#1"
                )
            elif not self._table.get_unit(columns[0], quantity):
                notes.append(f"its {sensor} has no unit; give --map {channel}={sensor}*SCALE")
            else:
                values = self._table.read_quantity(columns[0], quantity)
                if channel == "ground_speed_mps" and position:
                    values[np.isnan(position["north_m"]) & (values == 0)] = np.nan  # no fix
                yield channel, self.mask_losses(columns[0], values, channel)
        for stick, column in (sticks := _find_sticks(self._table)):
            control, scale, offset = _STICKS[stick]
            yield control, self._table.read_column(column) / FULL_STICK * scale + offset
        if sticks:
            notes.append("its controls are the sticks, before the radio's trims, rates and mixes")
        if lost_count := self._no_link.sum():
            notes.append(f"telemetry is lost in {lost_count:,} of its rows")

    def mask_losses(self, column: int, values: Floats, channel: str) -> Floats:
        """Return `values`, which `column` gives for `channel`, with NaN where they were lost."""
        heading = self._table.headings[column]
        if not heading.unit or re.fullmatch(_TRANSMITTER_PATTERN, heading.name):
            return values
        is_zero, is_lost = self._table.read_column(column) == 0, self._no_link.copy()
        if channel.startswith("battery"):
            is_lost |= is_zero & self._no_battery
        if channel == "battery_voltage_v":
            is_lost |= is_zero
        elif channel == "battery_used_mah":  # a counter does not fall to zero and resume
            is_lost |= _find_abrupt_zeros(np.where(is_lost, np.nan, values), is_zero, 0.0)
        elif channel in _MAX_RATES:
            max_steps = _MAX_RATES[channel] * np.fmax(abs(np.diff(self._times_s)), 0.25)
            is_lost |= _find_abrupt_zeros(np.where(is_lost, np.nan, values), is_zero, max_steps)
        return np.where(is_lost, np.nan, values)

    def _find_zeros(self, *patterns: str) -> np.ndarray:
        """Return a mask of rows where all matching columns are 0, ignoring all-zero columns."""
        columns = map(self._table.read_column, find_columns(self._table.headings, *patterns))
        zeros = [values == 0 for values in columns if np.nan_to_num(values).any()]
        return np.all(zeros, axis=0) if zeros else np.zeros(len(self._times_s), bool)

    def _read_position(self) -> dict[str, Floats]:
        """Return `north_m` and `east_m` from the first fix. Earlier GPS cells are blank or zero."""
        if (column := self._table.find_column("gps")) is None:
            return {}
        angles_rad = np.radians(self._table.parse_cells([column], _parse_coordinates).T)
        has_fix = np.isfinite(angles_rad).all(axis=0) & angles_rad.any(axis=0) & ~self._no_link
        origin_rad = angles_rad[:, has_fix.argmax(), None]
        offsets_rad = (angles_rad - origin_rad + np.pi) % (2 * np.pi) - np.pi
        north_m, east_m = np.where(has_fix, offsets_rad, np.nan) * EARTH_RADIUS_M
        return {"north_m": north_m, "east_m": east_m * np.cos(origin_rad[0])}


def _find_sensors(table: Table) -> Iterator[tuple[str, list[int]]]:
    for sensor in _SENSORS:
        # RxBt is the receiver's supply, except from a flight controller over CRSF.
        if sensor == "RxBt" and table.find_column("capa") is None:
            continue
        if columns := find_columns(table.headings, " ?".join(sensor.lower())):
            yield sensor, columns


def _find_sticks(table: Table) -> list[tuple[str, int]]:
    return [
        (name, column)
        for name in _STICKS
        if (column := table.find_column(name.lower())) is not None
    ]


def _parse_coordinates(cell: str) -> list[float]:
    """Return the latitude and longitude, which share a cell."""
    return [parse_number(text, ".", "") for text in [*cell.split(), "", ""][:2]]


def _find_abrupt_zeros(
    values: Floats, is_zero: np.ndarray, max_steps: Floats | float
) -> np.ndarray:
    """Return a mask of the runs of zeros that are entered and left by more than `max_steps`."""
    is_abrupt = np.pad(abs(np.diff(values)) > max_steps, 1, constant_values=(False, True))
    edges = np.flatnonzero(np.diff(np.pad(is_zero, 1)))
    starts, ends = edges[::2], edges[1::2]
    is_lost = is_abrupt[starts] & is_abrupt[ends]
    changes = np.zeros(len(values) + 1, int)
    changes[starts[is_lost]], changes[ends[is_lost]] = 1, -1
    return np.cumsum(changes)[:-1] > 0
