"""Validation of numeric arguments."""

import math
from numbers import Real
from typing import Any

from ..engine.errors import InputError

_MAX_MAGNITUDE = 1e30  # above any physical quantity, and its powers still fit a float


def validate_number(
    name: str, value: object, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return `value` as a float, or raise InputError for the parameter `name`."""
    try:
        if isinstance(value, Real) and max(minimum, -_MAX_MAGNITUDE) <= float(value) <= min(
            maximum, _MAX_MAGNITUDE
        ):
            return float(value)
        description = f"{value!r:.40}"
    except OverflowError:
        description = "a number too large for a float"
    limits = (
        f" from {minimum:g} to {maximum:g}" if maximum < math.inf else f" of {minimum:g} or more"
    )
    raise InputError(
        f"{name} should be a number{limits if minimum > -math.inf else ''}, not {description}"
    )


def validate_vector(
    name: str, values: Any, length: int, max_magnitude: float = math.inf
) -> list[float]:
    """Return the `length` numbers in `values`, or raise InputError for the parameter `name`."""
    if not hasattr(values, "__len__") or len(values) != length:
        raise InputError(f"{name} should be {length} numbers, not {values!r:.40}")
    return [validate_number(name, value, -max_magnitude, max_magnitude) for value in values]


def validate_count(name: str, value: object, maximum: float) -> int:
    """Return `value` as an int from 0 to `maximum`, or raise InputError naming `name`."""
    if type(value) is int and 0 <= value <= maximum:  # `step` and `tick` call this in hot loops
        return value
    if (checked := validate_number(name, value, 0, maximum)) != int(checked):
        raise InputError(f"{name} should be an integer, not {value!r}")
    return int(checked)
