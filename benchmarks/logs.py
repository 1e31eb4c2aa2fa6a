"""Times reading and plotting a large flight log: python benchmarks/logs.py"""

from pathlib import Path

from timing import (
    MAIN,
    enter_temporary_directory,
    measure_best_s,
    measure_command_s,
    measure_peak_mb,
    print_section,
    report_time,
)

from trimtab.lab.scenarios.runner import run_scenario
from trimtab.lab.study import read_log


def main() -> None:
    print_section("Logs")
    path = Path("flight.csv")
    run_scenario("cruise", ["duration_s=14400", "expect=[]"], csv=path)
    label = f"Read a 4-hour CSV of {path.stat().st_size / 1e6:.0f} MB"
    report_time(label, "API", measure_best_s(lambda: read_log(path)))
    for arguments in (("plot", path, "--force"), ("compare", path, path)):
        seconds, peak = measure_command_s(*arguments), f"{measure_peak_mb(MAIN, *arguments):.0f} MB"
        report_time(f"`{arguments[0]}` of that CSV", "Command", seconds, peak)


if __name__ == "__main__":
    with enter_temporary_directory():
        main()
