"""Samples an aircraft for recordings and tables.

Reads: the cells that `telemetry.sources` refers to.
Writes: `telemetry.samples` and `telemetry.used_count`.
"""

from ...components.craft import Craft
from ...engine.jit.decorators import compiled


@compiled
def append_sample(craft: Craft) -> None:
    """Append the current values of all sources to the buffer, which must have the capacity."""
    telemetry = craft.telemetry
    samples, used_count = telemetry.samples, telemetry.used_count
    for sample_source in telemetry.sources:
        for value in sample_source.source:
            samples[used_count] = value
            used_count += 1
    telemetry.used_count = used_count
