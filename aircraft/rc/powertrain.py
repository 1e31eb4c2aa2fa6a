"""The schema of an RC powertrain: motors, the battery and the flight controllers."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...engine.errors import InputError
from ...fileio.schema import ANY_CASE, Divisor
from .base import (
    Id,
    Position,
    RcSchema,
    check_increasing,
    check_unit_interval,
    make_bounded_field,
    make_positive_field,
)


class BenchRow(RcSchema):
    """The static thrust and current at one throttle command."""

    command: float = make_bounded_field(0, 1)
    thrust_n: float = make_bounded_field(0, 1000)
    current_a: float = make_bounded_field(0, 500)


class Performance(RcSchema):
    """A motor's bench table, and the voltage and air density that it refers to."""

    reference_voltage: float = make_positive_field(100)
    reference_density_kg_m3: float = make_bounded_field(0.001, 3, 1.225)
    points: list[BenchRow] = Field(min_length=2, max_length=100)

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        check_unit_interval(self.points, "points", "command")
        check_increasing(self.points, "points", "thrust_n", strictly=False)
        check_increasing(self.points, "points", "current_a", strictly=False)
        if self.points[0].thrust_n:
            raise InputError(
                f"points[0].thrustN: is {self.points[0].thrust_n:g}, "
                "but a stopped motor has no thrust; make it 0"
            )
        return self


class MotorEntry(RcSchema):
    """One item of `motors`: a motor with its propeller."""

    id: Id
    position_m: Position
    max_thrust_n: float = make_positive_field(1000)
    zero_thrust_speed_mps: Divisor
    response_seconds: Divisor
    yaw_mix: float = make_bounded_field(-1, 1)
    spin: Annotated[Literal["cw", "ccw"], ANY_CASE] | None = None
    torque_per_thrust_m: float = make_bounded_field(0, 1, 0.015)
    prop_diameter_m: float = make_positive_field(2, 0.2032)
    performance: Performance | None = None
    model: str | None = None
    propeller: str | None = None
    prop_blades: int | None = make_bounded_field(2, 6, None)
    part_id: Id | None = None
    prop_part_id: Id | None = None

    @model_validator(mode="after")
    def _check_max_thrust(self) -> Self:
        last_n = self.performance.points[-1].thrust_n if self.performance else self.max_thrust_n
        if abs(last_n - self.max_thrust_n) > 1e-6:
            raise InputError(
                f"maxThrustN: should equal the last thrustN in performance, {last_n:g}"
            )
        return self


class VoltageRow(RcSchema):
    """A cell's resting voltage at one state of charge."""

    soc: float = make_bounded_field(0, 1)
    volts_per_cell: float = make_positive_field(5)


def _normalize_chemistry(name: Any) -> Any:
    """Return the lower-case `name` in RCForge's spelling."""
    return {"lipo": "LiPo", "liion": "LiIon"}.get(str(name), name)


class BatteryEntry(RcSchema):
    """The `battery` object: the pack's electrical model."""

    part_id: Id
    chemistry: Annotated[
        Literal["LiPo", "LiIon", "other"], BeforeValidator(_normalize_chemistry), ANY_CASE
    ]
    cells: int = make_bounded_field(1, 24)
    capacity_mah: float = make_positive_field(1e5)
    resistance_ohm: float = make_bounded_field(0, 10)
    initial_soc: float = make_bounded_field(0, 1, 1.0)
    avionics_current_a: float = make_bounded_field(0, 20, 0.15)
    voltage_curve: list[VoltageRow] = Field(min_length=2, max_length=100)

    @model_validator(mode="after")
    def _check_voltage_curve(self) -> Self:
        check_unit_interval(self.voltage_curve, "voltageCurve", "soc")
        check_increasing(self.voltage_curve, "voltageCurve", "volts_per_cell", strictly=False)
        return self


class MultirotorEntry(RcSchema):
    """The `multirotor` object: the flight controller's limits and gains."""

    mode: Annotated[Literal["angle", "rate"], ANY_CASE]
    max_tilt_deg: float = make_positive_field(70)
    max_rate_deg_s: float = make_positive_field(1000)
    rate_gain: float = make_positive_field(1)
    attitude_gain: float = make_positive_field(20)


class Profile(RcSchema):
    """The limits of one VTOL assistance level."""

    bank_deg: float = make_bounded_field(5, 60)
    pitch_deg: float = make_bounded_field(5, 35)
    yaw_rate_deg_s: float = make_bounded_field(10, 180)
    climb_mps: float = make_bounded_field(0.3, 8)
    horizontal_speed_mps: float = make_bounded_field(1, 15)
    position_hold: bool


class Profiles(RcSchema):
    """The limits of each VTOL assistance level."""

    beginner: Profile
    intermediate: Profile


class VtolEntry(RcSchema):
    """The `vtol` object: a tilt-rotor's motors, servos, transition limits and gains."""

    front_left_motor_id: Id
    front_right_motor_id: Id
    rear_motor_id: Id
    left_servo_part_id: Id
    right_servo_part_id: Id
    rear_servo_part_id: Id
    tilt_rate_deg_s: float = make_bounded_field(3, 60)
    yaw_tilt_deg: float = make_bounded_field(5, 30)
    transition_airspeed_mps: float = make_bounded_field(5, 35)
    transition_altitude_m: float = make_bounded_field(2, 30)
    transition_timeout_s: float = make_bounded_field(10, 60)
    cruise_pitch_deg: float = make_bounded_field(-5, 12)
    cruise_pitch_trim: float = make_bounded_field(-1, 1)
    attitude_gain: float = make_bounded_field(0.5, 8)
    rate_gain: float = make_bounded_field(1, 20)
    default_assistance: Annotated[Literal["beginner", "intermediate"], ANY_CASE]
    profiles: Profiles
    mass_configuration: Annotated[Literal["front-forward", "hover"], ANY_CASE] = "front-forward"

    @property
    def motor_ids(self) -> tuple[str, str, str]:
        """The ids of the left, right and rear motors."""
        return self.front_left_motor_id, self.front_right_motor_id, self.rear_motor_id

    @property
    def servo_ids(self) -> tuple[str, str, str]:
        """The part ids of the left, right and rear tilt servos."""
        return self.left_servo_part_id, self.right_servo_part_id, self.rear_servo_part_id
