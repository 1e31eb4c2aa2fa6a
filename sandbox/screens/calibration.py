"""The dialog that calibrates a gamepad or a transmitter."""

from functools import partial
from typing import TYPE_CHECKING

from ..draw.canvas import ACCENT, INFO, MUTED, Box, Canvas
from ..pilot.calibration import STEP_PROMPTS, Calibration
from ..pilot.profile import STICKS, Readings
from ..ui.dialogs import Dialog

if TYPE_CHECKING:
    from ..app import App

_IS_GAMEPAD_BY_CAPTION = {
    "Transmitter: sticks as they are": False,
    "Gamepad: with rates and expo": True,
}


class CalibrationDialog(Dialog):
    """Steps through the calibration of the current input device, and saves its profile."""

    title, size = "Calibrate a controller", (760, 500)

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._restart_calibration()

    def _restart_calibration(self) -> None:
        self._device, self.calibration = self.app.devices.current, Calibration()
        self._readings: Readings = {}
        self._dead_zone, self._is_gamepad = 0.02, False

    def _draw_widgets(self) -> None:
        dialog_box, calibration = self.box, self.calibration
        right, y = dialog_box.right - 28, dialog_box.bottom - 64
        self.draw_button("Cancel", Box(dialog_box.x + 28, y, 120, 42), self.handle_escape)
        if self._device:
            caption = "Next" if calibration.step else "Save"
            self.draw_button(caption, Box(right - 140, y, 140, 42), self.handle_enter, "main")
        if calibration.is_step_optional:
            self.draw_button("Skip", Box(right - 270, y, 120, 42), self._skip_step)
        if not calibration.step:
            kind_box, dead_zone_box = (
                Box(dialog_box.x + 28, y - 70, 320, 34),
                Box(right - 330, y - 62, 330, 18),
            )
            self.draw_drop_down(
                "kind",
                kind_box,
                _IS_GAMEPAD_BY_CAPTION,
                self._is_gamepad,
                partial(setattr, self, "_is_gamepad"),
            )
            self.draw_slider(
                "zone", dead_zone_box, self._dead_zone, 0.3, partial(setattr, self, "_dead_zone")
            )

    def update_state(self, dt_s: float) -> None:
        """Sample the device's axes, and restart the calibration if the device changed."""
        if self._device is not self.app.devices.current:
            self._restart_calibration()
        if self._device:
            self._readings = self._device.readings
            self.calibration.update_ranges(self._readings)
        super().update_state(dt_s)

    def draw_contents(self, canvas: Canvas) -> None:
        """Draw the current step's instruction and a bar for each axis."""
        super().draw_contents(canvas)
        self._draw_widgets()
        dialog_box, step = self.box, self.calibration.step
        x, y = dialog_box.x + 28, dialog_box.y + 60
        if not self._device:
            canvas.draw_text(
                "Plug in a gamepad, or a transmitter in USB joystick mode.", (x, y + 30), 18
            )
            return
        canvas.draw_text(self._device.name, (x, y), 14, MUTED, max_width=600)
        progress = (
            f"STEP {list(STEP_PROMPTS).index(step) + 1} OF {len(STEP_PROMPTS)}" if step else "DONE"
        )
        canvas.draw_text(progress, (x, y + 36), 11, ACCENT, "bold")
        canvas.draw_text(
            STEP_PROMPTS[step] if step else "Check that each bar follows its stick.",
            (x, y + 52),
            18,
        )
        if step:
            bars = [
                (f"Axis {key[1:]}", (value + 1) / 2)
                for key, value in self._readings.items()
                if key[0] == "a"
            ]
        else:
            profile = self.calibration.build_profile(self._dead_zone)
            bars = [
                (name.title(), (profile.read_stick(name, self._readings) + 1) / 2)
                for name in STICKS
            ]
            if not profile.is_throttle_centred:
                bars[0] = ("Throttle", profile.read_stick("throttle", self._readings))
            bars += [
                (key.replace("_", " ").title(), travel.read_value(self._readings))
                for key, travel in profile.switches.items()
            ]
            canvas.draw_heading(
                f"Dead zone {self._dead_zone:.0%}",
                (dialog_box.right - 358, dialog_box.bottom - 148),
            )
        for index, (name, fraction) in enumerate(bars[:12]):
            left, top = x + index % 2 * 374, y + 110 + index // 2 * 36
            canvas.draw_text(name, (left, top), 13, MUTED)
            canvas.draw_progress_bar(Box(left + 80, top + 5, 250, 9), fraction, INFO)

    def handle_enter(self) -> None:
        """Accept the current step, or save the profile after the last step."""
        if self._device and self.calibration.step:
            self.calibration.finish_step(self._device.readings)
            self._set_defaults_if_complete()
        elif self._device:
            self._device.set_profile(
                self.calibration.build_profile(self._dead_zone, self._is_gamepad)
            )
            self.app.save_settings()
            self.app.pop()

    def _skip_step(self) -> None:
        self.calibration.skip_step()
        self._set_defaults_if_complete()

    def _set_defaults_if_complete(self) -> None:
        if not self.calibration.step:
            self._is_gamepad = self.calibration.build_profile(0).is_throttle_centred
            self._dead_zone = 0.12 if self._is_gamepad else 0.02
