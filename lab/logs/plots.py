"""Plots logs, with one panel for each kind of quantity and one colour for each flight."""

import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.lines import Line2D

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, make_unknown_name_error
from ...fileio.atomic_write import check_outputs
from ...fileio.files import Source
from ..figures import COLOURS, check_plot_path, format_label, open_styled_figure
from .decimation import select_extremes
from .log import (
    CIRCULAR_CHANNELS,
    MAX_GAP_INTERVALS,
    UNITS,
    ColumnMap,
    Log,
    LogSource,
    open_logs,
    parse_names,
)

MAX_FLIGHTS, MAX_PANELS = 21, 60
# Several buckets for each pixel. A track needs more, since it may cross the panel many times.
SERIES_BUCKETS, TRACK_BUCKETS = 2000, 20_000
PANELS = {
    "track": ("north_m", "east_m"),
    "height": ("altitude_m",),
    "speed": ("airspeed_mps", "ground_speed_mps"),
    "attitude": ("pitch_deg", "roll_deg"),
    "heading": ("heading_deg",),
    "controls": ("throttle", "pitch", "roll", "yaw"),
    "forces": ("lift_n", "thrust_n", "drag_n", "universal_drag_n"),
    "charge": ("battery_soc",),
    "voltage": ("battery_voltage_v",),
    "current": ("battery_current_a",),
    "used": ("battery_used_mah",),
    "fuel": ("fuel_kg",),
    "tilt": ("tilt_deg", "rear_tilt_deg"),
    "stress": ("stress_remaining_su", "stress_capacity_su"),
    "mass": ("estimated_mass_kg", "mass_kg"),
    "balance": ("estimated_cg_shift_m", "cg_shift_m"),
}
_TITLES = {
    "charge": "Battery charge",
    "voltage": "Pack voltage",
    "used": "Charge used",
    "mass": "Mass: estimate ± 2σ, and truth",
    "balance": "CG shift: estimate ± 2σ, and truth",
}
_SIGMAS = {
    "estimated_mass_kg": "estimated_mass_sigma_kg",
    "estimated_cg_shift_m": "estimated_cg_sigma_m",
}
_LINE_STYLES = ("-", "--", ":", "-.")
_MIN_SPAN_BY_UNIT = {"m": 0.1, "m/s": 0.1, "deg": 1.0, "deg/s": 1.0}  # hides rounding noise


def plot(
    flights: LogSource | Iterable[LogSource],
    output: Source,
    panels: str | Iterable[str] = (),
    *,
    columns: ColumnMap = (),
    nose: str | None = None,
    title: str = "",
    marks_s: Mapping[str, float] | None = None,
) -> list[str]:
    """Draw `flights` to the image file `output`, and return the names of the panels drawn.

    Each of `panels` is a key of PANELS or a channel; the default is every panel that has data.
    `marks_s` gives the times of labelled vertical lines.
    """
    check_plot_path(output)
    sources = [flights] if isinstance(flights, str | os.PathLike | Log) else list(flights)
    if not 0 < len(sources) <= MAX_FLIGHTS:
        raise InputError(f"a plot takes 1 to {MAX_FLIGHTS} flights, not {len(sources)}")
    panels = parse_names(panels)
    logs = open_logs(sources, columns, nose, get_panel_channels(panels))
    check_outputs([Path(output)], [log.path for log in logs if log.path])
    channels_by_panel = _choose_panels(panels, logs)
    column_count = 2 if len(channels_by_panel) == 4 else min(len(channels_by_panel), 3)
    row_count = math.ceil(len(channels_by_panel) / column_count)
    with open_styled_figure(
        Path(output), max(4.3 * column_count, 7), max(0.7 + 2.4 * row_count, 4)
    ) as figure:
        figure.suptitle(format_label(title or (logs[0].name if len(logs) == 1 else "")))
        time_axes = None
        for panel_number, (name, channels) in enumerate(channels_by_panel.items(), 1):
            if name == "track":
                _draw_track(figure.add_subplot(row_count, column_count, panel_number), logs)
                continue
            time_axes = figure.add_subplot(row_count, column_count, panel_number, sharex=time_axes)
            _draw_series(time_axes, name, channels, logs)
            time_axes.set_xlabel(
                "Time (s)" if panel_number > len(channels_by_panel) - column_count else ""
            )
            for at_s in (marks_s or {}).values():
                time_axes.axvline(at_s, c="#777777", lw=0.8, ls="--")
        legend_handles = [
            _make_legend_handle(log.name, **_get_line_style(index))
            for index, log in enumerate(logs)
            if len(logs) > 1
        ]
        legend_handles += [
            _make_legend_handle(name, c="#777777", lw=0.8, ls="--") for name in marks_s or {}
        ]
        if legend_handles:
            figure.legend(
                handles=legend_handles,
                loc="outside lower center",
                ncols=min(len(legend_handles), 4),
                fontsize=9,
            )
    return list(channels_by_panel)


def get_panel_channels(panels: Iterable[str]) -> Collection[str]:
    """Return the channels that must be read to draw `panels`, or all of them for no panels."""
    names = {name for panel in parse_names(panels) for name in PANELS.get(panel, [panel])}
    if "distance_m" in names:
        names.update(PANELS["track"])
    return names | {_SIGMAS[name] for name in names & _SIGMAS.keys()} or UNITS


def _choose_panels(requested: list[str], logs: Sequence[Log]) -> dict[str, tuple[str, ...]]:
    logged_channels = dict.fromkeys(
        name for log in logs for name in log.channels if name != "time_s"
    )
    available_panels = {name: (name,) for name in logged_channels}
    for panel, channels in PANELS.items():
        required = {"track": channels, "mass": channels[:1], "balance": channels[:1]}.get(panel, ())
        if (
            available := tuple(channel for channel in channels if channel in logged_channels)
        ) and set(required) <= set(available):
            available_panels[panel] = available
    for panel_name in requested:
        if panel_name not in PANELS and panel_name not in UNITS:
            raise make_unknown_name_error("panel or channel", panel_name, [*PANELS, *UNITS])
        if panel_name not in available_panels:
            raise InputError(f"no flight here has data for '{panel_name}'; leave it out")
    selected = (
        requested
        or [panel for panel in PANELS if panel in available_panels]
        or list(logged_channels)
    )
    return {name: available_panels[name] for name in selected[:MAX_PANELS]}


def _get_line_style(index: int) -> dict[str, Any]:
    return {"c": COLOURS[index % len(COLOURS)], "lw": (1.3, 2.4, 0.6)[index // len(COLOURS)]}


def _make_legend_handle(label: str, **style: Any) -> Any:
    return Line2D([], [], label=format_label(label), **style)


def _draw_line(
    axes: Any, log: Log, x: Floats, y: Floats, is_circular: bool, bucket_count: int, **style: Any
) -> None:
    """Plot `y` against `x`, with breaks at gaps and angle wraps. An isolated sample is a dot."""
    starts_segment = ~np.isfinite(x + y)
    starts_segment[1:] |= np.diff(log.time_s) > MAX_GAP_INTERVALS * log.interval_s
    if is_circular:
        starts_segment[1:] |= abs(np.diff(y)) > 180
    rows = select_extremes([x, y], bucket_count)
    breaks = np.flatnonzero(np.diff(np.cumsum(starts_segment)[rows])) + 1
    x, y = np.insert(x[rows], breaks, np.nan), np.insert(y[rows], breaks, np.nan)
    axes.plot(x, y, **style)
    is_finite = np.pad(np.isfinite(x + y), 1)
    if (is_isolated := is_finite[1:-1] & ~is_finite[:-2] & ~is_finite[2:]).any():
        axes.plot(x[is_isolated], y[is_isolated], ".", c=style["c"], ms=3, rasterized=True)


def _draw_track(axes: Any, logs: Sequence[Log]) -> None:
    for index, log in enumerate(logs):
        if "north_m" in log.channels and "east_m" in log.channels:
            east_m, north_m = log.channels["east_m"], log.channels["north_m"]
            _draw_line(axes, log, east_m, north_m, False, TRACK_BUCKETS, **_get_line_style(index))
            first_row = np.isfinite(east_m + north_m).argmax()
            axes.plot(
                east_m[first_row], north_m[first_row], "o", c=_get_line_style(index)["c"], ms=5
            )
    axes.set(title="Track, from the dot", xlabel="East (m)", ylabel="North (m)")
    axes.update_datalim([axes.dataLim.min - 0.5, axes.dataLim.max + 0.5])
    axes.set_aspect("equal", "datalim")
    axes.locator_params("x", nbins=5)  # the default spacing overlaps six-digit labels


def _draw_series(axes: Any, name: str, channels: tuple[str, ...], logs: Sequence[Log]) -> None:
    """Plot `channels` against time, distinguished by colour for one log, else by line style."""
    scale, unit = (100, "%") if name == "charge" else (1, UNITS[channels[0]])
    legend_handles, bands = [], []
    for channel_index, channel in enumerate(channels):
        style = {"ls": _LINE_STYLES[channel_index]} | (
            _get_line_style(channel_index) if len(logs) == 1 else {"c": "#555555"}
        )
        legend_handles.append(_make_legend_handle(channel, **style))
        for log_index, log in enumerate(logs):
            if (values := log.channels.get(channel)) is not None:
                line_style = style if len(logs) == 1 else style | _get_line_style(log_index)
                is_circular = channel in CIRCULAR_CHANNELS
                _draw_line(
                    axes, log, log.time_s, values * scale, is_circular, SERIES_BUCKETS, **line_style
                )
                if (sigma := log.channels.get(_SIGMAS.get(channel, ""))) is not None:
                    low, high = values - 2 * sigma, values + 2 * sigma
                    rows = select_extremes([low, high], SERIES_BUCKETS)
                    bands.append((log.time_s[rows], low[rows], high[rows], line_style["c"]))
    low, high = axes.get_ylim()  # excludes the bands, which are very wide at first
    margin = (
        max(_MIN_SPAN_BY_UNIT.get(unit, 0.01) - (high - low), bool(bands) * (high - low) / 2) / 2
    )
    low, high = low - margin, high + margin
    for *outline, colour in bands:
        axes.fill_between(*outline, fc=colour, alpha=0.15, rasterized=True)
    axes.set_ylim(low, high + 0.12 * (high - low) * (len(channels) // 2))  # for the legend
    title = _TITLES.get(name, name.capitalize() if name in PANELS else name)
    axes.set_title(f"{title} ({unit})" if unit and name in PANELS else title)
    if len(channels) > 1:
        axes.legend(handles=legend_handles, loc="upper right", ncols=2, borderaxespad=0)
