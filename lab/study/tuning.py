"""Minimizes a scenario's cost by differential evolution, and checks the result's robustness."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
lazy from scipy.optimize import differential_evolution

from ...aircraft.edits import Setting
from ...engine.errors import InputError
from ...fileio.atomic_write import check_outputs
from ...fileio.files import Source
from ...sim.validation import validate_count, validate_number
from ..figures import check_plot_path
from ..logs.plots import plot as plot_logs
from ..scenario import Scenario, ScenarioSource, Settings, Template
from .axes import VarySpec
from .batch import Executor, Result
from .costs import Cost
from .executors import open_executor
from .parameters import TunableParameter, find_parameters
from .program_copy import check_copy, write_copy
from .sweeps import ProgressCallback
from .tracing import trace_scenario

TRIALS_PER_PARAMETER, MAX_TRIALS, MAX_CASES = 40, 100_000, 1000
GUST_SEED_COUNT = 3
MAX_CANDIDATES = 8  # the best trials, which are checked in order until one is robust
MAX_COST_RATIO = 1.5  # the largest factor by which a perturbation may raise the cost
_FAILURE_COST = 1e15  # the cost of each case that fails
_SIGNIFICANT_DIGITS = 4

Values = tuple[float, ...] | None  # None leaves the scenario unchanged


@dataclass(frozen=True)
class Score:
    """The cost of one set of values, or the reason why it failed."""

    cost: float | None  # the mean over the cases, unless one failed
    failure: str | None
    metrics: dict[str, float | None]  # of the first case


@dataclass(frozen=True)
class RobustnessCheck:
    """The score of the tuned values under one perturbation."""

    name: str
    survived: bool
    score: Score


@dataclass(frozen=True)
class Tuning:
    """The result of `tune`. `cases` and `flights` are counts, and `written` lists output paths."""

    passed: bool  # no case fails, and every robustness check passes
    original: dict[str, float | None]
    values: dict[str, float | None]  # equal to `original` if no trial had a lower cost
    before: Score
    after: Score
    checks: list[RobustnessCheck]
    cases: int
    flights: int
    notes: list[str]
    written: list[str]


def tune(
    scenario: ScenarioSource,
    vary: VarySpec,
    cost: str | Iterable[str] = (),
    *,
    settings: Settings = (),
    seeds: int | None = None,
    loads_kg: Sequence[float] = (),
    trials: int | None = None,
    seed: int = 0,
    output: Source | None = None,
    plot: Source | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: ProgressCallback | None = None,
) -> Tuning:
    """Search for the values of the keys in `vary` that minimize `cost`.

    Each of `trials` is flown with every combination of `seeds` and `loads_kg`. `seed` seeds the
    search, and `output` is the path for a tuned copy of the program.
    """
    template = Template.from_source(scenario, settings)
    parameters, base_scenario = find_parameters(template, vary), template.make_scenario()
    cost_function = Cost.from_terms([cost] if isinstance(cost, str) else list(cost), base_scenario)
    template.settings.extend([(["metrics"], cost_function.metrics), (["cost"], [])])
    check_plot_path(plot)
    check_outputs([Path(plot)] if plot else [], base_scenario.paths)
    if output:
        check_copy(base_scenario, Path(output), [Path(plot)] if plot else [])
    cases = _make_cases(base_scenario, seeds, loads_kg)
    trials = validate_count(
        "trials", trials or TRIALS_PER_PARAMETER * (len(parameters) + 1), MAX_TRIALS
    )
    # This flight also validates the metrics before the search starts.
    before_log = trace_scenario(template.make_scenario(cases[0]), "before")[0]
    with open_executor(
        template, base_scenario, trials * len(cases), workers, scheduler
    ) as executor:
        search = _Search(executor, parameters, cases, cost_function, progress)
        search.run_evolution(trials, validate_count("seed", seed, 2**32 - 1))
        best_values, checks = search.select_robust_values(_make_perturbations(base_scenario))
    tuned_scenario = template.make_scenario([*cases[0], *search.make_settings(best_values)])
    before, after, written_paths = search.scores[None], search.scores[best_values], []
    if output and best_values and not after.failure:
        write_copy(tuned_scenario, Path(output))
        written_paths.append(str(output))
    if plot:
        panels = [*dict.fromkeys([*cost_function.channels, "speed", "attitude"])]
        plot_logs(
            [before_log, trace_scenario(tuned_scenario, "after")[0]],
            plot,
            panels,
            title=f"Tuning {base_scenario.origin}",
        )
        written_paths.append(str(plot))
    original = {parameter.key: parameter.value for parameter in parameters}
    values = dict(zip(original, best_values, strict=True)) if best_values else original
    notes = [
        f"{parameter.key} is at the end of its range; a wider one may do better"
        for parameter, value in zip(parameters, best_values or (), strict=False)
        if abs(parameter.axis.compute_fraction(value) - 0.5) > 0.48
    ]
    notes += (
        [] if best_values else ["no trial had a lower cost than the original; widen the ranges"]
    )
    notes += [] if base_scenario.program else ["there is no program, so no extra delay was tried"]
    passed = not after.failure and all(check.survived for check in checks)
    counts = len(cases), search.flight_count
    return Tuning(
        passed, original, dict(values), before, after, checks, *counts, notes, written_paths
    )


def _make_cases(
    scenario: Scenario, seed_count: int | None, loads_kg: Sequence[float]
) -> list[list[Setting]]:
    seed_count = validate_count(
        "seeds", seed_count or (GUST_SEED_COUNT if scenario.world.wind.gust_mps else 1), MAX_CASES
    )
    payloads = [payload.plain() for payload in scenario.file.payload]
    loads = [
        [{"mass_kg": load_kg}] if validate_number("load", load_kg, 0, 1e9) else []
        for load_kg in loads_kg or [0]
    ]
    if seed_count * len(loads) > MAX_CASES:
        raise InputError(
            f"{seed_count} seeds times {len(loads)} loads is over the limit of {MAX_CASES} cases"
        )
    return [
        [(["seed"], scenario.file.seed + seed_offset), (["payload"], [*payloads, *load])]
        for load in loads
        for seed_offset in range(seed_count)
    ]


def _make_perturbations(scenario: Scenario) -> dict[str, list[Setting]]:
    """Return settings by name that model other servers: more substeps, and delayed commands."""
    nominal_steps = scenario.world.steps_per_tick
    steps = 3 if nominal_steps < 3 else min(2 * nominal_steps, 1000)
    perturbations = {f"{steps} substeps": [(["world", "steps_per_tick"], steps)]}
    return perturbations | (
        {"a tick of delay": [(["extra_delay"], True)]} if scenario.program else {}
    )


class _Search:
    def __init__(
        self,
        executor: Executor,
        parameters: list[TunableParameter],
        cases: list[list[Setting]],
        cost: Cost,
        progress: ProgressCallback | None,
    ) -> None:
        self._executor = executor
        self._parameters = parameters
        self._cases = cases
        self._cost = cost
        self._progress, self._planned_flight_count, self.flight_count = progress, 0, 0
        self.scores: dict[Values, Score] = {}
        self._objectives: dict[Values, float] = {}

    def make_settings(self, values: Values) -> list[Setting]:
        """Return the settings that assign `values` to the parameters."""
        return [
            parameter.make_setting(value)
            for parameter, value in zip(self._parameters, values or (), strict=False)
        ]

    def run_evolution(self, trial_count: int, seed: int) -> None:
        """Score the original values and about `trial_count` others, and store them in `scores`."""
        parameter_count = len(self._parameters)
        population_size = max(min(4 + 2 * parameter_count, trial_count // 2), 5)
        generation_count = max(trial_count // population_size, 1)
        self._planned_flight_count = (population_size * generation_count + 1) * len(self._cases)
        self._evaluate_trials([None])
        generator = np.random.RandomState(seed)
        population = (
            np.transpose(
                [generator.permutation(population_size) + 0.5 for _ in range(parameter_count)]
            )
            / population_size
        )
        population[0] = [parameter.initial_fraction for parameter in self._parameters]

        def evaluate_population(fractions: np.ndarray) -> list[float]:
            return self._evaluate_trials(
                [self._compute_values(trial) for trial in fractions.T.tolist()]
            )

        options = {
            "init": population,
            "seed": generator,
            "maxiter": generation_count - 1,
            "recombination": 0.9,
        }
        options |= {"tol": 0, "polish": False, "vectorized": True, "updating": "deferred"}
        differential_evolution(evaluate_population, [(0, 1)] * parameter_count, **options)

    def select_robust_values(
        self, perturbations: dict[str, list[Setting]]
    ) -> tuple[Values, list[RobustnessCheck]]:
        """Return the best values that pass every perturbation, and their checks.

        If none of the best MAX_CANDIDATES passes, return the best.
        """
        # The original wins a tie.
        order = sorted(self._objectives, key=self._objectives.__getitem__)
        candidates = []
        for values in order[: min(order.index(None), MAX_CANDIDATES)] or [None]:
            nominal_cost, original_cost = self.scores[values].cost, self.scores[None].cost
            scores = self._fly_trials(
                [
                    [*self.make_settings(values), *perturbation]
                    for perturbation in perturbations.values()
                ]
            )
            # A ratio is too strict for a cost near zero, so 5 % of the gain is also allowed.
            max_cost = -math.inf
            if nominal_cost is not None:
                gain = 0.0 if original_cost is None else original_cost - nominal_cost
                max_cost = nominal_cost + max((MAX_COST_RATIO - 1) * abs(nominal_cost), 0.05 * gain)
            checks = [
                RobustnessCheck(name, score.cost is not None and score.cost <= max_cost, score)
                for name, (_, score) in zip(perturbations, scores, strict=True)
            ]
            candidates.append((values, checks))
            if all(check.survived for check in checks):
                return candidates[-1]
        return candidates[0]

    def _compute_values(self, fractions: list[float]) -> Values:
        """Convert `fractions` to rounded values, so that the written values are the ones flown."""
        values = []
        for parameter, fraction in zip(self._parameters, fractions, strict=True):
            low, high = parameter.axis.span or (0, 1)
            value = parameter.axis.compute_value(fraction)
            scale = abs(value) if parameter.axis.is_logarithmic else high - low
            values.append(
                min(
                    max(round(value, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(scale))), low),
                    high,
                )
            )
        return tuple(values)

    def _evaluate_trials(self, trials: list[Values]) -> list[float]:
        new_trials = [values for values in dict.fromkeys(trials) if values not in self.scores]
        for values, (objective, score) in zip(
            new_trials,
            self._fly_trials([self.make_settings(trial) for trial in new_trials]),
            strict=True,
        ):
            self._objectives[values], self.scores[values] = objective, score
        return [self._objectives[values] for values in trials]

    def _fly_trials(self, trials: list[list[Setting]]) -> list[tuple[float, Score]]:
        variants = [[*case, *trial] for trial in trials for case in self._cases]
        results: dict[int, Result] = {}

        def report_results(runs: Sequence[int], batch_results: list[Result]) -> None:
            results.update(zip(runs, batch_results, strict=True))
            self.flight_count += len(runs)
            if self._progress:
                self._progress(
                    self.flight_count, max(self._planned_flight_count, self.flight_count)
                )

        self._executor.run_variants(range(len(variants)), variants.__getitem__, report_results)
        case_count = len(self._cases)
        return [
            self._compute_score([results[run] for run in range(first_run, first_run + case_count)])
            for first_run in range(0, len(variants), case_count)
        ]

    def _compute_score(self, results: list[Result]) -> tuple[float, Score]:
        costs = [self._cost.evaluate_result(result) for result in results]
        score = Score(None, None, self._cost.get_metric_values(results[0]))
        if failures := [cost for cost in costs if isinstance(cost, str)]:
            return _FAILURE_COST * len(failures), replace(score, failure=failures[0])
        mean = float(np.mean(np.array(costs, float)))
        return mean, replace(score, cost=mean)
