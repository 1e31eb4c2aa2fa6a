"""Reduces a long series to the samples that are visible in a plot."""

from collections.abc import Sequence

import numpy as np

from ...engine.ecs.fields import Floats


def select_extremes(series: Sequence[Floats], bucket_count: int) -> np.ndarray:
    """Return rising row indices: the ends of each bucket of rows, and each series' extremes in it.

    A line through them has every peak of the original. Short series keep every row.
    """
    row_count = len(series[0])
    bucket_size = -(-row_count // bucket_count)
    if bucket_size <= 4:
        return np.arange(row_count)
    starts = np.arange(0, row_count, bucket_size)
    indices = [starts, starts + bucket_size - 1]
    for values in series:
        padded = np.pad(values, (0, -row_count % bucket_size), constant_values=np.nan)
        buckets = padded.reshape(-1, bucket_size)
        missing = np.isnan(buckets)
        indices.append(starts + np.where(missing, np.inf, buckets).argmin(axis=1))
        indices.append(starts + np.where(missing, -np.inf, buckets).argmax(axis=1))
    return np.unique(np.clip(indices, 0, row_count - 1))
