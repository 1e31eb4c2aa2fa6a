"""Every aircraft of a simulation at once, as numpy arrays in the order of `sim.aircraft`."""

from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..components.channels import CHANNELS, Channels
from ..components.inputs import CONTROLS, Input
from ..engine.ecs.fields import Floats
from ..engine.errors import InputError, make_unknown_name_error

if TYPE_CHECKING:
    from .simulation import Simulation

_VALUE_OFFSET, _PILOT_FRACTION_OFFSET, _AUTOPILOT_TERM_OFFSET = (
    Input.fields[name].offset for name in ("value", "pilot_fraction", "autopilot_offset")
)


class Fleet:
    """`fleet["altitude_m"]` reads a channel or control, and `fleet["throttle"] = x` sets a control.

    An aircraft that lacks the channel reads NaN. `x` is one number, or one for each aircraft.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._channels: dict[str, list[Any]] = {}
        self._inputs: dict[str, tuple[list[Input], list[Any], Floats]] = {}

    def __len__(self) -> int:
        return len(self._simulation.aircraft)

    def __getitem__(self, name: str) -> Floats:
        self._simulation.flush_writes()
        if name not in CHANNELS or name in CONTROLS:
            _, cells, limits = self._get_input_rows(name)
            value, pilot_fraction, autopilot_term = (
                _gather_column(cells, offset)
                for offset in (_VALUE_OFFSET, _PILOT_FRACTION_OFFSET, _AUTOPILOT_TERM_OFFSET)
            )
            return (value * pilot_fraction + autopilot_term).clip(*limits)
        if name not in self._channels:
            nan_cells = [np.nan] * Channels.width
            self._channels[name] = [
                plane.craft.channels.get_cells() if name in plane.state else nan_cells
                for plane in self._simulation.aircraft
            ]
        return _gather_column(self._channels[name], Channels.fields[name].offset)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        if name in CHANNELS and name not in CONTROLS:
            raise InputError(f"'{name}' is a channel, which can only be read; set a control")
        rows, cells, limits = self._get_input_rows(name)
        try:
            array = np.broadcast_to(np.asarray(values, float), len(rows))
        except TypeError, ValueError, OverflowError:
            array = None
        if array is None or not np.isfinite(array).all():
            raise InputError(
                f"{name} should be 1 or {len(rows)} finite numbers, not {values!r:.40}"
            )
        for row_cells, value in zip(cells, array.clip(*limits).tolist(), strict=True):
            row_cells[_VALUE_OFFSET] = value
        write_log = self._simulation.entities.write_log
        if write_log.logs_inputs:
            write_log.writes.update({(row, "value"): None for row in rows})

    def invalidate_cache(self) -> None:
        """Discard the cached cells. Call it after aircraft or parts are added or removed."""
        self._channels.clear()
        self._inputs.clear()

    def _get_input_rows(self, name: str) -> tuple[list[Input], list[Any], Floats]:
        if name not in self._inputs:
            rows = []
            for plane in self._simulation.aircraft:
                inputs_by_name = {row.name: row for row in plane.craft.inputs if not row.internal}
                if name not in inputs_by_name:
                    error = make_unknown_name_error("name", name, [*inputs_by_name, *CHANNELS])
                    raise InputError(f"{plane!r}: {error}")
                rows.append(inputs_by_name[name])
            limits = np.array([[row.minimum for row in rows], [row.maximum for row in rows]])
            self._inputs[name] = rows, [row.get_cells() for row in rows], limits
        return self._inputs[name]


def _gather_column(rows: list[Any], offset: int) -> Floats:
    return np.fromiter(map(itemgetter(offset), rows), float, len(rows))
