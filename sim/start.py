"""The schema of an aircraft's start conditions."""

from typing import Annotated, Literal

from pydantic import Field

from ..fileio.schema import ANY_CASE, Fraction, Schema
from .trim.trim_problem import MAX_SPEED_MPS

_Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]
_Speed = Annotated[float, Field(ge=-MAX_SPEED_MPS, le=MAX_SPEED_MPS)]
_Rate = Annotated[float, Field(ge=-1e5, le=1e5)]


class Start(Schema):
    """The arguments of `spawn`, and a scenario's `start`."""

    launch: Annotated[Literal["ground", "hand", "air"], ANY_CASE] | None = None
    altitude_m: _Coordinate | None = None  # implies an airborne start
    speed_mps: Annotated[float, Field(ge=0, le=MAX_SPEED_MPS)] | None = None
    heading_deg: float = 0.0
    trim: bool = True
    throttle: Fraction | None = None
    north_m: _Coordinate = 0.0
    east_m: _Coordinate = 0.0
    climb_mps: _Speed = 0.0
    add_gear: bool = False  # RCForge's wheels, for an RC aeroplane that has none
    battery_soc: Fraction | None = None
    cruise: bool | None = None  # a VTOL's mode; by default, whichever suits the speed
    # These override the state after any trim.
    pitch_deg: float | None = None
    roll_deg: float | None = None
    rates_dps: tuple[_Rate, _Rate, _Rate] = (0.0, 0.0, 0.0)
    motors: list[Fraction] | None = None  # spool levels, in the file's order
    surfaces: list[Annotated[float, Field(ge=-1, le=1)]] | None = None  # servo positions
    rear_tilt_deg: Annotated[float, Field(ge=-90, le=90)] | None = None
