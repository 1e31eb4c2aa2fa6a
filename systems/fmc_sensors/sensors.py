"""CCPE's static ports, pitot tubes and inertial navigation system, read once per tick.

Reads: `body`, `frames`, `mass`, the wind and the world's air.
Writes: `static_ports`, `pitot_tubes`, `ins_units`, `inertial` and `flow.to_world`.

As in the game, there is no noise, and rates are differences over one tick of 1/20 s:

    v = 20·Δx        r ← r + 0.35·(20·Δθ − r)

Δx is the sensor's displacement, Δθ the change in an angle and r that angle's filtered rate.
"""

import math

from ...components.block_models import get_tick_velocity_mps, get_tilt_rad
from ...components.craft import Craft
from ...components.kinematics import compute_pressure, get_altitude, get_lever_arm
from ...components.world import TICKS_PER_S
from ...engine.jit.decorators import inline, system
from ...engine.vectors import ZERO, Mat3, Vec3, cross, dot, quat_to_matrix, wrap_angle

RATE_FILTER = 0.35  # the weight of the newest tick


@inline
def compute_game_angles_rad(to_world: Mat3, to_grid: Mat3) -> Vec3:
    """Return the game's pitch, roll and yaw: projections in the block grid, not Euler angles."""
    down, north = to_grid @ to_world.z, to_grid @ to_world.x
    yaw_rad = -math.atan2(north.x, -north.z)
    return Vec3(get_tilt_rad(down.z, down.y), get_tilt_rad(down.x, down.y), yaw_rad)


@inline
def _to_world_position_m(craft: Craft, arm_m: Vec3) -> Vec3:
    return craft.body.position_m + craft.flow.to_world @ arm_m


@inline
def _measure_velocity_mps(craft: Craft, arm_m: Vec3, previous_m: Vec3, started: bool) -> Vec3:
    """Return the mean velocity since `previous_m`, or the instantaneous one if not `started`."""
    if started:
        return get_tick_velocity_mps(_to_world_position_m(craft, arm_m), previous_m)
    return craft.body.path_velocity_mps + craft.flow.to_world @ cross(
        craft.body.angular_velocity_radps, arm_m
    )


@inline
def restart_sensors(craft: Craft) -> None:
    """Discard the previous tick's samples, so that the next readings are instantaneous."""
    craft.inertial.started = False
    for tube in craft.pitot_tubes:
        tube.started = False


@system
def read_sensors(craft: Craft, new_tick: bool) -> None:
    """Update every sensor. Without `new_tick`, rates are only initialized, not advanced."""
    craft.flow.to_world = quat_to_matrix(craft.body.attitude)
    for port in craft.static_ports:
        port.altitude_m = get_altitude(craft, get_lever_arm(craft, port.frame, port.position_m))
        port.pressure = compute_pressure(craft.world, port.altitude_m)
    for tube in craft.pitot_tubes:
        if new_tick or not tube.started:
            arm_m = get_lever_arm(craft, tube.frame, tube.position_m)
            inlet_direction = craft.flow.to_world @ (
                craft.frames[tube.frame].rotation @ tube.inlet_direction
            )
            velocity_mps = _measure_velocity_mps(craft, arm_m, tube.world_position_m, tube.started)
            tube.speed_mps = dot(velocity_mps, inlet_direction)
            tube.air_speed_mps = dot(velocity_mps - craft.flow.wind_mps, inlet_direction)
            tube.world_position_m, tube.started = _to_world_position_m(craft, arm_m), True
    for ins in craft.ins_units:
        ins.world_position_m = _to_world_position_m(
            craft, get_lever_arm(craft, ins.frame, ins.position_m)
        )
    inertial = craft.inertial
    if not len(craft.ins_units):
        inertial.started = False
    elif new_tick or not inertial.started:
        arm_m = craft.mass.root_body_centre_m - craft.mass.centre_m
        inertial.velocity_mps = _measure_velocity_mps(
            craft, arm_m, inertial.origin_m, inertial.started
        )
        inertial.origin_m = _to_world_position_m(craft, arm_m)
        angles_rad = compute_game_angles_rad(craft.flow.to_world, inertial.to_grid)
        if inertial.started:
            change_rad = angles_rad - inertial.angles_rad
            rates = (
                Vec3(wrap_angle(change_rad.x), wrap_angle(change_rad.y), wrap_angle(change_rad.z))
                * TICKS_PER_S
            )
            inertial.angle_rates_radps += (rates - inertial.angle_rates_radps) * RATE_FILTER
            inertial.previous_attitude = inertial.attitude
        else:
            inertial.angle_rates_radps, inertial.previous_attitude = ZERO, craft.body.attitude
        inertial.angles_rad, inertial.attitude = angles_rad, craft.body.attitude
        inertial.started = True
