"""Times sweeps, tuning and plots. `--large` measures the memory of 100,000 runs instead."""

import json
import subprocess
import sys
import time
from contextlib import suppress

from timing import (
    ROOT,
    enter_temporary_directory,
    measure_best_s,
    measure_command_s,
    print_section,
    report_time,
    run_command,
)

from trimtab.lab.study import sweep

SWEEP_ARGUMENTS = ["sweep", "tail-heavy", "--top", "0"]
VARIED = ["edit.mass_kg=0.6..1.2", "aircraft.fuselageDragAreaM2=0.004..0.012"]


def benchmark_sweeps() -> None:
    varied = [*SWEEP_ARGUMENTS, *(f"--vary={axis}" for axis in VARIED), "--samples"]
    report_time(
        "`sweep` of 10 one-minute flights, with mass and drag varied",
        "Command",
        measure_command_s(*varied, 10),
    )
    report_time("The same, of 1,000", "Command", measure_command_s(*varied, 1000))
    seconds = measure_best_s(lambda: sweep("tail-heavy", VARIED, samples=100, workers=1))
    report_time("The same, of 100", "API", seconds)
    lua = ["sweep", "sluggish-hold", "--vary", "lua.gains.climb=0.5..3:100"]
    report_time("`sweep` of 100 one-minute Lua flights", "Command", measure_command_s(*lua))


def benchmark_tuning() -> None:
    gains = [f"--vary=lua.gains.{name}" for name in ("height", "climb", "trim", "damping")]
    files = ["-o", "tuned.lua", "--plot", "tuned.png", "--json"]
    start = time.perf_counter()
    result = json.loads(run_command("tune", "sluggish-hold", *gains, *files))
    seconds, metric = time.perf_counter() - start, "settling:altitude_m=200+-0.5"
    before, after = (result[when]["metrics"][metric] for when in ("before", "after"))
    gain = f"settles in {after:g} s, not {before:g} s"
    report_time("`tune` of four Lua gains", "Command", seconds, gain)


def benchmark_logs() -> None:
    hour = ["--set=duration_s=3600", "--set=aircraft=hauler", "--set=start.altitude_m=300"]
    run_command("run", "tail-heavy", *hour, "--set=expect=[]", "--csv", "hour.csv")
    seconds = measure_command_s("plot", "hour.csv", "--force", "-o", "hour.png")
    report_time("`plot` of an hour's CSV", "Command", seconds)
    report_time("`compare` of two", "Command", measure_command_s("compare", "hour.csv", "hour.csv"))
    seconds = measure_command_s("experiment", "glide", "glider", "hauler", "trainer")
    report_time("`experiment` with three aircraft", "Command", seconds)


def benchmark_memory() -> None:
    import psutil  # Dask brings it

    varied = ["--vary=start.speed_mps=10..16", "--samples", "100000", "--csv", "all.csv"]
    varied += ["--set=duration_s=1", "--set=expect=[]"]  # a longer flight needs no more memory
    start, peak_bytes = time.perf_counter(), 0
    command_line = [sys.executable, ROOT / "main.py", *SWEEP_ARGUMENTS, *varied]
    with psutil.Popen(command_line, stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with suppress(psutil.Error):
                peak_bytes = max(
                    peak_bytes, sum(p.memory_info().rss for p in (parent, *parent.children()))
                )
            time.sleep(0.1)
    seconds, peak = time.perf_counter() - start, f"{peak_bytes / 1e6:.0f} MB in all its processes"
    report_time("`sweep` of 100,000 one-second flights", "Command", seconds, peak)


if __name__ == "__main__":
    with enter_temporary_directory():
        print_section("Studies")
        if "--large" in sys.argv:
            benchmark_memory()
        else:
            benchmark_sweeps()
            benchmark_tuning()
            benchmark_logs()
