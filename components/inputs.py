"""The inputs that a pilot, scenario or program sets, and the mixers that actuators read."""

from typing import Annotated

from ..engine.ecs.fields import SAMPLED, RowOf
from ..engine.ecs.tables import Component, Table

# The first inputs of every aircraft, with their ranges. Levers and signals follow them.
CONTROLS = {"throttle": (0, 1), "pitch": (-1, 1), "roll": (-1, 1), "yaw": (-1, 1), "brake": (0, 1)}
THROTTLE, PITCH, ROLL, YAW, BRAKE = range(len(CONTROLS))
ROTATION_CONTROLS = ("roll", "pitch", "yaw")  # about the body's x, y and z

InputRow = Annotated[int, RowOf("inputs")]


class Input(Component, is_input=True):
    """A control, lever or redstone line."""

    name: str
    value: Annotated[float, SAMPLED]
    minimum: float
    maximum: float
    internal: bool  # a flight controller sets it, not the pilot
    # The effective input is value × pilot_fraction + autopilot_offset.
    pilot_fraction: float = 1.0
    autopilot_offset: float


class Term(Component):
    """One input of a mixer, with its gain."""

    input: InputRow
    gain: float


class Mixer(Component, is_input=True):
    """An actuator's command: the offset, plus each input times its gain."""

    offset: float
    terms: Table[Term]
