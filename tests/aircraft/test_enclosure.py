"""Balloons found from runs of cells, compared with a flood fill of individual cells."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

from trimtab.aircraft.blocks.enclosure import Enclosure

HORIZONTAL = [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)]
UP, DOWN, SIZE = (0, 1, 0), (0, -1, 0), 6


def find_reachable_cells(start, directions, allowed):
    visited, pending = set(), [start]
    while pending:
        if (cell := pending.pop()) in allowed and cell not in visited:
            visited.add(cell)
            pending += [
                tuple(a + b for a, b in zip(cell, direction, strict=True))
                for direction in directions
            ]
    return visited


@pytest.mark.parametrize("seed", range(20))
def test_enclosed_air_matches_flood_fill(seed):
    kinds = np.random.default_rng(seed).choice(3, (SIZE,) * 3, p=(0.27, 0.68, 0.05))
    cells = np.argwhere(kinds)
    airtight = kinds[kinds > 0] == 1
    enclosure = Enclosure(cells, airtight, np.ones(len(cells), bool))
    free = set(product(range(-1, SIZE + 1), repeat=3)) - set(map(tuple, cells[airtight].tolist()))
    enclosed = free - find_reachable_cells((-1, SIZE, -1), [*HORIZONTAL, DOWN], free)
    assert enclosed
    for x, y, z in np.argwhere(kinds[:, :-1] != 1).tolist():
        if kinds[x, y + 1, z] == 1:
            label = enclosure.find_balloon_above((x, y, z), 80)
            assert (label is not None) == ((x, y, z) in enclosed)
            air = [
                c
                for c in find_reachable_cells((x, y, z), [*HORIZONTAL, UP, DOWN], enclosed)
                if not kinds[c]
            ]
            if air:
                count, mean, covariance = enclosure.measure_air(label)
                assert (count, mean) == (len(air), approx(np.mean(air, axis=0)))
                assert covariance == approx(np.cov(np.transpose(air), bias=True), abs=1e-9)
