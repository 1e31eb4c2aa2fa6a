"""Samples one aircraft inside the compiled loop: its channels, and every SAMPLED field."""

import math
from functools import cache
from typing import Any

import numpy as np

from ...components.channels import Channels
from ...components.craft import Craft
from ...components.telemetry import SampleSource, Telemetry
from ...engine.ecs.fields import SAMPLED, Field, Floats
from ...engine.ecs.snapshot import STORED_DTYPE
from ...engine.ecs.tables import Component
from ...engine.errors import InputError
from ...systems.telemetry.sampling import append_sample
from ..state import list_channel_names

_BUFFERED_VALUE_COUNT = 2**17  # among all of a simulation's aircraft; small enough to stay in cache
_RATE_TOLERANCE = 1e-5  # admits a rate that is written with six significant digits


def compute_sample_interval(rate_hz: float, step_rate_hz: int) -> int:
    """Return the number of steps between samples. Raise InputError unless that is an integer."""
    steps = step_rate_hz / rate_hz
    if math.isclose(steps, round(steps), rel_tol=_RATE_TOLERANCE):
        return round(steps)
    nearest = dict.fromkeys((math.ceil(steps), max(math.floor(steps), 1)))
    divisors = [n for n in range(1, step_rate_hz + 1) if step_rate_hz % n == 0]
    raise InputError(
        f"a sample rate of {rate_hz:g} Hz is not this world's {step_rate_hz} steps a second "
        "divided by an integer; use "
        f"{' or '.join(f'{step_rate_hz / n:g}' for n in nearest)} Hz (the valid integer rates "
        f"are {', '.join(map(str, divisors))} Hz)"
    )


class Sampler:
    """A sample buffer. Create a new one when the aircraft's entities change, as rows then move."""

    def __init__(self, craft: Craft, interval_steps: int, aircraft_count: int) -> None:
        self._craft = craft
        channels = list_channel_names(craft)
        fields = [
            (part, field)
            for part in craft.iterate_children()
            for field in _list_sampled_fields(type(part))
        ]
        is_load_absent = {
            "wheels": not craft.wheels,
            "buoyancy": not (craft.balloons or craft.buoyant_clusters),
        }
        if type(craft) is Craft:  # a plugin may add to any load
            fields = [
                (p, f) for p, f in fields if not (p is craft.loads and is_load_absent.get(f.name))
            ]
        self.columns: dict[str, Any] = {
            "channels": channels,
            "fields": [[part.get_path(), field.name, field.width] for part, field in fields],
        }
        views = _merge_cell_views(
            [(craft.channels, Channels.fields[name]) for name in channels] + fields
        )
        self.width = width = sum(map(len, views))
        self.time_index = channels.index("time_s")
        capacity_rows = max(_BUFFERED_VALUE_COUNT // (width * aircraft_count), 4)
        self.capacity_steps = (capacity_rows - 1) * interval_steps
        self._telemetry = Telemetry(
            every_steps=interval_steps, sources=[SampleSource(source=view) for view in views]
        )
        self._telemetry.samples = np.empty(capacity_rows * width)
        craft.telemetry = self._telemetry

    def sample_now(self) -> None:
        """Append a sample of the current state."""
        append_sample(self._craft)

    def drain_samples(self) -> bytes:
        """Return the samples taken since the last call."""
        value_count, self._telemetry.used_count = self._telemetry.used_count, 0
        return self._telemetry.samples[:value_count].astype(STORED_DTYPE, copy=False).tobytes()

    def stop_sampling(self) -> None:
        """Make the compiled loop take no more samples."""
        self._telemetry.every_steps = 0


def _merge_cell_views(fields: list[tuple[Component, Field]]) -> list[Floats]:
    """Return views of the cells of `fields`, with adjacent ones merged."""
    spans: list[tuple[Component, int, int]] = []
    for part, field in fields:
        is_adjacent = spans and spans[-1][0] is part and spans[-1][2] == field.offset
        spans.append(
            (part, spans.pop()[1] if is_adjacent else field.offset, field.offset + field.width)
        )
    return [np.asarray(part.get_cells())[start:end] for part, start, end in spans]


@cache
def _list_sampled_fields(kind: type[Component]) -> list[Field]:
    return [field for field in kind.fields.values() if SAMPLED in field.metadata]
