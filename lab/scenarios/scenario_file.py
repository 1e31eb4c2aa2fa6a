"""The scenario file: an aircraft, a start, events and expectations. It is data, never code."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...engine.errors import InputError
from ...fileio.schema import LowercaseStr, NonNegative, Schema, limit_length
from ...sim.aircraft import MAX_PAYLOAD_KG
from ...sim.autopilot.planner import AutopilotCommand
from ...sim.simulation import MAX_RUN_S
from ...sim.start import Start
from .metrics import parse_metric

MAX_ITEMS = 10_000


def _wrap_in_list(value: Any) -> Any:
    return [value] if isinstance(value, dict | str) else value  # [event] for [[event]]


def _expand_autopilot_mode(value: Any) -> Any:
    return {"mode": value} if isinstance(value, str) else value  # "land" for {mode = "land"}


def _validate_metric(text: str) -> str:
    parse_metric(text)
    return text


Metrics = Annotated[
    list[Annotated[str, AfterValidator(_validate_metric)]],
    limit_length(100),
    BeforeValidator(_wrap_in_list),
]


class Payload(Schema):
    """A point mass that is added before the flight."""

    mass_kg: Annotated[float, Field(ge=0, le=MAX_PAYLOAD_KG)]
    at_m: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Trigger(Schema):
    """A condition on one channel: it is above `above`, below `below`, or both."""

    channel: LowercaseStr
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if self.above is None and self.below is None:
            raise InputError("give `above`, `below` or both")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise InputError(
                f"above = {self.above:g} must be less than below = {self.below:g}; swap them"
            )
        return self


class EndCondition(Trigger):
    """A trigger that ends the flight, and is ignored before `after_s`."""

    after_s: NonNegative = 0.0


class EventEntry(Schema):
    """An action that happens once: at a time, on a trigger, or after another event."""

    name: LowercaseStr | None = None
    after: LowercaseStr | None = None  # an earlier event's name; `at_s` then counts from that event
    at_s: NonNegative | None = None
    when: Trigger | None = None
    autopilot: Annotated[AutopilotCommand, BeforeValidator(_expand_autopilot_mode)] | None = None
    set: dict[LowercaseStr, float] = Field(default_factory=dict)
    # Player input for a program, which receives it one tick later.
    panel: dict[LowercaseStr, bool | float] = Field(default_factory=dict)
    keys: list[str] = []
    type: Annotated[str, Field(max_length=MAX_ITEMS)] = ""
    computer: LowercaseStr | None = None  # the computer that receives `keys` and `type`

    @model_validator(mode="after")
    def _validate_timing(self) -> Self:
        if self.at_s is None and self.when is None and self.after is None:
            raise InputError("the event has no trigger; set `at_s` or `when`")
        return self


class Expectation(Schema):
    """Bounds on one channel, from `after_s` to `before_s`."""

    channel: LowercaseStr
    min: float | None = None
    max: float | None = None
    after_s: Annotated[float, Field(ge=0, le=MAX_RUN_S)] = 0.0
    before_s: NonNegative | None = None
    ever: bool = False  # passes if the bounds are met at any one tick

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise InputError("give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"min = {self.min:g} is more than max = {self.max:g}; swap them")
        return self


class ScenarioFile(Schema):
    """The top-level table of a scenario file."""

    format: Literal[1] = 1
    description: str = ""
    aircraft: str
    world: str | dict[str, Any] | None = None
    plugins: Annotated[
        list[str], limit_length(100)
    ] = []  # names that must be loaded; never imported
    seed: Annotated[int, Field(ge=0, le=2**53)] = 0
    duration_s: Annotated[float, Field(gt=0)]
    until: Annotated[list[EndCondition], limit_length(100), BeforeValidator(_wrap_in_list)] = []
    metrics: Metrics = []
    cost: Metrics = []  # the terms that `tune` minimizes
    program: str | dict[LowercaseStr, str] | None = None  # one, or one for each computer's id
    command: str | None = None
    extra_delay: bool = False  # the program's commands arrive a tick late
    payload: Annotated[list[Payload], limit_length(100), BeforeValidator(_wrap_in_list)] = []
    entered_weight_kg: Annotated[float, Field(ge=1e-6, le=1e9)] | None = None
    start: Start = Field(default_factory=Start)
    event: Annotated[list[EventEntry], limit_length(MAX_ITEMS), BeforeValidator(_wrap_in_list)] = []
    expect: Annotated[
        list[Expectation], limit_length(MAX_ITEMS), BeforeValidator(_wrap_in_list)
    ] = []

    @model_validator(mode="after")
    def _validate_fields(self) -> Self:
        if self.duration_s > MAX_RUN_S:
            raise InputError(
                f"duration_s: {self.duration_s:.10g} exceeds the limit, {MAX_RUN_S // 86_400} days"
            )
        if self.command is not None and not isinstance(self.program, str):
            raise InputError("command: needs one `program`, the file or directory that it runs in")
        return self
