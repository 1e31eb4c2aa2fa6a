"""Puts an aircraft in a flight condition, and solves for the one with no acceleration."""

import math
from dataclasses import dataclass

import numpy as np

from ...components.craft import Craft
from ...components.trim_problem import AXIS_COUNT, VARIABLE_COUNT, TrimProblem, TrimVariable
from ...engine.ecs.fields import Floats
from ...engine.vectors import Vec3
from ...systems.schedule import Job
from ..physics import Physics

MAX_SPEED_MPS = 1000.0
MAX_ANGLE_RAD = math.radians(30)
VARIABLE_LIMITS = {
    "speed_mps": (0.0, MAX_SPEED_MPS),
    **dict.fromkeys(("climb_mps", "side_mps"), (-MAX_SPEED_MPS, MAX_SPEED_MPS)),
    "turn_radps": (-10.0, 10.0),
    **dict.fromkeys(("pitch_rad", "bank_rad", "slip_rad"), (-MAX_ANGLE_RAD, MAX_ANGLE_RAD)),
    **dict.fromkeys(("pitch", "roll", "yaw", "lean"), (-1.0, 1.0)),
    **dict.fromkeys(("throttle", "left", "right", "rear"), (0.0, 1.0)),
}
FORWARD, SIDEWAYS, DOWN, ROLLING, PITCHING, YAWING = ALL_AXES = list(range(AXIS_COUNT))
LONGITUDINAL_AXES = [FORWARD, DOWN, PITCHING]
RESIDUAL_TOLERANCE = 1e-6  # of the norm of the accelerations, in SI units
_VARIABLE_NAMES = [variable.name.lower() for variable in TrimVariable]

Condition = dict[str, float]  # a value for each TrimVariable, by its name in lower case


@dataclass
class TrimSolver:
    """Evaluates and solves flight conditions of `craft` at `position_m` and `heading_rad`."""

    craft: Craft
    physics: Physics
    position_m: Vec3
    heading_rad: float
    climb_mps: float = 0.0
    is_cruising: bool = False  # for a VTOL

    def __post_init__(self) -> None:
        self.run_job = self.physics.run_job
        self._problem = self.physics.fleet.trim_problem
        if not len(self._problem.values):
            _allocate_arrays(self._problem)

    def make_condition(self, **values: float) -> Condition:
        """Return a condition with `values` and this solver's climb rate, and zero elsewhere."""
        return dict.fromkeys(_VARIABLE_NAMES, 0.0) | {"climb_mps": self.climb_mps} | values

    def apply_condition(self, condition: Condition) -> None:
        """Set the aircraft's state to `condition`, and evaluate its loads and channels."""
        self.solve_condition(condition, [], ALL_AXES)

    def compute_residuals(self, condition: Condition) -> Floats:
        """Return the accelerations in `condition`: linear in heading axes, angular in body axes."""
        self.apply_condition(condition)
        return self._problem.residuals.copy()

    def solve_condition(
        self, initial_condition: Condition, free_variables: list[str], axes: list[int]
    ) -> tuple[Condition, float]:
        """Vary `free_variables` within VARIABLE_LIMITS to zero the accelerations along `axes`.

        Apply the best condition, and return it with the norm of its residual accelerations.
        """
        problem = self._problem
        problem.position_m, problem.heading_rad = self.position_m, self.heading_rad
        problem.cruising, problem.free_count = self.is_cruising, len(free_variables)
        problem.values[:] = [initial_condition[name] for name in _VARIABLE_NAMES]
        problem.free_indices[: len(free_variables)] = [
            _VARIABLE_NAMES.index(name) for name in free_variables
        ]
        problem.weights[:] = [axis in axes for axis in ALL_AXES]
        self.run_job(Job.TRIM, 0)
        residuals = problem.residuals.tolist()
        return dict(zip(_VARIABLE_NAMES, problem.values.tolist(), strict=True)), math.hypot(
            *(residuals[axis] for axis in axes)
        )


def _allocate_arrays(problem: TrimProblem) -> None:
    problem.lower_bounds, problem.upper_bounds = np.array(
        [VARIABLE_LIMITS[name] for name in _VARIABLE_NAMES]
    ).T
    sizes = {
        "values": VARIABLE_COUNT,
        "free_indices": VARIABLE_COUNT,
        "previous_values": VARIABLE_COUNT,
        "jacobian": VARIABLE_COUNT * AXIS_COUNT,
    }
    sizes |= {
        "weights": AXIS_COUNT,
        "residuals": AXIS_COUNT,
        "previous_residuals": AXIS_COUNT,
        "equations": VARIABLE_COUNT * (VARIABLE_COUNT + 1),
    }
    problem.update(**{name: np.zeros(size) for name, size in sizes.items()})
