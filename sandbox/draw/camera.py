"""A pinhole camera, and the views that track an aircraft."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pygame

from ...engine.ecs.fields import Floats
from ...engine.vectors import clamp, wrap_angle
from .model import Model, Pose

EYE_HEIGHT_M = 1.7


class Camera:
    """A perspective projection onto `rect`.

    The rows of `axes` are right, down and forward. `fov_deg` spans the shorter side of `rect`.
    """

    def __init__(
        self, rect: pygame.Rect, position_m: Floats, axes: Floats, fov_deg: float, near_m: float
    ) -> None:
        self.rect, self.position_m, self.axes, self.near_m = rect, position_m, axes, near_m
        self.focal_px = min(rect.size) / 2 / math.tan(math.radians(fov_deg) / 2)
        intrinsics = [[self.focal_px, 0, rect.w / 2], [0, self.focal_px, rect.h / 2], [0, 0, 1]]
        projection = np.array(intrinsics) @ axes
        self.to_screen = np.column_stack([projection, -projection @ position_m])


def make_camera_axes(heading_rad: float, dip_rad: float) -> Floats:
    """Return the axes of a camera with no roll. A positive `dip_rad` points it downward."""
    north, east = math.cos(heading_rad), math.sin(heading_rad)
    cos_dip, sin_dip = math.cos(dip_rad), math.sin(dip_rad)
    return np.array(
        [
            [-east, north, 0],
            [-north * sin_dip, -east * sin_dip, cos_dip],
            [north * cos_dip, east * cos_dip, sin_dip],
        ]
    )


@dataclass
class CameraTarget:
    """The aircraft that a camera tracks, and its surroundings."""

    model: Model
    pose: Pose
    get_ground_altitude_m: Callable[[float, float], float]  # takes north and east
    pilot_position_m: tuple[float, float]  # north and east

    @property
    def height_m(self) -> float:
        """The aircraft's height above the terrain."""
        north, east, down = self.pose.position_m
        return max(-down - self.get_ground_altitude_m(north, east), 0.0)


class CameraRig:
    """The zoom, orbit and heading of the cameras. The heading lags to make turns visible."""

    def __init__(self) -> None:
        self.zoom = 1.0
        self.orbit_rad = [0.0, 0.0]  # azimuth and elevation offsets from mouse drags
        self._heading_rad: float | None = None

    def track_heading(self, pose: Pose, dt_s: float) -> None:
        """Move the heading toward that of `pose`, with a first-order lag over `dt_s`."""
        (north, east, _), current_rad = pose.to_world[:, 0], self._heading_rad
        target_rad = math.atan2(east, north)
        horizontal = math.hypot(north, east)  # 0 when vertical, where the heading is undefined
        fraction = 1 - math.exp(-4 * horizontal * dt_s)
        self._heading_rad = (
            target_rad
            if current_rad is None
            else current_rad + wrap_angle(target_rad - current_rad) * fraction
        )

    def make_top_camera(self, rect: pygame.Rect, target: CameraTarget) -> Camera:
        """Return a camera that looks straight down at `target`, with north up."""
        return self._make_aimed_camera(
            rect, target, 0.0, math.pi / 2, 56, self._scale_with_height(target, 2.2)
        )

    def make_side_camera(self, rect: pygame.Rect, target: CameraTarget) -> Camera:
        """Return a camera on the right of `target`."""
        heading_rad = (self._heading_rad or 0.0) - math.pi / 2
        return self._make_aimed_camera(
            rect, target, heading_rad, 0.07, 26, self._scale_with_height(target, 1.45)
        )

    def make_chase_camera(self, rect: pygame.Rect, target: CameraTarget) -> Camera:
        """Return a camera behind `target`, rotated by `orbit_rad`."""
        heading_rad = (self._heading_rad or 0.0) + self.orbit_rad[0]
        dip_rad = 0.27 + self.orbit_rad[1]
        return self._make_aimed_camera(
            rect, target, heading_rad, dip_rad, 54, 1.7, pitch_offset_rad=0.075
        )

    def make_pilot_camera(self, rect: pygame.Rect, target: CameraTarget) -> Camera:
        """Return a camera at the pilot's position on the ground."""
        eye_m = np.array(
            [
                *target.pilot_position_m,
                -target.get_ground_altitude_m(*target.pilot_position_m) - EYE_HEIGHT_M,
            ]
        )
        north, east, down = target.pose.position_m - eye_m
        range_m = max(math.hypot(north, east, down), 0.1)
        # The field of view narrows with range, but includes the horizon where possible.
        elevation_rad = math.asin(-down / range_m)
        min_fov_rad = target.model.radius_m / range_m * (5 + min(range_m / 40, 7))
        fov_rad = clamp(
            clamp(1.5 * elevation_rad, min_fov_rad, 2.5 * min_fov_rad) / self.zoom, 0.08, 1.1
        )
        axes = make_camera_axes(
            math.atan2(east, north), clamp(elevation_rad / 2, 0.0, 0.3 * fov_rad) - elevation_rad
        )
        return Camera(rect, eye_m, axes, math.degrees(fov_rad), range_m / 200)

    def make_fpv_camera(self, rect: pygame.Rect, target: CameraTarget) -> Camera:
        """Return the on-board camera of `target`."""
        mount, pose = target.model.camera_mount, target.pose
        position_m = pose.position_m + pose.to_world @ (mount.position_m - pose.centre_m)
        position_m[2] = min(position_m[2], -target.get_ground_altitude_m(*position_m[:2]) - 0.02)
        axes = (pose.to_world @ mount.to_body).T[[1, 2, 0]]
        return Camera(rect, position_m, axes, mount.fov_deg, target.model.radius_m / 8)

    def _scale_with_height(self, target: CameraTarget, radii: float) -> float:
        """Return `radii`, increased by up to 55 % with height so that more ground is visible."""
        height_radii = target.height_m / target.model.radius_m
        return radii * (1 + 0.55 * height_radii / (height_radii + 10))

    def _make_aimed_camera(
        self,
        rect: pygame.Rect,
        target: CameraTarget,
        heading_rad: float,
        dip_rad: float,
        fov_deg: float,
        radii: float,
        pitch_offset_rad: float = 0.0,
    ) -> Camera:
        """Return a camera aimed `pitch_offset_rad` above `target`.

        Half of the view's height spans `radii` times the model's radius.
        """
        range_m = target.model.radius_m * radii / self.zoom / math.tan(math.radians(fov_deg) / 2)
        target_m = target.pose.position_m
        position_m = target_m - make_camera_axes(heading_rad, dip_rad)[2] * range_m
        max_down_m = -target.get_ground_altitude_m(*position_m[:2]) - range_m * 0.04
        if position_m[2] > max_down_m:  # keep the camera above the terrain
            position_m[2] = max_down_m
            north, east, down = target_m - position_m
            dip_rad = math.atan2(down, math.hypot(north, east))
        return Camera(
            rect,
            position_m,
            make_camera_axes(heading_rad, dip_rad - pitch_offset_rad),
            fov_deg,
            range_m / 50,
        )


CameraFactory = Callable[[CameraRig, pygame.Rect, CameraTarget], Camera]
# Each view is one or more captioned cameras, side by side.
_TOP = ("Top-down · north is up", CameraRig.make_top_camera)
_SIDE = ("Side", CameraRig.make_side_camera)
VIEWS: dict[str, list[tuple[str, CameraFactory]]] = {
    "split": [_TOP, _SIDE],
    "top": [_TOP],
    "side": [_SIDE],
    "chase": [("Chase", CameraRig.make_chase_camera)],
    "pilot": [("From the ground", CameraRig.make_pilot_camera)],
    "fpv": [("On board", CameraRig.make_fpv_camera)],
}
