"""Temporarily puts a flying aircraft in another flight condition, for analysis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ...engine.ecs.snapshot import Checkpoint
from ...engine.vectors import ZERO, Vec3
from ...systems.redstone.gates import release_levers
from .trim_problem import TrimSolver

if TYPE_CHECKING:
    from ..aircraft import Aircraft


@contextmanager
def hold_flight_condition(
    plane: Aircraft, altitude_m: float, is_cruising: bool = True
) -> Iterator[TrimSolver]:
    """Yield a solver for `plane` at `altitude_m`, and restore every bit of its state afterwards.

    The aircraft heads north above the origin, with no wind and no ground contact. A VTOL is in
    cruise mode, unless `is_cruising` is false.
    """
    craft = plane.craft
    checkpoint, world = Checkpoint(craft), craft.world
    wind_mps, ground_m = world.wind_mps, world.ground.altitude_m
    with plane.entity_group.entity_world.write_log.suppress_writes():
        try:
            world.wind_mps, world.ground.altitude_m = ZERO, min(ground_m, altitude_m) - 1e5
            craft.body.update(crashed=False, on_ground=False, asleep=False, rest_time_s=0.0)
            for input_row in craft.inputs:
                input_row.update(pilot_fraction=1.0, autopilot_offset=0.0)
            release_levers(craft)
            yield TrimSolver(
                craft, plane.physics, Vec3(0.0, 0.0, -altitude_m), 0.0, is_cruising=is_cruising
            )
        finally:
            world.wind_mps, world.ground.altitude_m = wind_mps, ground_m
            checkpoint.restore()
