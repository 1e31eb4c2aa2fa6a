"""The base of the flight and replay screens: views, panels, instruments and time controls."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import pygame

from ...engine.vectors import clamp
from ...sim import Aircraft
from ..draw import forces, instruments
from ..draw.camera import VIEWS, Camera, CameraRig, CameraTarget
from ..draw.canvas import ACCENT, DANGER, PANEL, TEXT, Box, Canvas
from ..draw.course import build_cargo_meshes
from ..draw.mesh import Mesh
from ..draw.scene import Actor, Scene
from ..session.force_diagram import ForceDiagram, compute_force_diagram
from ..session.trace import Trace
from ..sound import SILENCE, SoundLevels
from ..ui.screen import Screen
from .calibration import CalibrationDialog
from .help import HelpDialog
from .panels import PANELS, Panel, draw_dock

if TYPE_CHECKING:
    from ..app import App

DOCK_INTERVAL_S = 0.06  # values that update faster are unreadable
MAX_DOCK_CPU_FRACTION = 0.2
MIN_SPEED, MAX_SPEED = 1 / 8, 64
_NEXT_DIAGRAM_MODE: dict[str, Any] = {"off": "grouped", "grouped": "parts", "parts": "off"}


@dataclass
class FrameState:
    """The data that one frame draws. The camera follows the first actor."""

    actors: list[Actor]
    state: Mapping[str, Any]
    initial_state: Mapping[str, Any]
    trace: Trace
    plane: Aircraft | None  # None if its forces are not those of this frame
    extra_meshes: list[Mesh] = field(default_factory=list)


class Viewer(Screen):
    """Draws a scene through the selected view, with the dock and the instruments."""

    frame_state: FrameState

    def __init__(self, app: App, scene: Scene, title: str) -> None:
        super().__init__(app)
        self.scene, self.title, self.camera_rig = scene, title, CameraRig()
        self.view = app.settings.view if app.settings.view in VIEWS else "split"
        self.is_paused, self.speed = False, 1.0
        self.diagram: ForceDiagram | None = None
        self.scale_n = 0.0
        self.panels = {name: panel_class(self) for name, panel_class in PANELS.items()}
        self.pages: dict[str, Panel] = {}
        self.page: Panel | None = None  # an open page hides the panels
        self._cached_dock, self._dock_age_s = pygame.Surface((0, 0)), math.inf
        self.area = Box()  # the bounds of the views
        self.cameras: list[tuple[Box, Camera]] = []
        self.handlers |= {f"view_{name}": partial(self.set_view, name) for name in VIEWS}
        self.handlers |= {name: partial(self.toggle_panel, name) for name in PANELS}
        self.handlers |= {
            "view": lambda: self.set_view([*VIEWS, *VIEWS][list(VIEWS).index(self.view) + 1]),
            "zoom_in": lambda: self._adjust_zoom(1),
            "zoom_out": lambda: self._adjust_zoom(-1),
            "forces": self._cycle_diagram_mode,
            "pause": lambda: setattr(self, "is_paused", not self.is_paused),
            "slower": lambda: setattr(self, "speed", max(self.speed / 2, MIN_SPEED)),
            "faster": lambda: setattr(self, "speed", min(self.speed * 2, MAX_SPEED)),
            "sound": lambda: setattr(app.settings, "sound", not app.settings.sound),
            "help": lambda: app.push(HelpDialog(app)),
            "calibrate": lambda: app.push(CalibrationDialog(app)),
            "hangar": self._open_hangar,
        }

    def build_frame_state(self) -> FrameState:
        """Return the state to draw in this frame."""
        raise NotImplementedError

    def advance_time(self, dt_s: float) -> None:
        """Advance the flight or the playback for a frame of `dt_s` of real time."""
        raise NotImplementedError

    def seek_to(self, time_s: float) -> None:
        """Advance to the flight time `time_s`."""
        raise NotImplementedError

    def draw_overlay(self, canvas: Canvas) -> None:
        """Draw the subclass's additions over `area`."""

    def get_toolbar_hints(self) -> Sequence[tuple[str, str]]:
        """Return the (action, caption) pairs to display at the top right."""
        return ("hangar", "Hangar"), ("view", "View"), ("forces", "Forces"), ("help", "Help")

    def get_warnings(self) -> list[str]:
        """Return the warning texts to display over the views."""
        return instruments.list_warnings(self.frame_state.state)

    def set_view(self, name: str) -> None:
        """Select the view `name` from VIEWS, and reset the camera's orbit."""
        self.view = self.app.settings.view = name
        self.camera_rig.orbit_rad = [0.0, 0.0]

    def toggle_panel(self, name: str) -> None:
        """Show or hide the panel `name`, and close any open page."""
        enabled_names = self.app.settings.panels
        if not self.page or name not in enabled_names:
            (enabled_names.remove if name in enabled_names else enabled_names.append)(name)
        self.show_page(None)

    def add_page(self, name: str, page: Panel) -> None:
        """Register `page`, which the action called `name` opens and closes."""
        self.pages[name] = page
        self.handlers[name] = lambda: self.show_page(None if self.page is page else name)

    def show_page(self, name: str | None) -> None:
        """Open the page `name`, or close the open page if `name` is None."""
        if self.page:
            self.page.on_blur()
        self.page, self._dock_age_s = self.pages[name] if name else None, math.inf
        if self.page:
            self.page.on_open()

    def on_covered(self) -> None:
        """Take the keyboard focus from the open page."""
        if self.page:
            self.page.on_blur()

    def should_capture_key(self, event: pygame.Event) -> bool:
        """Return whether the open page captures the key of `event`."""
        return bool(self.page and self.page.should_capture_key(event))

    def get_visible_panels(self) -> list[Panel]:
        """Return the open page, or else the panels that the settings enable."""
        if self.page:
            return [self.page]
        settings = self.app.settings
        names = {*settings.panels, *["forces"] * (settings.forces != "off")}
        return [panel for name, panel in self.panels.items() if name in names]

    def update_layout(self) -> None:
        """Invalidate the cached dock, and rebuild the frame state."""
        self._dock_age_s = math.inf
        self._update_frame_state(0.0)

    def handle_event(self, event: pygame.Event) -> None:
        """Offer `event` to the visible panels, then to the camera and the key handlers."""
        if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
            self._dock_age_s = math.inf
        if any(panel.handle_event(event) for panel in self.get_visible_panels()):
            return
        if event.type == pygame.MOUSEWHEEL:
            self._adjust_zoom(event.y)
        elif event.type == pygame.MOUSEMOTION and event.buttons[2]:
            orbit_rad = self.camera_rig.orbit_rad
            orbit_rad[0] += event.rel[0] / 200
            orbit_rad[1] = clamp(orbit_rad[1] + event.rel[1] / 200, -1.2, 1.3)
        super().handle_event(event)

    def update_state(self, dt_s: float) -> None:
        """Advance time by `dt_s`, then update the frame state and the visible panels."""
        self._dock_age_s += dt_s
        self.advance_time(dt_s)
        self._update_frame_state(dt_s)
        for panel in self.get_visible_panels():
            panel.update_state(dt_s)

    def get_sound_parameters(self) -> SoundLevels:
        """Return the motor and wind sound for the current thrust and airspeed."""
        if self.is_paused or not self.frame_state.plane or self.app.is_headless:
            return SILENCE
        state, size_m = self.frame_state.state, self.frame_state.actors[0].model.radius_m
        intensity = min(math.sqrt(state["thrust_n"] / (state["mass_kg"] * 10)), 1.5)
        frequency_hz = (0.35 + intensity) * 150 / size_m**0.45
        wind_volume = state["airspeed_mps"] / (state["airspeed_mps"] + 40)
        return SoundLevels(frequency_hz, min(intensity * 1.5, 1), wind_volume)

    def draw_frame(self, canvas: Canvas) -> None:
        """Draw the views, the dock, the instruments, the warnings and the overlay."""
        frame_state, panels = self.frame_state, self.get_visible_panels()
        instruments_box = Box(
            0, canvas.area.h - instruments.HEIGHT, canvas.area.w, instruments.HEIGHT
        )
        self.area = Box(
            0, 0, instruments_box.w - max((p.width for p in panels), default=0), instruments_box.y
        )
        self._draw_views(canvas)
        if panels:
            self._draw_dock(
                canvas,
                Box(self.area.right, 0, instruments_box.w - self.area.w, instruments_box.y),
                panels,
            )
        gravity_mps2 = math.hypot(*self.scene.landscape.world.gravity_mps2)
        instruments.draw_instruments(
            canvas, instruments_box, frame_state.state, frame_state.initial_state, gravity_mps2
        )
        self._draw_title_bar(canvas)
        for row, warning in enumerate(self.get_warnings()):
            canvas.draw_chip(warning, (self.area.centerx, 140 + 32 * row), TEXT, "midtop", DANGER)
        self.draw_overlay(canvas)

    def _update_frame_state(self, dt_s: float) -> None:
        self.frame_state = frame_state = self.build_frame_state()
        if frame_state.plane:
            frame_state.extra_meshes += build_cargo_meshes(
                frame_state.plane.craft, self.scene.landscape.field_altitude_m
            )
        self.camera_rig.track_heading(frame_state.actors[0].pose, dt_s * max(self.speed, 1))
        mode, self.diagram = self.app.settings.forces, None
        if mode != "off" and frame_state.plane:
            self.diagram = compute_force_diagram(frame_state.plane, mode == "parts")
            target_scale_n = forces.compute_force_scale(self.diagram)
            self.scale_n += (target_scale_n - self.scale_n) * (
                min(dt_s * 2, 1) if self.scale_n else 1
            )

    def _draw_views(self, canvas: Canvas) -> None:
        frame_state, area, camera_factories = self.frame_state, self.area, VIEWS[self.view]
        primary_actor, landscape = frame_state.actors[0], self.scene.landscape
        subject = CameraTarget(
            primary_actor.model,
            primary_actor.pose,
            landscape.get_altitude_m,
            self.scene.scenery.pilot_position_m,
        )
        self.cameras = []
        for index, (caption, make_camera) in enumerate(camera_factories):
            left, right = (area.w * edge // len(camera_factories) for edge in (index, index + 1))
            box = Box(left, 0, right - left, area.h)
            camera = make_camera(self.camera_rig, canvas.to_pixels(box), subject)
            self.cameras.append((box, camera))
            self.scene.draw_view(
                canvas,
                camera,
                frame_state.actors,
                frame_state.extra_meshes,
                frame_state.state["time_s"],
            )
            if self.diagram and self.view != "fpv":
                by_part = self.app.settings.forces == "parts"
                forces.draw_arrows(
                    canvas, box, camera, primary_actor.pose, self.diagram, self.scale_n, by_part
                )
            canvas.draw_chip(caption, (box.x + 12, box.bottom - 10), anchor="bottomleft")
            if index:
                canvas.fill_rect(Box(left - 1, 0, 2, area.h), PANEL)

    def _draw_dock(self, canvas: Canvas, dock: Box, panels: Sequence[Panel]) -> None:
        rect = canvas.to_pixels(dock)
        if self._dock_age_s < DOCK_INTERVAL_S and self._cached_dock.size == rect.size:
            canvas.surface.blit(self._cached_dock, rect)
        else:
            start_s = time.thread_time()
            draw_dock(canvas, dock, panels)
            self._cached_dock = canvas.surface.subsurface(rect).copy()
            # Redraw less often if drawing is slow, which a Lua program can cause.
            self._dock_age_s = min(
                DOCK_INTERVAL_S - (time.thread_time() - start_s) / MAX_DOCK_CPU_FRACTION, 0.0
            )

    def _draw_title_bar(self, canvas: Canvas) -> None:
        minutes, seconds = divmod(self.frame_state.state["time_s"], 60)
        title = canvas.truncate_text(self.title, 300, 13, "bold")
        x = canvas.draw_chip(title, (12, 12)).right + 6
        x = (
            canvas.draw_chip(f"{minutes:.0f}:{math.floor(seconds * 10) / 10:04.1f}", (x, 12)).right
            + 6
        )
        speed_text = f"{self.speed:g}×" if self.speed >= 1 else f"1/{1 / self.speed:g}×"
        for label in ["Paused"] * self.is_paused + [speed_text] * (self.speed != 1):
            x = canvas.draw_chip(label, (x, 12), PANEL, background=ACCENT).right + 6
        hints = [
            (self.app.keys.get_caption(action), caption)
            for action, caption in self.get_toolbar_hints()
        ]
        hints = hints if self.area.right - x > 420 else hints[-1:]
        draw_hints(canvas, [*hints, ("Esc", "Menu")], topright=(self.area.right - 12, 10))

    def _adjust_zoom(self, step_count: float) -> None:
        self.camera_rig.zoom = clamp(self.camera_rig.zoom * 1.2**step_count, 0.02, 4.0)

    def _cycle_diagram_mode(self) -> None:
        self.app.settings.forces = _NEXT_DIAGRAM_MODE[self.app.settings.forces]

    def _open_hangar(self) -> None:
        self.app.push(self.app.navigator.create_hangar())


def draw_hints(canvas: Canvas, hints: Sequence[tuple[str, str]], **anchor: Any) -> None:
    """Draw a row of (key, caption) `hints`, positioned by a Rect keyword such as `topright`."""
    widths = [
        canvas.measure_keycap(key) + canvas.measure_text(caption, 13).w + 18
        for key, caption in hints
    ]
    box = Box(0, 0, sum(widths) + 6, 30).move_to(**anchor)
    canvas.draw_rounded_rect(box)
    for index, (key, caption) in enumerate(hints):
        canvas.draw_key_hint(key, caption, (box.x + 7 + sum(widths[:index]), box.centery), TEXT)
