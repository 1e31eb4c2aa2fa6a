"""Air profiles. Each is a cubic Hermite curve of the pressure fraction against altitude."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..components.world import SEA_LEVEL_DENSITY_KGM3, AirLayer
from ..engine.errors import InputError
from ..fileio.schema import ANY_CASE, Magnitude, Quantity, Schema

GAME_PRESSURE_DECAY_PER_M = 0.004
GAME_MAX_PRESSURE = 1.5
GAME_ANCHOR_STEP_M = 200.0
GAME_FADE_M = 40.0  # the pressure falls to zero over this distance below `top_m`

ZERO_C_K, LAPSE_K_PER_M, GAS_CONSTANT, TROPOPAUSE_M = 273.15, 0.0065, 287.05, 11_000
STANDARD_ANCHORS_M = (-1000, 0, 1000, 2500, *range(4000, 31_000, 2000))

Altitude = Annotated[float, Field(ge=-100_000, le=100_000)]


class Anchor(Schema):
    """A control point of the pressure curve: its `value` and `slope` per metre at `altitude`."""

    altitude: Altitude
    value: Magnitude
    slope: Quantity


class Air(Schema):
    """The `air` table of a world file."""

    profile: Annotated[Literal["game", "uniform", "standard"], ANY_CASE]
    base_pressure: Annotated[float, Field(ge=0, le=1000)] = 1.0  # multiplies the curve
    anchors: Annotated[list[Anchor], Field(max_length=1000)] | None = None  # replace the profile
    elevation_m: Annotated[float, Field(ge=-500, le=6000)] = 0.0  # of the field, for "standard"
    temperature_c: Annotated[float, Field(ge=-70, le=70)] = 15.0
    sea_level_m: Altitude = 63.0
    floor_m: Altitude = -64.0  # the FMC's altitude search runs from this to `top_m`
    top_m: Altitude = 320.0

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        for lower, upper in pairwise(anchor.altitude for anchor in self.anchors or []):
            if lower >= upper:
                raise InputError(
                    f"anchors: altitude {upper:g} follows {lower:g}; the altitudes must rise"
                )
        if self.top_m - GAME_FADE_M <= self.floor_m:
            raise InputError(
                f"top_m ({self.top_m:g}) must be more than {GAME_FADE_M:g} above "
                f"floor_m ({self.floor_m:g})"
            )
        return self

    def make_layers(self) -> list[AirLayer]:
        """Return a cubic layer between each pair of anchors, and a constant one at each end."""
        scale = self.base_pressure
        anchors = [(y, value * scale, slope * scale) for y, value, slope in self._get_anchors()]
        if not anchors:
            return [AirLayer(bottom_m=-math.inf, top_m=math.inf, constant=scale)]
        layers = [AirLayer(bottom_m=-math.inf, top_m=anchors[0][0], constant=anchors[0][1])]
        for (y0, p0, s0), (y1, p1, s1) in pairwise(anchors):
            thickness_m = y1 - y0
            secant_slope = (p1 - p0) / thickness_m
            layer = AirLayer(bottom_m=y0, top_m=y1, origin_m=y0, constant=p0, linear=s0)
            layer.square = (3 * secant_slope - 2 * s0 - s1) / thickness_m
            layer.cube = (s0 + s1 - 2 * secant_slope) / thickness_m**2
            layers.append(layer)
        return [*layers, AirLayer(bottom_m=anchors[-1][0], top_m=math.inf, constant=anchors[-1][1])]

    def _get_anchors(self) -> list[tuple[float, float, float]]:
        if self.anchors is not None:
            return [(anchor.altitude, anchor.value, anchor.slope) for anchor in self.anchors]
        if self.profile == "standard":
            return [
                (
                    y,
                    self._compute_standard_density_ratio(y),
                    self._compute_standard_density_ratio(y + 0.5)
                    - self._compute_standard_density_ratio(y - 0.5),
                )
                for y in STANDARD_ANCHORS_M
            ]
        return self._generate_game_anchors() if self.profile == "game" else []

    def _compute_standard_density_ratio(self, height_m: float) -> float:
        """Return the density at `height_m` above the field, relative to standard sea level.

        It uses the standard pressure and lapse rate, starting from `temperature_c`.
        """
        troposphere_height_m = min(height_m, TROPOPAUSE_M - self.elevation_m)
        temperature_k = self.temperature_c + ZERO_C_K - LAPSE_K_PER_M * troposphere_height_m
        pressure_pa = (
            101325 * (1 - 2.25577e-5 * (self.elevation_m + troposphere_height_m)) ** 5.25588
        )
        pressure_pa *= math.exp(
            (troposphere_height_m - height_m) * 9.80665 / (GAS_CONSTANT * temperature_k)
        )
        return pressure_pa / (GAS_CONSTANT * temperature_k) / SEA_LEVEL_DENSITY_KGM3

    @property
    def viscosity_pas(self) -> float:
        """The dynamic viscosity: by Sutherland's law for "standard", else the sea-level value."""
        if self.profile != "standard":
            return 1.4607e-5 * SEA_LEVEL_DENSITY_KGM3
        temperature_k = self.temperature_c + ZERO_C_K
        return 1.458e-6 * temperature_k**1.5 / (temperature_k + 110.4)

    def _generate_game_anchors(self) -> list[tuple[float, float, float]]:
        """Return Sable's generated anchors: points on an exponential, then a fade to vacuum."""
        sea_m, fade_m = self.sea_level_m, self.top_m - GAME_FADE_M
        densest_m = sea_m - math.log(GAME_MAX_PRESSURE) / GAME_PRESSURE_DECAY_PER_M
        altitudes = [min(max(self.floor_m, densest_m), fade_m)]
        while (last_m := altitudes[-1]) < fade_m:
            altitudes.append(
                min(last_m + GAME_ANCHOR_STEP_M, fade_m, sea_m if last_m < sea_m else fade_m)
            )
        values = [math.exp(-GAME_PRESSURE_DECAY_PER_M * (y - sea_m)) for y in altitudes]
        anchors = [
            (y, p, -GAME_PRESSURE_DECAY_PER_M * p) for y, p in zip(altitudes, values, strict=True)
        ]
        return [*anchors, (self.top_m, 0.0, -2 * values[-1] / GAME_FADE_M)]
