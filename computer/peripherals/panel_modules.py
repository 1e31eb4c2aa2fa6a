"""The modules of CCPE's panel. `set`, `flip`, `turn` and `click` emulate the player's input."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

from ...aircraft.blocks.format import PanelModule
from ...engine.errors import InputError
from ...sim.validation import validate_number
from ..binding import Api, decode_lua_string, lua, main_thread
from ..views import ModuleView

MAX_LABEL_LENGTH = 256


class Module(Api):
    """The base class of panel modules. Positions and sizes are in the panel's cells."""

    kind: ClassVar[str]
    game_type: ClassVar[str]
    default_size: ClassVar[tuple[int, int]] = (1, 1)

    def __init__(self, panel: str, spec: PanelModule, position: tuple[int, int]) -> None:
        self.id, self.name, self.panel = spec.id, spec.name or f"{panel} {spec.id}", panel
        self.box = (*position, *(spec.size or self.default_size))
        self.spec, self.value, self._tooltip = spec, float(spec.start), ""

    def make_view(self) -> ModuleView:
        """Return the module's current state as plain data."""
        return ModuleView(self.name, self.panel, self.kind, self.box, self.value)

    def validate_value(self, value: object) -> float:
        """Return `value` as the float that `set` would store, or raise InputError."""
        if not isinstance(value, bool):
            raise InputError(f"{self.name}: a {self.kind} is true or false, not {value!r:.40}")
        return float(value)

    def set(self, value: bool | float) -> None:
        """Set a toggle or a button to a bool, or a knob to an angle in degrees."""
        self.value = self.validate_value(value)

    @lua
    def get_id(self) -> int:
        """Return the module's id."""
        return self.id

    @lua
    def get_type(self) -> str:
        """Return the game's name for the module's type."""
        return self.game_type

    @lua
    def get_x(self) -> int:
        """Return the left column."""
        return self.box[0]

    @lua
    def get_y(self) -> int:
        """Return the top row."""
        return self.box[1]

    @lua
    def get_width(self) -> int:
        """Return the width in cells."""
        return self.box[2]

    @lua
    def get_height(self) -> int:
        """Return the height in cells."""
        return self.box[3]

    @lua
    def get_tooltip(self) -> str:
        """Return the tooltip."""
        return self._tooltip

    @main_thread
    def set_tooltip(self, text: str) -> None:
        """Set the tooltip to `text`."""
        self._tooltip = text[:MAX_LABEL_LENGTH]


class Toggle(Module):
    """A toggle switch."""

    kind, game_type = "toggle", "toggle_switch"

    def flip(self) -> None:
        """Invert the switch."""
        self.set(not self.value)

    @lua
    def get_toggle_state(self) -> bool:
        """Return whether the switch is on."""
        return bool(self.value)

    @main_thread
    def set_toggle_state(self, is_on: bool) -> None:
        """Turn the switch on or off."""
        self.set(is_on)

    @main_thread
    def toggle(self) -> None:
        """Invert the switch."""
        self.flip()


class Knob(Module):
    """A rotary knob, whose value is its angle in degrees."""

    kind, game_type, default_size = "knob", "knob", (2, 2)
    full_scale = 1.0  # the percentage at the angle limit: 100 before CCPE 1.0.8

    def make_view(self) -> ModuleView:
        """Return the knob's state, with its angle limit."""
        return super().make_view()._replace(limit_deg=self.spec.limit_deg)

    def validate_value(self, value: object) -> float:
        """Return `value` as an angle from 0 to the limit, or raise InputError."""
        if isinstance(value, bool):
            raise InputError(f"{self.name}: a knob takes an angle in degrees, not true or false")
        return validate_number(self.name, value, 0, self.spec.limit_deg)

    def turn(self, by_deg: float) -> None:
        """Turn the knob by `by_deg`, stopping at its limits."""
        self.set_angle(self.value + validate_number("by_deg", by_deg))

    def _get_detent_index(self, angle_deg: float) -> int:
        return math.floor(angle_deg / step + 0.5) if (step := self.spec.detent_deg) >= 1e-3 else 0

    @main_thread
    def set_angle(self, angle_deg: float) -> None:
        """Set the angle to `angle_deg`, clamped to the limits. NaN is ignored."""
        if not math.isnan(angle_deg):
            self.set(min(max(angle_deg, 0.0), self.spec.limit_deg))

    @lua
    def get_angle(self) -> float:
        """Return the angle in degrees."""
        return self.value

    get_absolute_angle = get_angle

    @lua
    def get_normalized_angle(self) -> float:
        """Return the angle modulo 360 degrees."""
        return self.value % 360

    @lua
    def get_absolute_percent(self) -> float:
        """Return the angle as a fraction of the limit, times `full_scale`."""
        return self.value / self.spec.limit_deg * self.full_scale

    @lua
    def get_relative_percent(self) -> float:
        """Return `get_absolute_percent` for the angle modulo 360 degrees."""
        return self.value % 360 / self.spec.limit_deg * self.full_scale

    @lua
    def get_absolute_detent(self) -> int:
        """Return the index of the nearest detent."""
        return self._get_detent_index(self.value)

    @lua
    def get_relative_detent(self) -> int:
        """Return the index of the detent nearest to the angle modulo 360 degrees."""
        return self._get_detent_index(self.value % 360)


class Button(Module):
    """A push button."""

    kind, game_type = "button", "button_1"
    # Each of these settings has a Lua getter and setter.
    _DEFAULT_SETTINGS: ClassVar[dict[str, Any]] = {
        "player_control": True,
        "light": 0.0,
        "light_control": False,
        "label": "",
        "label_scale": 1.0,
        "label_color": 0xFFFFFF,
        "drop_shadow": True,
    }

    def __init__(self, panel: str, spec: PanelModule, position: tuple[int, int]) -> None:
        super().__init__(panel, spec, position)
        self._settings, self._label_position = dict(self._DEFAULT_SETTINGS), (0.0, 0.0)
        self._click_count, self._was_clicked = 0, False

    def make_view(self) -> ModuleView:
        """Return the button's state, with its label."""
        return super().make_view()._replace(label=decode_lua_string(self._settings["label"]))

    def set(self, value: bool | float) -> None:
        """Press or release the button. A press counts as a click even without player control."""
        if self.validate_value(value) and not self.value:
            self._click_count, self._was_clicked = self._click_count + 1, True
        if self._settings["player_control"]:
            super().set(value)

    def click(self) -> None:
        """Press and release the button."""
        self.set(True)
        self.set(False)

    def get_methods(self) -> dict[str, Callable[..., Any]]:
        """Return the button's methods, with a getter and a setter for each setting."""
        methods = super().get_methods()
        for name in self._DEFAULT_SETTINGS:
            methods[f"get_{name}"], methods[f"set_{name}"] = self._make_accessors(name)
        methods["is_light_controlled"] = methods.pop("get_light_control")
        return methods

    def _make_accessors(self, name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
        def get_setting() -> Any:
            return self._settings[name]

        def set_setting(value: Any) -> None:
            self._settings[name] = value[:MAX_LABEL_LENGTH] if isinstance(value, str) else value

        set_setting.__annotations__["value"] = type(self._DEFAULT_SETTINGS[name])
        return lua(get_setting), main_thread(set_setting)

    @main_thread
    def set_label_position(self, x: float, y: float) -> None:
        """Store the label's offset."""
        self._label_position = x, y

    @lua
    def get_label_position(self) -> tuple[float, float]:
        """Return the label's offset."""
        return self._label_position

    @lua
    def is_pressed(self) -> bool:
        """Return whether the button is down."""
        return bool(self.value)

    @lua
    def get_click_count(self) -> int:
        """Return the total number of the player's clicks."""
        return self._click_count

    @main_thread
    def was_clicked(self) -> bool:
        """Return and clear the flag that a click sets."""
        clicked, self._was_clicked = self._was_clicked, False
        return clicked

    @main_thread
    def clear_clicked(self) -> None:
        """Clear the flag that a click sets."""
        self._was_clicked = False

    @main_thread
    def press(self) -> None:
        """Put the button down, without counting a click."""
        self.value = 1.0

    @main_thread
    def release(self) -> None:
        """Release the button."""
        self.value = 0.0
