"""The game's axes (+X east, +Y up, +Z south), and conversions between them and Trimtab's."""

import math

from ..engine.vectors import (
    Y_AXIS,
    Mat3,
    Quat,
    Vec3,
    cross,
    quat_from_axis_angle,
    rotate_inverse,
    transpose,
)
from .states import DIRECTIONS


def make_body_to_grid(nose: str) -> Mat3:
    """Return the rotation from body axes (forward, right, down) to the block grid.

    `nose` is the compass direction in which the craft was built.
    """
    forward, down = (Vec3(*map(float, DIRECTIONS[name])) for name in (nose, "down"))
    return transpose(Mat3(forward, cross(down, forward), down))


GAME_FROM_WORLD = make_body_to_grid("north")


def from_game_world(vector: Vec3) -> Vec3:
    """Convert `vector` from the game's world axes to north, east and down."""
    return rotate_inverse(GAME_FROM_WORLD, vector)


def to_game_orientation(attitude: Quat, body_to_grid: Mat3) -> Quat:
    """Convert `attitude` to the rotation from the craft's block grid to the game's world axes."""
    axis = GAME_FROM_WORLD @ Vec3(attitude.x, attitude.y, attitude.z)
    # The heading in which the craft was built, clockwise from north.
    nose_rad = math.atan2(body_to_grid.x.x, -body_to_grid.z.x)
    return Quat(*axis, attitude.w) * quat_from_axis_angle(Y_AXIS, nose_rad)
