"""Ground contact with Coulomb friction, by Erin Catto's sequential impulses.

Reads: `contacts`, `wheels`, `mass`, the yaw and brake inputs, and the ground.
Writes: the body's velocities, `on_ground` and `crashed`, `flow.to_world`, `loads.contact`, and each
point's solver state.

Each point has a normal constraint and two friction constraints. An iteration sets, for each,

    λ ← clamp(λ + m·(v* − v), λ_min, λ_max)        1/m = 1/M + (r × n)·I⁻¹(r × n)

λ is the accumulated impulse along the direction n, v the point's speed along n, and v* its target.
r is the lever arm, M the mass and I the inertia. The normal impulse λₙ is not negative, and
friction impulses are within ±μ·λₙ for the friction coefficient μ. The limits apply to the
accumulated impulse, so a later iteration can correct an overshoot. Each step is warm-started from
the previous impulses, so a body at rest converges and does not creep.
"""

from ...components.body import LoadSource
from ...components.contact import Constraint, ContactPoint, ContactType
from ...components.craft import Craft
from ...components.ground import compute_clearance_m, measure_ground_distance
from ...components.inputs import BRAKE, YAW
from ...components.kinematics import compute_effective_mass_kg, get_effective_input, get_lever_arm
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import (
    NO_LOAD,
    ZERO,
    Vec3,
    clamp,
    cross,
    dot,
    make_load,
    norm,
    normalize,
    quat_to_matrix,
    rotate_inverse,
    sin_cos,
)
from ..force_record import record_load
from .broad_phase import find_candidates, get_candidate

CONTACT_TOLERANCE_M = 0.001
PENETRATION_CORRECTION = 0.15  # the fraction of an overlap removed per step
RESTITUTION_THRESHOLD_MPS = 1.0  # slower impacts are inelastic, so that a body can come to rest
MAX_ITERATIONS = 24
VELOCITY_TOLERANCE_MPS = 1e-5  # the next step's warm start removes the remaining error
SPECULATIVE_MPS = 2.0  # the closing speed that other contacts' impulses may add to a point


@inline
def _initialize_constraint(craft: Craft, point: ContactPoint, constraint: Constraint) -> None:
    direction = constraint.direction
    constraint.lever_m = cross(point.arm_m, direction)
    constraint.angular_velocity_per_ns = craft.mass.inverse_inertia @ constraint.lever_m
    constraint.effective_mass_kg = compute_effective_mass_kg(craft, point.arm_m, direction)
    constraint.impulse_ns = dot(point.last_impulse_ns, direction)


@inline
def _detect_contact(craft: Craft, point: ContactPoint, velocity_mps: Vec3, ahead_s: float) -> float:
    """Prepare `point` if it touches the ground, or may within `ahead_s`. Return its depth."""
    arm_m = get_lever_arm(craft, point.frame, point.position_m)
    height_m, down = measure_ground_distance(craft, arm_m)
    point_velocity_mps = velocity_mps + cross(craft.body.angular_velocity_radps, arm_m)
    point.touching = (
        height_m - (max(dot(point_velocity_mps, down), 0.0) + SPECULATIVE_MPS) * ahead_s
        <= CONTACT_TOLERANCE_M
    )
    if point.touching:
        point.arm_m = arm_m
        _prepare_contact(craft, point, down, point_velocity_mps, -height_m, ahead_s)
    else:
        point.last_impulse_ns = ZERO
    return -height_m


@inline
def _get_rolling_direction(craft: Craft, point: ContactPoint, point_velocity_mps: Vec3) -> Vec3:
    if point.contact_type == ContactType.HULL:
        return point_velocity_mps  # aligned with the slip, a friction box equals a cone
    sin, cos = sin_cos(point.steer_rad * get_effective_input(craft, YAW))
    return Vec3(cos, sin, 0.0)


@inline
def _project_on_ground(craft: Craft, direction: Vec3, down: Vec3) -> Vec3:
    tangent = direction - down * dot(direction, down)
    if dot(tangent, tangent) < 1e-12:
        return normalize(cross(craft.flow.to_world.y, down))  # an arbitrary tangent
    return normalize(tangent)


@compiled
def _prepare_contact(
    craft: Craft,
    point: ContactPoint,
    down: Vec3,
    point_velocity_mps: Vec3,
    depth_m: float,
    ahead_s: float,
) -> None:
    ground, closing_mps = craft.world.ground, dot(point_velocity_mps, down)
    point.target_mps = 0.0
    if ahead_s:  # allow a gap to close exactly, and remove an overlap gradually
        point.target_mps = (
            depth_m if depth_m < 0.0 else PENETRATION_CORRECTION * depth_m
        ) / ahead_s
    if depth_m + closing_mps * ahead_s >= 0.0:
        craft.body.crashed |= (
            closing_mps > point.crash_speed_mps or down.z < point.crash_tilt_cosine
        )
        restitution = max(point.restitution, ground.restitution)
        if restitution and closing_mps > RESTITUTION_THRESHOLD_MPS:
            point.target_mps = restitution * closing_mps
    point.side_friction = point.forward_friction = ground.side_friction * point.friction
    if point.contact_type == ContactType.WHEEL:
        brake_friction = point.side_friction * get_effective_input(craft, BRAKE) * point.braked
        point.forward_friction = max(ground.rolling_friction, brake_friction)
    forward = _project_on_ground(
        craft, _get_rolling_direction(craft, point, point_velocity_mps), down
    )
    point.normal.direction, point.side.direction = down * -1.0, cross(down, forward)
    point.forward.direction = forward


@inline
def _solve_constraint(
    constraint: Constraint,
    velocity: Vec3,
    angular_velocity: Vec3,
    inverse_mass: float,
    target_mps: float,
    min_impulse_ns: float,
    max_impulse_ns: float,
) -> tuple[Vec3, Vec3, float]:
    """Run one sequential-impulse iteration toward `target_mps`.

    Clamp the accumulated impulse to [`min_impulse_ns`, `max_impulse_ns`]. Return the new
    `velocity`, the new `angular_velocity` and the magnitude of the velocity change in m/s.
    """
    speed = dot(velocity, constraint.direction) + dot(angular_velocity, constraint.lever_m)
    change_ns = clamp(
        (target_mps - speed) * constraint.effective_mass_kg,
        min_impulse_ns - constraint.impulse_ns,
        max_impulse_ns - constraint.impulse_ns,
    )
    constraint.impulse_ns += change_ns
    velocity += constraint.direction * inverse_mass * change_ns
    return (
        velocity,
        angular_velocity + constraint.angular_velocity_per_ns * change_ns,
        abs(change_ns) * inverse_mass,
    )


@inline
def _sum_impulse_ns(point: ContactPoint) -> Vec3:
    total_ns = point.normal.direction * point.normal.impulse_ns
    total_ns += point.side.direction * point.side.impulse_ns
    return total_ns + point.forward.direction * point.forward.impulse_ns


@compiled
def _solve_velocities(craft: Craft, velocity: Vec3) -> None:
    angular_velocity, inverse_mass = craft.body.angular_velocity_radps, 1.0 / craft.mass.total_kg
    for index in range(craft.contact_cache.candidate_count):
        point = get_candidate(craft, index)
        if point.touching:
            _initialize_constraint(craft, point, point.normal)
            _initialize_constraint(craft, point, point.side)
            _initialize_constraint(craft, point, point.forward)
            velocity += point.last_impulse_ns * inverse_mass
            angular_velocity += craft.mass.inverse_inertia @ cross(
                point.arm_m, point.last_impulse_ns
            )
    for _ in range(MAX_ITERATIONS):
        change_mps = 0.0
        for index in range(craft.contact_cache.candidate_count):
            point = get_candidate(craft, index)
            if point.touching:
                target_mps = point.target_mps
                velocity, angular_velocity, normal_mps = _solve_constraint(
                    point.normal, velocity, angular_velocity, inverse_mass, target_mps, 0.0, 1e300
                )
                limit_ns = point.side_friction * point.normal.impulse_ns
                velocity, angular_velocity, side_mps = _solve_constraint(
                    point.side, velocity, angular_velocity, inverse_mass, 0.0, -limit_ns, limit_ns
                )
                limit_ns = point.forward_friction * point.normal.impulse_ns
                velocity, angular_velocity, forward_mps = _solve_constraint(
                    point.forward,
                    velocity,
                    angular_velocity,
                    inverse_mass,
                    0.0,
                    -limit_ns,
                    limit_ns,
                )
                change_mps += normal_mps + side_mps + forward_mps
        if change_mps < VELOCITY_TOLERANCE_MPS:
            break
    craft.body.velocity_mps = craft.flow.to_world @ velocity
    craft.body.angular_velocity_radps = angular_velocity
    for index in range(craft.contact_cache.candidate_count):
        point = get_candidate(craft, index)
        if point.touching:
            point.last_impulse_ns = _sum_impulse_ns(point)
            force_n = point.last_impulse_ns * (1.0 / craft.clock.dt_s)
            craft.loads.contact += make_load(force_n, point.arm_m)


@compiled
def solve_contacts(craft: Craft, ahead_s: float) -> float:
    """Apply impulses at the points that touch the ground, or would within `ahead_s`.

    Return the maximum penetration in metres, which is negative if no point is below the ground.
    """
    body = craft.body
    body.on_ground = False
    for wheel in craft.wheels:
        body.on_ground |= wheel.touching
    had_contact = craft.loads.contact.force_n != ZERO
    craft.loads.contact = NO_LOAD
    clearance_m = compute_clearance_m(craft)
    if clearance_m > norm(body.velocity_mps) * ahead_s + CONTACT_TOLERANCE_M and not had_contact:
        return -clearance_m
    craft.flow.to_world = quat_to_matrix(body.attitude)
    velocity_mps = rotate_inverse(craft.flow.to_world, body.velocity_mps)
    max_depth_m, any_touching = -1e300, False
    find_candidates(craft, CONTACT_TOLERANCE_M + SPECULATIVE_MPS * ahead_s, ahead_s)
    for index in range(craft.contact_cache.candidate_count):
        point = get_candidate(craft, index)
        max_depth_m = max(max_depth_m, _detect_contact(craft, point, velocity_mps, ahead_s))
        any_touching |= point.touching
    if any_touching:
        _solve_velocities(craft, velocity_mps)
        body.on_ground |= max_depth_m >= -CONTACT_TOLERANCE_M or craft.loads.contact.force_n != ZERO
    return max_depth_m


@compiled
def record_contacts(craft: Craft) -> None:
    """Add the last step's impulses to the force record. The solver has already applied them."""
    for point in craft.contacts:
        arm_m = get_lever_arm(craft, point.frame, point.position_m)
        load = make_load(point.last_impulse_ns * (1.0 / craft.clock.dt_s), arm_m)
        record_load(craft, LoadSource.CONTACT, point, load, arm_m)
