"""The error for a flight whose state is no longer finite."""

import math

from ..components.craft import Craft
from ..components.kinematics import get_time_s
from ..engine.ecs.fields import flatten_value
from ..systems.schedule import MAX_RATE


class FlightError(ArithmeticError):
    """An aircraft's state stopped being finite. It is no longer simulated; any others continue."""


def describe_failure(name: str, craft: Craft) -> str:
    """Return a message with the time and the likely cause of the divergence of `craft`."""
    quantities = {
        "its mass or inertia": [craft.mass.total_kg, *flatten_value(craft.mass.inverse_inertia)],
        **{f"the {source} load": getattr(craft.loads, source) for source in craft.loads.fields},
    }
    magnitudes = {
        label: _compute_max_magnitude(flatten_value(value)) for label, value in quantities.items()
    }
    largest = max(magnitudes, key=lambda label: magnitudes[label])
    if magnitudes[largest] > MAX_RATE:
        cause = f"{largest} grew without bound"
    else:
        cause = "its position, velocity or angular velocity was set to an out-of-range value"
    return (
        f"{name} stopped being finite at {get_time_s(craft):g} s: {cause}. "
        "Look for a constant or a part whose force is far too large for the mass, "
        "or raise the world's steps_per_tick."
    )


def _compute_max_magnitude(values: list[float]) -> float:
    return max(abs(value) if math.isfinite(value) else math.inf for value in values)
