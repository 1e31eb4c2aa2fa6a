"""The figures of a buoyant craft: its altitude at each burner level, its trim and its speed."""

import math

lazy from scipy.optimize import brentq

from ...components.craft import Craft
from ...engine.vectors import Vec3
from ...sim.aircraft import Aircraft
from ...sim.launch import compute_contact_height_m
from ...sim.trim import envelope
from ...sim.trim.flight_condition import hold_flight_condition
from ...sim.trim.performance import MAX_CEILING_M
from ...sim.trim.trim_problem import (
    DOWN,
    LONGITUDINAL_AXES,
    PITCHING,
    RESIDUAL_TOLERANCE,
    ROLLING,
    Condition,
    TrimSolver,
)
from .data import Airship, Figures, Kind

BURNER_LEVELS = range(1, 16)
NEUTRAL_LIFT_FRACTION = 0.999  # of the weight; this much levitite lift is neutral at any altitude


def is_airship(plane: Aircraft, figures: Figures, fallback_kind: Kind) -> bool:
    """Return whether the craft is designed to float.

    A craft whose balloon only assists its wings or rotors is classified as `fallback_kind`.
    """
    craft = plane.craft
    if not craft.balloons and not craft.buoyant_clusters.get_column("lift_kg").any():
        return False
    has_dynamic_lift = fallback_kind == "hovering craft" or craft.sails.get_column("lift").any()
    with hold_flight_condition(plane, figures.altitude_m) as solver:
        has_enough_lift = (
            _compute_max_lift_kg(solver, _get_min_altitude_m(plane))
            > NEUTRAL_LIFT_FRACTION * figures.mass_kg
        )
    return has_enough_lift or (
        not has_dynamic_lift and bool(craft.balloons or fallback_kind == "wingless")
    )


def measure_airship(plane: Aircraft, figures: Figures) -> None:
    """Set `figures.airship` and the top speed, and move `figures.altitude_m` to an equilibrium."""
    min_altitude_m = _get_min_altitude_m(plane)
    with hold_flight_condition(plane, figures.altitude_m) as solver:
        craft = solver.craft
        ship = figures.airship = Airship(
            float(craft.balloons.get_column("capacity_m3").sum()),
            _compute_max_lift_kg(solver, min_altitude_m),
        )
        ship.gas_m3 = craft.channels.gas_m3
        ship.too_heavy = ship.lift_kg < NEUTRAL_LIFT_FRACTION * figures.mass_kg
        for level in BURNER_LEVELS if craft.balloons else ():
            _set_burners(craft, level)
            ship.heights_m[level] = _solve_float_altitude_m(solver, min_altitude_m)
        if ship.too_heavy:
            return
        float_altitudes_m = {
            level: height_m for level, height_m in ship.heights_m.items() if height_m is not None
        }
        level = min(
            float_altitudes_m,
            key=lambda level: abs(float_altitudes_m[level] - figures.altitude_m),
            default=15,
        )
        _set_burners(craft, level)
        if float_altitudes_m.get(level, MAX_CEILING_M) < MAX_CEILING_M:
            figures.altitude_m = float_altitudes_m[level]
        resting = _solve_rest_attitude(solver, figures.altitude_m)
        ship.pitch_deg, ship.roll_deg = (
            math.degrees(resting[key]) for key in ("pitch_rad", "bank_rad")
        )
        start = resting | {"speed_mps": 1.0, "throttle": envelope.get_max_throttle(solver)}
        full_throttle, residual = solver.solve_condition(
            start, ["speed_mps", "pitch_rad", "climb_mps"], LONGITUDINAL_AXES
        )
        if craft.channels.thrust_n and residual < RESIDUAL_TOLERANCE:
            figures.speeds.top_mps = full_throttle["speed_mps"]
            ship.flat_out_pitch_deg = craft.channels.pitch_deg


def _get_min_altitude_m(plane: Aircraft) -> float:
    return plane.simulation.world.ground.altitude_m + compute_contact_height_m(plane.craft)


def _set_burners(craft: Craft, level: int) -> None:
    for burner in craft.burners:
        burner.signal.offset = level
        for term in burner.signal.terms:
            term.gain = 0.0


def _compute_max_lift_kg(solver: TrimSolver, altitude_m: float) -> float:
    _set_burners(craft := solver.craft, 15)
    solver.position_m = Vec3(0.0, 0.0, -altitude_m)
    solver.apply_condition(solver.make_condition())
    floating_kg = float(craft.buoyant_clusters.get_column("lift_kg").sum())
    return craft.channels.buoyancy_n / craft.world.gravity_mps2.z + floating_kg


def _solve_rest_attitude(solver: TrimSolver, altitude_m: float) -> Condition:
    """Return the condition of rotational equilibrium at rest at `altitude_m`."""
    solver.position_m = Vec3(0.0, 0.0, -altitude_m)
    return solver.solve_condition(
        solver.make_condition(), ["pitch_rad", "bank_rad"], [ROLLING, PITCHING]
    )[0]


def _solve_float_altitude_m(solver: TrimSolver, min_altitude_m: float) -> float | None:
    """Return the centre of mass's equilibrium altitude, or None if it stays on the ground."""

    def compute_sink_residual(altitude_m: float) -> float:
        return solver.compute_residuals(_solve_rest_attitude(solver, altitude_m))[DOWN]

    if compute_sink_residual(min_altitude_m) >= 0:
        return None
    if compute_sink_residual(MAX_CEILING_M) <= 0:
        return MAX_CEILING_M
    return float(brentq(compute_sink_residual, min_altitude_m, MAX_CEILING_M, xtol=1e-3))  # pyright: ignore[reportArgumentType]
