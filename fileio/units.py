"""The units that a table's header may name, in lower case, with their conversion factors."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Quantity(NamedTuple):
    """A kind of measurement. `factors` converts each unit to the first of `examples`."""

    name: str
    examples: str
    factors: Mapping[str, float]


def _define_quantity(name: str, examples: str, factors: Mapping[str, float]) -> Quantity:
    """Each key of `factors` holds the spellings of one unit, separated by spaces."""
    factors_by_unit = {unit: factor for units, factor in factors.items() for unit in units.split()}
    return Quantity(name, examples, factors_by_unit)


_DEGREES_PER_RADIAN, _GRAVITY_MPS2, _POUND_KG = math.degrees(1), 9.80665, 0.45359237
_MASSES_KG = {
    "kg kgs kilogram kilograms": 1.0,
    "g gr gm gram grams gramm gramme grammes": 1e-3,
    "oz ounce ounces": _POUND_KG / 16,
    "lb lbs pound pounds": _POUND_KG,
}

TIME = _define_quantity(
    "time",
    "(s), (ms), (min) or (h)",
    {
        "s sec secs second seconds": 1.0,
        "ms msec millis millisecond milliseconds": 1e-3,
        "us μs usec micros microsecond microseconds": 1e-6,
        "ns nanoseconds": 1e-9,
        "min mins minute minutes": 60.0,
        "h hr hrs hour hours": 3600.0,
        "d day days": 86_400.0,
    },
)
LENGTH = _define_quantity(
    "length",
    "(m), (cm), (km) or (ft)",
    {
        "m meter meters metre metres": 1.0,
        "mm": 1e-3,
        "cm": 0.01,
        "dm": 0.1,
        "km": 1e3,
        "ft foot feet": 0.3048,
        "mi mile miles": 1609.344,
    },
)
SPEED = _define_quantity(
    "speed",
    "(m/s), (km/h), (kt) or (mph)",
    {
        "m/s mps": 1.0,
        "cm/s": 0.01,
        "km/h kmh kph": 1 / 3.6,
        "kt kts kn knot knots": 1852 / 3600,
        "mph": 0.44704,
        "ft/s f/s fps": 0.3048,
        "ft/min fpm": 0.3048 / 60,
    },
)
ANGLE = _define_quantity(
    "an angle",
    "(deg) or (rad)",
    {"deg degs degree degrees ° o": 1.0, "rad rads radian radians": _DEGREES_PER_RADIAN},
)
ANGULAR_RATE = _define_quantity(
    "an angular rate", "(deg/s) or (rad/s)", {"deg/s °/s dps": 1.0, "rad/s": _DEGREES_PER_RADIAN}
)
MASS = _define_quantity("mass", "(kg), (g), (oz) or (lb)", _MASSES_KG)
FORCE = _define_quantity(
    "force",
    "(N), (g), (kgf), (oz) or (lbf)",
    {"n newton newtons": 1.0, "mn": 1e-3, "dan": 10.0, "kn": 1e3}
    | {f"{units} {units.split()[0]}f": kg * _GRAVITY_MPS2 for units, kg in _MASSES_KG.items()},
)
VOLTAGE = _define_quantity(
    "voltage",
    "(V) or (mV)",
    {"v vdc volt volts v/cell": 1.0, "mv millivolt millivolts": 1e-3, "uv μv": 1e-6, "kv": 1e3},
)
CURRENT = _define_quantity(
    "current",
    "(A) or (mA)",
    {"a amp amps ampere amperes": 1.0, "ma milliamps": 1e-3, "ua μa": 1e-6, "ka": 1e3},
)
POWER = _define_quantity(
    "power",
    "(W) or (kW)",
    {"w watt watts": 1.0, "mw milliwatts": 1e-3, "kw kilowatts": 1e3, "hp": 745.69987},
)
CHARGE = _define_quantity("charge", "(mAh) or (Ah)", {"mah": 1.0, "ah": 1e3})
ENERGY = _define_quantity("energy", "(Wh)", {"wh": 1.0, "mwh": 1e-3, "kwh": 1e3})
RATIO = _define_quantity(
    "a ratio", "(%), or with no unit", {"- 1 0-1 0..1 fraction": 1.0, "% percent pct 0-100": 0.01}
)

QUANTITIES = (
    *(TIME, LENGTH, SPEED, ANGLE, ANGULAR_RATE, MASS, FORCE),
    *(VOLTAGE, CURRENT, POWER, CHARGE, ENERGY, RATIO),
)


def find_quantity(unit: str) -> Quantity:
    """Return the quantity whose base unit is `unit`, where the empty string stands for a ratio."""
    unit = unit.lower()
    if not unit:
        return RATIO
    matches = (quantity for quantity in QUANTITIES if quantity.factors.get(unit) == 1)
    return next(matches, Quantity("it", f"({unit})", {unit: 1.0}))
