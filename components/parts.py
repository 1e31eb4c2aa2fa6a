"""The labels and collision shapes of parts. No system reads either."""

from ..engine.ecs.tables import Component
from ..engine.vectors import Vec3
from .body import FrameRow


class Label(Component):
    """The name and kind of a part."""

    name: str  # its `id` in the aircraft's file, if it has one
    kind: str  # a block state, or the kind of part


class Shape(Component):
    """A solid box. The hull's contact points are the outermost corners of these."""

    frame: FrameRow
    centre_m: Vec3
    half_size_m: Vec3
    friction: float = 1.0
    restitution: float
