"""Interpolation of a log's channels, and default tolerances for comparing them."""

import numpy as np

from ...components.channels import Channels
from ...engine.ecs.fields import Floats
from .log import CIRCULAR_CHANNELS, MAX_GAP_INTERVALS, UNITS, Log

# By unit. Other channels use RELATIVE_TOLERANCE times their peak magnitude.
TOLERANCES = {"m": 1.0, "m/s": 1.0, "deg": 5.0, "deg/s": 15.0, "V": 0.2, "": 0.05}
RELATIVE_TOLERANCE = 0.1
_BOOLEAN_CHANNELS = {name for name, field in Channels.fields.items() if field.kind is bool}


def wrap_difference(name: str, difference: Floats) -> Floats:
    """Wrap `difference` to [-180, 180] degrees if the channel `name` is circular."""
    return (
        difference - 360 * np.round(difference / 360) if name in CIRCULAR_CHANNELS else difference
    )


def interpolate_channel(log: Log, name: str, times_s: Floats) -> Floats:
    """Return channel `name` at `times_s`, interpolated linearly; NaN across a missing sample."""
    log_times_s, values, interval_s = log.time_s, log.channels[name], log.interval_s
    next_rows = np.searchsorted(log_times_s, times_s).clip(0, len(log_times_s) - 1)
    previous_rows = (next_rows - 1).clip(0)
    gap_s = log_times_s[next_rows] - log_times_s[previous_rows]
    fraction = (times_s - log_times_s[previous_rows]) / np.where(gap_s > 0, gap_s, np.nan)
    weight = fraction.round() if name in _BOOLEAN_CHANNELS else fraction
    result = values[previous_rows] + weight * wrap_difference(
        name, values[next_rows] - values[previous_rows]
    )
    result[~((fraction >= 0) & (fraction <= 1) & (gap_s <= MAX_GAP_INTERVALS * interval_s))] = (
        np.nan
    )
    for rows in (previous_rows, next_rows):
        result = np.where(
            abs(log_times_s[rows] - times_s) <= 1e-4 * interval_s + 1e-9, values[rows], result
        )
    return result


def compute_default_tolerance(log: Log, name: str) -> float:
    """Return the error in channel `name` beyond which a flight has diverged from `log`."""
    peak = float(np.nanmax(abs(log.channels[name])))
    return TOLERANCES.get(UNITS[name], max(RELATIVE_TOLERANCE * peak, 0.01))
