"""Reduces many noisy readings to a short table."""

import numpy as np
lazy from scipy.optimize import isotonic_regression

from ...engine.ecs.fields import Floats

MAX_STEPS = 96  # a file's table holds 100 rows, and four may have to be added at its ends


def aggregate_readings(abscissa: Floats, *readings: Floats) -> Floats:
    """Return the distinct values of `abscissa` in increasing order, and each of `readings` there.

    Repeated values give their median, which excludes the transient at the start of a step. With
    MAX_STEPS distinct values or more, the readings are averaged in bins of equal width.
    """
    order = np.argsort(abscissa, kind="stable")
    rows = np.column_stack([abscissa, *readings])[order]
    if len(starts := np.flatnonzero(np.diff(rows[:, 0])) + 1) < MAX_STEPS:
        return np.array([np.median(step, axis=0) for step in np.split(rows, starts)]).T
    bin_indices = np.round((rows[:, 0] - rows[0, 0]) / np.ptp(abscissa) * (MAX_STEPS - 1))
    return np.array(
        [
            bin_rows.mean(axis=0)
            for bin_rows in np.split(rows, np.flatnonzero(np.diff(bin_indices)) + 1)
        ]
    ).T


def fit_monotonic(values: Floats) -> Floats:
    """Return the non-decreasing sequence that is nearest to `values` by least squares."""
    return isotonic_regression(values).x
