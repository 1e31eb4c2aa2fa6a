"""Balloons with their burners, and clusters of floating blocks."""

from typing import Annotated

from ..engine.ecs.fields import SAMPLED, RowOf
from ..engine.ecs.tables import Component
from ..engine.vectors import Mat3, Vec3
from .body import FrameRow
from .inputs import Mixer


class Balloon(Component):
    """The air cells under one envelope."""

    frame: FrameRow
    centre_m: Vec3
    covariance_m2: Mat3  # of the cells' positions
    capacity_m3: float
    gas_m3: Annotated[float, SAMPLED]
    target_gas_m3: float
    steam_fraction: float  # of the gas that the burners last supplied
    force_n: Vec3


class Burner(Component):
    """A burner or a steam vent."""

    balloon: Annotated[int, RowOf("balloons", optional=True)]
    max_gas_m3: float  # at a signal of 15
    signal: Mixer
    steam: bool


class BuoyantCluster(Component):
    """The blocks of one floating material on one frame. Lift and drag are for all of them."""

    frame: FrameRow
    centre_m: Vec3
    covariance_m2: Mat3
    lift_kg: float
    capped: bool  # its lift is limited to the weight that it supports
    scales_with_pressure: bool
    drag_scales_with_gravity: bool
    fade_s2pm2: float  # the game's κ: how quickly the slow drag fades with speed
    slow_vertical: float
    slow_horizontal: float
    fast_vertical: float
    fast_horizontal: float
    lift_n: Vec3
    drag_n: Vec3
