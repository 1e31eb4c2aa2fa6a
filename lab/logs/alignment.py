"""Estimates the time offset between two logs by cross-correlation."""

import numpy as np

from ...components.inputs import CONTROLS
from ...engine.ecs.fields import Floats
from .log import Log
from .sampling import compute_default_tolerance, interpolate_channel

_ALIGNMENT_CHANNELS = (
    *CONTROLS,
    "altitude_m",
    "climb_mps",
    "airspeed_mps",
    "pitch_deg",
    "roll_deg",
)
_MAX_POINTS = 2**17


def find_time_offset(first: Log, second: Log) -> float:
    """Return the seconds to add to the times of `second` to align it with `first`.

    The default is 0, or the offset that aligns their starts if they barely overlap. Another offset
    is chosen only if its mismatch is four times lower, so that a real difference, such as a slower
    climb, is not hidden by a shift.
    """
    durations_s = [float(np.ptp(log.time_s)) for log in (first, second)]
    start_offset_s = float(first.time_s[0] - second.time_s[0])
    overlap_s = min(first.time_s[-1], second.time_s[-1]) - max(first.time_s[0], second.time_s[0])
    default_offset_s = 0.0 if overlap_s >= min(durations_s) / 2 else start_offset_s

    def has_variation(log: Log, name: str) -> bool:
        return bool(np.nanstd(log.channels[name]) > 0.05 * compute_default_tolerance(first, name))

    common_names = (
        name for name in _ALIGNMENT_CHANNELS if name in first.channels and name in second.channels
    )
    names = [
        name for name in common_names if has_variation(first, name) and has_variation(second, name)
    ]
    if not names or not min(durations_s):
        return default_offset_s
    step_s = min(first.interval_s, second.interval_s)
    step_s = max(step_s, max(durations_s) / _MAX_POINTS)
    # The controls drive every other channel, so they give the more reliable offset.
    lags, mismatch = _compute_mismatches(
        first, second, [n for n in names if n in CONTROLS] or names, step_s
    )
    offsets_s = start_offset_s + lags * step_s
    best_index = int(np.argmin(mismatch))
    default_index = int(np.argmin(abs(offsets_s - default_offset_s)))
    if not mismatch[best_index] + 1e-6 < mismatch[default_index] / 4 or mismatch[best_index] > 0.5:
        return default_offset_s
    lag_fraction = 0.0
    if (
        0 < best_index < len(lags) - 1
        and 1e-9 < mismatch[best_index] <= mismatch[best_index - 1 : best_index + 2].max() < np.inf
    ):
        # Refine to the vertex of the parabola through the minimum and its neighbours.
        left, middle, right = mismatch[best_index - 1 : best_index + 2]
        lag_fraction = (left - right) / (2 * (left - 2 * middle + right) + 1e-300)
    return round(float(offsets_s[best_index] + lag_fraction * step_s), 6)


def _compute_mismatches(
    first: Log, second: Log, names: list[str], step_s: float
) -> tuple[Floats, Floats]:
    """Return each lag, in steps of `step_s`, and its mismatch.

    The mismatch is the squared difference of the overlapping samples, divided by their variance.
    """
    grids = [
        log.time_s[0] + step_s * np.arange(int(np.ptp(log.time_s) / step_s + 1.001))
        for log in (first, second)
    ]
    lag_count = len(grids[0]) + len(grids[1]) - 1
    fft_size = 1 << lag_count.bit_length()

    def compute_correlation(x: Floats, y: Floats) -> Floats:
        return np.fft.irfft(np.fft.rfft(x, fft_size) * np.fft.rfft(y[::-1], fft_size), fft_size)[
            :lag_count
        ]

    squared_error = np.zeros(lag_count)
    variance_sum = np.zeros(lag_count)
    overlap = np.zeros(lag_count)
    for name in names:
        mean, scale = np.nanmean(first.channels[name]), np.nanstd(first.channels[name])
        x, y = (
            (interpolate_channel(log, name, grid) - mean) / scale
            for log, grid in zip((first, second), grids, strict=True)
        )
        has_x, has_y = np.isfinite(x) * 1.0, np.isfinite(y) * 1.0
        x, y = np.nan_to_num(x), np.nan_to_num(y)
        sample_count = compute_correlation(has_x, has_y).round()
        square_sum = compute_correlation(x * x, has_y) + compute_correlation(has_x, y * y)
        squared_error += square_sum - 2 * compute_correlation(x, y)
        variance_sum += square_sum - (
            compute_correlation(x, has_y) ** 2 + compute_correlation(has_x, y) ** 2
        ) / sample_count.clip(1)
        overlap += sample_count
    # Exclude short overlaps, and constant segments, which would match perfectly.
    is_informative = (overlap >= overlap.max() / 2) & (variance_sum > 0.05 * overlap)
    lags = np.arange(1 - len(grids[1]), len(grids[0]), dtype=np.float64)
    return lags, np.where(is_informative, squared_error.clip(0) / variance_sum.clip(1e-12), np.inf)
