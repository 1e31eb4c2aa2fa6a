"""Suspension, drive and grip of wheel mounts, by the game's model.

Reads: `wheels`, their shafts, inputs, `body`, `mass`, `rules.wheel` and the ground.
Writes: each wheel's state, and adds to `loads.wheels`. A change of brake or rpm wakes the body.

A wheel mount is a ray cast with a spring, not a contact. With the default constants, its force is

    along the ground's normal    40·K·x − K·v_up              (so the damper can pull)
    along the rolling axis t     min(μ, 1)·[1.75·(1 − b)·rpm − 2·K·(0.075 + 0.3·b)·(v·t)]
    along the axle a             −1.2·K·μ·(v·a)

K = 10·min(strength, effective mass). x is the compression, b the brake from 0 to 1, v the hub's
velocity and μ the grip of the ground block. Grip is viscous, so brakes slow a craft but never hold
it.
"""

import math

from ...components.body import LoadSource
from ...components.craft import Craft
from ...components.ground import compute_clearance_m, measure_ground_distance
from ...components.kinematics import (
    compute_effective_mass_kg,
    evaluate_mixer,
    get_lever_arm,
    quantize_signal,
)
from ...engine.ecs.fields import NONE
from ...engine.jit.decorators import system
from ...engine.vectors import Z_AXIS, ZERO, clamp, cross, dot, rotate_inverse, sin_cos
from ..force_record import add_force


@system
def update_wheel_controls(craft: Craft, steady_state: bool) -> None:
    """Update each wheel's steering, brake and rpm for one tick. `steady_state` skips the lag."""
    rules = craft.rules.wheel
    for wheel in craft.wheels:
        signal = clamp(quantize_signal(craft, evaluate_mixer(craft, wheel.steer)), -15.0, 15.0)
        error_rad = math.radians(signal * rules.steer_deg_per_signal) - wheel.steer_rad
        wheel.steer_rad += error_rad * (
            1.0 if steady_state or abs(error_rad) < 1e-9 else rules.steer_share
        )
        braking = (
            clamp(quantize_signal(craft, evaluate_mixer(craft, wheel.brake)), 0.0, 15.0) / 15.0
        )
        rpm = 0.0 if wheel.shaft == NONE else craft.shafts[wheel.shaft].rpm
        if braking != wheel.braking or rpm != wheel.rpm:
            craft.body.rest_time_s = 0.0
        wheel.braking, wheel.rpm = braking, rpm


@system
def add_wheel_forces(craft: Craft) -> None:
    """Cast each wheel's ray, and add its force if the ray reaches the ground."""
    body, ground, to_world = craft.body, craft.world.ground, craft.flow.to_world
    rules, friction = craft.rules.wheel, ground.block_friction
    grip = 0.1 + 0.9 * friction if friction < 1.0 else friction
    clearance_m = compute_clearance_m(craft)
    for wheel in craft.wheels:
        wheel.touching, wheel.compression_m, wheel.force_n = False, 0.0, ZERO
        if clearance_m > wheel.radius_m + rules.reach_m + 1.0:
            continue
        arm_m = get_lever_arm(craft, wheel.frame, wheel.hub_m)
        height_m, ground_normal = measure_ground_distance(craft, arm_m)
        rotation = craft.frames[wheel.frame].rotation
        down, unsteered = rotation @ Z_AXIS, rotation @ wheel.rolling_axis
        sin, cos = sin_cos(wheel.steer_rad)
        rolling = unsteered * cos + cross(down, unsteered) * sin
        tilt_cosine = dot(down, ground_normal)
        if tilt_cosine < 0.5:
            continue
        # The shortest of three rays: from the hub, and from a metre before and behind it.
        ray_m = (height_m - abs(dot(rolling, ground_normal))) / tilt_cosine
        if ray_m > wheel.radius_m + rules.reach_m:
            continue
        wheel.touching = True
        extension_m = clamp(ray_m - wheel.radius_m + rules.travel_m / 6.0, 0.0, rules.travel_m)
        wheel.compression_m = rules.travel_m - extension_m
        velocity_mps = rotate_inverse(to_world, body.velocity_mps) + cross(
            body.angular_velocity_radps, arm_m
        )
        axle = cross(down, rolling)
        damping = rules.damping * min(wheel.strength, compute_effective_mass_kg(craft, arm_m, down))
        support_n = rules.spring * damping * wheel.compression_m + damping * dot(velocity_mps, down)
        drive_n = rules.drive_n_per_rpm * (1.0 - wheel.braking) * wheel.rpm
        resistance = 2.0 * damping * (rules.rolling_drag + rules.brake_drag * wheel.braking)
        drive_n -= resistance * dot(velocity_mps, rolling)
        force_n = rolling * (min(grip, 1.0) * drive_n) - ground_normal * support_n
        force_n -= axle * (rules.side_grip * damping * grip * dot(velocity_mps, axle))
        wheel.force_n = force_n
        add_force(craft, LoadSource.WHEELS, wheel, force_n, arm_m)
