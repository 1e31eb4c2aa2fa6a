"""An aircraft's channels and controls. Every control loop uses both, so both are optimised."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from ..components.channels import CHANNELS, Channels
from ..components.craft import Craft
from ..components.inputs import CONTROLS, Input
from ..components.kinematics import get_effective_input
from ..engine.ecs.write_log import WriteLog
from ..engine.errors import InputError, make_unknown_name_error
from .validation import validate_number

_VALUE_OFFSET = Input.fields["value"].offset


class MissingChannelError(InputError, KeyError):
    """A channel that is unknown, or that the aircraft lacks."""

    __str__ = InputError.__str__


class InvalidMapping:
    """Replaces a lookup table of a removed aircraft, so that fast paths need no check of their own.

    Every operation raises InputError with `message`. It holds a reference to `owner`.
    """

    def __init__(self, message: str, owner: object = None) -> None:
        self._message, self._owner = message, owner

    def _raise_error(self, *_: object) -> NoReturn:
        raise InputError(self._message)

    __getitem__ = __setitem__ = __contains__ = __iter__ = __len__ = _raise_error


def list_channel_names(craft: Craft) -> list[str]:
    """Return the names of the channels that `craft` has."""
    return [
        name
        for name, c in CHANNELS.items()
        if not c.required_table or len(getattr(craft, c.required_table))
    ]


def check_channel(craft: Craft, name: str) -> None:
    """Raise MissingChannelError unless `craft` has the channel `name`."""
    if name not in (names := list_channel_names(craft)):
        if name in CHANNELS:
            raise MissingChannelError(
                f"this aircraft has no '{name}', as it has no {CHANNELS[name].required_table}"
            )
        raise MissingChannelError(str(make_unknown_name_error("channel", str(name), names)))


@cache
def _map_channel_offsets(names: tuple[str, ...]) -> dict[str, tuple[int, type]]:
    """Return each channel's cell offset and type; or for a control, its row index and `Input`."""
    offsets = {name: (Channels.fields[name].offset, Channels.fields[name].kind) for name in names}
    return offsets | {name: (row_index, Input) for row_index, name in enumerate(CONTROLS)}


class State(Mapping[str, Any]):
    """The current value of every channel that the aircraft has."""

    __slots__ = ("_cells", "_craft", "_flush_writes", "_offsets", "_writes")

    def __init__(self, write_log: WriteLog, flush_writes: Callable[[], None]) -> None:
        self._writes, self._flush_writes = write_log.writes, flush_writes

    def bind_craft(self, craft: Craft) -> None:
        """Read the channels of `craft` from now on."""
        self._craft, self._cells = craft, craft.channels.get_cells()
        self.update_channels()

    def unbind_craft(self, invalid: InvalidMapping) -> None:
        """Make every read raise the error of `invalid`."""
        self._offsets: Any = invalid
        del self._craft, self._cells

    def update_channels(self) -> None:
        """Update the set of channels. Call it after parts are added or removed."""
        self._offsets = _map_channel_offsets(tuple(list_channel_names(self._craft)))

    def __getitem__(self, name: str) -> Any:
        if self._writes:
            self._flush_writes()
        try:
            offset, kind = self._offsets[name]
        except KeyError:
            check_channel(self._craft, name)
            raise
        if kind is Input:  # recomputed, so that a new control value is visible immediately
            return get_effective_input(self._craft, offset)
        return self._cells[offset] != 0.0 if kind is bool else self._cells[offset]

    def __contains__(self, name: object) -> bool:
        return name in self._offsets

    def __iter__(self) -> Iterator[str]:
        return iter(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets)

    def __repr__(self) -> str:
        is_removed = isinstance(self._offsets, InvalidMapping)
        return "State(removed)" if is_removed else f"State({dict(self)})"


class Controls:
    """`controls.throttle`, or `controls["flaps"]` for any input. Values are clamped to limits."""

    __slots__ = ("_inputs", "_write_log")

    if TYPE_CHECKING:
        throttle: float
        pitch: float
        roll: float
        yaw: float
        brake: float

    def __init__(self, write_log: WriteLog) -> None:
        object.__setattr__(self, "_write_log", write_log)

    def __setitem__(self, name: str, value: float) -> None:
        try:
            cells, low, high, row = self._inputs[name]
            cells[_VALUE_OFFSET] = (
                value if low <= value <= high else min(max(validate_number(name, value), low), high)
            )
        except KeyError:
            raise make_unknown_name_error("control", name, self._inputs) from None
        except TypeError:
            validate_number(name, value)
            raise
        if self._write_log.logs_inputs:
            self._write_log.writes[row, "value"] = None

    __setattr__ = __setitem__  # pyright: ignore[reportAssignmentType]

    def __getitem__(self, name: str) -> float:
        if name not in self._inputs:
            raise make_unknown_name_error("control", name, self._inputs)
        return self._inputs[name][0][_VALUE_OFFSET]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._inputs:
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._inputs)

    def __repr__(self) -> str:
        if isinstance(self._inputs, InvalidMapping):
            return "Controls(removed)"
        return f"Controls({', '.join(f'{name}={self[name]:g}' for name in self)})"


# These are not methods, because a method would hide an input that has the same name.
def bind_controls(controls: Controls, craft: Craft) -> None:
    """Make `controls` read and write the inputs of `craft`."""
    inputs = {
        row.name: (row.get_cells(), row.minimum, row.maximum, row)
        for row in craft.inputs
        if not row.internal
    }
    object.__setattr__(controls, "_inputs", inputs)


def unbind_controls(controls: Controls, invalid: InvalidMapping) -> None:
    """Make every use of `controls` raise the error of `invalid`."""
    object.__setattr__(controls, "_inputs", invalid)
