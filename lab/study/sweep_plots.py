"""Plots a sweep's metrics as curves or heat maps."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.ecs.fields import Floats
from ..drawing import RED
from ..figures import COLOURS, format_label, open_styled_figure
from .axes import Design
from .batch import Status

MAX_PLOTTED_METRICS, MAX_PLOTTED_AXES = 6, 6
_MAX_CURVES, _MAX_TICKS, _MAX_VECTOR_POINTS = 4, 8, 300


def draw_sweep(
    path: Path,
    name: str,
    design: Design,
    statuses: Sequence[Status],
    values_by_metric: Mapping[str, Floats],
) -> None:
    """Plot the sweep `name` to `path`. `statuses` and each metric's values are in run order.

    A grid of two axes is a heat map or a few curves. Otherwise each axis has its own panel.
    """
    chart, metrics = _Chart(design, statuses), list(values_by_metric)[:MAX_PLOTTED_METRICS]
    keys = list(chart.columns)[:MAX_PLOTTED_AXES]
    has_two_axes = len(keys) == 2 and design.is_grid
    if has_two_axes or len(keys) == 1:
        row_count = 1 + (len(metrics) > 3)
        column_count = -(-len(metrics) // row_count)
    else:
        row_count, column_count = len(metrics), len(keys)
    counts = {"missed an expectation (○)": chart.missed.sum(), "failed (×)": chart.failed.sum()}
    title = [
        f"{design.run_count:,} runs",
        *(f"{run_count:,} {label}" for label, run_count in counts.items() if run_count),
    ]
    with open_styled_figure(path, max(4.4 * column_count, 6.4), 0.4 + 3.4 * row_count) as figure:
        figure.suptitle(f"{format_label(name)}: {', '.join(title)}")
        panels = iter(figure.subplots(row_count, column_count, squeeze=False).flat)
        for metric in metrics:
            values = np.where(chart.failed, np.nan, values_by_metric[metric])
            if has_two_axes:
                chart.draw_two_axes(next(panels), metric, values)
                continue
            for key in keys:
                axes, is_connected = next(panels), len(keys) == 1 and design.is_grid
                positions = chart.configure_x_axis(axes, key)
                chart.draw_curve(axes, positions, values, slice(None), COLOURS[0], is_connected)
                axes.set_ylabel(format_label(metric))
        for unused_axes in panels:
            unused_axes.remove()


class _Chart:
    def __init__(self, design: Design, statuses: Sequence[Status]) -> None:
        rows = [design.get_values(run) for run in range(design.run_count)]
        columns = dict(
            zip((axis.key for axis in design.axes), zip(*rows, strict=True), strict=True)
        )
        varied = {
            key: cells for key, cells in columns.items() if any(cell != cells[0] for cell in cells)
        }
        self.columns = varied or columns
        self._logarithmic_keys = {axis.key for axis in design.axes if axis.is_logarithmic}
        self.failed, self.missed = np.array(statuses) == "failed", np.array(statuses) == "missed"

    def configure_x_axis(self, axes: Any, key: str) -> np.ndarray:
        """Configure the x axis for `key`, and return each run's position on it."""
        axes.set_xlabel(format_label(key))
        if not self._is_numeric(key):
            labels, level_indices = self._compute_levels(key)
            _set_ticks(axes.xaxis, labels, rotation=20, ha="right")
            return level_indices
        if key in self._logarithmic_keys:
            axes.set_xscale("log", subs=[2, 5])
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("{x:g}")
        return np.array(self.columns[key], float)

    def draw_curve(
        self, axes: Any, positions: Any, values: Any, runs: Any, colour: str, is_connected: bool
    ) -> Any:
        """Plot `values` for `runs`, marking missed and failed runs, and return the line."""
        positions, values, failed, missed = (
            array[runs] for array in (positions, values, self.failed, self.missed)
        )
        order, is_dense = np.argsort(positions, kind="stable"), len(positions) > _MAX_VECTOR_POINTS
        style = {"c": colour, "ms": 2 if is_dense else 5, "rasterized": is_dense}
        line_format = "o-" if is_connected and positions.dtype == float else "o"
        (line,) = axes.plot(positions[order], values[order], line_format, **style)
        axes.plot(positions[missed], values[missed], "o", mfc="white", **style)
        marker_heights = np.full(failed.sum(), 0.03)
        axes.plot(
            positions[failed], marker_heights, "x", c=RED, transform=axes.get_xaxis_transform()
        )
        return line

    def draw_two_axes(self, axes: Any, metric: str, values: Any) -> None:
        """Plot a two-axis grid as curves, or as a heat map if it would need too many."""
        levels = {key: self._compute_levels(key) for key in self.columns}
        x_key, y_key = sorted(
            levels, key=lambda name: (not self._is_numeric(name), -len(levels[name][0]))
        )
        (x_labels, x), (y_labels, y) = levels[x_key], levels[y_key]
        if len(y_labels) <= _MAX_CURVES:
            positions = self.configure_x_axis(axes, x_key)
            lines = [
                self.draw_curve(axes, positions, values, y == index, COLOURS[index], True)
                for index in range(len(y_labels))
            ]
            axes.legend(lines, y_labels, title=format_label(y_key))
            axes.set_ylabel(format_label(metric))
            return
        grid = np.full((len(y_labels), len(x_labels)), np.nan)
        marker_size = min(6, 150 / len(x_labels))
        grid[y, x] = values
        axes.figure.colorbar(
            axes.imshow(grid, origin="lower", aspect="auto", interpolation="nearest")
        )
        axes.plot(x[self.failed], y[self.failed], "x", c=RED, ms=marker_size)
        axes.plot(
            x[self.missed],
            y[self.missed],
            "o",
            c="black",
            mfc="white",
            ms=marker_size,
            mew=marker_size / 8,
        )
        axes.set(xlabel=format_label(x_key), ylabel=format_label(y_key), title=format_label(metric))
        axes.grid(False)
        _set_ticks(axes.xaxis, x_labels)
        _set_ticks(axes.yaxis, y_labels)

    def _is_numeric(self, key: str) -> bool:
        return all(type(cell) in (int, float) for cell in self.columns[key])

    def _compute_levels(self, key: str) -> tuple[list[str], np.ndarray]:
        """Return the distinct values of `key` as labels, and each run's index into them."""
        cells = self.columns[key]
        if self._is_numeric(key):
            levels, level_indices = np.unique(np.array(cells, float), return_inverse=True)
            return [f"{level:.4g}" for level in levels], level_indices
        order = {text: index for index, text in enumerate(dict.fromkeys(map(str, cells)))}
        return [format_label(text) for text in order], np.array(
            [order[str(cell)] for cell in cells]
        )


def _set_ticks(axis: Any, labels: list[str], **style: Any) -> None:
    stride = -(-len(labels) // _MAX_TICKS)
    axis.set_ticks(range(0, len(labels), stride), labels[::stride], **style)
