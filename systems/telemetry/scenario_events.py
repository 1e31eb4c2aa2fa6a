"""A scenario's events, monitors and metrics, evaluated once per tick.

Reads: `channels`, `events` and `monitors`.
Writes: the state of each event and monitor, and the inputs and autopilot leg that events set.

With xₖ a channel's value in tick k and eₖ its error from the target, the accumulated sums are

    Σ eₖ        Σ eₖ²        Σ k·|eₖ|        Σ |xₖ − xₖ₋₁|

for the mean, root mean square and time-weighted errors and the total variation.
"""

import math

from ...components.craft import Craft
from ...components.scenario_events import MetricAccumulator
from ...engine.ecs.fields import NONE
from ...engine.jit.decorators import compiled, inline, system
from ..control.autopilot import engage_autopilot

_TIME_TOLERANCE_S = 1e-9  # so that rounding never delays an event by a tick
SETTLED_FRACTION = 0.02


@system
def process_events(craft: Craft) -> None:
    """Fire each event that is due and whose channel is within its bounds."""
    time_s = craft.channels.time_s
    for event in craft.events:
        if event.fired or (event.after != NONE and not craft.events[event.after].fired):
            continue
        due_s = event.at_s + (0.0 if event.after == NONE else craft.events[event.after].fired_s)
        if (
            time_s >= due_s - _TIME_TOLERANCE_S
            and event.above < craft.channels[event.channel] < event.below
        ):
            event.fired, event.fired_s = True, time_s
            if event.sets_autopilot:
                engage_autopilot(craft, craft.autopilots[0], event.leg)
            for setting in event.settings:
                craft.inputs[setting.input].value = setting.value


@inline
def has_ended(craft: Craft) -> bool:
    """Return whether a monitor with `ends_flight` has been within its bounds."""
    ended = False
    for monitor in craft.monitors:
        ended |= monitor.ends_flight and monitor.was_within_bounds
    return ended


@inline
def _wrap_difference(change: float, period: float) -> float:
    return change - period * math.floor(change / period + 0.5) if period else change


@compiled
def _accumulate_sample(accumulator: MetricAccumulator, value: float, elapsed_s: float) -> None:
    error = _wrap_difference(value - accumulator.target, accumulator.period)
    previous_error = _wrap_difference(
        accumulator.last_value - accumulator.target, accumulator.period
    )
    if accumulator.tick_count == 0:
        accumulator.first_error = previous_error = error
        accumulator.last_value = value
    accumulator.tick_count += 1
    accumulator.error_sum += error
    accumulator.square_sum += error * error
    accumulator.time_weighted_error_sum += accumulator.tick_count * abs(error)
    accumulator.total_variation += abs(
        _wrap_difference(value - accumulator.last_value, accumulator.period)
    )
    accumulator.last_value = value
    # A compass bearing's error also changes sign at 180° from the target.
    if error * previous_error <= 0.0 and (
        not accumulator.period or abs(error - previous_error) < accumulator.period / 2.0
    ):
        accumulator.reached_s = min(accumulator.reached_s, elapsed_s)
    if accumulator.reached_s < math.inf and error * accumulator.first_error <= 0.0:
        accumulator.overshoot = max(accumulator.overshoot, abs(error))
    band = accumulator.band if accumulator.band else SETTLED_FRACTION * abs(accumulator.first_error)
    accumulator.settled_s = (
        min(accumulator.settled_s, elapsed_s) if abs(error) <= band else math.inf
    )


@compiled
def update_monitors(craft: Craft) -> None:
    """Add the current channel values to each active monitor, unless the flight has ended."""
    if has_ended(craft):
        return
    time_s = craft.channels.time_s
    for monitor in craft.monitors:
        if monitor.from_s - _TIME_TOLERANCE_S <= time_s <= monitor.to_s + _TIME_TOLERANCE_S:
            value = craft.channels[monitor.channel]
            monitor.minimum = min(monitor.minimum, value)
            monitor.maximum = max(monitor.maximum, value)
            if monitor.lower_bound <= value <= monitor.upper_bound:
                monitor.was_within_bounds = True
            elif not monitor.is_violated:
                monitor.is_violated = True
                monitor.violation_time_s = time_s
                monitor.violation_value = value
            if monitor.accumulator.is_enabled:
                _accumulate_sample(monitor.accumulator, value, time_s - monitor.from_s)
