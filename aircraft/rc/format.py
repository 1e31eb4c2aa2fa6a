"""The schema of RCForge's aircraft file, format 1."""

from typing import Annotated, Literal

from pydantic import Field

from ...fileio.schema import ANY_CASE, Divisor, PositiveMagnitude, Quantity
from .airframe import Contact, Part, SurfaceEntry
from .base import Id, RcSchema, make_bounded_field, make_positive_field
from .extensions import Extensions
from .powertrain import BatteryEntry, MotorEntry, MultirotorEntry, VtolEntry

MAX_PARTS, MAX_SURFACES, MAX_MOTORS = 10_000, 500, 100

_Area = Annotated[float, Field(ge=0, le=2)]
_Rate = Annotated[float, Field(ge=0.1, le=1)]


class Provenance(RcSchema):
    """The source and reliability of one group of values."""

    status: Annotated[Literal["sourced", "calculated", "estimated", "calibrated"], ANY_CASE]
    note: str
    url: str | None = None


class Credit(RcSchema):
    """The aircraft's designer."""

    name: str
    url: str | None = None


class Reference(RcSchema):
    """The reference geometry, centre of mass and trim speed."""

    span_m: Divisor
    trim_speed_mps: float | None = make_positive_field(100, None)
    area_m2: Divisor
    cg_from_leading_edge_m: Quantity
    leading_edge_x_m: Quantity


class Fpv(RcSchema):
    """The first-person-view camera."""

    part_id: Id
    fov_deg: float = make_bounded_field(40, 120, 90.0)


class PilotResponse(RcSchema):
    """The rates, expo and smoothing that are applied to the pilot's sticks."""

    preset: Annotated[Literal["gentle", "standard", "direct", "custom"], ANY_CASE]
    rates: tuple[_Rate, _Rate, _Rate] = (0.55, 0.45, 0.65)
    expo: float = make_bounded_field(0, 0.8, 0.4)
    smoothing_seconds: float = make_bounded_field(0, 0.2, 0.09)


class RcAircraft(RcSchema):
    """An RC aircraft file. `check_aircraft` validates its cross-references."""

    schema_version: Literal[1]
    id: str = Field(pattern=r"^[a-z0-9-]+$")
    name: str
    description: str
    provenance: dict[str, Provenance]
    credit: Credit | None = None
    vehicle_type: Annotated[Literal["fixed-wing", "multirotor", "vtol"], ANY_CASE] = "fixed-wing"
    parts: list[Part] = Field(min_length=1, max_length=MAX_PARTS)
    surfaces: list[SurfaceEntry] = Field(max_length=MAX_SURFACES)
    motors: list[MotorEntry] = Field(max_length=MAX_MOTORS)
    contact_points: list[Contact] = Field(min_length=1, max_length=128)
    fuselage_drag_area_m2: _Area
    body_drag_area_m2: tuple[_Area, _Area, _Area] | None = None
    angular_damping: tuple[PositiveMagnitude, PositiveMagnitude, PositiveMagnitude]
    reference: Reference
    battery: BatteryEntry | None = None
    multirotor: MultirotorEntry | None = None
    vtol: VtolEntry | None = None
    pilot_response: PilotResponse | None = None
    fpv: Fpv | None = None
    trimtab: Extensions = Field(default_factory=Extensions.model_construct)
