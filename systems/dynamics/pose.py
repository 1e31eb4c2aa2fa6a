"""Propagates the frames' angles to everything that depends on them.

Reads: the frames' angles.
Writes: the frames' poses, the mass properties and the sails' poses. See `mass.py` for the
equations.
"""

from ...components.craft import Craft
from ...engine.jit.decorators import system
from ..aero.sails import update_sail_poses
from .mass import combine_frame_masses, update_frame_poses


@system
def update_pose(craft: Craft, always: bool) -> None:
    """Update poses and mass properties if a frame moved, or unconditionally if `always`.

    Run it after the actuators, which move mass, and before the forces, which need its centre.
    """
    if update_frame_poses(craft, always):
        combine_frame_masses(craft)
        update_sail_poses(craft, always)
