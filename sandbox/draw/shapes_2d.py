"""Antialiased 2D lines, arrows and discs, batched into one rasterizer call."""

from functools import cache
from typing import Any

import numpy as np
import pygame
from numpy.typing import ArrayLike

from .canvas import BACKGROUND, Box, Canvas
from .raster import rasterize_quads
from .strokes import make_arrow_quads, make_layered_quads, make_line_quads

NO_GROUND = np.zeros((1, 1), np.float32)
_IDENTITY_PROJECTION, _NO_LIGHT, _NO_HAZE = np.eye(3, 4)[None].copy(), np.zeros((1, 6)), np.zeros(4)
_SECTORS = np.exp(2j * np.pi * (np.arange(12)[:, None] + [0, 0, 0.5, 1]) / 12) * [0, 1, 1, 1]


class ShapeBatch:
    """Collects shapes and draws them when the `with` block exits, later shapes on top.

    A point is the complex number x + yj, in layout units from the top left of `box`.
    """

    def __init__(self, canvas: Canvas, box: Box) -> None:
        self._canvas, self._rect = canvas, canvas.to_pixels(box)
        self._quads: list[Any] = []
        self._colours: list[tuple[int, ...]] = []

    def __enter__(self) -> ShapeBatch:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._quads or not self._rect:
            return
        counts = np.array([len(layer) for layer in self._quads])
        layer_colours = np.array(self._colours, np.uint8)
        quads, colours = make_layered_quads(
            np.concatenate(self._quads), counts, layer_colours, self._canvas.scale
        )
        normals, joints = np.zeros((len(quads), 3), np.float32), np.zeros(len(quads), np.int32)
        instancing, options = (len(quads) or 1, 1e30), (0.5, 0.0, 1.0)
        scene = instancing, _IDENTITY_PROJECTION, _NO_LIGHT, _NO_HAZE, NO_GROUND, options
        rasterize_quads(
            self._canvas.get_pixels(), tuple(self._rect), quads, normals, colours, joints, *scene
        )

    def add_quads(self, corners: ArrayLike, colour: str) -> None:
        """Add quads. The first axis of `corners` has length 4, and indexes each quad's corners."""
        self._append_quads(np.asarray(corners, complex).reshape(4, -1).T, colour)

    def add_lines(self, starts: Any, ends: Any, width: float, colour: str) -> None:
        """Add a segment from each of `starts` to the matching point of `ends`."""
        self._append_quads(make_line_quads(starts, ends, width), colour)

    def add_polyline(self, points: Any, width: float, colour: str) -> None:
        """Add the segments between consecutive `points`."""
        self.add_lines(points[:-1], points[1:], width, colour)

    def add_arrows(self, starts: Any, vectors: Any, width: float, colour: str) -> None:
        """Add an arrow for each of `vectors`, with a dark outline for contrast."""
        self._append_quads(make_arrow_quads(starts, vectors, width, 0.9), BACKGROUND)
        self._append_quads(make_arrow_quads(starts, vectors, width, 0.0), colour)

    def add_disc(
        self, centre: complex, radius: float, colour: str, sectors: slice = slice(None)
    ) -> None:
        """Add a disc, or the subset of its twelve sectors that `sectors` selects."""
        self._append_quads(centre + radius * _SECTORS[sectors], colour)

    def _append_quads(self, quads: Any, colour: str) -> None:
        self._quads.append(quads)
        self._colours.append(_parse_rgba(colour))


@cache
def _parse_rgba(colour: str) -> tuple[int, ...]:
    return tuple(pygame.Color(colour))
