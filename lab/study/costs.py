"""The cost function that `tune` minimizes: a weighted sum of metrics."""

from dataclasses import dataclass
from typing import Self

from ...engine.errors import InputError
from ..scenario import Scenario
from ..scenarios.metrics import TIME_KINDS, Metric, parse_metric
from .batch import Result


@dataclass(frozen=True)
class Cost:
    """The terms of a cost, and the metrics that must be measured to evaluate and report it."""

    terms: list[Metric]
    metrics: list[str]  # the terms, and hold, settling and overshoot for each with a target
    duration_s: float

    @classmethod
    def from_terms(cls, texts: list[str], scenario: Scenario) -> Self:
        """Parse the terms in `texts`, or in the `cost` of `scenario` if `texts` is empty."""
        if not (terms := [parse_metric(text) for text in texts or scenario.file.cost]):
            raise InputError(
                f"{scenario.origin}: has no `cost`; add one, or give --cost hold:altitude_m=200"
            )
        names = [term.name for term in terms]
        for term in terms:
            if term.target is not None:
                names += [term.derive_name(kind) for kind in ("hold", "settling", "overshoot")]
        return cls(terms, list(dict.fromkeys(names)), scenario.file.duration_s)

    @property
    def channels(self) -> list[str]:
        """The channel of each term, except `time_s`."""
        return [term.channel for term in self.terms if term.channel != "time_s"]

    def get_metric_values(self, result: Result) -> dict[str, float | None]:
        """Return the values in `result` by metric name, with None for those not measured."""
        return dict.fromkeys(self.metrics) | dict(zip(self.metrics, result.metrics, strict=False))

    def evaluate_result(self, result: Result) -> float | str:
        """Return the cost of `result`, or the reason why it is a failure."""
        if result.status == "failed":
            return result.reason
        values, total = self.get_metric_values(result), 0.0
        for term in self.terms:
            value = values[term.name]
            if value is None and term.kind in TIME_KINDS:
                # An unreached target costs more than any time, and grows with the error.
                error = values[term.derive_name("hold")]
                value = None if error is None else self.duration_s + error
            if value is None:
                return f"the flight ended before {term.name} could be measured"
            total += term.weight * value
        return total
