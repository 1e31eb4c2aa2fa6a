"""Runs the mass estimator once per tick, with the same force systems as flight.

Reads: the aircraft, only through `instruments.py`.
Writes: `estimators`, and the model of the empty aircraft. See `estimator_filter.py` for the
equations.
"""

from ...components.craft import Craft
from ...components.estimator import Estimator
from ...engine.jit.decorators import compiled, system
from ..dynamics.pose import update_pose
from ..stages import compute_forces
from .estimator import NOMINAL_TRIAL, is_due, set_model, store_model_loads, update_estimate
from .instruments import read_instruments


@compiled
def update_mass_estimate(estimator: Estimator, model: Craft, drag_per_s: float) -> None:
    """Evaluate this tick's trials on `model`, and update `estimator`.

    The true aircraft is deliberately not a parameter. `drag_per_s` is the world's universal drag.
    """
    if estimator.readings.airborne:
        for trial in range(NOMINAL_TRIAL, len(estimator.state)):
            if is_due(estimator, trial):
                set_model(estimator, model, trial)
                update_pose(model, False)
                compute_forces(model, 0.0)
                store_model_loads(estimator, model, trial)
    update_estimate(estimator, model, drag_per_s)


@system(inline=True)
def run_estimators(craft: Craft, model: Craft) -> None:
    """Update each estimator from this tick's readings. `model` is the empty aircraft."""
    for estimator in craft.estimators:
        read_instruments(craft, craft.instruments[0], estimator.readings)
        update_mass_estimate(estimator, model, craft.world.universal_drag_per_s)
