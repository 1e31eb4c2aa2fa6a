"""Torsion springs and steering wheels: sources that turn to a target angle and stop.

Reads: `angle_actuators`, their commands, `shafts` and `rules.bearing`.
Writes: each actuator's state, and its output shaft's `generated_rpm` and `tick_fraction`.

By the game's rules and default constants, the angle θ moves toward its target θ* in each tick by

    Δθ = 0.3°·rpm·tick_fraction        tick_fraction = min((θ* − θ)/(0.3°·rpm), 1)

where rpm is the output's speed. A wheel's target is its command. A spring's is its travel limit
while its input turns, and otherwise zero unless redstone holds it. Speeds are set before the stress
network is solved, and angles advance after. Bearings use `tick_fraction` to stop at the same angle.
"""

import math

from ...components.craft import Craft
from ...components.kinematics import evaluate_mixer
from ...engine.ecs.fields import NONE
from ...engine.jit.decorators import compiled
from ...engine.vectors import clamp


@compiled
def set_actuator_speeds(craft: Craft, steady_state: bool) -> bool:
    """Set each actuator's target and output speed. Return whether any speed changed."""
    changed, rules = False, craft.rules.bearing
    for actuator in craft.angle_actuators:
        command, shaft = evaluate_mixer(craft, actuator.command), craft.shafts[actuator.block]
        target_rad = clamp(math.radians(command), -actuator.travel_rad, actuator.travel_rad)
        if actuator.is_spring:
            target_rad = actuator.angle_rad if command > 0.0 else 0.0
            follows_angle_source = shaft.angle_source_index != NONE and shaft.rpm != 0.0
            if follows_angle_source:  # it turns only through its input's angle
                turn_rpm = shaft.rpm * craft.shafts[shaft.angle_source_index].tick_fraction
                target_rad = actuator.target_rad + math.radians(
                    turn_rpm * rules.deg_per_tick_per_rpm
                )
                target_rad = clamp(target_rad, -actuator.travel_rad, actuator.travel_rad)
            elif shaft.rpm:
                target_rad = math.copysign(actuator.travel_rad, shaft.rpm) * shaft.duty_cycle
            actuator.rpm = abs(shaft.rpm) if shaft.rpm else actuator.rpm
            if target_rad != actuator.target_rad and not follows_angle_source:
                actuator.wait_ticks = int(rules.spring_lag_ticks) + 1
            actuator.wait_ticks = 0 if steady_state else max(actuator.wait_ticks - 1, 0)
        actuator.target_rad, rpm = target_rad, 0.0
        if target_rad != actuator.angle_rad and not actuator.wait_ticks:
            rpm = math.copysign(actuator.rpm, target_rad - actuator.angle_rad)
        generated_rpm = craft.shafts[actuator.output].generated_rpm
        changed |= rpm != generated_rpm.offset
        generated_rpm.offset = rpm
    return changed


@compiled
def advance_angle_actuators(craft: Craft, steady_state: bool) -> None:
    """Turn each actuator for one tick, or to its target with `steady_state`."""
    for actuator in craft.angle_actuators:
        output = craft.shafts[actuator.output]
        step_rad = math.radians(output.rpm * craft.rules.bearing.deg_per_tick_per_rpm)
        output.tick_fraction = (
            (actuator.target_rad - actuator.angle_rad) / step_rad if step_rad else 0.0
        )
        if output.tick_fraction > 1.0 and not steady_state:
            output.tick_fraction = 1.0
            actuator.angle_rad += step_rad
        elif step_rad:
            actuator.angle_rad = actuator.target_rad
