"""Maps keyboard, mouse and controller input to an aircraft's controls.

Ramps advance with simulation steps, so the result is independent of the frame rate.
"""

from collections.abc import Callable

from ...components.inputs import CONTROLS, ROTATION_CONTROLS
from ...engine.errors import InputError
from ...engine.vectors import clamp, limit_slew
from ...sim import Aircraft
from ...sim.pilot_response import PilotResponse, apply_stick_trim
from .actions import ACTIONS, KeyBindings
from .autoflight import get_active_leg
from .craft_keys import CraftKeys
from .devices import LOW_THROTTLE, Device
from .profile import ControllerProfile, Readings

TOGGLES = ("rate_mode", "cruise", "drop")  # inputs with a dedicated key
DROP_S = 0.12  # the duration of the release pulse; longer than one tick
# In units of full range per second.
PRESS_RATE, RELEASE_RATE, THROTTLE_RATE, BRAKE_RATE, TRIM_RATE, LEVER_RATE = 2, 5, 0.5, 3, 0.1, 0.5


class Pilot:
    """Manual control of `plane`.

    A control is written only when its value changes, so scenarios and programs can also set it.
    """

    def __init__(self, keys: KeyBindings, plane: Aircraft, is_motor_enabled: bool = True) -> None:
        self._keys, self._is_motor_enabled = keys, is_motor_enabled
        self.mouse: tuple[float, float] | None = None  # roll and pitch, while mouse control is on
        self.is_lever_selected = False  # whether `levers[0]` has been selected or moved
        self.is_safety_on = False  # disarmed by the user
        self._device: Device | None = None
        self._profile: ControllerProfile | None = None
        self._readings: Readings = {}
        self.active_switches: set[str] = set()
        self.trim = {axis: plane.controls[axis] for axis in ROTATION_CONTROLS}
        controllers = plane.craft.vtols
        controller_outputs = {
            row
            for vtol in controllers
            for row in (vtol.surface_roll, vtol.surface_pitch, vtol.surface_yaw)
        }
        excluded = {*CONTROLS, *TOGGLES, *plane.definition.gate_input_names}
        input_names = (
            craft_input.name
            for craft_input in plane.craft.inputs
            if craft_input.row_index not in controller_outputs
        )
        self.levers = [name for name in input_names if name not in excluded]
        self.craft_keys = CraftKeys(plane)
        self.sync_with_aircraft(plane)
        self._is_airborne_start = not plane.state["on_ground"]

    def sync_with_aircraft(self, plane: Aircraft) -> None:
        """Reset the ramps and adopt the current controls of `plane`."""
        self._plane, self.throttle = plane, plane.controls.throttle
        self._ramps: dict[str, float] = dict.fromkeys((*ROTATION_CONTROLS, "brake"), 0.0)
        self._written = {name: plane.controls[name] for name in CONTROLS}
        self._drop_s = DROP_S if plane.craft.cargo and plane.controls["drop"] else 0.0
        self._response = PilotResponse.from_definition(plane.definition)
        self.is_armed = not self.is_safety_on
        self.craft_keys.sync_with_aircraft(plane)

    def read_device(self, device: Device | None) -> set[str]:
        """Read `device` once per frame, and return the actions of newly pressed buttons."""
        profile = device.profile if device else None
        self._readings = device.readings if device and profile else {}
        if profile is not self._profile and device and profile and not profile.is_throttle_centred:
            self.is_armed = self._is_airborne_start and device.has_idled
        is_new_profile, self._is_airborne_start = profile is not self._profile, False
        self._device, self._profile = device, profile
        previous_switches = self.active_switches
        self.active_switches = profile.get_active_switches(self._readings) if profile else set()
        pressed = set() if is_new_profile else self.active_switches - previous_switches
        if profile and profile.kind == "transmitter":
            for name in profile.switches:
                if name == "arm":
                    self.is_safety_on = name not in self.active_switches
                elif name in TOGGLES and name in self._plane.controls:
                    self._write_control(name, float(name in self.active_switches))
            pressed -= {"arm", *TOGGLES}
        self._update_arming()
        return pressed

    @property
    def has_flight_input(self) -> bool:
        """Whether a flight key is pressed or a stick is deflected by more than 30 %."""
        profile = self._profile
        sticks = (
            [abs(profile.read_stick(axis, self._readings)) for axis in ROTATION_CONTROLS]
            if profile
            else []
        )
        return (
            any(ACTIONS[name].group == "Fly" for name in self._keys.pressed_actions)
            or bool(self.craft_keys.pressed_keys or (self.levers and self._keys.get_axis("lever")))
            or max(sticks, default=0) > 0.3
        )

    def toggle_switch(self, name: str) -> None:
        """Toggle `name`: "arm", "own_keys" or an aircraft input. For "drop", start a pulse."""
        if name == "arm":
            self.is_safety_on = not self.is_safety_on
            self._update_arming()
        elif name == "own_keys":
            self.craft_keys.toggle_enabled()
        elif name == "drop":
            self._drop_s = DROP_S
        elif name in self._plane.controls:
            self._plane.controls[name] = float(not self._plane.controls[name])

    def send_autopilot_command(self, command: Callable[[Aircraft], None]) -> None:
        """Call `command` on the aircraft, and adopt the throttle and pitch that it sets."""
        plane = self._plane
        if not self.is_armed and not plane.autopilot.engaged:
            raise InputError("The autopilot cannot fly it until it is armed.")
        previous_pitch, leg = plane.controls.pitch, get_active_leg(plane)
        is_hovering = bool(leg and leg.regulator.hovers) or bool(plane.craft.vtols)
        command(plane)
        self._sync_throttle()
        if plane.controls.pitch != previous_pitch:
            self._written["pitch"] = plane.controls.pitch
            if not is_hovering:  # in a hover, trim would be a constant tilt
                self.trim["pitch"] = plane.controls.pitch

    def update_controls(self, dt_s: float) -> None:
        """Advance the ramps by `dt_s`, and write the controls that changed."""
        keys, profile = self._keys, self._profile
        key_input = keys.get_axis("throttle")
        if profile and profile.is_throttle_centred and self._device and self._device.has_idled:
            key_input += profile.read_stick("throttle", self._readings) * 2
        self._sync_throttle()
        self.throttle = clamp(self.throttle + key_input * THROTTLE_RATE * dt_s, 0.0, 1.0)
        self._update_arming()
        self._write_control(
            "throttle", self.throttle if self.is_armed and self._is_motor_enabled else 0.0
        )
        self.trim["pitch"] = clamp(
            self.trim["pitch"] + keys.get_axis("trim") * TRIM_RATE * dt_s, -1, 1
        )
        for axis, stick in zip(ROTATION_CONTROLS, self._compute_stick_inputs(dt_s), strict=True):
            self._write_control(axis, apply_stick_trim(stick, self.trim[axis]))
        if self._drop_s > 0 and "drop" in self._plane.controls:
            self._drop_s -= dt_s
            self._plane.controls["drop"] = float(self._drop_s > 0)
        is_braking = "brake" in keys.pressed_actions or "brake" in self.active_switches
        self._write_control("brake", self._advance_ramp("brake", is_braking, BRAKE_RATE * dt_s))
        self.craft_keys.write_controls(self._plane)
        if self.levers and (key_input := keys.get_axis("lever")):
            self.is_lever_selected = True
            lever = next(row for row in self._plane.craft.inputs if row.name == self.levers[0])
            self._plane.controls[lever.name] += (
                key_input * (lever.maximum - lever.minimum) * LEVER_RATE * dt_s
            )

    def _compute_stick_inputs(self, dt_s: float) -> list[float]:
        """Return roll, pitch and yaw in [-1, 1].

        A transmitter applies its own rates and expo, so its sticks bypass the aircraft's.
        """
        profile, sticks, direct = self._profile, [], []
        for axis, mouse in zip(ROTATION_CONTROLS, (*(self.mouse or (0, 0)), 0), strict=True):
            key_input = self._keys.get_axis(axis)
            rate = PRESS_RATE if key_input and key_input * self._ramps[axis] >= 0 else RELEASE_RATE
            device_input = profile.read_stick(axis, self._readings) if profile else 0.0
            direct.append(device_input if profile and profile.kind == "transmitter" else 0.0)
            stick = (
                self._advance_ramp(axis, key_input, rate * dt_s)
                + mouse
                + (device_input - direct[-1])
            )
            sticks.append(clamp(stick, -1.0, 1.0))
        shaped = self._response.apply_to_sticks((sticks[0], sticks[1], sticks[2]), dt_s)
        # Rounding ends the lag's exponential tail, so a centred stick causes no more writes.
        return [
            clamp(round(shaped_input, 6) + direct_input, -1.0, 1.0)
            for shaped_input, direct_input in zip(shaped, direct, strict=True)
        ]

    def _sync_throttle(self) -> None:
        """Adopt an externally set throttle, unless an armed throttle lever determines it."""
        has_throttle_lever = self._profile and not self._profile.is_throttle_centred
        throttle = self._plane.controls.throttle
        if throttle != self._written["throttle"] and not (has_throttle_lever and self.is_armed):
            self.throttle = self._written["throttle"] = throttle

    def _update_arming(self) -> None:
        if self._profile and not self._profile.is_throttle_centred:
            self.throttle = self._profile.read_stick("throttle", self._readings)
        self.is_armed = not self.is_safety_on and (self.is_armed or self.throttle <= LOW_THROTTLE)
        if not self.is_armed:
            self._plane.autopilot.disengage()

    def _advance_ramp(self, name: str, target: float, max_change: float) -> float:
        self._ramps[name] = limit_slew(self._ramps[name], float(target), max_change)
        return self._ramps[name]

    def _write_control(self, name: str, value: float) -> None:
        if value != self._written.get(name):
            self._plane.controls[name] = self._written[name] = value
