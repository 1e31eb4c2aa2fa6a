"""Derives a controller profile from the user's inputs, one prompt at a time."""

from ...engine.errors import InputError
from .profile import STICKS, ControllerProfile, InputRange, Readings, Stick

STEP_PROMPTS = {
    "range": "Move both sticks all the way round, into every corner.",
    "rest": "Let the sticks centre, with the throttle at idle and every switch off.",
    "throttle": "Hold the throttle fully open.",
    "roll": "Hold the stick for a full bank to the right.",
    "pitch": "Hold the stick fully back, for nose up.",
    "yaw": "Hold full right rudder.",
    "arm": "Turn on the switch that arms the motors, or skip this.",
    "rate_mode": "Turn on the switch for rate mode, or skip this.",
    "cruise": "Turn on the switch for a VTOL's cruise, or skip this.",
    "drop": "Turn on the switch that drops cargo, or skip this.",
}
MIN_TRAVEL = 0.15  # of a range of 2; a smaller displacement is jitter


class Calibration:
    """The state machine that steps through STEP_PROMPTS."""

    def __init__(self) -> None:
        self._steps = list(STEP_PROMPTS)
        self._ranges: dict[str, tuple[float, float]] = {}
        self._rest_readings: Readings = {}
        self.sticks: dict[Stick, InputRange] = {}
        self.switches: dict[str, InputRange] = {}

    @property
    def step(self) -> str | None:
        """The current key of STEP_PROMPTS, or None when calibration is complete."""
        return self._steps[0] if self._steps else None

    @property
    def is_step_optional(self) -> bool:
        """Whether the current step assigns a switch, and so may be skipped."""
        return self.step not in ("range", "rest", *STICKS, None)

    def update_ranges(self, readings: Readings) -> None:
        """Extend each source's observed range to include `readings`."""
        for source, value in readings.items():
            low, high = self._ranges.get(source, (value, value))
            self._ranges[source] = min(low, value), max(high, value)

    def skip_step(self) -> None:
        """Advance to the next step without assigning an input."""
        del self._steps[0]

    def finish_step(self, readings: Readings) -> None:
        """Complete the current step with `readings`. Raise InputError if they do not satisfy it."""
        self.update_ranges(readings)
        step = self._steps[0]
        if step == "rest":
            self._rest_readings = dict(readings)
        elif step in STICKS:
            self.sticks[step] = self._calibrate_stick(
                step, self._find_moved_source(readings, "a"), readings
            )
        elif step != "range":
            source = self._find_moved_source(readings, "")
            self.switches[step] = InputRange(
                source=source, low=self._rest_readings[source], high=readings[source]
            )
        self.skip_step()

    def build_profile(self, dead_zone: float, is_gamepad: bool | None = None) -> ControllerProfile:
        """Return the profile. `is_gamepad` defaults to whether the throttle is self-centring."""
        if is_gamepad is None:
            is_gamepad = self.sticks["throttle"].centre is not None
        kind = "gamepad" if is_gamepad else "transmitter"
        return ControllerProfile(
            kind=kind, sticks=self.sticks, switches=self.switches, dead_zone=dead_zone
        )

    def _find_moved_source(self, readings: Readings, prefix: str) -> str:
        """Return the unassigned source starting with `prefix` that is furthest from rest."""
        assigned = {
            input_range.source for input_range in (*self.sticks.values(), *self.switches.values())
        }
        displacements = {
            source: abs(value - self._rest_readings[source])
            for source, value in readings.items()
            if source.startswith(prefix) and source not in assigned
        }
        if max(displacements.values(), default=0) < MIN_TRAVEL:
            raise InputError("Nothing new has moved. Hold it there while you press Next.")
        return max(displacements, key=lambda source: displacements[source])

    def _calibrate_stick(self, name: Stick, source: str, readings: Readings) -> InputRange:
        rest = self._rest_readings[source]
        low, high = self._ranges[source][:: 1 if readings[source] > rest else -1]
        if (rest - low) / (high - low) > 0.25:
            return InputRange(source=source, low=low, high=high, centre=rest)
        if name == "throttle":  # its rest position is one end of the range
            return InputRange(source=source, low=rest, high=high)
        raise InputError("That stick has only gone one way. Move it fully both ways, then hold it.")
