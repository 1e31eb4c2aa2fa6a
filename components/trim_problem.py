"""A prescribed flight condition, and the trim solver's working space."""

from enum import IntEnum

from ..engine.ecs.fields import Floats
from ..engine.ecs.tables import Component
from ..engine.vectors import Vec3


class TrimVariable(IntEnum):
    """The index of each variable of a flight condition."""

    SPEED_MPS = 0
    CLIMB_MPS = 1
    SIDE_MPS = 2  # added to any sideslip, for craft that hover
    TURN_RADPS = 3
    PITCH_RAD = 4  # with wings, relative to the flight path; otherwise to the horizon
    BANK_RAD = 5
    SLIP_RAD = 6  # the course minus the heading
    THROTTLE = 7  # these four are in the order of the inputs
    PITCH = 8
    ROLL = 9
    YAW = 10
    LEFT = 11  # a hovering VTOL's three motor levels, and its fraction of full rear tilt
    RIGHT = 12
    REAR = 13
    LEAN = 14


VARIABLE_COUNT, AXIS_COUNT = len(TrimVariable), 6


class TrimProblem(Component):
    """A flight condition, the variables that may change, and the axes to balance."""

    position_m: Vec3
    heading_rad: float
    cruising: bool  # a VTOL is trimmed as an aeroplane, with the controls on its surfaces
    values: Floats  # by TrimVariable
    lower_bounds: Floats
    upper_bounds: Floats
    free_indices: Floats  # the variables that the solver may change
    free_count: int
    weights: Floats  # by axis: 1 if it is to be balanced, or else 0
    residuals: Floats  # by axis: the remaining acceleration

    previous_values: Floats
    previous_residuals: Floats
    jacobian: Floats  # AXIS_COUNT values for each free variable
    equations: Floats
