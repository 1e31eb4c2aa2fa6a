"""How well the FMC weighs an aircraft: python benchmarks/estimator.py [FLIGHT_COUNT]"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
# The tests fly the same flights, with other seeds.
from weighing import CHORDS_M, CONSTANT_SPEED, compute_coverage, run_cruise, run_trials

FIRST_SEED, FLIGHT_COUNT, CRUISE_COUNT, HOUR_S = 9000, 200, 10, 3600
CONDITIONS = {
    "Calm, one speed": {"gust_mps": 0.0, "speed_factors": CONSTANT_SPEED},
    "Light gusts, speed changes": {},
    "Gusts of 2 m/s, speed changes": {"gust_mps": 2.0},
    "Calm, one speed, model ±5 %": {
        "gust_mps": 0.0,
        "speed_factors": CONSTANT_SPEED,
        "model_error": 0.05,
    },
    "Light gusts, speed changes, model ±5 %": {"model_error": 0.05},
    "Light gusts, speed changes, `model_sigma=0.001`": {"model_sigma": 0.001},
}


def print_row(labels: list[str], fractions: list[float]) -> None:
    """Print a row of a Markdown table, with each of `fractions` as a percentage."""
    cells = [f"{100 * fraction:.{2 if fraction < 0.1 else 0}f} %" for fraction in fractions]
    print("|", " | ".join(labels + cells), "|", flush=True)


def print_cruise_table() -> None:
    """Print the worst error at any second of an hour's cruise, with the exact weight entered."""
    print("| Aircraft | Air | Worst mass error | Median σ | Inside 2σ | Flights ever flagged |")
    print("|---|---|--:|--:|--:|--:|")
    for name in (*CHORDS_M, "tilt-tri"):
        for air, gust_mps in (("Calm", 0.0), ("Gusts of 2 m/s", 2.0)):
            seeds = range(FIRST_SEED, FIRST_SEED + CRUISE_COUNT)
            flights = [run_cruise(name, seed, HOUR_S, gust_mps) for seed in seeds]
            mass, _, sigma, _, flagged = np.stack(flights, axis=1)
            figures = [abs(mass).max(), np.median(sigma), compute_coverage(mass, sigma)]
            print_row([f"`{name}`", air], [*figures, flagged.any(axis=1).mean()])


def print_trial_table(flight_count: int) -> None:
    """Print the 95th-centile errors after a minute, with a hidden load and a wrong entry."""
    headings = ("Mass error", "Median σ", "Inside 2σ", "CG error", "Median σ", "Inside 2σ")
    print("| Conditions | Aircraft |", " | ".join(headings), "| Flagged |")
    print("|---|---|" + "--:|" * 7)
    for label, conditions in CONDITIONS.items():
        for name in CHORDS_M:
            trials = run_trials(name, range(FIRST_SEED, FIRST_SEED + flight_count), **conditions)
            figures = []
            for errors, sigmas in ((trials.mass, trials.mass_sigma), (trials.cg, trials.cg_sigma)):
                figures += [np.quantile(abs(errors), 0.95), np.median(sigmas)]
                figures.append(compute_coverage(errors, sigmas))
            print_row([label, f"`{name}`"], [*figures, np.mean(trials.model_mismatch)])


if __name__ == "__main__":
    print_trial_table(int(sys.argv[1]) if sys.argv[1:] else FLIGHT_COUNT)
    print()
    print_cruise_table()
