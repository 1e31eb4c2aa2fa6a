"""CCPE's sensor blocks. Readings are taken once a tick."""

from ..engine.ecs.tables import Component
from ..engine.vectors import IDENTITY, IDENTITY_QUAT, Mat3, Quat, Vec3
from .body import FrameRow
from .stress_network import OptionalShaft


class Fmc(Component):
    """A Flight Management Computer. The last one in the table is the reference."""

    frame: FrameRow
    position_m: Vec3
    shaft: OptionalShaft  # the kinetic block that it is mounted on


class StaticPort(Component):
    """A static port, with its latest readings."""

    frame: FrameRow
    position_m: Vec3
    altitude_m: float
    pressure: float


class PitotTube(Component):
    """A pitot tube, with its latest ground speed and airspeed along `inlet_direction`."""

    frame: FrameRow
    position_m: Vec3
    inlet_direction: Vec3
    started: bool
    world_position_m: Vec3
    speed_mps: float
    air_speed_mps: float


class Ins(Component):
    """An inertial navigation system block. `Inertial` holds the readings that all of them share."""

    frame: FrameRow
    position_m: Vec3
    world_position_m: Vec3


class Inertial(Component):
    """The readings of every INS on the craft: the motion of the root body, not of the chain."""

    to_grid: Mat3 = IDENTITY  # body axes to the block grid's
    started: bool
    origin_m: Vec3  # the root body's centre of mass, in world axes
    velocity_mps: Vec3
    attitude: Quat = IDENTITY_QUAT
    previous_attitude: Quat = IDENTITY_QUAT
    angles_rad: Vec3  # the game's pitch, roll and yaw
    angle_rates_radps: Vec3
