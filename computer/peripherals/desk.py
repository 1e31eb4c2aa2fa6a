"""CCPE's control desk, whose modules read the pilot's controls, and its panel."""

import math
from collections.abc import Callable
from typing import Any

from ...components.peripherals import ThrottleMode
from ...engine.vectors import clamp
from ..binding import Api, lua, main_thread
from .context import Peripheral, PeripheralBlock, PeripheralContext
from .panel import Panel

THROTTLE_NOTCH_COUNT, COLLECTIVE_DEG = 11, 30.0


class Axis:
    """Reads one control. While it equals its initial trim, it reads as centred."""

    def __init__(self, context: PeripheralContext, name: str) -> None:
        self._controls, self._name = context.plane.controls, name
        self._trim = context.persistent_state.trims.setdefault(name, self._controls[name])

    def __call__(self) -> float:
        value = self._controls[self._name]
        return 0.0 if value == self._trim else value


class Joystick(Api):
    """X is roll, positive to the right. Y is positive forward, so it is the negative of pitch."""

    def __init__(self, block: PeripheralBlock) -> None:
        self._roll, self._pitch = Axis(block.context, "roll"), Axis(block.context, "pitch")

    @lua
    def get_axis_x_signed(self) -> float:
        """Return the X deflection, from -1 to 1."""
        return self._roll()

    @lua
    def get_axis_y_signed(self) -> float:
        """Return the Y deflection, from -1 to 1."""
        return 0.0 - self._pitch()

    @lua
    def get_axis_x(self) -> float:
        """Return the magnitude of the X deflection."""
        return abs(self._roll())

    @lua
    def get_axis_y(self) -> float:
        """Return the magnitude of the Y deflection."""
        return abs(self._pitch())

    @lua
    def is_axis_x_active(self) -> bool:
        """Return whether X is off centre."""
        return self._roll() != 0

    @lua
    def is_axis_y_active(self) -> bool:
        """Return whether Y is off centre."""
        return self._pitch() != 0

    @lua
    def is_axis_x_positive(self) -> bool:
        """Return whether the stick is right of centre."""
        return self._roll() > 0

    @lua
    def is_axis_x_negative(self) -> bool:
        """Return whether the stick is left of centre."""
        return self._roll() < 0

    @lua
    def is_axis_y_positive(self) -> bool:
        """Return whether the stick is forward of centre."""
        return self._pitch() < 0

    @lua
    def is_axis_y_negative(self) -> bool:
        """Return whether the stick is aft of centre."""
        return self._pitch() > 0


class Pedals(Api):
    """Rudder pedals. Yaw to the right presses the right pedal and lifts the left."""

    def __init__(self, block: PeripheralBlock) -> None:
        self._yaw = Axis(block.context, "yaw")

    @lua
    def get_right_pedal(self) -> float:
        """Return the right pedal's position, from -1 (up) to 1 (down)."""
        return self._yaw()

    @lua
    def get_left_pedal(self) -> float:
        """Return the left pedal's position, from -1 (up) to 1 (down)."""
        return 0.0 - self._yaw()

    @lua
    def get_pedal_difference(self) -> float:
        """Return the right pedal's position minus the left's."""
        return 2 * self._yaw()

    @lua
    def is_right_pedal_down(self) -> bool:
        """Return whether the right pedal is pressed."""
        return self._yaw() > 0

    @lua
    def is_left_pedal_down(self) -> bool:
        """Return whether the left pedal is pressed."""
        return self._yaw() < 0

    is_left_pedal_up, is_right_pedal_up = is_right_pedal_down, is_left_pedal_down


class Throttle(Api):
    """A throttle lever with 11 notches, which reads the pilot's throttle."""

    def __init__(self, block: PeripheralBlock, mode: ThrottleMode | None = None) -> None:
        self._controls = block.context.plane.controls
        self._mode = mode or block.context.get_mode(block, ThrottleMode())
        self._position, self._position_change = self._controls.throttle, 0.0
        block.context.tick_callbacks[self.sample_position] = None

    def sample_position(self) -> None:
        """Read the pilot's throttle, and its change since the last tick."""
        position = self._controls["throttle"]
        self._position_change, self._position = position - self._position, position

    @lua
    def get_axis(self) -> float:
        """Return the position from 0 to 1, rounded to a notch except in free mode."""
        return (
            self._position
            if self._mode.is_free
            else self.get_throttle_gear() / THROTTLE_NOTCH_COUNT
        )

    @lua
    def get_throttle_gear(self) -> int:
        """Return the nearest notch, from 0 to 11."""
        return math.floor(self._position * THROTTLE_NOTCH_COUNT + 0.5)

    @lua
    def is_forward_active(self) -> bool:
        """Return whether the pilot advanced the throttle in this tick."""
        return self._position_change > 0

    @lua
    def is_back_active(self) -> bool:
        """Return whether the pilot retarded the throttle in this tick."""
        return self._position_change < 0

    @lua
    def is_active(self) -> bool:
        """Return whether the pilot moved the throttle in this tick."""
        return self._position_change != 0

    @lua
    def is_free_mode(self) -> bool:
        """Return whether the notches are disabled."""
        return self._mode.is_free

    @main_thread
    def set_free_mode(self, enabled: bool) -> bool:
        """Disable the notches if `enabled`."""
        self._mode.is_free = enabled
        return True

    @main_thread
    def set_axis(self, position: float) -> bool:
        """Move the pilot's throttle to `position`. Return False if it is not finite."""
        if math.isfinite(position):
            self._position = clamp(position, 0.0, 1.0)
            self._controls.throttle = self._position = self.get_axis()
        return math.isfinite(position)


class Collective(Throttle):
    """The `throttle_2` lever, which has no notches."""

    def __init__(self, block: PeripheralBlock) -> None:
        super().__init__(block, ThrottleMode(is_free=True))

    def get_methods(self) -> dict[str, Callable[..., Any]]:
        """Return the three methods that this lever has."""
        return {name: getattr(self, name) for name in ("get_axis", "get_center_axis", "set_angle")}

    @lua
    def get_center_axis(self) -> float:
        """Return the position, from -1 to 1."""
        return 2 * self.get_axis() - 1

    @main_thread
    def set_angle(self, angle_deg: float) -> bool:
        """Move the lever to `angle_deg`, from 0 to 30. Return False if it is not finite."""
        return self.set_axis(angle_deg / COLLECTIVE_DEG)


_CONTROL_TYPES: dict[str, Callable[[PeripheralBlock], Api]] = {
    "joystick": Joystick,
    "joystick_2": Joystick,
    "joystick_3": Joystick,
    "pedal": Pedals,
    "throttle": Throttle,
    "throttle_2": Collective,
}


def _get_panel(block: PeripheralBlock) -> Panel:
    return block.context.persistent_state.panels.setdefault(block.name, Panel(block))


class PanelBlock(Peripheral):
    """CCPE's monitor block, which is a panel without a desk."""

    types = ("ccpe:monitor",)

    def __init__(self, block: PeripheralBlock) -> None:
        super().__init__(block)
        self._panel = _get_panel(block)

    def get_methods(self) -> dict[str, Callable[..., Any]]:
        """Return the panel's methods."""
        return self._panel.get_methods()


class Desk(Peripheral):
    """CCPE's control desk."""

    types = ("ccpe:control_desk",)

    def __init__(self, block: PeripheralBlock) -> None:
        super().__init__(block)
        self.control_names = (
            list(_CONTROL_TYPES) if block.entry.fitted is None else block.entry.fitted
        )
        self._panel = None if block.entry.panel is None else _get_panel(block)
        self._controls = {name: _CONTROL_TYPES[name](block) for name in self.control_names}

    @main_thread
    def get_module(self, name: str) -> Api | None:
        """Return the control with this `name`, the panel for "monitor", or None."""
        return self._panel if name.lower() == "monitor" else self._controls.get(name.lower())

    @main_thread
    def get_monitor2_module(self, module_id: int) -> Api | None:
        """Return the panel's module `module_id`, or None."""
        return self._panel and self._panel.get_module(module_id)

    @main_thread
    def get_monitor2_cell_module(self, x: int, y: int) -> Api | None:
        """Return the panel's module that covers the cell (`x`, `y`), or None."""
        return self._panel and self._panel.get_cell_module(x, y)
