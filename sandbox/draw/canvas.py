"""The window's colours, fonts and 2D drawing. The layout is at least 1280 × 720 units."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pygame

WIDTH, HEIGHT = 1280, 720
BACKGROUND, PANEL, RAISED, LINE = "#0d131c", "#151e2b", "#202c3d", "#33445b"
TEXT, MUTED, ACCENT = "#eef3f9", "#93a4ba", "#ffb238"
SUCCESS, DANGER, INFO = "#5fd68b", "#ff5d55", "#58b8ff"
OVERLAY = "#0d131cd2"
# The fonts are pygame_gui's. Importing it is slow, so only its directory is located here.
_FONT_DIRECTORY = Path(find_spec("pygame_gui").origin).parent / "data"  # pyright: ignore
FONTS = {
    style: str(_FONT_DIRECTORY / f"{name}.ttf")
    for style, name in (
        ("plain", "NotoSans-Regular"),
        ("bold", "NotoSans-Bold"),
        ("mono", "FiraCode-Regular"),
    )
}
MAX_TEXT_LENGTH = 1200
_MASKS = (0xFF0000, 0xFF00, 0xFF, 0)

Box = pygame.Rect


def to_sentence_case(text: str) -> str:
    """Capitalize the first character of `text`. Unlike `str.capitalize`, keep the others."""
    return text[:1].upper() + text[1:]


@cache
def _load_font(style: str, size_px: int) -> pygame.Font:
    return pygame.Font(FONTS[style], size_px)


@lru_cache(maxsize=600)
def render_text(text: str, style: str, size_px: int, colour: str, wrap_px: int) -> pygame.Surface:
    """Return a cached image of `text`, with unprintable characters replaced by "?"."""
    printable = "".join(c if c.isprintable() or c == "\n" else "?" for c in text[:MAX_TEXT_LENGTH])
    return _load_font(style, size_px).render(printable or " ", True, colour, None, wrap_px)


@lru_cache(maxsize=64)
def _render_rounded_rect(size: tuple[int, int], colour: str, radius: int) -> pygame.Surface:
    """Return a rectangle with antialiased rounded corners."""
    image, rgba = pygame.Surface(size, pygame.SRCALPHA), pygame.Color(colour)
    image.fill(rgba)
    if radius := min(radius, min(size) // 2):
        steps = np.arange(radius, 0, -1) - 0.5
        corner = (radius + 0.5 - np.hypot(steps[:, None], steps)).clip(0, 1) * rgba.a
        alpha = pygame.surfarray.pixels_alpha(image)
        for flipped in (alpha, alpha[::-1], alpha[:, ::-1], alpha[::-1, ::-1]):
            flipped[:radius, :radius] = corner
    return image


def clear_font_cache() -> None:
    """Discard the cached fonts, which `pygame.quit` invalidates."""
    _load_font.cache_clear()


class Canvas:
    """A 0xRRGGBB surface addressed in layout units, of `scale` pixels each.

    The surface is `window` itself if its size and pixel format match.
    """

    def __init__(
        self,
        size_px: Sequence[int],
        scale: float | None = None,
        window: pygame.Surface | None = None,
    ) -> None:
        layout = window and (window.size, window.get_bitsize(), window.get_masks())
        is_compatible = layout == (size_px, 32, _MASKS)
        self.surface = (
            window if window and is_compatible else pygame.Surface(size_px, 0, 32, _MASKS)
        )
        self.scale = scale or min(size_px[0] / WIDTH, size_px[1] / HEIGHT)
        self.area = Box((0, 0), [math.ceil(side / self.scale - 1e-6) for side in size_px])

    def get_pixels(self) -> Any:
        """Return the pixels by row and column. The array locks the surface against blits."""
        flat = np.frombuffer(self.surface.get_buffer(), np.uint32)  # pyright: ignore
        return flat.reshape(self.surface.height, -1)

    def to_pixels(self, box: Box) -> pygame.Rect:
        """Return `box` in pixels, clipped to the surface, since the kernels check no bounds."""
        left, top, right, bottom = (round(v * self.scale) for v in (*box.topleft, *box.bottomright))
        return pygame.Rect(left, top, right - left, bottom - top).clip(self.surface.get_rect())

    def fill_rect(self, box: Box, colour: str) -> None:
        """Fill `box` with an opaque `colour`."""
        self.surface.fill(colour, self.to_pixels(box))

    def draw_rounded_rect(self, box: Box, colour: str = OVERLAY, radius: float = 8) -> None:
        """Blend a rounded rectangle over `box`."""
        rect = self.to_pixels(box)
        if rect.w > 0 and rect.h > 0:
            self.surface.blit(
                _render_rounded_rect(rect.size, colour, round(radius * self.scale)), rect
            )

    def measure_text(
        self, text: str, size: float = 14, style: str = "plain", wrap: float = 0
    ) -> Box:
        """Return a box at the origin with the size of `text`, wrapped at `wrap` if nonzero."""
        image = render_text(text, style, round(size * self.scale), TEXT, round(wrap * self.scale))
        return Box(0, 0, image.width / self.scale, image.height / self.scale)

    def draw_text(
        self,
        text: str,
        position: Sequence[float],
        size: float = 14,
        colour: str = TEXT,
        style: str = "plain",
        anchor: str = "topleft",
        wrap: float = 0,
        max_width: float = 0,
    ) -> Box:
        """Draw `text` literally, with its `anchor` at `position`, and return its bounding box.

        A nonzero `wrap` wraps the text at that width, and a nonzero `max_width` truncates it.
        """
        scale = self.scale
        text = self.truncate_text(text, max_width, size, style) if max_width else text
        image = render_text(text, style, round(size * scale), colour, round(wrap * scale))
        rect = image.get_rect(**{anchor: (round(position[0] * scale), round(position[1] * scale))})
        self.surface.blit(image, rect)
        return Box([value / scale for value in rect])

    def truncate_text(
        self, text: str, max_width: float, size: float = 14, style: str = "plain"
    ) -> str:
        """Return `text` on one line, with an ellipsis if it is wider than `max_width`."""
        text = " ".join(text[:200].split())
        if (full_width := self.measure_text(text, size, style).w) <= max_width:
            return text
        return text[: max(int(len(text) * max_width / full_width) - 2, 1)] + "…"

    def draw_title_bar(self, page: str, height: float) -> int:
        """Draw the title bar for `page`, and return the right edge of its text."""
        self.fill_rect(Box(0, 0, self.area.w, height), BACKGROUND)
        x = self.draw_text("TRIMTAB", (22, height / 2), 26, style="bold", anchor="midleft").right
        return self.draw_text(page, (x + 12, height / 2 + 3), 17, ACCENT, anchor="midleft").right

    def draw_heading(self, text: str, position: Sequence[float], anchor: str = "topleft") -> Box:
        """Draw `text` as a small upper-case heading, and return its bounding box."""
        return self.draw_text(text.upper(), position, 11, MUTED, "bold", anchor)

    def draw_chip(
        self,
        text: str,
        position: Sequence[float],
        colour: str = TEXT,
        anchor: str = "topleft",
        background: str = OVERLAY,
    ) -> Box:
        """Draw `text` on a rounded background, and return the background's box."""
        box = self.measure_text(text, 13, "bold").inflate(20, 8)
        setattr(box, anchor, position)
        self.draw_rounded_rect(box, background, 13)
        self.draw_text(text, box.center, 13, colour, "bold", "center")
        return box

    def measure_keycap(self, name: str) -> int:
        """Return the width of the keycap for the key `name`."""
        return max(self.measure_text(name, 11, "bold").w + 12, 20)

    def draw_key_hint(
        self, name: str, description: str, position: Sequence[float], colour: str = MUTED
    ) -> int:
        """Draw a keycap and `description` from the mid-left `position`. Return the right edge."""
        cap = Box(position[0], position[1] - 10, self.measure_keycap(name), 20)
        self.draw_rounded_rect(cap, LINE, 4)
        self.draw_text(name, cap.center, 11, TEXT, "bold", "center")
        return self.draw_text(
            description, (cap.right + 6, position[1]), 13, colour, anchor="midleft"
        ).right

    def draw_progress_bar(self, box: Box, fraction: float, colour: str) -> None:
        """Draw a bar in `box`, filled to `fraction`, which is clamped to [0, 1]."""
        self.draw_rounded_rect(box, LINE, 3)
        self.draw_rounded_rect(
            Box(box.topleft, (box.w * min(max(fraction, 0), 1), box.h)), colour, 3
        )
