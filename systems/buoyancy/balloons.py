"""The gas volume and lift of balloons, by Aeronautics' model.

Reads: `burners`, inputs, `frames`, `flow`, `rules.balloon` and the world's air and gravity.
Writes: each balloon's gas and force, and adds to `loads.buoyancy`. Filling wakes the body.

With the default constants, the gas volume Q changes in each tick by

    ΔQ = (E/180)·(1 + 5/(1 + 3·(E/(0.05·C))²))        E = min(S, C) − Q

where C is the capacity and S the volume that the burners can maintain. The lift of hot air,
−1.5·Q·P·g, acts at c + Σ·∇P/P. P is the pressure, g is gravity, and c and Σ are the mean and
covariance of the air cells' positions.
"""

from ...components.block_models import get_gas_offer_m3, get_lift_kg_per_m3
from ...components.body import LoadSource
from ...components.craft import Craft
from ...components.kinematics import compute_pressure, get_altitude, get_lever_arm
from ...engine.ecs.fields import NONE
from ...engine.jit.decorators import system
from ...engine.vectors import rotate_inverse
from ..force_record import add_force

_GRADIENT_STEP_M = 0.1  # the game's finite-difference step for the pressure gradient


@system
def fill_balloons(craft: Craft, steady_state: bool) -> None:
    """Advance each balloon's gas by one tick, or to its final volume with `steady_state`."""
    rules = craft.rules.balloon
    for balloon in craft.balloons:
        balloon.target_gas_m3 = 0.0
    for burner in craft.burners:
        supply_m3 = get_gas_offer_m3(craft, burner)
        if burner.balloon != NONE and supply_m3:
            balloon = craft.balloons[burner.balloon]
            steam_m3 = balloon.steam_fraction * balloon.target_gas_m3 + supply_m3 * burner.steam
            balloon.target_gas_m3 += supply_m3
            balloon.steam_fraction = steam_m3 / balloon.target_gas_m3
    for balloon in craft.balloons:
        error_m3 = min(balloon.target_gas_m3, balloon.capacity_m3) - balloon.gas_m3
        proximity = 1.0 / (1.0 + 3.0 * (error_m3 / (rules.near_share * balloon.capacity_m3)) ** 2)
        fraction = min((1.0 + rules.near_gain * proximity) / rules.fill_ticks, 1.0)
        balloon.gas_m3 += error_m3 * (1.0 if steady_state or abs(error_m3) < 1e-9 else fraction)
        if abs(error_m3) > 1e-4 * balloon.capacity_m3:
            craft.body.rest_time_s = 0.0


@system
def add_balloon_forces(craft: Craft) -> None:
    """Add each balloon's lift, at its centre of buoyancy."""
    to_world = craft.flow.to_world
    gravity = rotate_inverse(to_world, craft.world.gravity_mps2)
    for balloon in craft.balloons:
        arm_m = get_lever_arm(craft, balloon.frame, balloon.centre_m)
        altitude_m = get_altitude(craft, arm_m)
        pressure = compute_pressure(craft.world, altitude_m)
        kg_per_m3 = get_lift_kg_per_m3(craft, balloon)
        balloon.force_n = gravity * (-kg_per_m3 * balloon.gas_m3 * pressure)
        if pressure > 0.0:
            gradient = (
                1.0 - compute_pressure(craft.world, altitude_m + _GRADIENT_STEP_M) / pressure
            ) / _GRADIENT_STEP_M
            rotation = craft.frames[balloon.frame].rotation
            arm_m += (
                rotation @ (balloon.covariance_m2 @ rotate_inverse(rotation, to_world.z)) * gradient
            )
        add_force(craft, LoadSource.BUOYANCY, balloon, balloon.force_n, arm_m)
