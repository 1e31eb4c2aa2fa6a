"""The hangar's preview of an aircraft: its images and key figures."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pygame

from ..aircraft.definition import Definition
from ..engine.errors import InputError
from ..engine.vectors import norm
from ..lab.card.figures import get_default_height_m
from ..lab.card.power import make_full_throttle_condition
from ..lab.card.units import format_mass
from ..sim import Simulation
from ..sim.trim.envelope import limit_throttle
from ..sim.trim.flight_condition import hold_flight_condition
from ..worlds.world_file import WorldFile
from .draw.camera import Camera, CameraRig, CameraTarget, make_camera_axes
from .draw.canvas import Box, Canvas
from .draw.scene import Actor, MeshRenderer, Scene, build_model


class AircraftPreview:
    """A parked instance of `definition`, used only for display."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self._plane = Simulation().spawn(definition)
        self._model = build_model(self._plane)
        self._pose = self._model.read_pose(self._plane.craft)
        self._thumbnail = pygame.Surface((0, 0))
        self._scene: Scene | None = None

    @cached_property
    def figures(self) -> dict[str, str]:
        """The formatted key figures by label, computed at the check card's default height."""
        plane = self._plane
        length_m, span_m, _ = self._model.max_corner_m - self._model.min_corner_m
        state, world = plane.state, plane.simulation.world
        figures = {"Mass": format_mass(state["mass_kg"]), "Span": f"{span_m:.3g} m"}
        figures["Length"] = f"{length_m:.3g} m"
        altitude_m = world.ground.altitude_m + get_default_height_m(self.definition)
        with hold_flight_condition(plane, altitude_m, is_cruising=False) as solver:
            limit_throttle(solver)
            solver.apply_condition(make_full_throttle_condition(solver))
            weight_n = state["mass_kg"] * plane.craft.world.gravity_mps2.z
            if thrust_n := norm(plane.craft.loads.thrust.force_n):
                figures["Thrust / weight"] = f"{thrust_n / weight_n:.2f}"
        with suppress(InputError):  # some aircraft have no trim solution
            cruise_state = Simulation().spawn(self.definition, altitude_m=altitude_m).state
            speed_mps, sink_mps = cruise_state["airspeed_mps"], -cruise_state["climb_mps"]
            if speed_mps > 1:
                label = "Cruise" if thrust_n else "Glides at"
                figures[label if sink_mps < 0.9 * speed_mps else "Falls at"] = (
                    f"{speed_mps:.0f} m/s"
                )
            elif cruise_state["throttle"]:
                figures["Hover throttle"] = f"{cruise_state['throttle']:.0%}"
        if "fuel_kg" in state:
            figures["Fuel"] = f"{state['fuel_kg']:.3g} kg"
        elif batteries := self._plane.craft.batteries:
            figures["Battery"] = f"{batteries[0].cell_count}S {batteries[0].capacity_mah:g} mAh"
        elif sail_count := len(self._plane.craft.sails):
            figures["Sails"] = f"{sail_count:,}"
        return figures

    def draw_on_runway(self, canvas: Canvas, box: Box, world: WorldFile, rig: CameraRig) -> None:
        """Draw the aircraft in `box`, parked on the runway of `world`."""
        if not self._scene or self._scene.landscape.world is not world:
            self._scene = Scene(world)
        landscape, state = self._scene.landscape, self._plane.state
        pose = replace(
            self._pose, position_m=np.array([0, 0, -landscape.field_altitude_m - state["height_m"]])
        )
        camera = rig.make_chase_camera(
            canvas.to_pixels(box), CameraTarget(self._model, pose, landscape.get_altitude_m, (0, 0))
        )
        self._scene.draw_view(canvas, camera, [Actor(self._model, pose)])

    def get_thumbnail(self, size_px: tuple[int, int]) -> pygame.Surface:
        """Return an image of the aircraft against the sky, cached for the last `size_px`."""
        if self._thumbnail.size != size_px:
            canvas, model, axes = Canvas(size_px), self._model, make_camera_axes(3.9, 0.5)
            for y in range(size_px[1]):
                sky = pygame.Color("#4f7fb8").lerp("#a9c4de", y / size_px[1])
                canvas.surface.fill(sky, (0, y, size_px[0], 1))
            transforms = model.compute_transforms(self._pose)
            centre_m = (
                transforms[0] @ np.append((model.min_corner_m + model.max_corner_m) / 2, 1)
            )[:3]
            eye_m = centre_m - axes[2] * model.radius_m * 4
            camera = Camera(canvas.surface.get_rect(), eye_m, axes, 18, model.radius_m / 10)
            MeshRenderer(canvas, camera, np.array([0.5, 0.3, -0.81])).draw_mesh(
                model.mesh, transforms
            )
            self._thumbnail = canvas.surface
        return self._thumbnail
