"""A screen's layer of shapes. Lengths are 128ths of a block, from its top left."""

import math
from typing import Any

from ..binding import ProgramError, lua, main_thread

MAX_SHAPES = 4096
_REQUIRED_KEYS = {
    "rect": ("x", "y", "w", "h"),
    "line": ("x1", "y1", "x2", "y2"),
    "circle": ("cx", "cy", "radius"),
    "point": ("x", "y"),
}


def parse_shapes(shapes: list[Any], default_z: float) -> list[dict[str, Any]]:
    """Validate the Lua tables `shapes`, and return them with their defaults filled in."""
    if len(shapes) > MAX_SHAPES:
        raise ProgramError(f"{len(shapes)} shapes exceed a screen's limit of {MAX_SHAPES}")
    return [_parse_shape(shape, default_z) for shape in shapes]


def _parse_shape(table: Any, default_z: float) -> dict[str, Any]:
    try:
        shape: dict[str, Any] = {key: float(table[key]) for key in _REQUIRED_KEYS[table["type"]]}
        shape |= {
            "lineWidth": float(table.get("lineWidth", 1)),
            "z": float(table.get("z", default_z)),
        }
        if not all(map(math.isfinite, shape.values())):
            raise ValueError
        shape |= {"type": table["type"], "colour": int(table.get("colour", -1)) & 0xFFFFFF}
        segments = min(max(int(table.get("segments", 32)), 3), 256)
        return {**shape, "solid": bool(table.get("solid", True)), "segments": segments}
    except TypeError, LookupError, ValueError, OverflowError, AttributeError:
        raise ProgramError("a shape needs a known type, and finite coordinates") from None


class ShapeLayer:
    """The shape methods of a screen. Beyond MAX_SHAPES, the oldest shapes are discarded."""

    def __init__(self) -> None:
        self.shapes: list[dict[str, Any]] = []
        self.z = 0.0

    def _add_shape(self, kind: str, *geometry: float, **style: Any) -> None:
        explicit_style = {key: value for key, value in style.items() if value is not None}
        shape = {
            "type": kind,
            **dict(zip(_REQUIRED_KEYS[kind], geometry, strict=True)),
            **explicit_style,
        }
        self.shapes.append(_parse_shape(shape, self.z))
        del self.shapes[:-MAX_SHAPES]

    @main_thread
    def set_z_index(self, z: float) -> None:
        """Set the default `z` of subsequent shapes. Higher values are drawn on top."""
        self.z = z

    @lua
    def get_z_index(self) -> float:
        """Return the default `z`."""
        return self.z

    @main_thread
    def clear_shapes(self) -> None:
        """Remove all shapes."""
        self.shapes = []

    @main_thread
    def clear_rects(self) -> None:
        """Remove all rectangles."""
        self.shapes = [shape for shape in self.shapes if shape["type"] != "rect"]

    @main_thread
    def draw_point(self, x: float, y: float, colour: int, z: float | None) -> None:
        """Add a point at (`x`, `y`)."""
        self._add_shape("point", x, y, colour=colour, z=z)

    @main_thread
    def draw_line(
        self, x1: float, y1: float, x2: float, y2: float, colour: int, width: float, z: float | None
    ) -> None:
        """Add a line from (`x1`, `y1`) to (`x2`, `y2`)."""
        self._add_shape("line", x1, y1, x2, y2, colour=colour, lineWidth=width, z=z)

    @main_thread
    def draw_rect(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        colour: int,
        solid: bool,
        width: float,
        z: float | None,
    ) -> None:
        """Add a rectangle of `w` by `h` at (`x`, `y`). `width` is its outline's."""
        self._add_shape("rect", x, y, w, h, colour=colour, solid=solid, lineWidth=width, z=z)

    @main_thread
    def draw_circle(
        self,
        x: float,
        y: float,
        radius: float,
        colour: int,
        solid: bool,
        width: float,
        segments: int | None,
        z: float | None,
    ) -> None:
        """Add a circle centred on (`x`, `y`). `width` is its outline's."""
        style = {"colour": colour, "solid": solid, "lineWidth": width, "segments": segments, "z": z}
        self._add_shape("circle", x, y, radius, **style)
