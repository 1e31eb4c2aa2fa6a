"""Positions of dropped cargo, which falls without drag and stops at the ground."""

import math
from typing import NamedTuple

from ...components.craft import Craft
from ...components.ground import get_ground_altitude_m
from ...components.power import Cargo
from ...engine.vectors import Vec3


class DroppedCargo(NamedTuple):
    """The current world position of one released cargo item."""

    position_m: Vec3
    has_landed: bool


def list_dropped_cargo(craft: Craft) -> list[DroppedCargo]:
    """Return the released cargo of `craft`, in order of release."""
    dropped = sorted(
        (cargo for cargo in craft.cargo if cargo.dropped), key=lambda cargo: cargo.dropped_s
    )
    return [_compute_fall(craft, cargo) for cargo in dropped]


def _compute_fall(craft: Craft, cargo: Cargo) -> DroppedCargo:
    gravity, start_m, velocity = craft.world.gravity_mps2, cargo.position_m, cargo.velocity_mps

    def get_position_m(time_s: float) -> Vec3:
        return start_m + velocity * time_s + gravity * (time_s**2 / 2)

    fall_s, impact_m = math.inf, start_m
    # fixed-point iteration: the terrain height depends on the impact point
    for _ in range(4 if gravity.z > 0 else 0):
        drop_m = max(-get_ground_altitude_m(craft.world, impact_m.x, impact_m.y) - start_m.z, 0.0)
        fall_s = (math.sqrt(velocity.z**2 + 2 * gravity.z * drop_m) - velocity.z) / gravity.z
        impact_m = get_position_m(fall_s)
    elapsed_s = craft.channels.time_s - cargo.dropped_s
    return DroppedCargo(get_position_m(min(elapsed_s, fall_s)), elapsed_s >= fall_s)
