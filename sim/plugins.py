"""Everything that a plugin imports. These names keep this path when their modules move."""

from ..components.body import FrameRow, LoadSource
from ..components.craft import Craft
from ..components.inputs import BRAKE, PITCH, ROLL, THROTTLE, YAW
from ..components.kinematics import compute_pressure, get_air_velocity, get_altitude, get_lever_arm
from ..components.kinematics import get_effective_input as get_input
from ..components.kinematics import get_time_s as get_time
from ..components.world import SEA_LEVEL_DENSITY_KGM3
from ..engine.ecs.fields import SAMPLED, Floats, RowOf
from ..engine.ecs.registry import Plugin, run_if
from ..engine.ecs.tables import Component, Table
from ..engine.jit.decorators import compiled, inline, system
from ..engine.vectors import Load, Mat3, Quat, Vec3, clamp, cross, dot, norm
from ..systems.force_record import add_force, add_load
from ..systems.stages import Stage
from .entity_sync import PartOf
from .plugin_loading import load_plugin, use_plugins

__all__ = [
    "BRAKE",
    "PITCH",
    "ROLL",
    "SAMPLED",
    "THROTTLE",
    "YAW",
    "Component",
    "Craft",
    "Floats",
    "FrameRow",
    "Load",
    "LoadSource",
    "Mat3",
    "PartOf",
    "Plugin",
    "Quat",
    "RowOf",
    "Stage",
    "Table",
    "Vec3",
    "add_force",
    "add_load",
    "clamp",
    "compiled",
    "cross",
    "dot",
    "get_air_density",
    "get_air_velocity",
    "get_altitude",
    "get_input",
    "get_lever_arm",
    "get_time",
    "inline",
    "load_plugin",
    "norm",
    "run_if",
    "system",
    "use_plugins",
]


@inline
def get_air_density(craft: Craft, arm_m: Vec3) -> float:
    """Return the density in kg/m³ at `arm_m` from the centre of mass."""
    return SEA_LEVEL_DENSITY_KGM3 * compute_pressure(craft.world, get_altitude(craft, arm_m))
