"""Advances the rigid body, by the game's scheme or by RCForge's explicit midpoint rule.

Reads: `loads`, `mass`, `flow.to_world`, the substep Δt and gravity g.
Writes: the body's position x, velocity V, attitude and angular velocity ω.

    dV/dt = F/m + g        I·dω/dt = M − ω × I·ω

F and M are the total force and moment, m the mass and I the inertia. Sable applies a step's impulse
at once, then gravity in 18 inner steps, and then the universal drag d:

    V₁ = V + F·Δt/m        x ← x + (V₁ + (19/36)·g·Δt)·Δt        V ← (V₁ + g·Δt)/(1 + d·Δt)

A body at constant altitude therefore stores (17/36)·g·Δt of downward velocity, which the force laws
use. The channels report the path velocity, which has no such bias.
"""

from typing import NamedTuple

from ...components.craft import Craft
from ...engine.jit.decorators import inline
from ...engine.vectors import ZERO, Load, Quat, Vec3, cross, integrate_quat, norm, normalize

GRAVITY_LAG = 17.0 / 36.0
PENETRATION_CORRECTION = 0.65  # the fraction of an overlap that a midpoint step removes


class BodyState(NamedTuple):
    """The state at the start of a midpoint step."""

    position_m: Vec3
    velocity_mps: Vec3
    attitude: Quat
    angular_velocity_radps: Vec3


@inline
def sum_loads(craft: Craft) -> Load:
    """Return the sum of all loads except contact, which the solver applies as impulses."""
    loads = craft.loads
    return loads.lift + loads.drag + loads.thrust + loads.wheels + loads.buoyancy


@inline
def compute_acceleration(craft: Craft) -> Vec3:
    """Return the acceleration from the loads and gravity, in world axes."""
    force_n = craft.flow.to_world @ sum_loads(craft).force_n
    return force_n * (1.0 / craft.mass.total_kg) + craft.world.gravity_mps2


@inline
def compute_angular_acceleration(craft: Craft) -> Vec3:
    """Return the angular acceleration by Euler's equations, in body axes."""
    angular_velocity, mass = craft.body.angular_velocity_radps, craft.mass
    moment_nm = sum_loads(craft).moment_nm - cross(
        angular_velocity, mass.inertia_kgm2 @ angular_velocity
    )
    return mass.inverse_inertia @ moment_nm


@inline
def compute_stored_velocity(craft: Craft, path_velocity_mps: Vec3) -> Vec3:
    """Return the velocity that the integrator stores at a constant `path_velocity_mps`."""
    world, dt_s = craft.world, craft.clock.dt_s
    if world.midpoint:
        return path_velocity_mps
    before_damping = path_velocity_mps + world.gravity_mps2 * (GRAVITY_LAG * dt_s)
    return before_damping * (1.0 / (1.0 + world.universal_drag_per_s * dt_s))


@inline
def apply_kick(craft: Craft) -> None:
    """Update the velocities by the game's scheme. Its gyroscopic step conserves |I·ω|."""
    body, mass, dt_s = craft.body, craft.mass, craft.clock.dt_s
    body.velocity_mps += compute_acceleration(craft) * dt_s
    momentum = mass.inertia_kgm2 @ body.angular_velocity_radps + sum_loads(craft).moment_nm * dt_s
    rotated_momentum = momentum - cross(mass.inverse_inertia @ momentum, momentum) * dt_s
    body.angular_velocity_radps = mass.inverse_inertia @ (
        normalize(rotated_momentum) * norm(momentum)
    )


@inline
def apply_drift(craft: Craft) -> None:
    """Update the pose by the game's scheme.

    Contact cancels gravity in every inner step, so the gravity lag does not apply on the ground.
    """
    body, dt_s = craft.body, craft.clock.dt_s
    body.path_velocity_mps = body.velocity_mps
    if craft.loads.contact.force_n == ZERO:
        body.path_velocity_mps -= craft.world.gravity_mps2 * (GRAVITY_LAG * dt_s)
    body.position_m += body.path_velocity_mps * dt_s
    body.attitude = integrate_quat(body.attitude, body.angular_velocity_radps * dt_s)


@inline
def capture_body_state(craft: Craft) -> BodyState:
    """Return a copy of the body's pose and velocities."""
    body = craft.body
    return BodyState(body.position_m, body.velocity_mps, body.attitude, body.angular_velocity_radps)


@inline
def advance_body(craft: Craft, start: BodyState, dt_s: float) -> None:
    """Set the body to `start` plus `dt_s` times the derivatives at its current state."""
    body = craft.body
    linear, angular = compute_acceleration(craft), compute_angular_acceleration(craft)
    body.position_m = start.position_m + body.velocity_mps * dt_s
    body.attitude = integrate_quat(start.attitude, body.angular_velocity_radps * dt_s)
    body.velocity_mps = start.velocity_mps + linear * dt_s
    body.angular_velocity_radps = start.angular_velocity_radps + angular * dt_s


@inline
def finish_midpoint(craft: Craft, depth_m: float) -> None:
    """Correct the pose for the contact impulse, and for the penetration `depth_m`.

    The impulse is applied after the position update. Without this correction, a body held by
    friction would creep by half its acceleration times Δt² in every step.
    """
    body, mass, contact = craft.body, craft.mass, craft.loads.contact
    if contact.force_n != ZERO:
        half_square_s2 = craft.clock.dt_s**2 / 2.0
        body.position_m += craft.flow.to_world @ contact.force_n * (half_square_s2 / mass.total_kg)
        body.attitude = integrate_quat(
            body.attitude, mass.inverse_inertia @ contact.moment_nm * half_square_s2
        )
        body.position_m -= Vec3(0.0, 0.0, PENETRATION_CORRECTION * max(depth_m, 0.0))
    body.path_velocity_mps = body.velocity_mps
