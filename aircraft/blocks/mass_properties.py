"""The mass elements and collision boxes of blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...components.body import MassElement
from ...components.parts import Shape
from ...engine.ecs.tables import Component
from ...engine.vectors import Mat3
from .hull import find_extreme_corners
from .layout import Layout

MIN_HALF_SIZE_M = 1 / 32  # half the thickness of a carpet


class BlockMassProperties:
    """The mass, inertia and collision box of every cell of a layout, in body axes."""

    def __init__(self, layout: Layout, to_grid: Mat3, frame_indices: list[int]) -> None:
        blocks, rotation = layout.blocks, np.array(to_grid)
        local_centres = layout.broadcast_to_cells([block.com for block in blocks])
        self.frame_indices = layout.broadcast_to_cells(frame_indices)
        self.masses_kg = layout.broadcast_to_cells([block.mass for block in blocks])
        self.centres_m: Any = (layout.cells + local_centres) @ rotation
        self.local_inertias_m2 = layout.broadcast_to_cells(
            [block.inertia for block in blocks]
        ) @ abs(rotation)
        # The largest box about its centre of mass that stays in the cell: exact for slabs.
        self.half_sizes_m: Any = np.minimum(local_centres, 1 - local_centres).clip(
            MIN_HALF_SIZE_M
        ) @ abs(rotation)
        self.contact_coefficients = layout.broadcast_to_cells(
            [(block.friction, block.restitution) for block in blocks]
        )
        self.is_solid = layout.broadcast_to_cells(
            [block.collision and block.mass > 0 for block in blocks]
        )

    def make_block_components(self, cell_indices: NDArray[np.intp]) -> list[list[Component]]:
        """Return a mass element and, if it is solid, a shape for each of `cell_indices`."""
        masses_kg = self.masses_kg[cell_indices]
        elements = MassElement.create_many(
            len(cell_indices),
            frame=self.frame_indices[cell_indices],
            mass_kg=masses_kg,
            centre_m=self.centres_m[cell_indices],
            inertia_kgm2=(self.local_inertias_m2[cell_indices] * masses_kg[:, None])[:, None]
            * np.eye(3),
        )
        blocks = zip(
            elements,
            self._make_shapes(cell_indices),
            self.is_solid[cell_indices].tolist(),
            strict=True,
        )
        return [[element, shape] if is_solid else [element] for element, shape, is_solid in blocks]

    def make_merged_components(self, mask: NDArray[np.bool_]) -> list[list[Component]]:
        """Merge the cells in `mask` into one mass element per frame and their outermost shapes."""
        parts: list[list[Component]] = []
        mask = mask & (self.masses_kg > 0)
        for frame_index in np.unique(self.frame_indices[mask]):
            (cell_indices,) = np.nonzero(mask & (self.frame_indices == frame_index))
            masses_kg = self.masses_kg[cell_indices]
            centre_m = masses_kg @ self.centres_m[cell_indices] / masses_kg.sum()
            arms_m = self.centres_m[cell_indices] - centre_m
            second_moment = (arms_m.T * masses_kg) @ arms_m
            inertia = (
                np.diag(masses_kg @ self.local_inertias_m2[cell_indices] + second_moment.trace())
                - second_moment
            )
            element = MassElement(frame=frame_index, mass_kg=masses_kg.sum(), centre_m=centre_m)
            element.update(inertia_kgm2=inertia.ravel())
            parts.append([element])
            if len(cell_indices := cell_indices[self.is_solid[cell_indices]]):
                box_indices, _ = find_extreme_corners(
                    self.centres_m[cell_indices], self.half_sizes_m[cell_indices]
                )
                parts.extend(
                    [shape] for shape in self._make_shapes(np.unique(cell_indices[box_indices]))
                )
        return parts

    def _make_shapes(self, cell_indices: NDArray[np.intp]) -> list[Shape]:
        return Shape.create_many(
            len(cell_indices),
            frame=self.frame_indices[cell_indices],
            centre_m=self.centres_m[cell_indices],
            half_size_m=self.half_sizes_m[cell_indices],
            friction=self.contact_coefficients[cell_indices, 0],
            restitution=self.contact_coefficients[cell_indices, 1],
        )
