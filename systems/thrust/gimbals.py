"""Tilts the thrust of Aeronautics' gyroscopic and smart propellers toward the world's up.

Reads: `gimbals`, their centring inputs, `frames` and `flow.to_world`.
Writes: each gimballed propeller's `thrust_offset`.

    target = f·cos θ + s·sin θ        θ = min(angle from f to the up direction, limit_rad)

f is the propeller's facing, and s the unit component of up that is perpendicular to f and to any
hinge. The thrust axis moves toward the target by at most `max_step` per tick.
"""

import math

from ...components.craft import Craft
from ...components.kinematics import evaluate_mixer
from ...engine.jit.decorators import system
from ...engine.vectors import dot, norm, normalize, rotate_inverse


@system
def update_gimbals(craft: Craft, steady_state: bool) -> None:
    """Move each thrust axis for one tick, or to its target with `steady_state`."""
    for gimbal in craft.gimbals:
        propeller = craft.propellers[gimbal.propeller]
        facing = propeller.facing
        up = rotate_inverse(craft.frames[propeller.frame].rotation, craft.flow.to_world.z) * -1.0
        lateral = up - facing * dot(up, facing) - gimbal.hinge * dot(up, gimbal.hinge)
        tilt_rad = min(math.atan2(norm(lateral), dot(up, facing)), gimbal.limit_rad)
        if evaluate_mixer(craft, gimbal.centring) > 0.0:
            tilt_rad = 0.0
        if gimbal.is_inverted:
            tilt_rad = math.pi - tilt_rad
        axis = facing + propeller.thrust_offset
        error = facing * math.cos(tilt_rad) + normalize(lateral) * math.sin(tilt_rad) - axis
        fraction = (
            1.0 if steady_state or norm(error) <= gimbal.max_step else gimbal.max_step / norm(error)
        )
        propeller.thrust_offset = normalize(axis + error * fraction) - facing
