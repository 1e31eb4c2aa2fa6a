"""Maps a controller's raw readings to sticks and switches. As in SDL, a0 is an axis, b0 a
button.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ...engine.errors import InputError
from ...engine.vectors import clamp
from ...fileio.schema import ANY_CASE, LowercaseStr, Schema

Readings = Mapping[str, float]
Stick = Literal["throttle", "roll", "pitch", "yaw"]
STICKS: tuple[Stick, ...] = ("throttle", "roll", "pitch", "yaw")


class InputRange(Schema):
    """The range of one axis, switch or button. It is reversed if `low` > `high`."""

    source: LowercaseStr
    low: float = -1.0
    high: float = 1.0
    centre: float | None = None  # the rest position, if it is self-centring

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        centre = (self.low + self.high) / 2 if self.centre is None else self.centre
        if (self.high - centre) * (centre - self.low) <= 0:
            raise InputError(
                f"centre={centre:g} must be strictly between low={self.low:g} and "
                f"high={self.high:g}; calibrate again"
            )
        return self

    def read_value(self, readings: Readings, dead_zone: float = 0.0) -> float:
        """Return the input in [-1, 1] about `centre`, or in [0, 1] if `centre` is None."""
        rest = self.low if self.centre is None else self.centre
        displacement = readings.get(self.source, rest) - rest
        fraction = displacement / (self.high - rest)
        if fraction < 0:
            fraction = 0.0 if self.centre is None else displacement / (rest - self.low)
        return math.copysign(
            clamp((abs(fraction) - dead_zone) / (1 - dead_zone), 0.0, 1.0), fraction
        )


class ControllerProfile(Schema):
    """The sticks and switches of one controller.

    A transmitter's values are used directly. A gamepad's sticks use the aircraft's rates and expo,
    and its buttons toggle.
    """

    kind: Annotated[Literal["transmitter", "gamepad"], ANY_CASE]
    sticks: dict[Annotated[Stick, ANY_CASE], InputRange]
    switches: dict[LowercaseStr, InputRange] = Field(default_factory=dict)  # by action
    dead_zone: Annotated[float, Field(ge=0, le=0.5)] = 0.02

    def read_stick(self, name: Stick, readings: Readings) -> float:
        """Return the value of the stick `name`, or 0 if it is not mapped."""
        return (
            self.sticks[name].read_value(readings, self.dead_zone) if name in self.sticks else 0.0
        )

    def get_active_switches(self, readings: Readings) -> set[str]:
        """Return the actions whose switches are on in `readings`."""
        return {
            name
            for name, input_range in self.switches.items()
            if input_range.read_value(readings) > 0.7
        }

    @property
    def is_throttle_centred(self) -> bool:
        """Whether the throttle stick is self-centring, and so sets a rate of change."""
        return "throttle" not in self.sticks or self.sticks["throttle"].centre is not None
