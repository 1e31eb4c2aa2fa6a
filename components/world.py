"""The world that aircraft share. Its axes are north, east and down; altitude is minus down."""

from ..engine.ecs.fields import Floats
from ..engine.ecs.tables import Component, Table
from ..engine.vectors import Vec3

TICKS_PER_S = 20  # block logic runs at the game's rate in every world
SEA_LEVEL_DENSITY_KGM3 = 1.225


class AirLayer(Component):
    """Between two altitudes, the pressure fraction is a cubic in the height above `origin_m`."""

    bottom_m: float
    top_m: float
    origin_m: float
    constant: float
    linear: float
    square: float
    cube: float


class Terrain(Component):
    """A periodic height field, which fades to zero around the field and along the runway."""

    heights_m: Floats  # above the field; row by row from south to north, each from west to east
    row_count: int
    column_count: int
    spacing_m: float
    max_height_m: float  # zero if all the ground is flat
    max_slope: float  # an upper bound on the gradient
    flat_radius_m: float
    flat_half_width_m: float  # of the valley that runs north and south
    blend_m: float  # the width of the transition from flat ground to hills
    lift_height_m: float  # the height over which slope lift decays by 1/e


class Thermal(Component):
    """A vertical column of rising air."""

    north_m: float
    east_m: float
    radius_m: float  # of the rising core; air sinks gently around it
    rise_mps: float
    top_m: float  # above the field


class Ground(Component):
    """The field's altitude, and the ground's contact coefficients."""

    altitude_m: float  # of the field
    side_friction: float  # Coulomb, for hulls, skids and a wheel's sideways grip
    rolling_friction: float
    block_friction: float  # the game's `friction` of the ground block, for wheel mounts
    restitution: float


class Sleep(Component):
    """A body that stays below both speeds for `after_s` is frozen until it is disturbed."""

    speed_mps: float
    spin_radps: float
    after_s: float
    in_the_air: bool


class World(Component):
    """The environment and integration settings that all aircraft share."""

    gravity_mps2: Vec3
    universal_drag_per_s: float
    steps_per_tick: int
    midpoint: bool  # the explicit midpoint rule, or else the game's integrator
    air: Table[AirLayer]  # ascending, and covering every altitude
    viscosity_pas: float
    wind_mps: Vec3
    gust_mps: float
    thermals: Table[Thermal]
    terrain: Terrain
    ground: Ground
    sleep: Sleep
