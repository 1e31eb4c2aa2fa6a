"""Selects the contact points that are near enough to the ground to need the solver.

Reads: `contacts`, `frames`, `body`, `flow.to_world`, the bounding radius and the ground.
Writes: `contact_cache` and `candidate_index`, and clears the contact state of other points.

A hull may have thousands of points, of which few can touch. On flat ground the cache is valid while

    Δz + R·|Δd| + margin + (max(v, 0) + R·|ω × d|)·T < clearance

Δz is the descent and Δd the change in the body-axis down vector d since it was built. R is the
bounding radius, v the sink rate, ω the angular velocity and T the look-ahead time. On hills, the
maximum slope times the total motion is added. The bound is conservative, so the cache never changes
a flight.
"""

from ...components.contact import ContactPoint
from ...components.craft import Craft
from ...components.ground import get_ground_altitude_m, is_flat
from ...components.kinematics import get_lever_arm
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import Z_AXIS, ZERO, Vec3, cross, norm

MARGIN_FRACTION = 0.005  # of the bounding radius: an extra margin, so that rebuilds are rare


@inline
def get_candidate(craft: Craft, index: int) -> ContactPoint:
    """Return the candidate point at `index`, which is below the cache's `candidate_count`."""
    return craft.contacts[craft.contacts[index].candidate_index]


@inline
def _get_field_position_m(craft: Craft) -> Vec3:
    return craft.body.position_m + Z_AXIS * craft.world.ground.altitude_m


@compiled
def _rebuild_cache(craft: Craft, threshold_m: float) -> None:
    candidate_count, clearance_m = 0, 1e300
    for index in range(len(craft.contacts)):
        point = craft.contacts[index]
        arm_m = get_lever_arm(craft, point.frame, point.position_m)
        position_m = craft.body.position_m + craft.flow.to_world @ arm_m
        height_m = -position_m.z - get_ground_altitude_m(craft.world, position_m.x, position_m.y)
        if height_m <= threshold_m:
            craft.contacts[candidate_count].candidate_index = index
            candidate_count += 1
        else:
            clearance_m = min(clearance_m, height_m)
            point.touching, point.last_impulse_ns = False, ZERO
    cache = craft.contact_cache
    cache.candidate_count, cache.clearance_m = candidate_count, clearance_m
    cache.position_m, cache.to_world = _get_field_position_m(craft), craft.flow.to_world


@inline
def find_candidates(craft: Craft, margin_m: float, ahead_s: float) -> None:
    """Cache every point that is within `margin_m` of the ground, or may be within `ahead_s`."""
    body, cache, radius_m = craft.body, craft.contact_cache, craft.mass.bounding_radius_m
    rotation = craft.flow.to_world
    cached_rotation = cache.to_world
    displacement_m = _get_field_position_m(craft) - cache.position_m
    descent_m = displacement_m.z + norm(rotation.z - cached_rotation.z) * radius_m
    closing_mps = (
        max(body.velocity_mps.z, 0.0)
        + norm(cross(body.angular_velocity_radps, rotation.z)) * radius_m
    )
    threshold_m = margin_m + closing_mps * ahead_s
    flat = is_flat(craft.world, body.position_m.x, body.position_m.y, radius_m)
    if not (flat and cache.is_on_flat_ground):  # a point can also run into a slope
        slope = craft.world.terrain.max_slope
        descent_m += slope * (
            norm(displacement_m)
            + (norm(rotation.x - cached_rotation.x) + norm(rotation.y - cached_rotation.y))
            * radius_m
        )
        max_speed_mps = norm(body.velocity_mps) + norm(body.angular_velocity_radps) * radius_m
        threshold_m += slope * (margin_m + max_speed_mps * ahead_s)
    if cache.clearance_m == 0.0 or descent_m + threshold_m >= cache.clearance_m:
        _rebuild_cache(craft, threshold_m + MARGIN_FRACTION * radius_m)
        cache.is_on_flat_ground = flat
