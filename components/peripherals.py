"""The state that programs can change in peripherals, other than their actuators' mixers.

Installing programs adds a row for each such block. No system reads these tables.
"""

from ..engine.ecs.tables import Component, Table
from ..engine.vectors import Vec3


class FluidTank(Component, is_input=True):
    """The contents of a fluid tank, or of an engine's tank."""

    cell: Vec3  # of its block, in the grid
    fluid: str
    amount_mb: int


class EngineMode(Component, is_input=True):
    """The settings of CCPE's engine."""

    cell: Vec3
    is_reversed: bool
    is_automatic: bool = True
    mixture: float = 1.0
    cooling: float = 1.0
    water_cooling: float = 1.0


class AeroBearingMode(Component, is_input=True):
    """How an aero bearing reaches its commanded angle."""

    cell: Vec3
    is_controlled: bool  # if not, it turns with its shaft
    speed_rpm: float  # zero if its shaft sets its speed
    commanded_deg: float  # valid while `speed_rpm` is not zero


class TransmissionMode(Component, is_input=True):
    """The settings of CCPE's electronic transmission, and the progress of its servo."""

    cell: Vec3
    is_commanded: bool  # a program controls it
    uses_ratio: bool = True
    ratio: float = 1.0
    target_rpm: float
    is_servo: bool
    servo_rpm: float
    angle_deg: float
    target_deg: float
    remaining_deg: float  # of the servo's current run


class OpticalRange(Component, is_input=True):
    """The range setting of an optical sensor."""

    cell: Vec3
    range_m: float


class AnalogTransmissionMode(Component, is_input=True):
    """Whether a program, rather than redstone, sets an analogue transmission's signal."""

    cell: Vec3
    is_externally_controlled: bool


class ThrottleMode(Component, is_input=True):
    """The setting of a control desk's throttle."""

    cell: Vec3
    is_free: bool  # if not, its position is rounded to a notch


PeripheralState = (
    FluidTank
    | EngineMode
    | AeroBearingMode
    | TransmissionMode
    | OpticalRange
    | AnalogTransmissionMode
    | ThrottleMode
)


class Peripherals(Component):
    """The tables of peripheral state, one for each kind of block."""

    fluid_tanks: Table[FluidTank]
    engines: Table[EngineMode]
    aero_bearings: Table[AeroBearingMode]
    transmissions: Table[TransmissionMode]
    optical_sensors: Table[OpticalRange]
    analog_transmissions: Table[AnalogTransmissionMode]
    throttles: Table[ThrottleMode]
