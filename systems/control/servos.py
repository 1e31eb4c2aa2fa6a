"""The servos of RC control surfaces.

Reads: inputs, `servo_supplies`, the battery's voltage, and each surface's dynamic pressure.
Writes: each servo's `position` and `lag_fraction`.

A servo is RCForge's first-order lag with a rate limit. Where the file gives the data, the limit is
that of a DC motor with a linear torque-speed curve:

    Δx = clamp((x* − x)·(1 − e^(−Δt/τ)), (−s − L·x)·h, (s − L·x)·h)        h = r·Δt/(1 + r·Δt·L)

x is the position, x* the command, τ the response time and r the unloaded rate. s is the supply
voltage over the rated voltage, and L the hinge moment at full travel over the rated stall torque. A
hinge moment above the stall torque drives the servo backward.
"""

import math

from ...components.craft import Craft
from ...components.kinematics import compute_lag_fraction, evaluate_mixer
from ...components.world import SEA_LEVEL_DENSITY_KGM3
from ...engine.jit.decorators import inline, system
from ...engine.vectors import clamp


@system
def initialize_servos(craft: Craft) -> None:
    """Derive each servo's lag fraction from the substep."""
    for surface in craft.surfaces:
        surface.servo.lag_fraction = compute_lag_fraction(craft, surface.servo.response_s)


@inline
def _get_supply_v(craft: Craft) -> float:
    for regulator in craft.servo_supplies:
        for battery in craft.batteries:
            return clamp(battery.voltage_v - regulator.dropout_v, 0.0, regulator.regulated_v)
        return regulator.regulated_v
    return 0.0


@system(inline=True)
def update_servos(craft: Craft, steady_state: bool) -> None:
    """Advance each servo by one substep, or to its equilibrium with `steady_state`."""
    for surface in craft.surfaces:
        servo = surface.servo
        if servo.travel_rad == 0.0:
            continue
        target = clamp(evaluate_mixer(craft, servo.command), -1.0, 1.0)
        voltage_ratio = _get_supply_v(craft) / servo.rated_v if servo.rated_v else 1.0
        load = 0.0  # at full travel, as a fraction of the rated stall torque
        if servo.hinge_m3_per_rad:
            pressure_pa = 0.5 * SEA_LEVEL_DENSITY_KGM3 * craft.flow.pressure * surface.speed_mps**2
            load = pressure_pa * servo.hinge_m3_per_rad * servo.travel_rad / servo.stall_hinge_nm
        if steady_state:
            max_position = voltage_ratio / load if load else math.inf
            servo.position = clamp(target, -max_position, max_position)
            continue
        step, hinge_load = servo.rate_per_s * craft.clock.dt_s, load * servo.position
        # Backward Euler: evaluating the load at the end of the substep is always stable.
        step = step / (1.0 + step * load) if load else step
        min_change = (-voltage_ratio - hinge_load) * step
        max_change = (voltage_ratio - hinge_load) * step
        servo.position += clamp(
            (target - servo.position) * servo.lag_fraction, min_change, max_change
        )
