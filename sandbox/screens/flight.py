"""The screen for a live flight: free, in a challenge, or under a scenario."""

from functools import partial
from typing import TYPE_CHECKING

import pygame

from ...components.inputs import CONTROLS, ROTATION_CONTROLS
from ...components.kinematics import get_effective_input
from ...computer.views import Displays
from ...engine.errors import InputError
from ...engine.vectors import clamp
from ...sim import Aircraft
from ...sim.validation import validate_number
from ...systems.control.autopilot import get_control_index
from ..draw import course
from ..draw.annunciator import draw_annunciator
from ..draw.canvas import ACCENT, Canvas
from ..draw.scene import Actor, Scene
from ..pilot.autoflight import COMMANDS
from ..pilot.pilot import TOGGLES
from ..session.flight import Flight
from ..session.flight_setup import FlightSetup
from ..session.recording_store import MAX_FLIGHT_BYTES
from ..session.results import summarize_flight
from ..session.trace import get_trail_m
from ..ui.menus import Menu
from .computer import ComputerPage
from .mcdu import McduPage
from .prompts import get_key_hints, get_status_labels
from .replay import ReplayScreen
from .tunnel import WindTunnelScreen
from .viewer import FrameState, Viewer, draw_hints

if TYPE_CHECKING:
    from ..app import App

REWIND_SPEED = 2.0
MAX_SEEK_S = 3600


class FlightScreen(Viewer):
    """Runs and records the flight that `setup` describes."""

    def __init__(self, app: App, setup: FlightSetup) -> None:
        self.flight = Flight(setup, app.keys)
        title = setup.challenge.file.title if setup.challenge else setup.aircraft.file.name
        super().__init__(app, Scene(setup.world), f"{title} · {setup.world.name}")
        self.view = setup.challenge.file.view if setup.challenge else self.view
        self.rewound_to_s: float | None = None  # set while the rewind key is pressed
        self._rewind_duration_s, self._is_result_displayed = 0.0, False
        self._reported_errors: list[str] = []
        self._begin_flight()
        self.add_page("performance", McduPage(self))
        self.add_page(
            "computer", ComputerPage(self, self._get_displays, lambda: self.flight.computers)
        )
        if self.flight.computers:
            self.show_page("computer")
        self.handlers |= {name: partial(self._send_autopilot_command, name) for name in COMMANDS}
        self.handlers |= {
            n: partial(self._toggle_pilot_switch, n) for n in ("arm", "own_keys", *TOGGLES)
        }
        self.handlers |= {
            "tick": self._step_one_tick,
            "restart": self.restart_flight,
            "save": self.save_recording,
            "replay": self.open_replay,
            "mouse": self._toggle_mouse,
            "lever": self._select_next_lever,
            "tunnel": lambda: app.push(WindTunnelScreen(app, setup.aircraft, setup.world)),
        }

    def require_free_flight(self, operation: str) -> Aircraft:
        """Return the aircraft, or raise InputError for `operation` if this is not a free flight."""
        if not self.flight.pilot or self.flight.attempt:
            kind = "challenge" if self.flight.attempt else "scenario"
            raise InputError(
                f"You cannot {operation} in a {kind}; start a free flight from the hangar."
            )
        return self.flight.plane

    def restart_flight(self) -> None:
        """Replace the flight with a new one from the same setup."""
        flight = Flight(self.flight.setup, self.app.keys)
        self.flight.close()
        self.flight, self.is_paused, self.speed, self.rewound_to_s = flight, False, 1.0, None
        self._begin_flight()
        if flight.computers:
            flight.computers.reload()  # the setup holds the files as first loaded

    def seek_to(self, time_s: float) -> None:
        """Simulate forward to `time_s`, which may be at most MAX_SEEK_S."""
        self.flight.advance_time(
            validate_number("--at", time_s, 0, MAX_SEEK_S) - self.flight.sim.time_s
        )

    def save_recording(self) -> None:
        """Copy the recording so far to the saved flights."""
        self.flight.flush_recording()
        if self.app.store and self.flight.recording_path:
            self.app.show_message(
                f"Saved as {self.app.store.save_recording(self.flight.recording_path)}"
            )

    def open_replay(self) -> None:
        """Open a replay of the recording so far."""
        self.flight.flush_recording()
        if self.flight.recording_path:
            self.app.push(ReplayScreen(self.app, self.flight.recording_path))

    def close(self) -> None:
        """End the flight and its recording."""
        with self.app.report_input_errors():
            self.flight.close()

    def on_covered(self) -> None:
        """Release all keys, and pause an airborne flight until the next input."""
        super().on_covered()
        self.app.keys.pressed_actions.clear()
        if self.flight.pilot:
            self.flight.pilot.craft_keys.pressed_keys.clear()
        if not self.is_paused:
            self._pause_if_airborne()

    def handle_escape(self) -> None:
        """Open the pause menu."""
        self._open_menu("Paused", [], can_resume=True)

    def should_capture_key(self, event: pygame.Event) -> bool:
        """Return whether the open page or the craft's typewriter consumes the key of `event`."""
        return super().should_capture_key(event) or bool(self._get_craft_key_name(event))

    def _get_craft_key_name(self, event: pygame.Event) -> str | None:
        name = self.flight.pilot and self.flight.pilot.craft_keys.get_input_name(event)
        return name if name and self.app.keys.get_action(event) != "own_keys" else None

    def handle_event(self, event: pygame.Event) -> None:
        """Handle typewriter keys, focus loss and mouse steering, then the viewer's events."""
        pilot = self.flight.pilot
        if pilot and (name := self._get_craft_key_name(event)):
            if event.type == pygame.KEYUP:
                pilot.craft_keys.pressed_keys.discard(name)
            elif not super().should_capture_key(event):  # a focused terminal has priority
                pilot.craft_keys.pressed_keys.add(name)
                return
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.JOYDEVICEREMOVED):
            self.is_paused = True
        elif event.type == pygame.MOUSEMOTION and pilot and pilot.mouse and not event.buttons[2]:
            rect = self.app.canvas.to_pixels(self.area)
            x, y = (pygame.Vector2(event.pos) - rect.center) / (0.4 * rect.h)
            pilot.mouse = clamp(x, -1.0, 1.0), clamp(y, -1.0, 1.0)
        super().handle_event(event)

    def advance_time(self, dt_s: float) -> None:
        """Poll the controller, then rewind or simulate for a frame of `dt_s`.

        Open the result menu when the flight ends.
        """
        if self.flight.pilot:
            for action in sorted(self.flight.pilot.read_device(self.app.devices.current)):
                self.run_action(action)
        flight = self.flight
        if (
            self.is_waiting_for_input
            and flight.pilot
            and (flight.pilot.has_flight_input or not self.is_paused)
        ):
            self.is_waiting_for_input = self.is_paused = False
        if "rewind" in self.app.keys.pressed_actions or (
            flight.pilot and "rewind" in flight.pilot.active_switches
        ):
            self._rewind_duration_s += dt_s  # rewinding accelerates, to reach the start quickly
            back_s = (
                dt_s * REWIND_SPEED * max(self.speed, 1) * max(self._rewind_duration_s / 2, 1) ** 2
            )
            from_s = flight.sim.time_s if self.rewound_to_s is None else self.rewound_to_s
            self.rewound_to_s = max(from_s - back_s, 0.0)
        elif self.rewound_to_s is not None:
            flight.rewind_to(self.rewound_to_s)
            self.rewound_to_s, self._rewind_duration_s = None, 0.0
        elif not self.is_paused:
            flight.advance_time(dt_s, self.speed)
        if flight.get_recorded_bytes() > MAX_FLIGHT_BYTES:  # so that the store can prune it
            self._start_recording()
        self._poll_programs(dt_s)
        if flight.is_finished and not self._is_result_displayed and not self.app.is_headless:
            self._is_result_displayed = True
            self._update_frame_state(0.0)
            title, lines = summarize_flight(flight, self.app.load_best_results())
            self.app.save_settings()
            self._open_menu(title, lines, can_resume=False)
        self._is_result_displayed = flight.is_finished

    def build_frame_state(self) -> FrameState:
        """Return the live state, or a stored rewind point while rewinding or after a failure."""
        flight = self.flight
        plane, attempt = flight.plane, flight.attempt
        state, pose = dict(plane.state), flight.interpolate_pose()
        if self.rewound_to_s is not None or flight.failure:
            time_s = flight.sim.time_s if self.rewound_to_s is None else self.rewound_to_s
            rewind_point, pose = flight.find_rewind_point(time_s)
            plane, state, attempt = None, rewind_point.state, rewind_point.attempt
        elif plane.craft.vtols:  # in wing-borne flight, the surfaces have separate inputs
            for name in ROTATION_CONTROLS:
                row_index = get_control_index(plane.craft, list(CONTROLS).index(name))
                state[name] = get_effective_input(plane.craft, row_index)
        trace = flight.trace_buffer.get_trace(state["time_s"])
        actor = Actor(flight.model, pose, get_trail_m(trace)[:-1])
        extra_meshes = [course.build_goal_mesh(attempt)] if attempt else []
        return FrameState([actor], state, flight.rewind_points[0].state, trace, plane, extra_meshes)

    def get_warnings(self) -> list[str]:
        """Return the instrument warnings, and those for a failed program or a disarmed aircraft."""
        pilot, warnings = self.flight.pilot, super().get_warnings()
        if self.flight.computers and self.flight.computers.errors:
            warnings.append("PROGRAM FAILED")
        if pilot and not pilot.is_armed:
            warnings.append("DISARMED" if pilot.is_safety_on else "LOWER THE THROTTLE TO ARM")
        return warnings

    def draw_overlay(self, canvas: Canvas) -> None:
        """Draw the annunciator, the challenge's goal, the key hints and the status labels."""
        flight, area, keys = self.flight, self.area, self.app.keys
        if self.frame_state.plane:
            draw_annunciator(canvas, self.frame_state.plane, keys if flight.pilot else None)
        if flight.attempt:
            course.draw_goal(canvas, area, flight.attempt, keys)
            field_m = self.scene.landscape.field_altitude_m
            for box, camera in self.cameras:
                course.draw_marker(
                    canvas, box, camera, flight.attempt, self.frame_state.state, field_m
                )
        if hints := get_key_hints(self):
            hints = [
                ("/".join(map(keys.get_caption, names.split())), caption)
                for names, caption in hints
            ]
            draw_hints(
                canvas,
                hints,
                midbottom=(area.centerx, area.bottom - (100 if flight.attempt else 44)),
            )
        x = area.right - 12
        for label in get_status_labels(self):
            x = canvas.draw_chip(label, (x, area.bottom - 10), ACCENT, "bottomright").x - 6

    def _get_displays(self) -> Displays | None:
        return self.flight.computers.displays() if self.flight.computers else None

    def _poll_programs(self, dt_s: float) -> None:
        if (computers := self.flight.computers) and self.flight.watcher:
            if computers.errors and computers.errors != self._reported_errors:
                self.show_page("computer")
            self._reported_errors = computers.errors
            with self.app.report_input_errors():
                if self.flight.watcher.reload_if_saved(dt_s):
                    self._reported_errors = []
                    self.app.show_message("The program was saved, and starts again.")

    def _send_autopilot_command(self, name: str) -> None:
        self.require_free_flight("use the autopilot")
        if self.flight.pilot and not self.flight.is_finished:
            self.flight.pilot.send_autopilot_command(COMMANDS[name])
            self.is_paused &= not self.is_waiting_for_input

    def _open_menu(self, title: str, lines: list[str], can_resume: bool) -> None:
        choices = {
            "Fly on" if can_resume else "Look around": lambda: setattr(self, "is_paused", False)
        }
        choices |= {
            "Restart": self.restart_flight,
            "Save the flight": self.save_recording,
            "Replay": self.open_replay,
        }
        choices |= {"Hangar": self.handlers["hangar"], "Help and keys": self.handlers["help"]}
        choices["Calibrate a controller"] = self.handlers["calibrate"]
        choices["Workshop"] = lambda: self.app.navigator.open_workshop(self.flight.setup)
        choices["Quit"] = self.app.request_exit
        self.app.push(Menu(self.app, title, lines, choices))

    def _begin_flight(self) -> None:
        self._pause_if_airborne()
        self._start_recording()

    def _pause_if_airborne(self) -> None:
        """Pause until the first input, so that the pilot does not receive a falling aircraft."""
        flight = self.flight
        is_airborne = not flight.plane.state["on_ground"] and not flight.is_finished
        self.is_waiting_for_input = self.is_paused = (
            bool(flight.pilot) and is_airborne and not self.app.is_headless
        )

    def _start_recording(self) -> None:
        try:
            if self.app.store:
                self.flight.start_recording(self.app.store.allocate_recording_path(self.title))
        except InputError as error:
            self.app.show_message(f"This flight is not being recorded. {error}", is_error=True)

    def _step_one_tick(self) -> None:
        self.is_paused, self.is_waiting_for_input = True, False
        self.flight.step_one_tick()

    def _toggle_pilot_switch(self, name: str) -> None:
        if self.flight.pilot:
            self.flight.pilot.toggle_switch(name)

    def _toggle_mouse(self) -> None:
        if pilot := self.flight.pilot:
            pilot.mouse = None if pilot.mouse else (0.0, 0.0)
            pygame.mouse.set_pos(self.app.canvas.to_pixels(self.area).center)

    def _select_next_lever(self) -> None:
        if pilot := self.flight.pilot:
            offset, pilot.is_lever_selected = pilot.is_lever_selected, True
            pilot.levers = pilot.levers[offset:] + pilot.levers[:offset]
