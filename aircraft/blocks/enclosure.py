"""Finds enclosed air: the cells with no horizontal or upward path to the outside.

A balloon's volume grows faster than its surface, so the search works on runs of cells along Z, each
between two airtight blocks, and never on individual cells.
"""

from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and only airships need it
lazy from scipy.sparse.csgraph import breadth_first_order, connected_components

from ...engine.errors import InputError

MAX_SPAN_M = 1 << 20


class Enclosure:
    """The balloons formed by the blocks at `cells`, each identified by an integer label."""

    def __init__(self, cells: Any, is_airtight: Any, is_solid: Any) -> None:
        self._min_cell = cells.min(axis=0) - 1
        self._size = cells.max(axis=0) + 2 - self._min_cell
        if self._size.max() > MAX_SPAN_M:
            raise InputError(f"blocks: a craft with a burner may span at most {MAX_SPAN_M:,} m")
        airtight_keys = np.sort(self._to_row_keys(cells[is_airtight]))
        rows = airtight_keys // self._size[2]
        (gaps,) = np.nonzero((rows[1:] == rows[:-1]) & (np.diff(airtight_keys) > 1))
        self._run_starts, self._run_ends = airtight_keys[gaps] + 1, airtight_keys[gaps + 1] - 1
        self._labels = self._label_runs(airtight_keys)
        self._permeable_cells = cells[~is_airtight]
        self._permeable_labels = self._labels[self._find_runs(self._permeable_cells)]
        columns = self._to_column_keys(cells[is_solid])
        order = np.argsort(columns)
        self._solid_keys, self._is_solid_airtight = columns[order], is_airtight[is_solid][order]

    def find_balloon_above(self, cell: tuple[int, ...], max_distance: int) -> int | None:
        """Return the label of the balloon that a burner at `cell` fills, or None."""
        key = self._to_column_keys(np.array(cell))
        roof_index = np.searchsorted(self._solid_keys, key, "right")
        if roof_index == len(self._solid_keys) or not self._is_solid_airtight[roof_index]:
            return None
        rise = self._solid_keys[roof_index] - key
        if rise > min(max_distance, self._min_cell[1] + self._size[1] - 1 - cell[1]):
            return None
        label = int(self._labels[self._find_runs(np.add([cell], (0, rise - 1, 0)))[0]])
        return label if label >= 0 else None

    def measure_air(self, label: int) -> tuple[int, Any, Any] | None:
        """Return the count, mean and covariance of a balloon's air cells, or None if it
        has none.
        """
        mask = self._labels[:-1] == label
        lengths = self._run_ends[mask] - self._run_starts[mask] + 1
        midpoints = np.column_stack(np.unravel_index(self._run_starts[mask], self._size)).astype(
            float
        )
        midpoints[:, 2] += (lengths - 1) / 2
        occupied_cells = self._permeable_cells[self._permeable_labels == label] - self._min_cell
        positions = np.concatenate([midpoints, occupied_cells])
        weights = np.concatenate([lengths, np.full(len(occupied_cells), -1)])
        if not (count := int(weights.sum())):
            return None
        mean, covariance = compute_moments(positions, weights)
        covariance[2, 2] += (lengths * (lengths**2.0 - 1)).sum() / 12 / count
        return count, mean + self._min_cell, covariance

    def _to_row_keys(self, cells: Any) -> Any:
        return (cells - self._min_cell) @ [self._size[1] * self._size[2], self._size[2], 1]

    def _to_column_keys(self, cells: Any) -> Any:
        """Return sort keys that are consecutive along +Y."""
        return (cells - self._min_cell) @ [self._size[1] * self._size[2], 1, self._size[1]]

    def _find_runs(self, cells: Any) -> Any:
        """Return the index of the run that contains each cell, or the run count if none does."""
        keys, count = self._to_row_keys(cells), len(self._run_starts)
        runs = np.searchsorted(self._run_ends, keys)
        return np.where(np.append(self._run_starts, -1)[runs] <= keys, runs, count)

    def _label_runs(self, airtight_keys: Any) -> Any:
        """Return each run's balloon label, or -1 if it leaks, followed by -1 for the outside."""
        count, depth = len(self._run_starts), self._size[2]
        runs, padded_keys, edges = np.arange(count), np.concatenate([[-1], airtight_keys, [-1]]), []
        for shift in (self._size[1] * depth, -self._size[1] * depth, depth):
            first, last = self._run_starts + shift, self._run_ends + shift
            before = padded_keys[np.searchsorted(airtight_keys, first, "right")]
            after = padded_keys[np.searchsorted(airtight_keys, last) + 1]
            (leaking_runs,) = np.nonzero(
                (before // depth != first // depth) | (after // depth != first // depth)
            )
            start = np.searchsorted(self._run_ends, first)
            neighbour_counts = np.searchsorted(self._run_starts, last, "right") - start
            neighbours = np.arange(neighbour_counts.sum()) + np.repeat(
                start - neighbour_counts.cumsum() + neighbour_counts, neighbour_counts
            )
            edges += [
                (leaking_runs, np.full(len(leaking_runs), count)),
                (np.repeat(runs, neighbour_counts), neighbours),
            ]
        sources, targets = map(np.concatenate, zip(*edges, strict=True))

        def make_reverse_graph(edge_mask: Any) -> Any:
            ends = targets[edge_mask], sources[edge_mask]
            return csr_array((np.ones(len(ends[0]), bool), ends), (count + 1, count + 1))

        is_enclosed = np.ones(count + 1, bool)
        is_enclosed[breadth_first_order(make_reverse_graph(slice(None)), count)[0]] = False
        return np.where(
            is_enclosed,
            connected_components(make_reverse_graph(is_enclosed[sources]), directed=False)[1],
            -1,
        )


def compute_moments(cells: Any, weights: Any) -> tuple[Any, Any]:
    """Return the weighted mean and covariance of `cells`."""
    mean = weights @ cells / weights.sum()
    deviations = cells - mean
    return mean, (deviations.T * weights) @ deviations / weights.sum()
