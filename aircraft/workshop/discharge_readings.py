"""Finds one discharge in a battery's log: its voltage and current against the charge drawn."""

from dataclasses import dataclass

import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError
from ...fileio.csv_reader import Table
from ...fileio.headings import Heading, find_column
from ...fileio.units import CHARGE, CURRENT, RATIO, VOLTAGE, Quantity

IDLE_CURRENT_FRACTION = 0.02  # as a fraction of the peak: less than this is a sensor's offset
MAX_STEP_RATIO = 20  # a step in time this many times the median is a gap
_VOLTAGE = (r".*(per cell|percell|cell volt).*", r"(v|u)( m?v)?|(.* )?(volt|ocv|vbat).*")
_REMAINING = (r"(.* )?(soc|state of charge|remaining|left).*", r"charge( level)?( %)?|percent|%")
_USED = (
    r"(.* )?(used|consumed|drawn|discharged?|dod|depth|capacity|m?ah)( (?!curr|volt|time).*)?",
)
_TIME, _CURRENT = r"(.* )?(time|seconds|minutes).*|t", r"(.* )?(current|amps).*|i"
_AMOUNT = Quantity("the charge", "(%), (mAh) or (Ah)", {**CHARGE.factors, **RATIO.factors})


@dataclass(frozen=True)
class Discharge:
    """The readings of one discharge, as arrays of equal length."""

    drawn: Floats  # in mAh, or as a fraction of the capacity if `is_fraction`
    is_fraction: bool
    voltage_v: Floats
    current_a: Floats  # zeros, if the log has none


def is_discharge_header(headings: list[Heading]) -> bool:
    """Return whether `headings` name a voltage, and something that gives the charge drawn."""

    def has_column(*names: str) -> bool:
        return find_column(headings, *names) is not None

    has_charge = has_column(*_REMAINING, *_USED) or (has_column(_TIME) and has_column(_CURRENT))
    return has_column(*_VOLTAGE) and has_charge


def read_discharge(table: Table, notes: list[str]) -> Discharge:
    """Return the longest discharge in `table`, and describe the omitted rows in `notes`."""
    voltage, current = table.find_column(*_VOLTAGE), table.find_column(_CURRENT)
    amount, time = table.find_column(*_REMAINING, *_USED), table.find_column(_TIME)
    assert voltage is not None
    table.require_columns(voltage, current, amount)
    voltage_v = abs(table.read_quantity(voltage, VOLTAGE))
    current_a = (
        np.zeros(len(voltage_v)) if current is None else table.read_quantity(current, CURRENT)
    )
    if amount is None:
        assert time is not None
        position, is_fraction = table.read_times(time), False
    else:
        position, is_fraction = _read_drawn(table, amount)
    rows = np.transpose([position, voltage_v, current_a])
    rows = rows[np.isfinite(rows).all(axis=1) & (voltage_v > 0)]  # 0 V is a lost reading
    if len(rows) < 2:
        raise InputError(f"needs at least 2 rows with no missing reading, but has {len(rows)}")
    notes += table.describe_omissions(len(rows))
    if (np.diff(rows[:, 0]) <= 0).all():  # newest first
        rows = rows[::-1]
    position, voltage_v, current_a = rows.T
    current_a = current_a * _find_discharge_sign(voltage_v, current_a)
    selected = current_a >= -IDLE_CURRENT_FRACTION * abs(current_a).max()
    if amount is None:
        position = _integrate_current(position, current_a)
        end = np.argmax(position - np.minimum.accumulate(position))
        start = np.argmin(position[: end + 1])
        selected[:start] = selected[end + 1 :] = False
    if selected.sum() < 2:
        raise InputError("holds no discharge; its current must flow as its voltage falls")
    if not selected.all():
        notes.append(f"{(~selected).sum():,} rows outside its longest discharge are left out")
    drawn = position[selected] - (0 if is_fraction else position[selected].min())
    return Discharge(drawn, is_fraction, voltage_v[selected], current_a[selected].clip(0))


def _read_drawn(table: Table, column: int) -> tuple[Floats, bool]:
    """Return the charge drawn, and whether it is a fraction of the capacity rather than mAh."""
    values, unit = table.read_quantity(column, _AMOUNT), table.get_unit(column, _AMOUNT)
    counts_down, peak = table.find_column(*_REMAINING) is not None, np.fmax.reduce(abs(values))
    if unit in CHARGE.factors:
        return -values if counts_down else abs(values), False
    if not unit and peak > 1:
        values = values / 100
    # With no unit, `Capacity` could be in Ah.
    is_ratio = unit or counts_down or table.find_column(".*(dod|depth).*") == column
    if not is_ratio or (values < 0).any() or (values > 1.005).any():
        raise InputError(f"{table.headings[column].text:.40}: give its unit, as (%), (mAh) or (Ah)")
    return (1 - values if counts_down else values).clip(0, 1), True


def _find_discharge_sign(voltage_v: Floats, current_a: Floats) -> float:
    """Return the current's sign during the largest voltage drop, as loggers' conventions differ."""
    end = np.argmax(np.maximum.accumulate(voltage_v) - voltage_v)
    start = np.argmax(voltage_v[: end + 1])
    return np.sign(current_a[start + 1 : end + 1].sum()) or np.sign(current_a.sum()) or 1.0


def _integrate_current(times_s: Floats, current_a: Floats) -> Floats:
    """Return the net charge drawn in mAh, by the trapezoidal rule."""
    if ((steps_s := np.diff(times_s)) < 0).any():
        raise InputError(
            f"its time decreases by {-np.nanmin(steps_s):g} s between rows; "
            "keep one discharge, in time order"
        )
    # The current is unknown during a gap in the log.
    long_steps = steps_s > max(MAX_STEP_RATIO * np.median(steps_s), 0.1 * steps_s.sum())
    steps_mah = steps_s * (current_a[1:] + current_a[:-1]) / 2 / 3.6
    if (gaps := long_steps & (abs(steps_mah) > 0.1 * abs(steps_mah).sum())).any():
        raise InputError(
            f"has no readings for {steps_s[gaps][0]:,.0f} s, in which the charge drawn is unknown; "
            "keep one continuous discharge, or add a column of mAh used"
        )
    return np.append(0, np.cumsum(steps_mah))
