"""Merges identical blocks into boxes, so that a craft's file is short enough to read."""

from typing import Any

import numpy as np


def merge_into_boxes(cells: Any, kinds: Any) -> tuple[Any, Any, Any]:
    """Merge adjacent `cells` of equal `kinds`.

    Return each box's minimum cell, maximum cell and kind.
    """
    min_cells, max_cells = cells, cells
    spans = np.ptp(cells, axis=0) if len(cells) else ()
    for axis in np.argsort(spans)[::-1].tolist():
        other_axes = [other for other in range(3) if other != axis]
        merge_keys = np.column_stack([min_cells[:, other_axes], max_cells[:, other_axes], kinds])
        order = np.lexsort([min_cells[:, axis], *merge_keys.T])
        min_cells, max_cells, kinds, merge_keys = (
            min_cells[order],
            max_cells[order],
            kinds[order],
            merge_keys[order],
        )
        is_boundary = (merge_keys[1:] != merge_keys[:-1]).any(axis=1) | (
            min_cells[1:, axis] != max_cells[:-1, axis] + 1
        )
        is_first, is_last = np.append(True, is_boundary), np.append(is_boundary, True)
        min_cells, max_cells, kinds = min_cells[is_first], max_cells[is_last], kinds[is_first]
    return min_cells, max_cells, kinds
