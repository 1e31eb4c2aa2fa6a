"""Ground contact points, and the contact solver's state."""

from enum import IntEnum

from ..engine.ecs.tables import Component
from ..engine.vectors import Mat3, Vec3
from .body import FrameRow


class Constraint(Component):
    """A velocity constraint on a contact point along one direction, in body axes."""

    direction: Vec3
    lever_m: Vec3  # arm × direction
    angular_velocity_per_ns: Vec3  # the response to a unit impulse
    effective_mass_kg: float  # at the point, along `direction`
    impulse_ns: float  # accumulated in this step


class ContactType(IntEnum):
    """The friction model of a contact point."""

    HULL = 0  # isotropic friction
    SKID = 1
    WHEEL = 2


class ContactCache(Component):
    """The result of the last broad phase, and the pose at which it ran."""

    candidate_count: int
    clearance_m: float  # the minimum height of the other points; zero invalidates the cache
    position_m: Vec3  # from the origin at the field's altitude
    to_world: Mat3
    is_on_flat_ground: bool


class ContactPoint(Component):
    """A point that can collide with the ground."""

    frame: FrameRow
    position_m: Vec3
    contact_type: int
    steer_rad: float  # at full yaw
    braked: bool
    friction: float = 1.0  # multiplies the ground's
    restitution: float
    crash_speed_mps: float  # an impact above this speed is a crash
    crash_tilt_cosine: float = -2.0  # so is any contact below this cosine of the tilt
    from_shape: bool  # a corner of the hull, recomputed when shapes change

    # The solver's working state.
    # The first `ContactCache.candidate_count` rows of this column index the candidate points.
    candidate_index: int
    touching: bool
    arm_m: Vec3
    target_mps: float
    side_friction: float
    forward_friction: float
    last_impulse_ns: Vec3  # the warm start of the next step
    normal: Constraint
    side: Constraint
    forward: Constraint
