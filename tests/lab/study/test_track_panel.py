"""The track panel's labels stay legible on long flights."""

from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

from trimtab.lab.logs.log import Log
from trimtab.lab.logs.plots import _draw_track


@pytest.mark.parametrize("distance_m", [7e3, 7e4, 1e5, 4e5, 7e5])
def test_east_tick_labels_do_not_overlap(distance_m):
    north_m = np.array([0, distance_m])
    log = Log("log", {"time_s": np.arange(2.0), "north_m": north_m, "east_m": np.zeros(2)})
    figure = Figure((4.3, 2.4), layout="constrained")
    axes = figure.add_subplot()
    _draw_track(axes, [log])
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) >= 3
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
