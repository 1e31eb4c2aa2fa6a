"""Computes the wind and the flow that every force system uses.

Reads: `body`, `clock`, and the world's air, wind, thermals and terrain.
Writes: `flow`.

The wind is the sum of the steady wind W, a gust and two updrafts, all at the centre of mass:

    gust    = G·(sin(0.73·t + φ), sin(1.17·t + 2φ), 0.25·sin(0.91·t + 3φ))       (RCForge)
    thermal = w·(1 − r²)·e^(−r²)                                                 (Gedeon)
    slope   = (W·∇z)·e^(−h/H)                                     (potential flow over waves)

G is the gust strength, t the time and φ = 0.371·seed. w is a thermal's central updraft, and r the
distance from its axis in core radii. ∇z is the terrain's gradient, h the height above it and H is
`terrain.lift_height_m`. Trim uses W alone.
"""

import math

from ...components.craft import Craft
from ...components.ground import get_ground_plane, is_flat
from ...components.kinematics import compute_pressure, get_time_s
from ...components.world import Thermal, World
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import Vec3, clamp, quat_to_matrix, rotate_inverse

THERMAL_EDGE_M = 30.0  # the height over which a thermal ramps in at its base and out at its top


@inline
def compute_gust_mps(strength_mps: float, seed: int, time_s: float) -> Vec3:
    """Return RCForge's gust velocity in world axes. `seed` sets the phases."""
    phase = 0.371 * seed
    north, east = math.sin(0.73 * time_s + phase), math.sin(1.17 * time_s + 2.0 * phase)
    return Vec3(north, east, 0.25 * math.sin(0.91 * time_s + 3.0 * phase)) * strength_mps


@inline
def _compute_thermal_mps(thermal: Thermal, position_m: Vec3, height_m: float) -> float:
    """Return the updraft by Gedeon's profile, whose net vertical flow is zero."""
    radius_squared = (
        (position_m.x - thermal.north_m) ** 2 + (position_m.y - thermal.east_m) ** 2
    ) / thermal.radius_m**2
    if radius_squared > 36.0:
        return 0.0
    height_fraction = clamp(min(height_m, thermal.top_m - height_m) / THERMAL_EDGE_M, 0.0, 1.0)
    return thermal.rise_mps * (1.0 - radius_squared) * math.exp(-radius_squared) * height_fraction


@compiled
def compute_updraft_mps(world: World, position_m: Vec3) -> float:
    """Return the upward air speed at `position_m` from thermals and slope lift."""
    rise_mps, wind_mps = 0.0, world.wind_mps
    for thermal in world.thermals:
        rise_mps += _compute_thermal_mps(
            thermal, position_m, -position_m.z - world.ground.altitude_m
        )
    if (wind_mps.x or wind_mps.y) and not is_flat(world, position_m.x, position_m.y, 0.0):
        altitude_m, down = get_ground_plane(world, position_m.x, position_m.y)
        along_slope_mps = (wind_mps.x * down.x + wind_mps.y * down.y) / down.z
        rise_mps += along_slope_mps * math.exp(
            min(altitude_m + position_m.z, 0.0) / world.terrain.lift_height_m
        )
    return rise_mps


@inline
def update_airflow(craft: Craft, ahead_s: float) -> None:
    """Write `craft.flow`, with the gust evaluated `ahead_s` after the clock's time."""
    body, flow, world = craft.body, craft.flow, craft.world
    wind_mps = world.wind_mps
    if not craft.clock.trimming:
        if world.gust_mps:
            wind_mps += compute_gust_mps(
                world.gust_mps, craft.clock.seed, get_time_s(craft) + ahead_s
            )
        if len(world.thermals) or world.wind_mps.x or world.wind_mps.y:
            wind_mps -= Vec3(0.0, 0.0, compute_updraft_mps(world, body.position_m))
    flow.to_world, flow.wind_mps = quat_to_matrix(body.attitude), wind_mps
    flow.air_velocity_mps = rotate_inverse(flow.to_world, body.velocity_mps - wind_mps)
    flow.pressure = compute_pressure(world, -body.position_m.z)
