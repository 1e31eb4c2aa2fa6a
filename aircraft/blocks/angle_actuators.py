"""Builds torsion springs and steering wheels, each with its output shaft."""

import math

from ...components.stress_network import AngleActuator
from ...engine.ecs.tables import Component
from ...engine.errors import prefix_errors
from ..mixers import connect_mixer
from .wiring import ANGLE_ACTUATOR_ROLES, Wiring

DEFAULT_TRAVEL_DEG = {"torsion_spring": 90.0, "steering_wheel": 180.0}  # the game's defaults


def make_angle_actuators(wiring: Wiring) -> list[list[Component]]:
    """Return the components of each actuator's entity.

    An entity holds only one shaft, so the output shaft is on a separate entity, which is removed
    with its block.
    """
    parts: list[list[Component]] = []
    for entry_index, cells in wiring.cells.items():
        entry, block = wiring.layout.entries[entry_index], wiring.layout.blocks[entry_index]
        for cell in cells if block.role in ANGLE_ACTUATOR_ROLES else ():
            actuator = AngleActuator(
                block=wiring.get_shaft_index(cell), output=wiring.get_output_index(cell)
            )
            actuator.update(is_spring=block.role == "torsion_spring", rpm=block.rpm or 0.0)
            actuator.travel_rad = math.radians(entry.travel_deg or DEFAULT_TRAVEL_DEG[block.role])
            with prefix_errors(f"{wiring.format_location(entry_index)}: control"):
                connect_mixer(wiring.input_indices, actuator.command, entry.control or {})
            parts.append([actuator, wiring.output_shafts[cell]])
    return parts
