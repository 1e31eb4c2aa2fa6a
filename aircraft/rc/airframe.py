"""The schema of an RC airframe: parts, surfaces with their controls, and contact points."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...engine.errors import InputError
from ...fileio.schema import ANY_CASE, Divisor, PositiveMagnitude
from .base import (
    Id,
    Position,
    RcSchema,
    Sizes,
    check_increasing,
    make_bounded_field,
    make_positive_field,
)

Axis = Annotated[Literal["roll", "pitch", "yaw"], ANY_CASE]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class ServoRating(RcSchema):
    """A servo's data sheet values."""

    speed_seconds_per60_deg: float = make_positive_field(5)
    travel_deg: float = make_positive_field(270)
    rated_voltage: float = make_positive_field(24)
    stall_torque_nm: float | None = make_positive_field(20, None)

    @property
    def speed_dps(self) -> float:
        """The no-load speed in degrees per second."""
        return 60 / self.speed_seconds_per60_deg


class Part(RcSchema):
    """One item of `parts`: a rigid mass with a bounding box."""

    id: Id
    kind: Annotated[
        Literal["wing", "body", "boom", "tail", "battery", "motor", "equipment"], ANY_CASE
    ]
    mass_kg: float = make_positive_field(100)
    position_m: Position
    size_m: Sizes
    inertia_diagonal_kg_m2: (
        tuple[PositiveMagnitude, PositiveMagnitude, PositiveMagnitude] | None
    ) = None
    orientation_deg: tuple[float, float, float] | None = None
    servo: ServoRating | None = None
    color: Colour
    material: Any = None
    manufacturer: str | None = None
    model: str | None = None
    catalog_id: str | None = None
    body_loft: Any = None

    @model_validator(mode="after")
    def _check_inertia_and_servo(self) -> Self:
        moments = self.inertia_diagonal_kg_m2
        if moments and 2 * max(moments) > sum(moments) + 1e-12:
            raise InputError(
                f"inertiaDiagonalKgM2: {max(moments):g} is above the sum of the other two moments; "
                "check the units, or leave it out for a solid box's"
            )
        if self.servo and self.kind != "equipment":
            raise InputError(
                f'servo: a part of kind {self.kind} cannot be a servo; set "kind": "equipment"'
            )
        return self


class Linkage(RcSchema):
    """The pushrod linkage from a servo to a control surface."""

    servo_part_id: Id
    servo_travel_deg: float = make_positive_field(135)
    servo_arm_m: float = make_positive_field(0.2)
    surface_arm_m: float = make_positive_field(0.2)

    @property
    def ratio(self) -> float:
        """The surface's deflection per unit of servo rotation."""
        return self.servo_arm_m / self.surface_arm_m


class Mix(RcSchema):
    """A control surface's additional gain on each axis."""

    roll: float = make_bounded_field(-2, 2, 0.0)
    pitch: float = make_bounded_field(-2, 2, 0.0)
    yaw: float = make_bounded_field(-2, 2, 0.0)


class Control(RcSchema):
    """A surface's `control` object."""

    axis: Axis
    gain: float = make_bounded_field(-2, 2)
    mix: Mix | None = None
    max_deg: float = make_bounded_field(0, 45)
    effectiveness: float = make_bounded_field(0, 1)
    response_seconds: float | None = make_positive_field(2, None)
    rate_limit_deg_s: float | None = make_positive_field(2000, None)
    linkage: Linkage | None = None


class PolarRow(RcSchema):
    """The lift, drag and moment coefficients at one angle of attack."""

    alpha_deg: float = make_bounded_field(-180, 180)
    cl: float = make_bounded_field(-5, 5)
    cd: float = make_bounded_field(0, 5)
    cm: float = make_bounded_field(-2, 2)


Polar = Annotated[list[PolarRow], Field(min_length=3, max_length=721)]


class ReynoldsTable(RcSchema):
    """A polar at one Reynolds number."""

    reynolds: float = make_bounded_field(1e3, 1e8)
    points: Polar


class ReynoldsPolars(RcSchema):
    """A surface's polars, in order of increasing Reynolds number."""

    convention: Annotated[Literal["finite-wing"], ANY_CASE]
    source: str = Field(min_length=1, max_length=2000)
    tables: list[ReynoldsTable] = Field(min_length=2, max_length=20)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        check_increasing(self.tables, "tables", "reynolds")
        for index, table in enumerate(self.tables):
            check_increasing(table.points, f"tables[{index}].points", "alpha_deg")
        return self


class SurfaceEntry(RcSchema):
    """One item of `surfaces`: a lifting surface."""

    id: Id
    kind: Annotated[Literal["wing", "horizontal-tail", "vertical-tail", "other"], ANY_CASE]
    position_m: Position
    span_m: float = make_positive_field(20)
    chord_m: float = make_positive_field(5)
    aspect_ratio: Divisor
    roll_deg: float = make_bounded_field(-180, 180)
    incidence_deg: float = make_bounded_field(-20, 20)
    lift_slope: float = make_positive_field(10)
    zero_lift_deg: float = make_bounded_field(-15, 15)
    stall_deg: float = make_positive_field(45)
    cd0: float = make_bounded_field(0, 1)
    efficiency: float = make_positive_field(1)
    cm: float = make_bounded_field(-1, 1)
    control: Control | None = None
    polar: Polar | None = None
    reynolds_polars: ReynoldsPolars | None = None
    panel: Any = None
    foam_wing: Any = None

    @model_validator(mode="after")
    def _check_polars(self) -> Self:
        if self.polar and self.reynolds_polars:
            raise InputError(f"'{self.id:.60}' has both polar and reynoldsPolars; keep one")
        check_increasing(self.polar or [], "polar", "alpha_deg")
        return self


class Contact(RcSchema):
    """One item of `contactPoints`."""

    id: Id
    position_m: Position
    kind: Annotated[Literal["body", "wheel", "skid"], ANY_CASE] = "body"
    steering: bool = False
    span_linked: bool
    wheel_radius_m: float = make_positive_field(0.3, 0.032)
    strut_anchor_m: Position | None = None
    wheel_color: Colour | None = None
