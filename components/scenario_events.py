"""A scenario's events, expectations and metrics, which the loop checks at every tick."""

import math
from typing import Annotated

from ..engine.ecs.fields import RowOf
from ..engine.ecs.tables import Component, Table
from .autopilot import OptionalLeg
from .inputs import InputRow


class Setting(Component):
    """A value that an event assigns to an input."""

    input: InputRow
    value: float


class Event(Component):
    """Fires once, at the first tick from `at_s` at which its channel is within its bounds."""

    at_s: float
    after: Annotated[int, RowOf("events", optional=True)]  # if set, `at_s` counts from that event
    channel: int  # a cell of Channels
    above: float = -math.inf
    below: float = math.inf
    settings: Table[Setting]
    sets_autopilot: bool
    leg: OptionalLeg  # NONE disengages the autopilot
    fired: bool
    fired_s: float


class MetricAccumulator(Component):
    """Running sums of a channel's error from a target, from which the metrics are derived."""

    is_enabled: bool
    target: float
    period: float  # 360 for a compass bearing, whose error is wrapped; otherwise 0
    band: float  # the settling tolerance; if 0, a fraction of the first error
    tick_count: int
    last_value: float
    first_error: float
    error_sum: float
    square_sum: float
    time_weighted_error_sum: float  # the sum of |error| × tick index, counting from 1
    total_variation: float
    overshoot: float
    reached_s: float = math.inf  # both count from the monitor's `from_s`, and start infinite
    settled_s: float = math.inf


class ChannelMonitor(Component):
    """Records a channel's extremes over a time interval, and its first bound violation."""

    channel: int
    from_s: float
    to_s: float = math.inf
    lower_bound: float = -math.inf
    upper_bound: float = math.inf
    minimum: float = math.inf
    maximum: float = -math.inf
    was_within_bounds: bool  # at least once
    is_violated: bool
    violation_time_s: float
    violation_value: float
    ends_flight: bool  # `was_within_bounds` ends the flight and stops all monitors
    accumulator: MetricAccumulator
