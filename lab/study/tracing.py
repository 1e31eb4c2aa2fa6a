"""Runs a scenario, and returns its channels as a Log."""

import math
import tempfile
from pathlib import Path

from ...components.world import TICKS_PER_S
from ..logs.log import Log, read_log
from ..scenario import Scenario
from ..scenarios.outcome import Outcome
from ..scenarios.runner import run_scenario

_MAX_TRACE_SAMPLES = 20_000  # lowers the sample rate of long flights


def trace_scenario(scenario: Scenario, name: str) -> tuple[Log, Outcome]:
    """Run `scenario`, and return its channels as a log called `name`, and its outcome."""
    rate_hz = min(20.0, max(_MAX_TRACE_SAMPLES / scenario.file.duration_s, 1.0))
    rate_hz = TICKS_PER_S / math.ceil(TICKS_PER_S / rate_hz)  # valid in every world
    with tempfile.TemporaryDirectory() as directory:
        outcome = run_scenario(scenario, record=Path(directory, "flight"), rate_hz=rate_hz)
        return Log(name, read_log(Path(directory, "flight")).channels), outcome
