"""A world's terrain: a height field that is read from its file or generated from a seed."""

import math
from functools import lru_cache
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from ..components.world import Terrain
from ..engine.ecs.fields import Floats
from ..engine.errors import InputError
from ..fileio.schema import NonNegative, Schema

GENERATED_GRID_SIZE = 128  # cells along each axis
CELLS_PER_HILL = 16
MAX_GRID_SIZE = 2048

_Length = Annotated[float, Field(ge=0.1, le=1e6)]
_Height = Annotated[float, Field(ge=0, le=10_000)]
_Row = Annotated[list[_Height], Field(min_length=1, max_length=MAX_GRID_SIZE, fail_fast=True)]


class Hills(Schema):
    """The `hills` table of a world file."""

    height_m: _Height = 0.0  # of the highest peak, above the field
    apart_m: _Length = 800.0  # the approximate distance between peaks
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    # Explicit heights: rows from south to north, each from west to east, starting at the origin.
    heights_m: Annotated[list[_Row], Field(min_length=1, max_length=MAX_GRID_SIZE)] | None = None
    spacing_m: _Length = 50.0
    flat_radius_m: NonNegative = 500.0
    flat_half_width_m: NonNegative = 150.0
    blend_m: _Length = 400.0

    @model_validator(mode="after")
    def _check_row_lengths(self) -> Self:
        if len(lengths := {len(row) for row in self.heights_m or ()}) > 1:
            raise InputError(
                f"heights_m: row lengths range from {min(lengths)} to {max(lengths)}; "
                "give every row the same length"
            )
        return self

    def fill_component(self, terrain: Terrain) -> None:
        """Write the height field and its derived bounds to `terrain`."""
        if self.heights_m:
            heights_m, spacing_m = np.array(self.heights_m), self.spacing_m
        else:
            heights_m = (
                _generate_height_field(self.seed) * self.height_m
                if self.height_m
                else np.zeros((1, 1))
            )
            spacing_m = self.apart_m / CELLS_PER_HILL
        highest_m = heights_m.max()
        steps_m = [abs(heights_m - np.roll(heights_m, 1, axis)).max() for axis in (0, 1)]
        terrain.update(
            heights_m=heights_m, row_count=len(heights_m), column_count=heights_m.shape[1]
        )
        terrain.update(**self.model_dump(include={"flat_radius_m", "flat_half_width_m", "blend_m"}))
        terrain.update(spacing_m=spacing_m, max_height_m=highest_m)
        terrain.max_slope = math.hypot(*steps_m) / spacing_m + 1.5 * highest_m / self.blend_m
        # Potential flow over sinusoidal terrain decays over a height of wavelength / 2π.
        terrain.lift_height_m = self.apart_m / math.tau


@lru_cache(8)
def _generate_height_field(seed: int) -> Floats:
    """Return smooth, tileable noise from 0 to 1.

    It uses RandomState, whose stream is the same in every numpy release.
    """
    noise = np.fft.rfft2(
        np.random.RandomState(seed).standard_normal((GENERATED_GRID_SIZE, GENERATED_GRID_SIZE))
    )
    wavenumbers = (
        np.hypot(np.fft.fftfreq(GENERATED_GRID_SIZE)[:, None], np.fft.rfftfreq(GENERATED_GRID_SIZE))
        * CELLS_PER_HILL
    )
    field = np.fft.irfft2(noise / (1 + wavenumbers**2) ** 1.8)
    return (((field - field.min()) / np.ptp(field)) ** 1.6).round(6)  # wide valleys, sharp peaks
