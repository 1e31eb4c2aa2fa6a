"""The operating-point report: an RC aircraft's trim, power and surfaces, at one point or many."""

import math
from itertools import product

from ...components.world import SEA_LEVEL_DENSITY_KGM3
from ...sim.aircraft import Aircraft
from ...sim.trim.flight_condition import hold_flight_condition
from ...sim.trim.performance import trim_level_flight
from ...sim.trim.solver import TrimError
from ...sim.trim.trim_problem import Condition, TrimSolver
from ...systems.schedule import Job
from ...worlds.world_file import load_world
from ..variants import Variant
from .data import Figures, OperatingPoint

# RCForge's grid.
SITES = ("northfield", "alpine", "desert")
MASS_SCALES = (0.8, 1.0, 1.2)
CHARGES = (1.0, 0.5, 0.15)
SPEEDS_MPS = (6.0, 9.0, 12.0, 16.0, 22.0)


def get_operating_point(plane: Aircraft, figures: Figures) -> OperatingPoint | None:
    """Return the operating point at cruise, or else at hover. Return None for a block craft."""
    condition = figures.trim or (figures.hover and figures.hover.trim)
    if figures.blocks or not condition:
        return None
    with hold_flight_condition(plane, figures.altitude_m, is_cruising=bool(figures.trim)) as solver:
        solver.apply_condition(condition)
        return _make_operating_point(plane, condition, 1.0, None)


def compute_survey(variant: Variant) -> list[OperatingPoint]:
    """Return the operating points over sites, masses, charges and speeds, just above each field."""
    points = []
    for site in SITES:
        plane = Variant(variant.definition, load_world(site)).spawn_aircraft()
        craft = plane.craft
        speeds_mps = (0.0,) * bool(craft.multirotors or craft.vtols)
        speeds_mps += () if craft.multirotors else SPEEDS_MPS
        for scale, soc in product(MASS_SCALES, CHARGES if craft.batteries else (1.0,)):
            for speed_mps in speeds_mps:
                with hold_flight_condition(plane, 0.0, is_cruising=speed_mps > 0) as solver:
                    for element in craft.mass_elements:
                        element.mass_kg *= scale
                        element.inertia_kgm2 *= scale
                    for battery in craft.batteries:
                        battery.soc = soc
                    solver.run_job(Job.REFRESH, 0)
                    condition, reason = _trim_or_get_nearest(solver, speed_mps)
                    points.append(_make_operating_point(plane, condition, scale, reason))
    return points


def _trim_or_get_nearest(solver: TrimSolver, speed_mps: float) -> tuple[Condition, str | None]:
    """Return the trim at `speed_mps`, or the nearest condition and the reason for failure.

    The aircraft is left in the returned condition.
    """
    try:
        return trim_level_flight(solver, speed_mps), None
    except TrimError as refusal:
        solver.apply_condition(refusal.closest_condition)
        return refusal.closest_condition, refusal.reason


def _make_operating_point(
    plane: Aircraft, condition: Condition, mass_scale: float, reason: str | None
) -> OperatingPoint:
    craft, channels = plane.craft, plane.craft.channels
    pack = (channels.battery_soc, channels.battery_voltage_v, channels.battery_current_a)
    soc, voltage_v, current_a = pack if craft.batteries else (None, None, None)
    return OperatingPoint(
        plane.simulation.world.name,
        mass_scale,
        channels.mass_kg,
        soc,
        condition["speed_mps"],
        SEA_LEVEL_DENSITY_KGM3 * channels.pressure,
        reason is None,
        reason,
        channels.motor_level
        if craft.vtols and not condition["speed_mps"]
        else condition["throttle"],
        math.degrees(condition["pitch_rad"]),
        voltage_v,
        current_a,
        channels.stalled,
        plane.surfaces(),
    )
