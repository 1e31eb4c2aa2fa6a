"""Times the everyday commands, each as a whole process: python benchmarks/commands.py"""

from pathlib import Path

from timing import enter_temporary_directory, measure_command_s, print_section, report_time

QUICK = ("--help", "list", "fmc solveMaxCruise 45.25 36 20 1 30 256")
OTHERS = (
    "run cruise --force --record cruise.rec --csv cruise.csv",
    "replay cruise.rec --verify",
    "run altitude-hold",
    "edit park-trainer --set edit.mass_kg=1 --force -o edited.json",
    "validate",
)
WINDOWS = ("fly trainer", "replay cruise.rec", "edit park-trainer")


def main() -> None:
    print_section("Commands")
    for command in QUICK:
        report_time(f"`{command}`", "Command", measure_command_s(*command.split()))
    # A read-only install keeps its cache in another directory, as these runs do.
    environment = {"NUMBA_CACHE_DIR": str(Path("cache").resolve())}
    for when in ("the first time, which compiles", "after that"):
        seconds = measure_command_s("run", "cruise", **environment)
        report_time(f"`run cruise`, {when}", "Command", seconds)
    for command in OTHERS:
        report_time(
            f"`{command.replace(' --force', '')}`", "Command", measure_command_s(*command.split())
        )
    for command in WINDOWS:
        seconds = measure_command_s(*command.split(), "--force", "--screenshot", "first.png")
        report_time(f"`{command}`, to its first frame", "Window", seconds)


if __name__ == "__main__":
    with enter_temporary_directory():
        main()
