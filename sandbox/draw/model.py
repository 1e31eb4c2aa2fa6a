"""An aircraft's render model: a mesh whose faces are attached to joints, and its pose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...components.craft import Craft
from ...engine.ecs.fields import Floats
from ...engine.vectors import Quat, quat_to_matrix
from .mesh import EMPTY_MESH, Mesh

JointReader = Callable[[Craft], float]


@dataclass(frozen=True)
class Joint:
    """A rotation about `axis`, or a translation along it if `is_prismatic`, by `read(craft)`."""

    read: JointReader
    pivot_m: ArrayLike = (0, 0, 0)
    axis: ArrayLike = (0, 0, 1)
    parent: int = 0
    is_prismatic: bool = False


@dataclass(frozen=True)
class CameraMount:
    """The on-board camera's position and rotation. It looks along column 0 of `to_body`."""

    position_m: Floats
    to_body: Floats = field(default_factory=lambda: np.eye(3))
    fov_deg: float = 70.0


@dataclass(frozen=True)
class Pose:
    """The state that a Model needs for one frame. `joints` has each joint's value."""

    position_m: Floats
    attitude: Floats
    centre_m: Floats
    joints: Floats
    motor_level: float

    @cached_property
    def to_world(self) -> Floats:
        """The rotation matrix from body to world axes."""
        return np.array(quat_to_matrix(Quat(*self.attitude.tolist())))

    def interpolate_to(self, other: Pose, fraction: float) -> Pose:
        """Return the pose at `fraction` of the interval from this pose to `other`."""
        if len(other.joints) != len(self.joints):
            return other
        aligned = other.attitude if self.attitude @ other.attitude >= 0 else -other.attitude
        attitude = self.attitude + (aligned - self.attitude) * fraction
        joint_changes = (other.joints - self.joints + np.pi) % (2 * np.pi) - np.pi
        return Pose(
            self.position_m + (other.position_m - self.position_m) * fraction,
            attitude / (np.linalg.norm(attitude) or 1),
            other.centre_m,
            self.joints + joint_changes * fraction,
            other.motor_level,
        )


ROOT_JOINT = Joint(lambda _: 0.0)


class Model:
    """A mesh and its joints, in body axes from the datum.

    Joint 0 is the root body, and parents precede their children. `blur_mesh` holds the translucent
    discs of spinning propellers.
    """

    def __init__(
        self,
        mesh: Mesh,
        joints: list[Joint],
        camera_mount: CameraMount | None = None,
        blur_mesh: Mesh = EMPTY_MESH,
    ) -> None:
        self.mesh, self.joints, self.blur_mesh = mesh, joints, blur_mesh
        corners = mesh.quads.reshape(-1, 3).astype(float) if len(mesh.quads) else np.eye(3)
        self.min_corner_m, self.max_corner_m = corners.min(axis=0), corners.max(axis=0)
        centre_m = (self.min_corner_m + self.max_corner_m) / 2
        self.radius_m = max(float(np.linalg.norm(corners - centre_m, axis=1).max()), 1e-3)
        self.camera_mount = camera_mount or CameraMount(
            np.array([self.max_corner_m[0], *centre_m[1:]])
        )
        self._pivots_m = np.array([joint.pivot_m for joint in joints], float)[..., None]
        self._axes = np.array([joint.axis for joint in joints], float)
        # The cross-product matrix of each axis.
        self._cross_matrices = np.cross(np.eye(3), self._axes[:, None])
        self._is_prismatic = np.array([joint.is_prismatic for joint in joints])

    def read_pose(self, craft: Craft) -> Pose:
        """Return the current pose of `craft`."""
        body, readings = craft.body, [joint.read(craft) for joint in self.joints]
        position_m, attitude, centre_m = map(
            np.array, (body.position_m, body.attitude, craft.mass.centre_m)
        )
        return Pose(position_m, attitude, centre_m, np.array(readings), craft.channels.motor_level)

    def compute_transforms(self, pose: Pose) -> Floats:
        """Return a 4 × 4 matrix for each joint, from mesh to world coordinates."""
        angles = np.where(self._is_prismatic, 0, pose.joints)[:, None, None]
        k = self._cross_matrices
        rotations = np.eye(3) + np.sin(angles) * k + (1 - np.cos(angles)) * (k @ k)
        transforms = np.zeros((len(rotations), 4, 4))
        transforms[:, :3, :3], transforms[:, 3, 3] = rotations, 1
        transforms[:, :3, 3:] = self._pivots_m - rotations @ self._pivots_m
        transforms[:, :3, 3] += self._axes * (pose.joints * self._is_prismatic)[:, None]
        transforms[0, :3, :3] = to_world = pose.to_world
        transforms[0, :3, 3] = pose.position_m - to_world @ pose.centre_m
        for index, joint in enumerate(self.joints[1:], 1):
            transforms[index] = transforms[joint.parent] @ transforms[index]
        return transforms
