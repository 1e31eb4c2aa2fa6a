"""`term`, and CC: Tweaked's monitors and speakers."""

import math
import re
from collections.abc import Callable
from typing import Any

from ..binding import Api, ProgramError, Text, lua, require_finite
from ..peripherals.context import Peripheral, PeripheralBlock
from ..views import TerminalView

PALETTE = (
    *(0xF0F0F0, 0xF2B233, 0xE57FD8, 0x99B2F2, 0xDEDE6C, 0x7FCC19, 0xF2B2CC, 0x4C4C4C),
    *(0x999999, 0x4C99B2, 0xB266E5, 0x3366CC, 0x7F664C, 0x57A64E, 0xCC4C4C, 0x111111),
)
_HEX_DIGITS = "0123456789abcdef"
_RED = 1 << 14


def _to_palette_index(colour: int) -> int:
    if not 0 < colour <= 0xFFFF:
        raise ProgramError("Colour out of range")
    return colour.bit_length() - 1


def _split_rgb(rgb: int) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in rgb.to_bytes(3, "big"))


class Terminal(Api):
    """A character terminal. Lua's positions count from 1, and its colours are powers of two."""

    def __init__(self, name: str, width: int = 51, height: int = 19) -> None:
        self.name, self._width, self._height = name, width, height
        self.reset_screen()

    def reset_screen(self) -> None:
        """Clear the screen, and restore the default cursor, colours and palette."""
        self._cursor_x = self._cursor_y = 0
        self._text_colour, self._background_colour, self._is_blinking, self._palette = (
            "0",
            "f",
            False,
            list(PALETTE),
        )
        self.clear()

    def make_view(self) -> TerminalView:
        """Return the terminal's contents as plain data."""
        is_inside = 0 <= self._cursor_x < self._width and 0 <= self._cursor_y < self._height
        cursor = (self._cursor_x, self._cursor_y) if self._is_blinking and is_inside else None
        return TerminalView(self.name, tuple(self._rows), tuple(self._palette), cursor)

    def text(self) -> list[str]:
        """Return the text of each row, without trailing spaces or trailing empty rows."""
        return "\n".join(row[0].rstrip(" ") for row in self._rows).rstrip("\n").split("\n")

    def show_fatal_error(self, text: str) -> None:
        """Scroll up, and write `text` in red on the bottom row."""
        self._cursor_x, self._cursor_y, self._is_blinking = 0, self._height - 1, False
        self.set_text_color(_RED)
        self.scroll(1)
        self.write(Text(text))

    def _make_blank_row(self) -> tuple[str, str, str]:
        return (
            " " * self._width,
            self._text_colour * self._width,
            self._background_colour * self._width,
        )

    def _write_cells(self, text: str, text_colours: str, background_colours: str) -> None:
        x, y = self._cursor_x, self._cursor_y
        self._cursor_x += len(text)
        first, last = max(x, 0), min(self._cursor_x, self._width)
        if 0 <= y < self._height and first < last:
            old_text, old_colours, old_backgrounds = self._rows[y]
            visible = slice(first - x, last - x)
            self._rows[y] = (
                old_text[:first] + text[visible] + old_text[last:],
                old_colours[:first] + text_colours[visible] + old_colours[last:],
                old_backgrounds[:first] + background_colours[visible] + old_backgrounds[last:],
            )

    @lua
    def write(self, text: Text) -> None:
        """Write `text` at the cursor, without wrapping."""
        self._write_cells(text, self._text_colour * len(text), self._background_colour * len(text))

    @lua
    def blit(self, text: str, text_colours: str, background_colours: str) -> None:
        """Write `text` with one hexadecimal digit per character for each of its two colours."""
        if not len(text) == len(text_colours) == len(background_colours):
            raise ProgramError("Arguments must be the same length")
        text_colours, background_colours = text_colours.lower(), background_colours.lower()
        self._write_cells(
            text,
            re.sub("[^0-9a-f]", "0", text_colours),
            re.sub("[^0-9a-f]", "f", background_colours),
        )

    @lua
    def clear(self) -> None:
        """Fill the screen with the background colour."""
        self._rows = [self._make_blank_row()] * self._height

    @lua
    def clear_line(self) -> None:
        """Fill the cursor's row with the background colour."""
        if 0 <= self._cursor_y < self._height:
            self._rows[self._cursor_y] = self._make_blank_row()

    @lua
    def scroll(self, line_count: int) -> None:
        """Scroll the contents up by `line_count`, or down if it is negative."""
        blanks = [self._make_blank_row()] * min(abs(line_count), self._height)
        self._rows = (
            self._rows[line_count:] + blanks
            if line_count >= 0
            else blanks + self._rows[:line_count]
        )

    @lua
    def get_size(self) -> tuple[int, int]:
        """Return the width and height in characters."""
        return self._width, self._height

    @lua
    def get_cursor_pos(self) -> tuple[int, int]:
        """Return the cursor's column and row."""
        return self._cursor_x + 1, self._cursor_y + 1

    @lua
    def set_cursor_pos(self, x: int, y: int) -> None:
        """Move the cursor to column `x` and row `y`."""
        self._cursor_x, self._cursor_y = x - 1, y - 1

    @lua
    def get_cursor_blink(self) -> bool:
        """Return whether the cursor blinks."""
        return self._is_blinking

    @lua
    def set_cursor_blink(self, enabled: bool) -> None:
        """Set whether the cursor blinks."""
        self._is_blinking = enabled

    @lua
    def is_color(self) -> bool:
        """Return True, since every terminal supports colour."""
        return True

    @lua
    def get_text_color(self) -> int:
        """Return the text colour."""
        return 1 << int(self._text_colour, 16)

    @lua
    def set_text_color(self, colour: int) -> None:
        """Set the `colour` of subsequent text."""
        self._text_colour = _HEX_DIGITS[_to_palette_index(colour)]

    @lua
    def get_background_color(self) -> int:
        """Return the background colour."""
        return 1 << int(self._background_colour, 16)

    @lua
    def set_background_color(self, colour: int) -> None:
        """Set the background `colour` of subsequent text."""
        self._background_colour = _HEX_DIGITS[_to_palette_index(colour)]

    @lua
    def get_palette_color(self, colour: int) -> tuple[float, ...]:
        """Return the red, green and blue of `colour`, each from 0 to 1."""
        return _split_rgb(self._palette[_to_palette_index(colour)])

    @lua
    def native_palette_color(self, colour: int) -> tuple[float, ...]:
        """Return the default red, green and blue of `colour`, each from 0 to 1."""
        return _split_rgb(PALETTE[_to_palette_index(colour)])

    @lua
    def set_palette_color(self, colour: int, r: float, g: float | None, b: float | None) -> None:
        """Set `colour` from three channels from 0 to 1, or from `r` alone as 0xRRGGBB."""
        rgb = int(require_finite(r)) & 0xFFFFFF
        if g is not None and b is not None:
            rgb = int.from_bytes(
                [round(255 * min(max(require_finite(c), 0), 1)) for c in (r, g, b)], "big"
            )
        self._palette[_to_palette_index(colour)] = rgb


class Monitor(Terminal):
    """A terminal whose size follows from its width and height in blocks and its text scale."""

    def __init__(self, name: str, size_blocks: tuple[int, int]) -> None:
        self._size_blocks, self._scale = size_blocks, 1.0
        super().__init__(name, *self._compute_size())

    def _compute_size(self) -> tuple[int, int]:
        """Return the size in characters of 6 by 9 sixty-fourths of a block, in a 2.5/16 border."""
        width, height = (
            max(math.floor((blocks - 5 / 16) * 64 / (pixels * self._scale) + 0.5), 1)
            for blocks, pixels in zip(self._size_blocks, (6, 9), strict=True)
        )
        return width, height

    @lua
    def get_text_scale(self) -> float:
        """Return the text scale."""
        return self._scale

    @lua
    def set_text_scale(self, scale: float) -> None:
        """Set `scale`, rounded down to a multiple of 0.5. A change clears the screen."""
        if not 0.5 <= scale < 5.5:
            raise ProgramError("Expected number in range 0.5-5")
        if (scale := int(scale * 2) / 2) != self._scale:
            self._scale = scale
            self._width, self._height = self._compute_size()
            self.clear()


class MonitorBlock(Peripheral):
    """A box of monitor blocks, which form one monitor of up to 8 by 6 blocks."""

    types = ("monitor",)

    def __init__(self, block: PeripheralBlock) -> None:
        super().__init__(block)
        x, y, z = (high - low + 1 for low, high in zip(*block.entry.get_corners(), strict=True))
        monitor = Monitor(block.name, (min(max(x, z), 8), min(max(y, min(x, z)), 6)))
        self._monitor = self.context.persistent_state.monitors.setdefault(block.name, monitor)

    def get_methods(self) -> dict[str, Callable[..., Any]]:
        """Return the monitor's terminal methods."""
        return self._monitor.get_methods()


class Speaker(Peripheral):
    """A speaker that accepts every sound and plays none."""

    types = ("speaker",)

    @lua
    def play_note(self, instrument: str) -> bool:
        """Report success."""
        return True

    @lua
    def play_sound(self, name: str) -> bool:
        """Report success."""
        return True

    @lua
    def stop(self) -> None:
        """Do nothing."""
