"""The result of a scenario, read from the channel monitors that `stage` created."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ...components.craft import Craft
from ...components.scenario_events import ChannelMonitor
from ...sim import Aircraft
from ...systems.telemetry.scenario_events import has_ended
from ..scenario import Scenario
from ..staging import FAILURE_CHANNELS, parse_metrics
from .scenario_file import Expectation, ScenarioFile
lazy from ...computer import Installation


@dataclass(frozen=True)
class ExpectationResult:
    """The result of one expectation. `least` and `most` are the channel's extremes."""

    channel: str
    passed: bool
    least: float | None
    most: float | None
    message: str


@dataclass(frozen=True)
class Outcome:
    """The result of a scenario. `final` has the last value of each channel."""

    passed: bool
    final: dict[str, Any]
    expectations: list[ExpectationResult]
    events_s: list[float | None]  # when each event fired
    failure: str | None  # why the simulation could not continue
    metrics: dict[str, float | None] = field(default_factory=dict)  # includes the cost terms
    mishap: str | None = None  # a crash or broken gearing, unless the scenario expects it
    # These are None without a program.
    terminal: list[str] | None = None  # the printed lines
    screen: list[str] | None = None  # the final terminal contents
    program_errors: list[str] | None = None
    program_notes: list[str] | None = None  # peripherals and files that were not found

    @property
    def faults(self) -> list[str]:
        """The reasons for failure other than expectations."""
        return list(filter(None, [self.failure, *(self.program_errors or ()), self.mishap]))

    @property
    def problems(self) -> list[str]:
        """Every reason for failure: the faults, then the failed expectations."""
        return [*self.faults, *(check.message for check in self.expectations if not check.passed)]


def make_outcome(
    scenario: Scenario,
    plane: Aircraft,
    failure: str | None = None,
    computers: Installation | None = None,
) -> Outcome:
    """Return the outcome of `scenario`, after its staged aircraft `plane` has flown.

    `failure` is the message of an error that ended the flight.
    """
    craft, file = plane.craft, scenario.file
    monitors = iter(craft.monitors)  # in the order that `stage` made them
    results = [_evaluate_expectation(expectation, next(monitors)) for expectation in file.expect]
    metrics = {metric.name: metric.read_value(next(monitors)) for metric in parse_metrics(file)}
    final = dict(plane.state)
    mishap = _describe_mishaps(file, craft, final, monitors)
    fired_s = [event.fired_s if event.fired else None for event in craft.events]
    passed = (
        failure is None
        and mishap is None
        and all(expectation_result.passed for expectation_result in results)
    )
    outcome = Outcome(passed, final, results, fired_s, failure, metrics, mishap)
    if computers is None:
        return outcome
    return replace(
        outcome,
        passed=passed and not computers.errors,
        terminal=computers.printed,
        screen=computers.main.terminal.text(),
        program_errors=computers.errors,
        program_notes=computers.notes,
    )


def _describe_mishaps(
    file: ScenarioFile, craft: Craft, final: dict[str, Any], monitors: Iterator[ChannelMonitor]
) -> str | None:
    """Describe each of FAILURE_CHANNELS that was set, unless an expectation allows it to be 1."""
    expected_channels = {
        expectation.channel
        for expectation in file.expect
        if expectation.max is None or expectation.max >= 1
    }
    descriptions = []
    for (channel, description), monitor in zip(FAILURE_CHANNELS.items(), monitors, strict=False):
        if channel in expected_channels:
            continue
        if monitor.is_violated:
            descriptions.append(f"{description} at {monitor.violation_time_s:g} s")
        elif final.get(channel) and not has_ended(craft):  # after the last whole tick
            descriptions.append(f"{description} at {final['time_s']:g} s")
    return "; ".join(descriptions) or None


def _evaluate_expectation(expectation: Expectation, monitor: ChannelMonitor) -> ExpectationResult:
    limits = [f"at least {monitor.lower_bound:g}"] * (expectation.min is not None)
    limits += [f"at most {monitor.upper_bound:g}"] * (expectation.max is not None)
    expected = f"{expectation.channel} {'at some time ' * expectation.ever}{' and '.join(limits)}"
    expected += f" from {expectation.after_s:g} s" if expectation.after_s else ""
    expected += "" if expectation.before_s is None else f" until {expectation.before_s:g} s"
    if monitor.minimum > monitor.maximum:
        return ExpectationResult(
            expectation.channel, False, None, None, f"{expected}: the flight ended first"
        )
    passed = monitor.was_within_bounds if expectation.ever else not monitor.is_violated
    observed = f"it ranged from {monitor.minimum:.6g} to {monitor.maximum:.6g}"
    if not passed and not expectation.ever:
        violation = f"{monitor.violation_value:.6g} at {monitor.violation_time_s:g} s"
        observed = f"it was {violation}, and {observed.removeprefix('it ')}"
    return ExpectationResult(
        expectation.channel, passed, monitor.minimum, monitor.maximum, f"{expected}: {observed}"
    )
