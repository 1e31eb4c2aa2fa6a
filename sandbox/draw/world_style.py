"""The visual style of a world, and the tileable textures generated from it."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

import numpy as np

from ...engine.ecs.fields import Floats
from ...fileio.files import read_table
from ...fileio.input_files import PACKAGE
from ...fileio.schema import Schema
from ...worlds.world_file import WorldFile
from .backdrop import GRAIN_BITS, TEXEL_BITS, TEXTURE_BITS, UNITS_PER_M
from .mesh import parse_rgb

TEXTURE_SIZE = 2**TEXTURE_BITS
TILE_M = TEXTURE_SIZE * 2**TEXEL_BITS / UNITS_PER_M


class Tree(Schema):
    """The appearance and density of a world's trees."""

    shape: Literal["cube", "round", "cone", "cactus"]
    colour: str
    height_m: float
    count: int  # per tile


class Runway(Schema):
    """The runway's extent from the origin, and its colours."""

    south_m: float
    north_m: float
    width_m: float
    colour: str
    paint: str

    def get_bounds(self, margin: float = 0.0) -> tuple[float, float, float]:
        """Return the centre's north coordinate, the half length and the half width, in metres.

        `margin` is added on each side, in runway widths.
        """
        centre_m, margin_m = (self.north_m - self.south_m) / 2, margin * self.width_m
        return centre_m, centre_m + self.south_m + margin_m, self.width_m / 2 + margin_m


class WorldStyle(Schema):
    """One entry of `looks` in assets/sandbox/worlds.toml."""

    zenith: str
    horizon: str
    haze_m: float
    cloud_cover: float
    sun_deg: tuple[float, float] = (140, 48)  # bearing and elevation
    snow_line_m: float = 1e6
    blocky: bool = False
    fields: bool = False
    land: tuple[str, ...]
    meadow: str
    forest: str
    rock: str
    tree: Tree
    runway: Runway

    @property
    def to_sun(self) -> Floats:
        """The unit vector toward the sun, in world axes."""
        bearing, elevation = map(math.radians, self.sun_deg)
        horizontal = math.cos(elevation)
        return np.array(
            [math.cos(bearing) * horizontal, math.sin(bearing) * horizontal, -math.sin(elevation)]
        )


@cache
def _load_style_table() -> dict[str, Any]:
    return read_table(PACKAGE / "assets" / "sandbox" / "worlds.toml")


def get_style_name(world: WorldFile) -> str:
    """Return the style named after `world`, or else the default for its ground surface."""
    has_named_style = world.name in _load_style_table()["looks"]
    return (
        world.name if has_named_style else _load_style_table()["by_surface"][world.ground.surface]
    )


def load_style(name: str) -> WorldStyle:
    """Return the bundled style `name`."""
    return WorldStyle.parse(_load_style_table()["looks"][name])


@dataclass(frozen=True)
class Textures:
    """The generated textures and tree positions of one style."""

    maps: Any  # land and cloud mipmaps, for `backdrop.shade_backdrop`
    grain: Any
    trees_m: Floats  # north and east within the tile, and a scale factor near 1


@lru_cache(maxsize=3)
def generate_textures(name: str) -> Textures:
    """Return the textures of the style `name`. The result is deterministic."""
    style, random = load_style(name), np.random.default_rng(7)
    forest_noise, detail_noise = _generate_noise(1, 1.5, 7), _generate_noise(2, 1.1, 12)
    palette = np.array([parse_rgb(colour) for colour in style.land], np.float32)
    forest_fraction = (forest_noise * 3 + detail_noise - 2.6).clip(0, 1)
    if style.fields:
        plots, hedges = _generate_farmland(random)
        land = palette[plots % len(palette)]
        forest_fraction = np.maximum(forest_fraction, hedges * 0.8)
    else:
        ramp = np.linspace(0, len(palette) - 1, 256)
        ramp = np.column_stack(
            [np.interp(ramp, range(len(palette)), channel) for channel in palette.T]
        )
        land = ramp.astype(np.float32)[
            (_generate_noise(3, 1.4, 4) * 60 + 128).clip(0, 255).astype(int)
        ]
    land += (parse_rgb(style.forest).astype(np.float32) - land) * forest_fraction[..., None]
    land *= 1 + 0.03 * detail_noise[..., None]
    weights = (forest_fraction[::2, ::2] + 0.035).ravel().astype(float)
    texels = np.divmod(
        random.choice(len(weights), style.tree.count, p=weights / weights.sum()), TEXTURE_SIZE // 2
    )
    positions_m = np.column_stack(texels) * 2 * TILE_M / TEXTURE_SIZE
    trees_m = np.column_stack([positions_m, random.uniform(0.7, 1.3, style.tree.count)])
    grain = _generate_noise(5, 0.45 if style.blocky else 0.8, 10, 2**GRAIN_BITS) * 42 + 128
    maps = np.stack([_build_mipmaps(land), _build_mipmaps(_generate_clouds(style))])
    return Textures(maps, grain.clip(0, 255).astype(np.uint8).ravel(), trees_m)


@cache
def _generate_noise(
    seed: int, falloff: float, min_frequency: float, size: int = TEXTURE_SIZE
) -> Any:
    """Return unit-variance noise whose amplitude is proportional to frequency ** -`falloff`.

    The spectrum is flat below `min_frequency` cycles per tile.
    """
    frequencies = np.hypot(np.fft.fftfreq(size, 1 / size)[:, None], np.arange(size // 2 + 1))
    amplitudes = ((frequencies**2 + min_frequency**2) ** (-falloff / 2) * (frequencies > 0)).astype(
        np.float32
    )
    phases = np.random.default_rng(seed).standard_normal((*frequencies.shape, 2), np.float32)
    noise = np.fft.irfft2(amplitudes * phases.view(np.complex64)[..., 0])
    return noise / noise.std()


def _generate_farmland(random: np.random.Generator) -> tuple[Any, Any]:
    """Return each texel's plot id, and a mask of the plot boundaries."""
    north, east = np.ogrid[:TEXTURE_SIZE, :TEXTURE_SIZE]
    offsets = (np.sin(np.arange(TEXTURE_SIZE) * 4 * np.pi / TEXTURE_SIZE) * 14).astype(int)
    bands = np.cumsum(random.random(TEXTURE_SIZE // 32) < 0.45).repeat(32)[
        (north + offsets[east]) % TEXTURE_SIZE
    ]
    cuts = np.cumsum(
        random.random((TEXTURE_SIZE // 32 + 1, TEXTURE_SIZE // 32)) < 0.4, axis=1
    ).repeat(32, axis=1)
    plots = random.integers(0, 1000, (64, 64))[
        bands, cuts[bands, (east + offsets[north]) % TEXTURE_SIZE]
    ]
    return plots, (plots != np.roll(plots, 2, 0)) | (plots != np.roll(plots, 2, 1))


def _generate_clouds(style: WorldStyle) -> Any:
    """Return an image with the cloud density in red and the brightness in green."""
    density = _generate_noise(4, 1.9, 7) + 3.2 * (style.cloud_cover - 0.58)
    brightness = 1.05 - 0.42 * density + 0.5 * (density - np.roll(density, (5, -5), (0, 1)))
    return (
        np.stack([(density * 1.5).clip(0, 0.96), brightness.clip(0, 1), 0 * brightness], axis=2)
        * 255
    )


def _build_mipmaps(image: Any) -> Any:
    """Return the concatenated mip levels of `image`, with channels 16 bits apart."""
    levels = []
    while len(image):
        packed = np.zeros((*image.shape[:2], 4), "<u2")
        packed[..., 2::-1] = image.clip(0, 255)
        levels.append(packed.view("<i8").ravel())
        rows = image[:-1:2] + image[1::2]
        image = (rows[:, :-1:2] + rows[:, 1::2]) / 4
    return np.concatenate(levels)
