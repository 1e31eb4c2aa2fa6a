"""The FMC's calculators: CCPE's arithmetic, including the cases in which it returns nil.

They follow CCPE even where the game's physics differs: `solve_max_cruise` includes sail drag for
propeller blades, and its thrust may be negative.
"""

import math
from typing import NamedTuple

from ...components.kinematics import compute_pressure
from ...components.world import World
from ...engine.ecs.tables import Component
from ...game.rules import Rules
from ...systems.damping import compute_universal_drag_n
from ...systems.thrust.propellers import compute_bearing_gains
from ...worlds.world_file import WorldFile
from ..validation import validate_number

_BISECTION_COUNT = 60


class Cruise(NamedTuple):
    """The result of `solve_max_cruise`, in m/s and m."""

    velocity: float
    altitude: float


class FmcCache(Component):
    """The world's constants when an FMC was last added. A simulation has one."""

    world: World
    floor_m: float
    top_m: float
    thrust: float
    airflow: float
    gravity_mps2: float
    lift: float
    skin_drag: float

    def load_constants(self, world: WorldFile, rules: Rules) -> None:
        """Copy the constants of `world` and `rules`."""
        world.fill_air(self.world)
        self.update(floor_m=world.air.floor_m, top_m=world.air.top_m, **rules["fmc"])
        self.update(thrust=rules["propeller"]["thrust"], airflow=rules["propeller"]["airflow"])


class Calculators:
    """Every method returns None, or `init_propeller` False, while `is_available` is false."""

    def __init__(self, cache: FmcCache) -> None:
        self._cache = cache
        self.propeller_setup: tuple[int, int] | None = None

    @property
    def is_available(self) -> bool:
        """Whether the methods return results."""
        return True

    def init_propeller(self, propellers: float, blades: float) -> bool:
        """Store the counts for `get_propeller_rpm`. Return False if either is less than 1."""
        setup = (
            math.floor(validate_number("propellers", propellers)),
            math.floor(validate_number("blades", blades)),
        )
        if not self.is_available or min(setup) < 1:
            return False
        self.propeller_setup = setup
        return True

    def get_propeller_rpm(
        self, thrust_n: float, pressure: float, speed_mps: float, theta_deg: float | None = None
    ) -> float | None:
        """Return the rpm for the total `thrust_n`.

        `theta_deg` is 90 for an aeroplane, and 0 if omitted.
        """
        thrust_n, speed_mps = (
            validate_number("thrust_n", thrust_n),
            validate_number("speed_mps", speed_mps),
        )
        theta_rad = math.radians(
            0.0 if theta_deg is None else validate_number("theta_deg", theta_deg)
        )
        if (
            validate_number("pressure", pressure) <= 0
            or not self.is_available
            or not self.propeller_setup
        ):
            return None
        propellers, blades = self.propeller_setup
        thrust, airflow = compute_bearing_gains(blades, self._cache.thrust, self._cache.airflow)
        return (
            thrust_n / (pressure * propellers * thrust) + speed_mps * math.sin(theta_rad) / airflow
        )

    def get_pressure_from_altitude(self, altitude_m: float) -> float | None:
        """Return the pressure at the world Y `altitude_m`, as a fraction of sea level's."""
        pressure = compute_pressure(self._cache.world, validate_number("altitude_m", altitude_m))
        return pressure if self.is_available else None

    def get_altitude_from_pressure(self, pressure: float) -> float | None:
        """Return the highest world Y that has `pressure`, or None if there is none."""
        world, low_m, high_m = self._cache.world, self._cache.floor_m, self._cache.top_m
        is_in_range = (
            compute_pressure(world, high_m)
            <= validate_number("pressure", pressure)
            <= compute_pressure(world, low_m)
        )
        if not is_in_range or not self.is_available:
            return None
        # CCPE's own bisection, which determines the result where the curve is flat.
        for _ in range(_BISECTION_COUNT):
            middle_m = (low_m + high_m) / 2
            if compute_pressure(world, middle_m) >= pressure:
                low_m = middle_m
            else:
                high_m = middle_m
        return (low_m + high_m) / 2

    def solve_sail_lift(
        self,
        pressure: float | None = None,
        speed_mps: float | None = None,
        lift_n: float | None = None,
    ) -> float | None:
        """Given two of the arguments, return the third, for one regular sail in level flight."""
        return self._solve_sail(self._cache.lift, pressure, speed_mps, lift_n)

    def solve_sail_directionless_drag(
        self,
        pressure: float | None = None,
        speed_mps: float | None = None,
        drag_n: float | None = None,
    ) -> float | None:
        """Given two of the arguments, return the third, for one sail of either kind."""
        return self._solve_sail(self._cache.skin_drag, pressure, speed_mps, drag_n)

    def get_universal_drag_force(self, mass_kg: float, speed_mps: float) -> float | None:
        """Return the universal drag in N, which the game's force diagram omits."""
        mass_kg, speed_mps = (
            validate_number("mass_kg", mass_kg),
            validate_number("speed_mps", speed_mps),
        )
        if mass_kg <= 0 or not self.is_available:
            return None
        return compute_universal_drag_n(mass_kg, speed_mps, self._cache.world.universal_drag_per_s)

    def solve_max_cruise(
        self,
        mass_kg: float,
        wing_sails: float,
        symmetric_sails: float,
        propellers: float,
        blades_per_propeller: float,
        max_rpm: float,
    ) -> Cruise | None:
        """Return the speed and altitude of level flight at `max_rpm`."""
        cache = self._cache
        mass_kg, rpm = validate_number("mass_kg", mass_kg), validate_number("max_rpm", max_rpm)
        wings = math.floor(validate_number("wing_sails", wing_sails))
        symmetric = math.floor(validate_number("symmetric_sails", symmetric_sails))
        propellers = math.floor(validate_number("propellers", propellers))
        blades = math.floor(validate_number("blades_per_propeller", blades_per_propeller))
        if min(mass_kg, rpm) <= 0 or min(wings, propellers, blades) < 1 or symmetric < 0:
            return None
        # Lift = weight fixes x = P·v, and then thrust = drag is a quadratic in P.
        x = mass_kg * cache.gravity_mps2 / (cache.lift * wings)
        thrust, airflow = compute_bearing_gains(blades, cache.thrust, cache.airflow)
        sails = wings + symmetric + propellers * blades
        a = propellers * thrust * rpm
        b = -x * (propellers * thrust / airflow + cache.skin_drag * sails)
        c = -compute_universal_drag_n(mass_kg, x, cache.world.universal_drag_per_s)
        pressure = (-b + math.sqrt(b * b - 4 * a * c)) / (2 * a)
        if not 0 < pressure < math.inf:
            return None
        altitude_m = self.get_altitude_from_pressure(pressure)
        return None if altitude_m is None else Cruise(x / pressure, altitude_m)

    def _solve_sail(
        self,
        coefficient: float,
        pressure: float | None,
        speed_mps: float | None,
        force_n: float | None,
    ) -> float | None:
        arguments = {"pressure": pressure, "speed_mps": speed_mps, "force_n": force_n}
        p, v, f = (
            None if value is None else validate_number(name, value)
            for name, value in arguments.items()
        )
        if not self.is_available or (p is not None and p <= 0) or (f is not None and f < 0):
            return None
        if p is not None and v is not None:
            return coefficient * p * abs(v) if f is None else None
        if p is not None and f is not None:
            return f / (coefficient * p)
        return f / (coefficient * abs(v)) if v and f is not None else None
