"""The models of the game's sensors and burner. Redstone, the physics and Lua all call these."""

import math

from ..engine.jit.decorators import compiled, inline
from ..engine.vectors import Vec3, clamp, dot
from .buoyancy import Balloon, Burner
from .craft import Craft
from .ground import get_ground_altitude_m
from .kinematics import evaluate_mixer, quantize_signal
from .redstone import FULL_SIGNAL
from .world import TICKS_PER_S, World

MAGNET_DISTANCE_M = 10.0  # a navigation table's magnet is a target this far north
VELOCITY_DEAD_BAND_MPS = 0.05
FACE_OFFSET_M = 0.5  # from a block's centre to its face
_RAY_STEP_M = 0.5


@inline
def get_tilt_rad(across: float, vertical: float) -> float:
    """Return a gimbal's angle from two components of the downward unit vector.

    The game reads zero where a craft is upside down and this angle has no meaning.
    """
    return 0.0 if vertical >= 0.0 and across * across <= 0.001 else math.atan2(across, -vertical)


@inline
def get_tick_velocity_mps(position_m: Vec3, previous_position_m: Vec3) -> Vec3:
    """Return the velocity that the game's sensors measure: the mean over the last tick."""
    return (position_m - previous_position_m) * TICKS_PER_S


@inline
def get_sensed_speed_mps(velocity_mps: Vec3, axis: Vec3) -> float:
    """Return a velocity sensor's signed reading along the unit vector `axis`."""
    speed_mps = dot(velocity_mps, axis)
    return speed_mps if abs(speed_mps) > VELOCITY_DEAD_BAND_MPS else 0.0


@inline
def get_target_offset_m(is_compass: bool, target_m: Vec3, centre_m: Vec3, north: Vec3) -> Vec3:
    """Return the offset from a navigation table's `centre_m` to its target, in the inputs' axes.

    A compass points to `target_m`. A magnet points along the unit vector `north`.
    """
    return target_m - centre_m if is_compass else north * MAGNET_DISTANCE_M


@inline
def project_onto_table_m(offset_m: Vec3, x_axis: Vec3, y_axis: Vec3) -> tuple[float, float]:
    """Return the coordinates of `offset_m` along two unit axes of a navigation table's plane."""
    return dot(offset_m, x_axis), dot(offset_m, y_axis)


@compiled
def cast_optical_ray_m(world: World, centre_m: Vec3, direction: Vec3, range_m: float) -> float:
    """Return the distance from an optical sensor's `centre_m` to the ground, or inf for no hit.

    Both vectors are in world axes. The ray reaches `range_m` + 0.5 beyond the sensor's face.
    """
    length_m = range_m + 2.0 * FACE_OFFSET_M
    step_count = round(length_m / _RAY_STEP_M)
    lowest_m = -centre_m.z - max(direction.z, 0.0) * step_count * _RAY_STEP_M
    if lowest_m > world.ground.altitude_m + world.terrain.max_height_m:
        return math.inf
    previous_clearance_m = 0.0
    for step in range(step_count + 1):
        point_m = centre_m + direction * (step * _RAY_STEP_M)
        clearance_m = -point_m.z - get_ground_altitude_m(world, point_m.x, point_m.y)
        if clearance_m <= 0.0:
            if step == 0:
                return 0.0
            return (step + clearance_m / (previous_clearance_m - clearance_m)) * _RAY_STEP_M
        previous_clearance_m = clearance_m
    return math.inf


@inline
def get_burner_signal(craft: Craft, burner: Burner) -> float:
    """Return the redstone level that `burner` receives."""
    return clamp(quantize_signal(craft, evaluate_mixer(craft, burner.signal)), 0.0, FULL_SIGNAL)


@inline
def get_gas_offer_m3(craft: Craft, burner: Burner) -> float:
    """Return the volume of gas that `burner` can maintain at its current signal."""
    return burner.max_gas_m3 * get_burner_signal(craft, burner) / FULL_SIGNAL


@inline
def get_lift_kg_per_m3(craft: Craft, balloon: Balloon) -> float:
    """Return the lift of the balloon's mix of hot air and steam, at a pressure of 1."""
    hot_air, steam = craft.rules.balloon.lift_kg_per_m3, craft.rules.balloon.steam_kg_per_m3
    return hot_air + (steam - hot_air) * balloon.steam_fraction
