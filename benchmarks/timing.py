"""Times and prints benchmarks. Trimtab and its peers all get the best of several short runs."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAIN = ROOT / "main.py"
BUDGET_S = 0.4
LONG_S = 3.0  # anything slower is timed once
HEADINGS = ("Work", "Through", "Time", "Comparison")
# Prints the peak resident memory of one command, which this process's other children would hide.
MEMORY_PROBE = (
    "import resource, subprocess, sys; "
    "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

Peer = tuple[str, float] | None


def measure_best_s(run: Callable[[], object], reset: Callable[[], object] = lambda: None) -> float:
    """Return the minimum wall seconds of `run()`, each after an untimed `reset()`."""
    minimum_s, run_count, deadline = math.inf, 0, time.perf_counter() + BUDGET_S
    while run_count < 3 or time.perf_counter() < deadline:
        reset()
        start = time.perf_counter()
        run()
        minimum_s, run_count = min(minimum_s, time.perf_counter() - start), run_count + 1
        if minimum_s > LONG_S:
            break
    return minimum_s


def run_command(*arguments: object, **environment: str) -> bytes:
    """Run `trimtab` in a subprocess, and return its standard output."""
    command_line = [sys.executable, MAIN, *map(str, arguments)]
    return subprocess.run(
        command_line, check=True, capture_output=True, env=os.environ | environment
    ).stdout


def measure_command_s(*arguments: object, **environment: str) -> float:
    """Return the minimum wall seconds of a whole `trimtab` process."""
    return measure_best_s(lambda: run_command(*arguments, **environment))


def measure_peak_mb(*arguments: object) -> float:
    """Return the peak resident memory of Python when run with `arguments`."""
    command_line = [sys.executable, "-c", MEMORY_PROBE, sys.executable, *map(str, arguments)]
    peak = int(subprocess.run(command_line, check=True, capture_output=True).stdout)
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


@contextmanager
def enter_temporary_directory() -> Iterator[None]:
    """Work in an empty directory, with no display and none of the user's settings."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ.update(TRIMTAB_HOME=directory, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
        yield


def print_row(*cells: str) -> None:
    """Print `cells` as a row of the Markdown table."""
    padded = (*cells, *[""] * (len(HEADINGS) - len(cells)))
    widths = (60, 7, 9, 0)
    print("|", " | ".join(map(str.ljust, padded, widths, strict=True)), "|", flush=True)


def print_section(title: str) -> None:
    """Print a row that starts a section."""
    print_row(f"**{title}**")


def format_duration(seconds: float) -> str:
    """Return `seconds` in s, ms or µs."""
    scale, unit = (1, "s") if seconds >= 0.1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{2 if seconds * scale < 10 else 0}f} {unit}"


def format_speedups(seconds: float, *peers: Peer) -> str:
    """Return how many times faster `seconds` is than each of the `peers` that was measured."""
    return "; ".join(f"{peer[1] / seconds:.1f} × {peer[0]}" for peer in peers if peer)


def report_time(label: str, interface: str, duration_s: float, comparison: str = "") -> None:
    """Print the row of one measurement."""
    print_row(label, interface, format_duration(duration_s), comparison)


def report_skipped(label: str, reason: str) -> None:
    """Print a row that could not be measured, so that the table never omits one."""
    print_row(label, "", "skipped", reason)
