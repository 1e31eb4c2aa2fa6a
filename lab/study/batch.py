"""Simulates variants of a scenario as one batch, and reduces each to its metrics."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from ...aircraft.edits import Setting
from ...engine.ecs.write_log import WriteLog
from ...engine.errors import InputError
from ...engine.garbage_collection import collect_garbage_after
from ...sim import Aircraft
from ...sim.failure import describe_failure
from ...sim.physics import Physics
from ...systems.schedule import Job
from ...systems.telemetry.scenario_events import has_ended
from ..scenario import Scenario, Template
from ..scenarios.outcome import Outcome, make_outcome
from ..scenarios.runner import run_scenario
from ..staging import count_steps, stage

_END_CHECK_INTERVAL_STEPS = 600  # for scenarios that have `until`

Status = Literal["ok", "missed", "failed"]  # `missed`: only an expectation failed


class Result(NamedTuple):
    """The status and metric values of one run. `reason` is empty if `status` is "ok"."""

    status: Status
    reason: str
    metrics: list[float | None]  # empty if the variant is invalid

    @classmethod
    def from_outcome(cls, outcome: Outcome) -> Result:
        """Summarize `outcome`, with the first line of its first problem as the reason."""
        reason = next(iter(outcome.problems), "").partition("\n")[0]
        status = "failed" if outcome.faults else "missed" if reason else "ok"
        return cls(status, reason, list(outcome.metrics.values()))


GetSettings = Callable[[int], list[Setting]]  # from a run's index
ReportResults = Callable[[Sequence[int], list[Result]], None]


class Executor(Protocol):
    """Runs variants of one template in batches."""

    def run_variants(
        self, runs: Sequence[int], get_settings: GetSettings, report_results: ReportResults
    ) -> None:
        """Fly each of `runs`, and call `report_results` as each batch completes."""


def fly_batch(
    template: Template, variants: Sequence[list[Setting]], use_threads: bool = False
) -> list[Result]:
    """Return the result of `template` with each of `variants` applied.

    Each variant has its own Simulation, so its result is bit-identical to a standalone run.
    """
    if len(variants) == 1:  # Lua runs allocate continuously, so leave GC enabled
        return _fly_variants(template, variants, use_threads)
    with collect_garbage_after():
        return _fly_variants(template, variants, use_threads)


def _fly_variants(
    template: Template, variants: Sequence[list[Setting]], use_threads: bool
) -> list[Result]:
    results: dict[int, Result] = {}
    groups: dict[int, list[tuple[int, Scenario, Aircraft]]] = {}
    for index, settings in enumerate(variants):
        try:
            scenario = template.make_scenario(settings)
            if scenario.program:
                results[index] = Result.from_outcome(run_scenario(scenario))
            else:
                plane = stage(scenario)
                groups.setdefault(count_steps(plane, scenario.file), []).append(
                    (index, scenario, plane)
                )
        except InputError as error:
            reason = " ".join(str(error).removeprefix(f"{template.origin}: ").split())
            results[index] = Result("failed", reason, [])
    for step_count, group in groups.items():
        can_end_early = any(scenario.file.until for _, scenario, _ in group)
        _step_batch([plane for _, _, plane in group], step_count, can_end_early, use_threads)
        for index, scenario, plane in group:
            has_diverged = plane.craft.clock.failed and not has_ended(plane.craft)
            failure = describe_failure(plane.name, plane.craft) if has_diverged else None
            results[index] = Result.from_outcome(make_outcome(scenario, plane, failure))
    return [results[index] for index in range(len(variants))]


def _step_batch(
    planes: list[Aircraft], step_count: int, can_end_early: bool, use_threads: bool
) -> None:
    while step_count and planes:
        crafts = [(plane.craft, plane.model or plane.craft) for plane in planes]
        physics = Physics(crafts, WriteLog(), compiled=True)
        while step_count and len(planes) == len(crafts):
            chunk_steps = min(
                step_count,
                physics.max_steps_per_call,
                _END_CHECK_INTERVAL_STEPS if can_end_early else step_count,
            )
            if use_threads:
                physics.process(chunk_steps)
            else:
                physics.run_job(Job.FLY, chunk_steps)
            step_count -= chunk_steps
            if can_end_early:
                planes = [plane for plane in planes if not has_ended(plane.craft)]
