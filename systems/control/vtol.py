"""A tilting tricopter's flight controller, by RCForge's control law.

Reads: `vtols`, the controls, `body`, `flow`, `mass` and the thrust load.
Writes: the controller's state and the surfaces' inputs. It calls `vtol_transition.py` for the
phase, and `vtol_mixer.py` for the motors' commands and tilts.

    a = 2.8·e + 0.6·∫e dt        e = 1.4·Δh − climb rate
    θ* = (1 − w)·θ_hover + w·θ_cruise        ω* = k·(θ* − θ)
    surface input = trim + 2.5·(θ* − θ) + 0.8·∫(θ* − θ) dt − c·ω

a is the demanded upward acceleration and Δh the altitude error. θ is roll or pitch, ω its rate, w
the wing fraction and k the attitude gain. c is 0.5 in roll and 0.55 in pitch. Every demand and
integral is clamped.
"""

import math

from ...components.controllers import Assistance, Notice, Phase, Vtol
from ...components.craft import Craft
from ...components.inputs import PITCH, ROLL, THROTTLE, YAW
from ...components.kinematics import get_effective_input
from ...engine.jit.decorators import compiled, inline, system
from ...engine.vectors import (
    Vec3,
    atan2,
    clamp,
    clamp_elementwise,
    norm,
    sin_cos,
    to_euler,
    wrap_angle,
)
from .vtol_mixer import mix_motors, update_motor_axes
from .vtol_transition import get_wing_fraction, update_transition

DEAD_BAND = 0.05  # of throttle, on each side of 0.5, in which altitude is held
STICK_THRESHOLD = 0.03


@compiled
def _compute_climb_demand_mps2(
    craft: Craft, controller: Vtol, profile: Assistance, heading_rad: float
) -> tuple[float, bool]:
    """Return the demanded upward acceleration, and whether the motors should idle."""
    body, dt_s, throttle = craft.body, craft.clock.dt_s, get_effective_input(craft, THROTTLE)
    stick = math.copysign(max(abs(throttle - 0.5) - DEAD_BAND, 0.0), throttle - 0.5) / (
        0.5 - DEAD_BAND
    )
    idle = throttle == 0.0 or (body.on_ground and stick <= 0.0)
    hovering = get_wing_fraction(controller) < 1.0
    if idle:
        controller.target_m, controller.target_heading_rad = body.position_m, heading_rad
        controller.climb_integral_mps2 = 0.0
    down_m = controller.target_m.z - (
        stick * profile.climb_mps * dt_s if hovering and not idle else 0.0
    )
    down_m = min(down_m, -craft.world.ground.altitude_m)
    controller.target_m = Vec3(controller.target_m.x, controller.target_m.y, down_m)
    target_mps = clamp(1.4 * (body.position_m.z - down_m), -profile.climb_mps, profile.climb_mps)
    error_mps = target_mps + body.velocity_mps.z
    if throttle > 0.0 and hovering and not controller.saturated:
        controller.climb_integral_mps2 = clamp(
            controller.climb_integral_mps2 + 0.6 * error_mps * dt_s, -4.0, 4.0
        )
    return clamp(2.8 * error_mps + controller.climb_integral_mps2, -5.0, 7.0), idle


@compiled
def _compute_hover_angles(
    craft: Craft, controller: Vtol, profile: Assistance, heading_rad: float
) -> tuple[float, float]:
    body, gravity = craft.body, norm(craft.world.gravity_mps2)
    roll, pitch = get_effective_input(craft, ROLL), get_effective_input(craft, PITCH)
    roll_rad, pitch_rad = roll * profile.bank_rad, pitch * profile.pitch_rad
    is_returning = controller.phase == Phase.RETURNING
    if is_returning or (controller.phase == Phase.HOVER and profile.position_hold):
        sin, cos = sin_cos(heading_rad)
        has_stick_input = roll**2 + pitch**2 >= STICK_THRESHOLD**2
        if is_returning or has_stick_input:
            controller.target_m = Vec3(body.position_m.x, body.position_m.y, controller.target_m.z)
        target_mps = clamp_elementwise(
            (controller.target_m - body.position_m) * 0.45, profile.horizontal_mps
        )
        if has_stick_input and not is_returning:
            target_mps = (
                Vec3(-pitch * cos - roll * sin, roll * cos - pitch * sin, 0.0)
                * profile.horizontal_mps
            )
        tilt_rad = clamp_elementwise(target_mps - body.velocity_mps, 4.0) * (
            1.0 / max(gravity, 1e-9)
        )
        pitch_rad = clamp(
            -tilt_rad.x * cos - tilt_rad.y * sin, -profile.pitch_rad, profile.pitch_rad
        )
        roll_rad = clamp(tilt_rad.y * cos - tilt_rad.x * sin, -profile.bank_rad, profile.bank_rad)
    # A small bank cancels the side force of the tilted rear motor.
    compensation_rad = atan2(-craft.loads.thrust.force_n.y, craft.mass.total_kg * gravity)
    return roll_rad + compensation_rad, pitch_rad


@inline
def _set_surface_inputs(
    craft: Craft, controller: Vtol, roll_error: float, pitch_error: float
) -> None:
    inputs = craft.inputs
    angular_velocity = craft.body.angular_velocity_radps
    dt_s = craft.clock.dt_s
    if craft.flow.air_velocity_mps.x > 6.0:
        controller.roll_integral = clamp(
            controller.roll_integral + 0.8 * dt_s * roll_error, -0.5, 0.5
        )
        controller.pitch_integral = clamp(
            controller.pitch_integral + 0.8 * dt_s * pitch_error, -0.5, 0.5
        )
    else:
        decay = math.exp(-2.0 * dt_s)
        controller.roll_integral *= decay
        controller.pitch_integral *= decay
    roll = controller.roll_integral + 2.5 * roll_error - 0.5 * angular_velocity.x
    pitch = (
        controller.cruise_pitch_trim
        + controller.pitch_integral
        + 2.5 * pitch_error
        - 0.55 * angular_velocity.y
    )
    inputs[controller.surface_roll].value = clamp(roll, -1.0, 1.0)
    inputs[controller.surface_pitch].value = clamp(pitch, -1.0, 1.0)
    inputs[controller.surface_yaw].value = clamp(
        0.5 * get_effective_input(craft, YAW) - 0.15 * angular_velocity.z, -1.0, 1.0
    )


@compiled
def _run_control_law(craft: Craft, controller: Vtol) -> None:
    profile = controller.profiles[int(get_effective_input(craft, controller.intermediate) > 0.5)]
    angles = to_euler(craft.flow.to_world)
    update_transition(craft, controller)
    wing_fraction = get_wing_fraction(controller)
    climb_mps2, idle = _compute_climb_demand_mps2(craft, controller, profile, angles.z)
    hover_roll, hover_pitch = _compute_hover_angles(craft, controller, profile, angles.z)
    cruise_pitch = (
        controller.cruise_pitch_rad + get_effective_input(craft, PITCH) * profile.pitch_rad
    )
    roll_error = (
        (1.0 - wing_fraction) * hover_roll
        + wing_fraction * get_effective_input(craft, ROLL) * profile.bank_rad
        - angles.x
    )
    pitch_error = (1.0 - wing_fraction) * hover_pitch + wing_fraction * cruise_pitch - angles.y
    yaw_radps = get_effective_input(craft, YAW) * profile.yaw_rate_radps
    controller.target_heading_rad = wrap_angle(
        controller.target_heading_rad + yaw_radps * craft.clock.dt_s
    )
    target_radps = Vec3(
        clamp(controller.attitude_gain * roll_error, -2.5, 2.5),
        clamp(controller.attitude_gain * pitch_error, -2.0, 2.0),
        yaw_radps
        + 1.5 * (1.0 - wing_fraction) * wrap_angle(controller.target_heading_rad - angles.z),
    )
    _set_surface_inputs(craft, controller, roll_error, pitch_error)
    mix_motors(craft, controller, target_radps, climb_mps2, wing_fraction, idle)
    if get_effective_input(craft, THROTTLE) == 0.0:
        controller.notice = Notice.POWER_CUT
    elif controller.notice == Notice.POWER_CUT:
        controller.notice = Notice.NONE


@system
def run_vtol_controllers(craft: Craft, steady_state: bool) -> None:
    """Run each controller for one substep. `steady_state` keeps trim's motor levels and tilts."""
    for controller in craft.vtols:
        if steady_state:
            for motor in craft.motors:
                motor.command = motor.level
        else:
            _run_control_law(craft, controller)
        update_motor_axes(craft, controller)
