"""The buffer in which the compiled loop stores samples for Python to collect."""

from ..engine.ecs.fields import Floats
from ..engine.ecs.tables import Component, Table


class SampleSource(Component):
    """A range of values that each sample includes."""

    source: Floats  # a view of consecutive cells of another component


class Telemetry(Component):
    """The sampling interval, sources and buffer of one aircraft."""

    every_steps: int  # zero disables sampling
    sources: Table[SampleSource]
    samples: Floats  # the values of all `sources`, concatenated for each sample
    used_count: int
