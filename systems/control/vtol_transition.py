"""The state machine of a tricopter's transition between hover and cruise, as in RCForge.

Reads: the `cruise` and throttle inputs, height, airspeed and ground speed.
Writes: the controller's phase, notice, timers, hover target and common tilt.

The tilt slews to 45° while accelerating. After 1 s at `transition_mps` it slews to 90°, pausing at
or below 60° if the airspeed falls under 85 % of that. A timeout, or a height under 1 m, aborts the
transition. With θ the mean tilt of the front motors,

    wing fraction = clamp((θ − 45°)/40°, 0, 1)
"""

import math

from ...components.controllers import Notice, Phase, Vtol
from ...components.craft import Craft
from ...components.ground import get_height_m
from ...components.inputs import THROTTLE
from ...components.kinematics import get_effective_input
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import Vec3, clamp, limit_slew

ACCELERATING_RAD, SLOW_LIMIT_RAD, CRUISE_RAD = math.radians(45), math.radians(60), math.radians(90)


@inline
def get_wing_fraction(controller: Vtol) -> float:
    """Return the blend from hover control, at 0, to wingborne control, at 1."""
    tilt_rad = (controller.left_tilt_rad + controller.right_tilt_rad) / 2.0
    return clamp((tilt_rad - ACCELERATING_RAD) / math.radians(40.0), 0.0, 1.0)


@compiled
def update_transition(craft: Craft, controller: Vtol) -> None:
    """Advance the phase and the common tilt of `controller` by one substep."""
    body, dt_s, forward_mps = craft.body, craft.clock.dt_s, craft.flow.air_velocity_mps.x
    position_m, height_m = body.position_m, get_height_m(craft)
    if (get_effective_input(craft, controller.cruise) > 0.5) != controller.is_cruise_requested:
        controller.is_cruise_requested = not controller.is_cruise_requested
        controller.notice = Notice.NONE
        controller.phase_s = controller.transition_speed_time_s = 0.0
        if not controller.is_cruise_requested:
            controller.phase = Phase.RETURNING if controller.common_tilt_rad > 0.0 else Phase.HOVER
            controller.target_m = position_m
        elif (
            height_m >= controller.transition_height_m
            and get_effective_input(craft, THROTTLE) > 0.0
        ):
            controller.phase = Phase.ACCELERATING
        else:
            controller.notice = Notice.CLIMB_FIRST

    controller.phase_s += dt_s
    is_in_transition = (
        controller.phase == Phase.ACCELERATING or controller.phase == Phase.CONVERTING
    )
    if is_in_transition and (controller.phase_s > controller.timeout_s or height_m < 1.0):
        controller.phase, controller.notice = Phase.RETURNING, Notice.TRANSITION_ABORTED
        controller.target_m = Vec3(position_m.x, position_m.y, controller.target_m.z)
    if controller.phase == Phase.ACCELERATING:
        controller.transition_speed_time_s = (
            controller.transition_speed_time_s + dt_s
            if forward_mps >= controller.transition_mps
            else 0.0
        )
        if controller.transition_speed_time_s >= 1.0:
            controller.phase = Phase.CONVERTING

    target_rad = 0.0
    if controller.phase == Phase.ACCELERATING:
        target_rad = ACCELERATING_RAD
    elif controller.phase == Phase.CONVERTING and forward_mps < 0.85 * controller.transition_mps:
        target_rad = min(controller.common_tilt_rad, SLOW_LIMIT_RAD)
    elif controller.phase == Phase.CONVERTING or controller.phase == Phase.CRUISE:
        target_rad = CRUISE_RAD
    controller.common_tilt_rad = limit_slew(
        controller.common_tilt_rad, target_rad, controller.tilt_rate_radps * dt_s
    )

    min_tilt_rad = min(controller.left_tilt_rad, controller.right_tilt_rad)
    if controller.phase == Phase.CONVERTING and controller.common_tilt_rad >= CRUISE_RAD:
        if min_tilt_rad >= math.radians(89.9):
            controller.phase = Phase.CRUISE
    elif controller.phase == Phase.RETURNING and controller.common_tilt_rad == 0.0:
        upright = abs(controller.left_tilt_rad + controller.right_tilt_rad) < math.radians(2.0)
        if upright and math.hypot(body.velocity_mps.x, body.velocity_mps.y) < 0.6:
            controller.phase, controller.target_m = Phase.HOVER, position_m
