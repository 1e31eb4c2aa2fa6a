"""A pilot's rates, expo, smoothing and trim, which convert stick positions to control inputs."""

import math
from dataclasses import dataclass, field

from ..aircraft.definition import Definition

Sticks = tuple[float, float, float]  # roll, pitch and yaw, each from -1 to 1

_PRESETS: dict[str, tuple[Sticks, float, float]] = {
    "gentle": ((0.55, 0.45, 0.65), 0.4, 0.09),
    "standard": ((0.8, 0.75, 0.85), 0.2, 0.035),
    "direct": ((1.0, 1.0, 1.0), 0.0, 0.0),
}


@dataclass
class PilotResponse:
    """A stateful filter from stick positions to control inputs."""

    rates: Sticks = (1.0, 1.0, 1.0)
    expo: float = 0.0
    smoothing_s: float = 0.0
    _filtered_sticks: list[float] = field(default_factory=lambda: [0.0, 0.0, 0.0])

    @classmethod
    def from_definition(cls, definition: Definition) -> PilotResponse:
        """Return the response in the aircraft's file, or the `direct` preset if it has none."""
        settings = definition.pilot_response
        if settings and settings.preset == "custom":
            return cls(settings.rates, settings.expo, settings.smoothing_seconds)
        return cls(*_PRESETS[settings.preset if settings else "direct"])

    def apply_to_sticks(self, sticks: Sticks, dt_s: float, pitch_trim: float = 0.0) -> Sticks:
        """Return the roll, pitch and yaw inputs for `sticks`, `dt_s` after the last call."""
        fraction = -math.expm1(-dt_s / self.smoothing_s) if self.smoothing_s else 1.0
        for axis, (stick, rate) in enumerate(zip(sticks, self.rates, strict=True)):
            target = rate * ((1 - self.expo) * stick + self.expo * stick**3)
            self._filtered_sticks[axis] += (target - self._filtered_sticks[axis]) * fraction
        roll, pitch, yaw = self._filtered_sticks
        return roll, apply_stick_trim(pitch, pitch_trim), yaw


def apply_stick_trim(stick: float, trim: float) -> float:
    """Return `stick` with its centre moved to `trim` and its endpoints unchanged."""
    return trim + stick * (1 - trim if stick >= 0 else 1 + trim)
