"""Orders a log's rows, and makes their times strictly increasing."""

from collections.abc import Callable

import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError


def sort_rows(
    times_s: Floats,
    get_line_number: Callable[[int], int] | None,
    is_simulated: bool,
    notes: list[str],
) -> tuple[np.ndarray, Floats]:
    """Return the indices of the rows that have a time, oldest first, and their times.

    Rows that share a time were logged by a coarse clock, and are spread over its tick. In a
    simulator's log they are one instant before and after an edit, and the last counts.
    """
    if not len(rows := np.flatnonzero(np.isfinite(times_s))):
        raise InputError("has no times")
    steps_s = np.diff(times_s[rows])
    if (steps_s <= 0).all() and steps_s.any():  # newest first
        rows, steps_s = rows[::-1], -steps_s[::-1]
    if (steps_s < 0).any():
        row = int(rows[np.argmax(steps_s < 0) + 1])
        location = f"line {get_line_number(row)}: " if get_line_number else ""
        raise InputError(
            f"{location}time goes back to {times_s[row]:g} s; keep one flight, in order"
        )
    times_s, repeat_count = times_s[rows], np.count_nonzero(steps_s == 0)
    # A spreadsheet may have rounded a simulator's times too.
    if get_line_number and repeat_count > (len(rows) / 4 if is_simulated else 0):
        if repeat_count == len(steps_s):
            raise InputError(f"all {len(rows):,} rows have the same time; check that column")
        times_s = _interpolate_repeated_times(times_s)
        notes.append(f"{repeat_count:,} rows repeat a time, and are spread evenly over its tick")
    is_last = np.append(np.diff(times_s) > 0, True)
    return rows[is_last], times_s[is_last]


def _interpolate_repeated_times(times_s: Floats) -> Floats:
    """Spread rows with equal times evenly over their clock tick.

    The first or last tick of a contiguous run may be partial, so it uses the median sample rate.
    """
    ticks_s, starts, counts = np.unique(times_s, return_index=True, return_counts=True)
    steps_s = np.diff(ticks_s)
    resolution_s = np.quantile(steps_s, 0.5, method="lower")
    is_gap = steps_s > 1.5 * resolution_s
    is_first, is_last = np.append(True, is_gap), np.append(is_gap, True)
    inner_counts = counts[~(is_first | is_last)]
    typical_count = np.median(inner_counts) if len(inner_counts) else counts.max()
    slot_counts = np.where(is_first | is_last, np.maximum(counts, typical_count), counts)
    intervals_s = np.minimum(np.append(steps_s, np.inf), resolution_s) / slot_counts
    first_slots = np.where(is_first & ~is_last, slot_counts - counts, 0)
    slots = np.arange(len(times_s)) + np.repeat(first_slots - starts, counts)
    return times_s + slots * np.repeat(intervals_s, counts)
