"""The overlay that displays the autopilot's mode and targets."""

from ...sim import Aircraft
from ..pilot.actions import KeyBindings
from ..pilot.autoflight import TARGET_INCREMENTS, get_mode_label
from .canvas import LINE, MUTED, SUCCESS, Box, Canvas

_TARGET_FORMATS = {"altitude": "{:.0f} m", "speed": "{:.1f} m/s", "heading": "{:03.0f}°"}
_WIDTH, _ROW_HEIGHT = 216, 25


def draw_annunciator(canvas: Canvas, plane: Aircraft, keys: KeyBindings | None) -> None:
    """Draw the overlay if the autopilot is engaged. With `keys` None, omit the key hints."""
    if not (mode := get_mode_label(plane)):
        return
    targets = plane.autopilot.targets if mode != "landed" else {}
    displayed_targets = {
        pair: targets[name] for pair, (name, _) in TARGET_INCREMENTS.items() if name in targets
    }
    box = Box(
        12, 46, _WIDTH, 52 + _ROW_HEIGHT * len(displayed_targets) + 8 * bool(displayed_targets)
    )
    canvas.draw_rounded_rect(box)
    canvas.draw_heading("Autopilot", (box.x + 12, box.y + 7))
    canvas.draw_text(mode.upper(), (box.x + 12, box.y + 24), 15, SUCCESS, "bold")
    if keys:
        caption = keys.get_caption("autopilot")
        x = box.right - 99 - canvas.measure_text(caption, 11, "bold").w
        canvas.draw_key_hint(caption, "Disengage", (x, box.y + 16))
    if displayed_targets:
        canvas.fill_rect(Box(box.x + 12, box.y + 48, box.w - 24, 1), LINE)
    for row_index, (pair, value) in enumerate(displayed_targets.items()):
        y = box.y + 65 + _ROW_HEIGHT * row_index
        if keys:
            caption = f"{keys.get_caption(f'{pair}_down')}/{keys.get_caption(f'{pair}_up')}"
            canvas.draw_key_hint(caption, "", (box.x + 12, y))
        canvas.draw_text(
            pair.title(), (box.x + (58 if keys else 12), y), 13, MUTED, anchor="midleft"
        )
        reading = _TARGET_FORMATS[pair].format(round(value) % 360 if pair == "heading" else value)
        canvas.draw_text(reading, (box.right - 12, y), 15, style="bold", anchor="midright")
