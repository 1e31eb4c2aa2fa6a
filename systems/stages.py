"""The named stages of a step, and the function that runs the systems registered for each."""

from enum import Enum, auto

from ..components.craft import Craft
from ..engine.ecs.registry import stage
from ..engine.jit.decorators import compiled, system
from ..engine.vectors import NO_LOAD
from .aero.airflow import update_airflow


class Stage(Enum):
    """In the order of a step. `REFRESH` runs between steps."""

    COMMANDS = auto()
    TICK_START = auto()
    STEP_START = auto()
    ACTUATORS = auto()
    FORCES = auto()
    SUBSTEP_END = auto()
    TICK_END = auto()
    REFRESH = auto()


@stage(Stage.COMMANDS, inline=True)
def run_command_stage(craft: Craft) -> None:
    """Write the inputs, at the start of each tick of flight."""


@stage(Stage.TICK_START)
def begin_tick(craft: Craft, steady_state: bool) -> None:
    """Run the logic that this tick's physics depends on. `steady_state` skips every lag."""


@stage(Stage.STEP_START, inline=True)
def begin_step(craft: Craft, remaining_tick_fraction: float) -> None:
    """Move parts. `remaining_tick_fraction` is what is left of the tick after this step."""


@stage(Stage.ACTUATORS)
def update_actuators(craft: Craft, steady_state: bool) -> None:
    """Advance actuators by one substep, or to their final positions with `steady_state`."""


@stage(Stage.FORCES, inline=True)
def _add_forces(craft: Craft) -> None:
    """Report forces through `force_record.py`, and advance nothing."""


@stage(Stage.SUBSTEP_END, inline=True)
def end_substep(craft: Craft) -> None:
    """Integrate state that depends on the substep that has just been flown."""


@stage(Stage.TICK_END)
def end_tick(craft: Craft, model: Craft) -> None:
    """Run the logic that follows a tick's physics. `model` is the estimator's, or else `craft`."""


@stage(Stage.REFRESH, inline=True)
def recompute_derived_state(craft: Craft) -> None:
    """Recompute derived fields after Python has changed a component, and advance nothing."""


@compiled
def sum_forces(craft: Craft) -> None:
    """Overwrite every load but contact's, using `craft.flow` as it is."""
    loads = craft.loads
    loads.lift = loads.drag = loads.thrust = loads.wheels = loads.buoyancy = NO_LOAD
    _add_forces(craft)


@system
def compute_forces(craft: Craft, ahead_s: float) -> None:
    """Evaluate the flow, with the wind of `ahead_s` from now, and then every load."""
    update_airflow(craft, ahead_s)
    sum_forces(craft)
