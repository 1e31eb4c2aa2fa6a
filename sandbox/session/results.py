"""The summary that is displayed at the end of a flight."""

from ...lab.scenarios.outcome import make_outcome
from .flight import Flight


def summarize_flight(flight: Flight, best_scores: dict[str, float]) -> tuple[str, list[str]]:
    """Return a title and lines of text. Store a new best score in `best_scores`."""
    if flight.setup.scenario:
        result = make_outcome(
            flight.setup.scenario, flight.plane, flight.failure or None, flight.computers
        )
        checks = sorted(result.expectations, key=lambda check: check.passed)[:6]
        lines = [f"{'Met' if check.passed else 'Not met'}: {check.message}" for check in checks]
        return f"Scenario {'passed' if result.passed else 'failed'}", [*result.faults, *lines]
    if not flight.attempt or not flight.attempt.result:
        return "The flight cannot go on", [flight.failure]
    challenge, (score, reason) = flight.attempt.challenge, flight.attempt.result
    if score is None:
        return "Not this time", [reason]
    if flight.is_rewound:
        note = "You rewound, so this result is not kept."
    elif challenge.name not in best_scores or challenge.is_better_score(
        score, best_scores[challenge.name]
    ):
        best_scores[challenge.name], note = score, "That is your best so far."
    else:
        note = f"Your best is {challenge.format_score(best_scores[challenge.name])}."
    return f"{challenge.get_medal(score) or 'Complete'}: {challenge.format_score(score)}", [note]
