"""Derives a battery's resting voltage curve from a discharge log."""

from pathlib import Path

import numpy as np

from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, prefix_errors
from ...fileio.csv_reader import open_table
from .curves import aggregate_readings, fit_monotonic
from .discharge_readings import Discharge, is_discharge_header, read_discharge
from .rc_data import Data, emit_warning, get_battery, make_pure_edit, set_provenance

CELL_RANGE_V = (2.0, 4.5)
# A log counts as empty or full if it reaches the current curve's voltage at these charges.
EMPTY_SOC_THRESHOLD, FULL_SOC_THRESHOLD = 0.05, 0.95
MAX_CURVE_ROWS = 100
# Limits per cell, beyond which a log is not a single discharge.
MAX_INITIAL_RISE_V, MAX_RISE_V, MAX_SCATTER_V = 0.05, 0.2, 0.1
RESISTANCE_ERROR = 1.0  # the relative error, which widens those limits under a varying load


@make_pure_edit
def import_voltage_curve(aircraft: Data, path: Path) -> None:
    """Set the battery's voltage curve from the log at `path`.

    The log gives voltage against remaining charge, charge used, or time and current.
    """
    pack, notes = get_battery(aircraft), list[str]()
    requirement = "voltage, and charge (%), mAh used, or time and current"
    table = open_table(path, is_discharge_header, requirement)
    old_curve = np.array([(row["soc"], row["voltsPerCell"]) for row in pack["voltageCurve"]])
    with prefix_errors(path):
        discharge = read_discharge(table, notes)
        cell_v = _compute_resting_voltage(pack, discharge, notes)
        sag_v = np.ptp(discharge.current_a) * pack["resistanceOhm"] / pack["cells"]
        _check_voltage_falls(discharge.drawn, cell_v, RESISTANCE_ERROR * sag_v)
        soc = _compute_soc(pack, discharge, cell_v, old_curve, notes)
    soc, cell_v = aggregate_readings(soc.round(5), cell_v)
    rows = _extend_curve(np.column_stack([soc, fit_monotonic(cell_v)]), old_curve, notes)
    pack["voltageCurve"] = [{"soc": s, "voltsPerCell": v} for s, v in rows.round(6).tolist()]
    message = f"From {path.name}: " + "; ".join([f"{len(rows)} points", *notes]) + "."
    set_provenance(aircraft, "battery-curve", message, "calibrated")
    emit_warning(message)


def _compute_resting_voltage(pack: Data, discharge: Discharge, notes: list[str]) -> Floats:
    """Return the open-circuit voltage per cell. The simulation applies the resistive drop again."""
    voltage_v, cell_count, low_v, high_v = discharge.voltage_v, pack["cells"], *CELL_RANGE_V
    cell_v = voltage_v if voltage_v.max() <= high_v else voltage_v / cell_count
    if not (low_v < cell_v.min() and 3.1 < cell_v.max() <= high_v):
        raise InputError(
            f"{voltage_v.min():g} to {voltage_v.max():g} V fits neither one cell nor this "
            f"{cell_count}S pack; set the pack's cells first"
        )
    if discharge.current_a.any():
        notes.append(f"the sag across {pack['resistanceOhm'] * 1000:g} mΩ is added back")
    else:
        notes.append("it has no current, so its voltages are taken as resting")
    return cell_v + discharge.current_a * pack["resistanceOhm"] / cell_count


def _check_voltage_falls(drawn: Floats, cell_v: Floats, tolerance_v: float) -> None:
    """Raise InputError for a charging segment that the current's sign does not identify."""
    steps, steps_v = aggregate_readings(drawn, cell_v)
    rise_v = (steps_v - np.minimum.accumulate(steps_v)).max()
    scatter_v = np.quantile(abs(np.interp(drawn, steps, steps_v) - cell_v), 0.9)
    initial_rise_v = steps_v.max() - steps_v[0]
    limits_v = np.add([MAX_INITIAL_RISE_V, MAX_RISE_V, MAX_SCATTER_V], tolerance_v)
    if (limits_v < (initial_rise_v, rise_v, scatter_v)).any():
        raise InputError(
            f"its voltage rises by {max(rise_v, scatter_v):.2f} V a cell as charge is drawn; "
            "keep one discharge and no charging, with its current if the load varies"
        )
    if steps_v[0] <= steps_v[-1]:
        raise InputError(
            f"its voltage does not fall as the pack empties ({steps_v[0]:.2f} to "
            f"{steps_v[-1]:.2f} V a cell); check the headings"
        )


def _compute_soc(
    pack: Data, discharge: Discharge, cell_v: Floats, old_curve: Floats, notes: list[str]
) -> Floats:
    """Return the state of charge, from 0 to 1, at each reading of `discharge`.

    If `cell_v` spans `old_curve` from full to empty and the charge is in mAh, set the capacity of
    `pack` to the charge drawn, and append a message to `notes`.
    """
    if discharge.is_fraction:
        return 1 - discharge.drawn
    if (total_mah := float(discharge.drawn.max())) < 1:
        raise InputError(f"only {total_mah:.2g} mAh is drawn; check the units in its header")
    empty_v, full_v = np.interp([EMPTY_SOC_THRESHOLD, FULL_SOC_THRESHOLD], *old_curve.T)
    starts_full, ends_empty = cell_v.max() >= full_v, cell_v.min() <= empty_v
    if starts_full and ends_empty:
        pack["capacityMah"] = round(total_mah, 1)
        notes.append(f"its capacity is now the {total_mah:,.0f} mAh that was drawn")
    if (span := total_mah / pack["capacityMah"]) > 1 + EMPTY_SOC_THRESHOLD:
        raise InputError(
            f"{total_mah:,.0f} mAh is drawn from {cell_v.max():.2f} to {cell_v.min():.2f} V a "
            f"cell, which is a partial discharge, yet over the pack's {pack['capacityMah']:,.0f} "
            "mAh; set battery.capacityMah first"
        )
    if starts_full or ends_empty:
        initial_soc = 1.0 if starts_full else span
    else:
        initial_soc = max(np.interp(cell_v.max(), old_curve[:, 1], old_curve[:, 0]), span)
    return min(initial_soc, 1) - discharge.drawn / total_mah * min(span, 1)


def _extend_curve(rows: Floats, old_curve: Floats, notes: list[str]) -> Floats:
    """Return `rows`, with the old curve at the states of charge that they do not cover."""
    if rows[0, 0] < 0.01:
        rows[0, 0] = 0.0
    if rows[-1, 0] > 0.99 and len(rows) > 1:
        rows[-1, 0] = 1.0
    (low_soc, low_v), (high_soc, high_v) = rows[0], rows[-1]
    if low_soc == 0 and high_soc == 1:
        return rows
    notes.append(
        f"it covers only {low_soc:.0%} to {high_soc:.0%} charge, "
        "so the capacity and the rest of the old curve are kept"
    )
    below = np.minimum(old_curve[old_curve[:, 0] < low_soc - 1e-5], (1, low_v))
    above = np.maximum(old_curve[old_curve[:, 0] > high_soc + 1e-5], (0, high_v))
    rows = np.vstack([below, rows, above])
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_CURVE_ROWS)).round().astype(int)]
