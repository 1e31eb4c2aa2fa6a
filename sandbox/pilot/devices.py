"""Gamepads and USB transmitters, with hot-plugging. The most recently connected one is used."""

import struct

import pygame
from pygame._sdl2 import controller

from .profile import ControllerProfile, InputRange, Readings, Stick

# The SDL gamepad axis name and sign of each stick.
_PAD_STICKS: dict[Stick, tuple[str, int]] = {
    "throttle": ("lefty", -1),
    "yaw": ("leftx", 1),
    "roll": ("rightx", 1),
    "pitch": ("righty", 1),
}
_PAD_BUTTONS = {
    "brake": "a",
    "drop": "b",
    "cruise": "x",
    "view": "y",
    "pause": "start",
    "restart": "back",
    "rewind": "leftshoulder",
    "rate_mode": "rightshoulder",
}
_DPAD_BUTTONS = {"dpup", "dpdown", "dpleft", "dpright"}
_EDGETX_USB_ID = (0x1209, 0x4F54)  # vendor and product; OpenTX has the same
# Transmitters ship with the channel orders AETR, TAER and RETA, so no default mapping is safe.
_UNCALIBRATED = ControllerProfile.model_construct(kind="transmitter", sticks={})
LOW_THROTTLE = 0.05


class Device:
    """The SDL joystick at `index`. `profiles` holds the calibrations by device name."""

    def __init__(self, index: int, profiles: dict[str, ControllerProfile]) -> None:
        self._joystick, self._profiles = pygame.Joystick(index), profiles
        self.name, self.id = self._joystick.get_name(), self._joystick.get_instance_id()
        mapping = _get_sdl_mapping(index)
        is_mapped = is_gamepad(self._joystick.get_guid(), mapping)
        self._default_profile = _make_gamepad_profile(mapping) if is_mapped else _UNCALIBRATED
        self.readings: Readings = {}
        self.has_idled = False  # whether the throttle has been read at idle

    @property
    def profile(self) -> ControllerProfile:
        """The calibrated profile, or else the default, which maps no sticks except on a gamepad."""
        return self._profiles.get(self.name, self._default_profile)

    def set_profile(self, profile: ControllerProfile) -> None:
        """Store `profile` for this device's name, and require an idle throttle again."""
        self._profiles[self.name], self.has_idled = profile, False

    def poll_inputs(self) -> None:
        """Update `readings` from the axes and buttons, each in [-1, 1]."""
        joystick = self._joystick
        readings = {
            f"a{index}": joystick.get_axis(index) for index in range(joystick.get_numaxes())
        }
        readings |= {
            f"b{index}": joystick.get_button(index) * 2.0 - 1
            for index in range(joystick.get_numbuttons())
        }
        if abs(self.profile.read_stick("throttle", readings)) <= LOW_THROTTLE:
            self.has_idled = True
        self.readings = readings


def is_gamepad(guid: str, mapping: dict[str, str]) -> bool:
    """Return whether SDL's gamepad `mapping` describes the sticks of the device with `guid`.

    An RC transmitter declares the HID usage "Game Pad", so SDL on Linux generates a mapping for it
    although its axes are channels in the owner's order. Every gamepad has a D-pad, and a
    transmitter has none. EdgeTX's advanced mode is configurable, so its USB id is excluded too.
    """
    usb_id = struct.unpack_from("<4xH2xH", bytes.fromhex(guid))
    return usb_id != _EDGETX_USB_ID and not _DPAD_BUTTONS.isdisjoint(mapping)


def _get_sdl_mapping(index: int) -> dict[str, str]:
    return controller.Controller(index).get_mapping() if controller.is_controller(index) else {}


def _make_gamepad_profile(sources: dict[str, str]) -> ControllerProfile:
    sticks: dict[Stick, InputRange] = {}
    for stick, (name, sign) in _PAD_STICKS.items():
        if source := sources.get(name):
            sign = -sign if source.endswith("~") else sign
            sticks[stick] = InputRange(source=source.rstrip("~"), low=-sign, high=sign, centre=0)
    switches = {
        action: InputRange(source=sources[button])
        for action, button in _PAD_BUTTONS.items()
        if button in sources
    }
    return ControllerProfile(kind="gamepad", sticks=sticks, switches=switches, dead_zone=0.12)


class DeviceManager:
    """Tracks the connected devices."""

    def __init__(self, profiles: dict[str, ControllerProfile]) -> None:
        pygame.joystick.init()
        controller.init()
        self._profiles = profiles
        self._connected: dict[int, Device] = {}

    @property
    def current(self) -> Device | None:
        """The most recently connected device, or None."""
        return next(reversed(self._connected.values()), None)

    def poll_inputs(self) -> None:
        """Update the readings of the current device."""
        if self.current:
            self.current.poll_inputs()

    def handle_event(self, event: pygame.Event) -> str | None:
        """Handle a connection or disconnection `event`. Return a message to display, or None."""
        if event.type == pygame.JOYDEVICEADDED:
            try:
                device = Device(event.device_index, self._profiles)
            except pygame.error:  # already disconnected
                return None
            self._connected[device.id] = device
            if device.profile.sticks:
                return f"{device.name} is connected."
            return f"{device.name} is connected. Calibrate it from the Esc menu or the hangar."
        if event.type == pygame.JOYDEVICEREMOVED and event.instance_id in self._connected:
            return f"{self._connected.pop(event.instance_id).name} was disconnected."
        return None
