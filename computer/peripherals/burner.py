"""Hot-air burners and steam vents, with the methods of Create: Avionics."""

from typing import Any

from ...components.block_models import get_burner_signal, get_gas_offer_m3, get_lift_kg_per_m3
from ...components.buoyancy import Balloon, Burner
from ...engine.ecs.fields import NONE
from ...engine.vectors import clamp
from ..binding import lua, main_thread, make_not_simulated_error
from .context import Peripheral, PeripheralBlock

MIN_BURNER_M3, MIN_VENT_M3 = 5, 50  # the lowest volume settings
_NO_BALLOON = Balloon()


class GasProvider(Peripheral):
    """A burner or a vent. Its redstone signal sets its output."""

    types = ("hot_air_burner", "steam_vent", "gas_provider")

    def __init__(self, block: PeripheralBlock) -> None:
        super().__init__(block)
        self._burner, self._is_vent = (
            block.get_component(Burner),
            block.spec.id.endswith("steam_vent"),
        )
        self._gas_m3, self._change_m3 = self._balloon.gas_m3, 0.0
        self.context.tick_callbacks[self._sample_volume] = None

    def get_type_names(self) -> tuple[str, ...]:
        """Return the burner's or the vent's type, and "gas_provider"."""
        return self.types[self._is_vent], self.types[-1]

    @property
    def _balloon(self) -> Balloon:
        return (
            self.context.craft.balloons[self._burner.balloon] if self.has_balloon() else _NO_BALLOON
        )

    def _sample_volume(self) -> None:
        gas_m3 = self._balloon.gas_m3
        self._gas_m3, self._change_m3 = gas_m3, gas_m3 - self._gas_m3

    @lua
    def get_signal_strength(self) -> int:
        """Return the redstone level, from 0 to 15."""
        return round(get_burner_signal(self.context.craft, self._burner))

    @lua
    def is_active(self) -> bool:
        """Return whether the redstone level is above 0."""
        return self.get_signal_strength() > 0

    @lua
    def get_gas_output(self) -> float:
        """Return the gas volume in m³ that the current signal maintains."""
        return get_gas_offer_m3(self.context.craft, self._burner)

    @lua
    def get_gas_type(self) -> str:
        """Return "steam" for a vent, or "default" for a burner."""
        return "steam" if self._is_vent else "default"

    @lua
    def get_target_amount(self) -> int:
        """Return the volume setting in m³."""
        return round(self._burner.max_gas_m3)

    @main_thread
    def set_target_amount(self, amount_m3: int) -> None:
        """Set the volume setting to `amount_m3`, clamped to the block's range."""
        min_m3 = MIN_VENT_M3 if self._is_vent else MIN_BURNER_M3
        max_m3 = self.context.rules["burner"]["vent_most_m3" if self._is_vent else "most_m3"]
        self.context.override_fields(self._burner, max_gas_m3=clamp(amount_m3, min_m3, max_m3))

    @lua
    def get_boiler_efficiency(self) -> float:
        """Return 1, since boilers are not simulated."""
        return 1.0

    @lua
    def has_balloon(self) -> bool:
        """Return whether there is a balloon above the block."""
        return self._burner.balloon != NONE

    @lua
    def get_balloon_capacity(self) -> int:
        """Return the balloon's capacity in m³."""
        return round(self._balloon.capacity_m3)

    @lua
    def get_balloon_filled_volume(self) -> float:
        """Return the balloon's gas volume in m³."""
        return self._balloon.gas_m3

    @lua
    def get_balloon_target_volume(self) -> float:
        """Return the gas volume in m³ that the balloon is approaching."""
        return min(self._balloon.target_gas_m3, self._balloon.capacity_m3)

    @lua
    def get_balloon_volume_change(self) -> float:
        """Return the change in gas volume over the last tick, in m³."""
        return self._change_m3

    @lua
    def get_balloon_lift(self) -> float:
        """Return the lift in kilograms, at a pressure of 1."""
        return self._balloon.gas_m3 * get_lift_kg_per_m3(self.context.craft, self._balloon)

    @lua
    def get_balloon_gas_mix(self) -> list[dict[str, Any]]:
        """Return a list with the type and volume of the balloon's gas."""
        gas = {"type": self.get_gas_type(), "amount": self._balloon.gas_m3}
        return [gas] if self.has_balloon() else []

    @lua
    def get_balloon_height(self) -> float:
        """Raise ProgramError, since the height is not simulated."""
        raise make_not_simulated_error("a balloon's height")
