"""The redstone levels of sensors and gauges, by their mods' rules.

Reads: `body`, `frames`, the ground, `shafts`, `angle_actuators`, `engine_fuels` and `sequencers`.
Writes: a velocity sensor's previous position. `gates.py` stores the returned level.

    altitude:  15·(h − low)/(high − low)        tilt:      14.5·θ/high
    pointer:   (30/π)·asin(cos φ)               velocity:  ⌊15·v/high⌋
    optical:   15·(1 − D/high)                  stress:    ⌈14·load/capacity⌉

`low` and `high` are the gate's range. h is the altitude, θ the tilt and v the speed along the
sensor. φ is the angle from a navigation table's side to its target, and D the distance from the
sensor's face to the ground. `gates.py` rounds and clamps each level to 0 to 15.
"""

import math

from ...components.block_models import (
    FACE_OFFSET_M,
    cast_optical_ray_m,
    get_sensed_speed_mps,
    get_target_offset_m,
    get_tick_velocity_mps,
    get_tilt_rad,
    project_onto_table_m,
)
from ...components.craft import Craft
from ...components.kinematics import get_altitude, get_lever_arm
from ...components.redstone import FULL_SIGNAL, Gate, Logic
from ...components.stress_network import Shaft
from ...engine.ecs.fields import NONE
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import Vec3, clamp, cross, dot, rotate_inverse

DEAD_ZONE_M = 1.9999  # a navigation table's
TICKS_PER_FUEL_LEVEL = 200
MEDIUM_RPM, FAST_RPM, DIAL_LEVELS = 30.0, 100.0, 14.0  # a speedometer's


@inline
def _compute_pointer_level(gate: Gate, offset_m: Vec3) -> float:
    """Return the level on one side of a navigation table whose target is at `offset_m`."""
    across = cross(gate.normal, gate.vector)  # zero for the table's top and bottom, which give 0
    along_m, across_m = project_onto_table_m(offset_m, cross(across, gate.normal), across)
    distance_m = math.sqrt(along_m * along_m + across_m * across_m)
    if distance_m < DEAD_ZONE_M:
        return 0.0
    return 30.0 / math.pi * math.asin(clamp(along_m / distance_m, 0.0, 1.0))


@inline
def _read_motion_sensor(craft: Craft, gate: Gate) -> float:
    logic, body, to_world = gate.logic, craft.body, craft.flow.to_world
    arm_m = get_lever_arm(craft, gate.frame, gate.position_m)
    rotation = craft.frames[gate.frame].rotation
    if logic == Logic.ALTITUDE:
        return FULL_SIGNAL * (get_altitude(craft, arm_m) - gate.low) / (gate.high - gate.low)
    if logic == Logic.TILT:
        down = rotate_inverse(rotation, to_world.z)
        return 14.5 * get_tilt_rad(dot(down, gate.vector), -down.z) / gate.high
    if logic in (Logic.MAGNET, Logic.COMPASS):
        target_m = rotate_inverse(to_world, gate.target_m - body.position_m)
        offset_m = get_target_offset_m(logic == Logic.COMPASS, target_m, arm_m, to_world.x)
        return _compute_pointer_level(gate, rotate_inverse(rotation, offset_m))
    centre_m, direction = body.position_m + to_world @ arm_m, to_world @ (rotation @ gate.vector)
    if logic == Logic.OPTICAL:
        hit_m = cast_optical_ray_m(craft.world, centre_m, direction, gate.high - FACE_OFFSET_M)
        return FULL_SIGNAL * max(1.0 - (hit_m - FACE_OFFSET_M) / gate.high, 0.0)
    clock = craft.clock
    if clock.steps - gate.last_step == craft.world.steps_per_tick and not clock.trimming:
        velocity_mps = get_tick_velocity_mps(centre_m, gate.last_position_m)
    else:
        velocity_mps = body.path_velocity_mps + to_world @ cross(body.angular_velocity_radps, arm_m)
    gate.last_position_m, gate.last_step = centre_m, float(clock.steps)
    level = FULL_SIGNAL * get_sensed_speed_mps(velocity_mps, direction) / gate.high
    return level if clock.trimming else float(math.floor(level))


@inline
def _compute_dial_fraction(rpm: float, max_rpm: float) -> float:
    if rpm < MEDIUM_RPM:
        return 0.45 * rpm / MEDIUM_RPM
    if rpm < FAST_RPM:
        return 0.45 + 0.3 * (rpm - MEDIUM_RPM) / (FAST_RPM - MEDIUM_RPM)
    return 0.75 + 0.375 * (rpm - FAST_RPM) / max(max_rpm - FAST_RPM, 1.0)


@inline
def _read_gauge(craft: Craft, gate: Gate, shaft: Shaft) -> float:
    """Return a comparator's reading of the kinetic block `shaft`, before rounding up."""
    if gate.logic == Logic.SPEED:
        return DIAL_LEVELS * _compute_dial_fraction(abs(shaft.rpm), craft.rules.kinetics.max_rpm)
    if gate.logic == Logic.STRESS:
        capacity_su = shaft.network_capacity_su
        return DIAL_LEVELS * shaft.network_load_su / capacity_su if capacity_su else 0.0
    level = FULL_SIGNAL if gate.logic == Logic.FUEL else 0.0  # an engine with endless fuel
    for actuator in craft.angle_actuators:
        if actuator.block == gate.shaft and abs(math.degrees(actuator.angle_rad)) >= 0.99:
            level = FULL_SIGNAL * gate.high * actuator.angle_rad / actuator.travel_rad
    for fuel in craft.engine_fuels:
        if fuel.shaft == gate.shaft:
            level = fuel.remaining_ticks // TICKS_PER_FUEL_LEVEL + min(fuel.remaining_ticks, 1.0)
    for sequencer in craft.sequencers:
        if sequencer.shaft == gate.shaft and sequencer.running:
            level = sequencer.instruction_index + 1.0
    return level


@compiled
def read_sensor_level(craft: Craft, gate: Gate) -> float:
    """Return the level of the sensor or gauge `gate`, or zero if its block was removed."""
    if gate.logic < Logic.ANGLE:
        return 0.0 if gate.frame == NONE else _read_motion_sensor(craft, gate)
    if gate.shaft == NONE:
        return 0.0
    level = _read_gauge(craft, gate, craft.shafts[gate.shaft])
    return level if craft.clock.trimming else float(math.ceil(level - 1e-9))
