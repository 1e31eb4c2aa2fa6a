"""Expands a file's boxes of blocks into individual cells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...engine.errors import prefix_errors
from ...game.catalog import Block, Catalog
from .format import Entry

AIR_IDS = ("minecraft:air", "minecraft:cave_air", "minecraft:void_air")


@dataclass(frozen=True)
class Layout:
    """The occupied cells of a block craft, each with the entry that fills it."""

    entries: list[Entry]
    blocks: list[Block]  # one for each entry
    cells: NDArray[np.int64]  # (n, 3), in the order that they were placed
    entry_indices: NDArray[np.intp]  # the entry that each cell comes from

    def broadcast_to_cells(self, values: list[Any]) -> Any:
        """Return an array with a value per cell, from `values`, which has one per entry."""
        return np.array(values)[self.entry_indices]


def build_layout(entries: list[Entry], catalog: Catalog) -> Layout:
    """Expand `entries` into cells. A later block replaces an earlier one, and air clears a cell."""
    blocks, block_cache = [], dict[str, Block]()
    for entry_index, entry in enumerate(entries):
        if (block := block_cache.get(entry.block)) is None:
            with prefix_errors(f"blocks[{entry_index}]"):
                block = block_cache[entry.block] = catalog.get_block(entry.block)
        if entry.idle:
            block = replace(block, role="", stress_impact=None, stress_capacity=None)
        blocks.append(block)
    corners = np.array([(*entry.at, *(entry.to or entry.at)) for entry in entries]).reshape(
        -1, 2, 3
    )
    min_cells, sizes = corners.min(axis=1), np.ptp(corners, axis=1) + 1
    counts = sizes.prod(axis=1)
    entry_indices = np.repeat(np.arange(len(entries)), counts)
    offsets = np.arange(len(entry_indices)) - (counts.cumsum() - counts)[entry_indices]
    _, height, depth = sizes[entry_indices].T
    cells = min_cells[entry_indices] + np.stack(
        [offsets // (height * depth), offsets // depth % height, offsets % depth], axis=1
    )

    order = np.lexsort(cells.T)  # stable, so the last of each run was placed last
    is_last = np.append((cells[order[1:]] != cells[order[:-1]]).any(axis=1), True)
    retained = np.sort(order[is_last])
    retained = retained[
        np.array([block.id not in AIR_IDS for block in blocks])[entry_indices[retained]]
    ]
    return Layout(entries, blocks, cells[retained], entry_indices[retained])
