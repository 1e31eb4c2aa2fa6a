"""`trimtab validate`."""

from dataclasses import asdict

import typer

from .output import AsJson, print_columns, print_json
lazy from ..lab.validation import run_checks


def handle_validate(as_json: AsJson = False) -> None:
    """Check the physics against the game, closed forms and worked examples."""
    checks = run_checks()
    passed = all(check.passed for check in checks)
    if as_json:
        print_json(
            {
                "passed": passed,
                "checks": [asdict(check) | {"passed": check.passed} for check in checks],
            }
        )
    else:
        rows = [("", "check", "expected", "result", "within", "unit", "source")]
        for check in checks:
            numbers = (f"{check.expected:.8g}", f"{check.result:.8g}", f"{check.tolerance:.4g}")
            rows.append(
                ("ok" if check.passed else "FAIL", check.name, *numbers, check.unit, check.source)
            )
        print_columns(rows, indent="")
    raise typer.Exit(0 if passed else 1)
