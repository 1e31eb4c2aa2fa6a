"""Fuel consumption and cargo release, once per tick.

Reads: the engines' levels, `tanks`, `cargo`, the `drop` input and `body`.
Writes: their `mass_elements`, the cargo's release state, and then the mass properties.

    flow = Σ (idle + (full − idle)·level)

The sum is over engines, whose `idle` and `full` flows come from the aircraft's file. Released cargo
keeps the velocity of its position on the body, and exerts no reaction.
"""

from ...components.body import MassElement
from ...components.craft import Craft
from ...components.kinematics import get_effective_input, get_time_s
from ...components.world import TICKS_PER_S
from ...engine.jit.decorators import compiled, inline, system
from ...engine.vectors import cross, quat_to_matrix
from .mass import accumulate_frame_masses, combine_frame_masses


@inline
def _scale_mass(element: MassElement, fraction: float) -> None:
    element.mass_kg *= fraction
    element.inertia_kgm2 *= fraction


@inline
def sum_fuel_kg(craft: Craft) -> float:
    """Return the mass of fuel in all tanks."""
    fuel_kg = 0.0
    for tank in craft.tanks:
        fuel_kg += craft.mass_elements[tank.mass_element].mass_kg
    return fuel_kg


@inline
def compute_fuel_flow_kgps(craft: Craft) -> float:
    """Return the total fuel flow of all engines, or zero after a crash."""
    flow_kgps = 0.0
    for motor in craft.motors:
        flow_kgps += (
            motor.idle_fuel_kgps + (motor.full_fuel_kgps - motor.idle_fuel_kgps) * motor.level
        )
    return 0.0 if craft.body.crashed else flow_kgps


@inline
def consume_fuel(craft: Craft) -> bool:
    """Remove one tick's fuel, the same fraction from each tank. Return whether any was used."""
    fuel_kg = sum_fuel_kg(craft)
    if fuel_kg == 0.0:
        return False
    burnt_kg = min(compute_fuel_flow_kgps(craft) / TICKS_PER_S, fuel_kg)
    for tank in craft.tanks:
        _scale_mass(craft.mass_elements[tank.mass_element], 1.0 - burnt_kg / fuel_kg)
    return burnt_kg > 0.0


@compiled
def drop_cargo(craft: Craft) -> bool:
    """Release at most one load on a rising edge of its input. Return whether one was released."""
    body, any_dropped = craft.body, False
    for cargo in craft.cargo:
        is_pressed = get_effective_input(craft, cargo.release) > 0.5
        if is_pressed and not (cargo.was_release_pressed or cargo.dropped or any_dropped):
            element = craft.mass_elements[cargo.mass_element]
            to_world = quat_to_matrix(body.attitude)
            arm_m = element.centre_m - craft.mass.centre_m
            cargo.dropped_s = get_time_s(craft)
            cargo.position_m = body.position_m + to_world @ arm_m
            cargo.velocity_mps = body.path_velocity_mps + to_world @ cross(
                body.angular_velocity_radps, arm_m
            )
            _scale_mass(element, 0.0)
            cargo.dropped = any_dropped = True
            body.rest_time_s = 0.0
        cargo.was_release_pressed = is_pressed
    return any_dropped


@system(inline=True)
def update_fuel_and_cargo(craft: Craft) -> None:
    """Burn fuel and drop cargo, and recompute the mass properties if either changed them."""
    if consume_fuel(craft) | drop_cargo(craft):
        accumulate_frame_masses(craft)
        combine_frame_masses(craft)
