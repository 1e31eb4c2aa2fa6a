"""Computes the error between two flights, and the time at which they diverge."""

import math
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...engine.errors import InputError, make_unknown_name_error
from ...fileio.files import Source
from ...sim.validation import validate_number
from ..figures import check_plot_path
from .alignment import find_time_offset
from .log import UNITS, ColumnMap, Log, LogSource, open_logs, parse_names
from .plots import plot as plot_logs
from .sampling import compute_default_tolerance, interpolate_channel, wrap_difference

MIN_DIVERGENCE_DURATION_S = 0.5  # so that a single outlier is not a divergence


@dataclass(frozen=True)
class Difference:
    """Statistics of one channel in the second flight minus the first, over common samples.

    `parts_s` is the time at which the error first stays outside `tolerance`, if it does.
    """

    samples: int
    mean: float
    rms: float
    largest: float
    largest_s: float
    tolerance: float
    parts_s: float | None


@dataclass(frozen=True)
class Comparison:
    """The differences between two flights, from `from_s` to `to_s` on the first's clock."""

    offset_s: float  # added to the second flight's times, to put them on the first's clock
    from_s: float
    to_s: float
    channels: dict[str, Difference]
    parts_s: float | None
    parts_in: str | None  # the first channel to diverge
    notes: list[str]


def compare(
    first: LogSource,
    second: LogSource,
    channels: Iterable[str] = (),
    *,
    columns: ColumnMap = (),
    nose: str | None = None,
    offset_s: float | None = None,
    tolerances: Mapping[str, float] | None = None,
    plot: Source | None = None,
) -> Comparison:
    """Compare `channels`, by default all that `first` and `second` have in common.

    `offset_s` is added to the times of `second`, and is estimated if None. `tolerances` overrides
    the divergence threshold by channel. `plot` is the path for an overlay of both.
    """
    check_plot_path(plot)
    first_log, second_log = open_logs([first, second], columns, nose)
    common_names = [
        name for name in first_log.channels if name in second_log.channels and name != "time_s"
    ]
    requested_names = validate_channel_names(channels, common_names, "in both flights")
    tolerance_by_name = {
        name.strip().lower(): validate_number(name, value, 0)
        for name, value in (tolerances or {}).items()
    }
    validate_channel_names(tolerance_by_name, common_names, "in both flights")
    offset_s = (
        find_time_offset(first_log, second_log)
        if offset_s is None
        else validate_number("offset", offset_s, -1e12, 1e12)
    )
    second_log = replace(
        second_log, channels=ChainMap({"time_s": second_log.time_s + offset_s}, second_log.channels)
    )
    differences = {
        name: compute_difference(first_log, second_log, name, tolerance_by_name.get(name))
        for name in requested_names or common_names
    }
    if not (
        differences := {name: difference for name, difference in differences.items() if difference}
    ):
        raise InputError(
            f"{first_log.name} and {second_log.name} have no channel with simultaneous samples; "
            "check --map and --offset"
        )
    divergence_times_s = {
        name: difference.parts_s
        for name, difference in differences.items()
        if difference.parts_s is not None
    }
    diverging_channel = min(divergence_times_s, key=divergence_times_s.__getitem__, default=None)
    if plot:
        marks_s = (
            {f"they part, in {diverging_channel}": divergence_times_s[diverging_channel]}
            if diverging_channel
            else {}
        )
        plot_logs(
            [first_log, second_log],
            plot,
            requested_names or choose_overlay_panels(differences),
            marks_s=marks_s,
        )
    span_s = (
        float(max(first_log.time_s[0], second_log.time_s[0])),
        float(min(first_log.time_s[-1], second_log.time_s[-1])),
    )
    notes = [f"{log.name}: {note}" for log in (first_log, second_log) for note in log.notes]
    return Comparison(
        offset_s,
        *span_s,
        differences,
        divergence_times_s.get(diverging_channel or ""),
        diverging_channel,
        notes,
    )


def validate_channel_names(requested: Iterable[str], available: list[str], scope: str) -> list[str]:
    """Return the names in `requested`. Raise InputError for one that is not in `available`.

    `scope` completes the message "NAME is not ...".
    """
    for name in (names := parse_names(requested)):
        if name not in UNITS:
            raise make_unknown_name_error("channel", name, UNITS)
        if name not in available:
            raise InputError(f"{name} is not {scope}; use one of: {', '.join(available)}")
    return names


def choose_overlay_panels(channels: Iterable[str]) -> list[str]:
    """Return the default panels for an overlay of flights that have `channels`."""
    names = list(channels)
    preferred = ["altitude_m", "airspeed_mps", "climb_mps", "pitch_deg", "roll_deg", "heading_deg"]
    preferred += ["throttle", "pitch", "thrust_n", "battery_voltage_v", "battery_current_a"]
    track = ["track"] * ("north_m" in names and "east_m" in names)
    return track + [name for name in preferred if name in names] or names


def compute_difference(
    first: Log, second: Log, name: str, tolerance: float | None = None
) -> Difference | None:
    """Return the statistics of channel `name`, or None if no samples overlap.

    Errors are evaluated at the times of the sparser log, which minimizes interpolation.
    """

    def compute_interval_s(log: Log) -> float:
        sample_times_s = log.time_s[np.isfinite(log.channels[name])]
        return float(np.median(np.diff(sample_times_s))) if len(sample_times_s) > 1 else math.inf

    times_s = (
        second if compute_interval_s(second) > 1.001 * compute_interval_s(first) else first
    ).time_s
    errors = wrap_difference(
        name, interpolate_channel(second, name, times_s) - interpolate_channel(first, name, times_s)
    )
    times_s, errors = times_s[np.isfinite(errors)], errors[np.isfinite(errors)]
    if not len(errors):
        return None
    if tolerance is None:
        tolerance = compute_default_tolerance(first, name)
    edges = np.flatnonzero(np.diff(np.pad(abs(errors) > tolerance + 1e-9, 1).astype(int)))
    starts, ends = edges[::2], edges[1::2] - 1
    is_sustained = (times_s[ends] - times_s[starts] >= MIN_DIVERGENCE_DURATION_S - 1e-9) | (
        ends - starts == len(errors) - 1
    )
    divergence_s = float(times_s[starts[is_sustained][0]]) if is_sustained.any() else None
    largest_index, rms = np.argmax(abs(errors)), math.sqrt(np.mean(errors**2))
    largest = float(errors[largest_index]), float(times_s[largest_index])
    return Difference(len(errors), float(errors.mean()), rms, *largest, tolerance, divergence_s)
