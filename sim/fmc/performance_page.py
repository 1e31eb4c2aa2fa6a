"""The FMC's performance page. Its predictions come from the estimate, never from the true load."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...components.craft import Craft
from ...engine.vectors import ZERO_MATRIX, Vec3
from ...systems.schedule import Job
from ..trim.envelope import compute_approach_speed_mps, is_wing_borne
from ..trim.flight_condition import hold_flight_condition
from ..trim.performance import (
    compute_consumption_rate,
    compute_endurance,
    find_ceiling_m,
    find_optimal_trims,
    trim_level_flight,
)
from ..trim.solver import TrimError
from ..trim.trim_problem import Condition, TrimSolver
from ..validation import validate_number, validate_vector
from .estimation import Estimate

if TYPE_CHECKING:
    from ..aircraft import Aircraft

_ALTITUDE_COUNT = 6  # altitudes tried for the optimum
_MIN_CRUISE_HEIGHT_M = 20.0  # above the field, for a cruise
_MAX_CEILING_FRACTION = 0.9  # of the ceiling's height, leaving a margin to manoeuvre


@dataclass
class PerformancePage:
    """A field is None if it does not apply to the aircraft, or has no solution."""

    entered_kg: float
    estimated_kg: float
    sigma_kg: float
    true_kg: float
    estimated_cg_shift_m: float
    cg_sigma_m: float
    true_cg_shift_m: float
    destination_distance_m: float
    max_altitude_m: float | None = None  # infinite in uniform air
    optimum_altitude_m: float | None = None  # for range
    cruise_speed_mps: float | None = None  # for range, at the present altitude
    approach_speed_mps: float | None = None
    endurance_s: float | None = None  # at the cruise speed, down to the reserve
    range_m: float | None = None  # in still air
    fuel_at_destination_kg: float | None = None
    charge_at_destination: float | None = None
    model_mismatch: bool = False  # as in the estimate


def compute_performance_page(
    plane: Aircraft, estimate: Estimate, destination_m: Sequence[float], reserve: float
) -> PerformancePage:
    """Return the predictions for `plane` with the mass and centre in `estimate`."""
    state, reserve = plane.state, validate_number("reserve", reserve, 0, 0.95)
    destination = validate_vector("destination_m", destination_m, 2)
    page = PerformancePage(
        *(estimate.entered_kg, estimate.mass_kg, estimate.mass_sigma_kg, state["mass_kg"]),
        *(estimate.cg_shift_m, estimate.cg_sigma_m, state["cg_shift_m"]),
        math.dist(destination, (state["north_m"], state["east_m"])),
        model_mismatch=estimate.model_mismatch,
    )
    field_altitude_m, altitude_m = plane.simulation.world.ground.altitude_m, state["altitude_m"]
    with hold_flight_condition(plane, field_altitude_m) as solver:
        craft = solver.craft
        _apply_estimated_load(craft, estimate)
        solver.run_job(Job.REFRESH, 0)
        with suppress(TrimError):
            if is_wing_borne(craft):
                page.approach_speed_mps = compute_approach_speed_mps(
                    solver, _trim_cruise(plane, solver, field_altitude_m)
                )
            page.max_altitude_m = find_ceiling_m(solver, plane.definition.cruise_mps)
            page.optimum_altitude_m = _find_optimum_altitude_m(
                plane, solver, field_altitude_m, page.max_altitude_m
            )
            cruise = _trim_cruise(plane, solver, altitude_m)
            page.cruise_speed_mps = speed_mps = cruise["speed_mps"]
            if to_reserve := compute_endurance(plane, solver, cruise, reserve):
                page.endurance_s, page.range_m = (
                    to_reserve.duration_s,
                    to_reserve.duration_s * speed_mps,
                )
            if (
                speed_mps
                and (to_empty := compute_endurance(plane, solver, cruise, 0.0))
                and to_empty.remaining_amounts
            ):
                remaining = float(
                    np.interp(
                        page.destination_distance_m / speed_mps,
                        to_empty.times_s,
                        to_empty.remaining_amounts,
                        right=0,
                    )
                )
                setattr(
                    page,
                    "fuel_at_destination_kg" if craft.tanks else "charge_at_destination",
                    remaining,
                )
    return page


def _apply_estimated_load(craft: Craft, estimate: Estimate) -> None:
    """Replace the true payload, except the measured fuel, with the estimated mass and centre."""
    fuel_indices = {tank.mass_element for tank in craft.tanks}
    for element in craft.mass_elements:
        if element.payload and element.row_index not in fuel_indices:
            element.update(mass_kg=0, inertia_kgm2=ZERO_MATRIX)
    masses_kg, centres_m = (
        craft.mass_elements.get_column("mass_kg"),
        craft.mass_elements.get_column("centre_m"),
    )
    # Scale the fixed masses to the estimate, and move the heaviest to match its centre.
    is_fixed = (craft.mass_elements.get_column("frame") == 0) & (
        craft.mass_elements.get_column("payload") == 0
    )
    heaviest_index = int(np.argmax(masses_kg * is_fixed))
    masses_kg[is_fixed] *= (
        max(estimate.mass_kg - masses_kg[~is_fixed].sum(), 1e-6) / masses_kg[is_fixed].sum()
    )
    target_centre_m = craft.mass.empty_centre_m + Vec3(estimate.cg_shift_m, 0.0, 0.0)
    centres_m[heaviest_index] += (
        np.array(target_centre_m) * masses_kg.sum() - masses_kg @ centres_m
    ) / masses_kg[heaviest_index]


def _trim_cruise(plane: Aircraft, solver: TrimSolver, altitude_m: float) -> Condition:
    """Return the cruise trim: where sails' lift equals weight, or else for maximum range."""
    solver.position_m, craft = Vec3(0.0, 0.0, -altitude_m), solver.craft
    if is_wing_borne(craft):
        default_trim = trim_level_flight(solver, None, plane.definition.cruise_mps)
        return (
            find_optimal_trims(solver, default_trim).max_range if craft.surfaces else default_trim
        )
    best_condition, min_cost = trim_level_flight(solver, 0.0), math.inf
    with suppress(TrimError):
        for speed_mps in range(2, 100, 2):
            condition = trim_level_flight(solver, speed_mps)
            if (cost := compute_consumption_rate(craft) / speed_mps) < min_cost:
                best_condition, min_cost = condition, cost
    return best_condition


def _find_optimum_altitude_m(
    plane: Aircraft, solver: TrimSolver, field_altitude_m: float, ceiling_m: float | None
) -> float | None:
    if ceiling_m is None or math.isinf(ceiling_m):
        return None
    craft, costs = solver.craft, {}
    highest_m = field_altitude_m + _MAX_CEILING_FRACTION * (ceiling_m - field_altitude_m)
    for altitude_m in np.linspace(
        min(field_altitude_m + _MIN_CRUISE_HEIGHT_M, highest_m), highest_m, _ALTITUDE_COUNT
    ).tolist():
        with suppress(TrimError):
            solver.apply_condition(cruise := _trim_cruise(plane, solver, altitude_m))
            # A block engine burns fuel at a constant rate, so the fastest trim is optimal.
            rate = compute_consumption_rate(craft) if craft.motors else 1.0
            costs[altitude_m] = rate / max(cruise["speed_mps"], 1e-9)
    return min(costs, key=lambda altitude_m: costs[altitude_m], default=None)
