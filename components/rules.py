"""The game's constants that systems read. `assets/game/constants.toml` explains each one."""

from ..engine.ecs.tables import Component


class PropellerRules(Component):
    """The constants of propellers."""

    thrust: float
    airflow: float
    spin_up: float
    idle_rpm: float


class BearingRules(Component):
    """The constants of bearings and torsion springs."""

    deg_per_tick_per_rpm: float
    max_rpm: float
    servo_deg_per_tick: float
    spring_lag_ticks: float
    swivel_damping_per_s: float


class WheelRules(Component):
    """The constants of wheel mounts."""

    damping: float
    spring: float
    travel_m: float
    reach_m: float
    drive_n_per_rpm: float
    rolling_drag: float
    brake_drag: float
    side_grip: float
    steer_deg_per_signal: float
    steer_share: float


class KineticRules(Component):
    """The limits of the stress network."""

    max_rpm: float
    flicker_per_change: float
    max_flicker: float


class BalloonRules(Component):
    """The constants of balloons."""

    lift_kg_per_m3: float
    steam_kg_per_m3: float
    fill_ticks: float
    near_gain: float
    near_share: float


class GameRules(Component):
    """The constants that apply to one craft."""

    propeller: PropellerRules
    bearing: BearingRules
    wheel: WheelRules
    kinetics: KineticRules
    balloon: BalloonRules
