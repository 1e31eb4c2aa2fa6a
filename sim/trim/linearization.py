"""Linearises an aircraft's dynamics about a trim, by finite differences of the integrator.

The modes therefore match the simulated ones, including the effect of the step size.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...components.autopilot import CONTROLS, MOTIONS
from ...components.craft import Craft
from ...components.kinematics import get_effective_input
from ...components.world import TICKS_PER_S
from ...engine.ecs.fields import Floats
from ...engine.ecs.snapshot import Checkpoint
from ...engine.vectors import (
    Z_AXIS,
    Vec3,
    from_euler,
    quat_from_axis_angle,
    quat_to_matrix,
    to_euler,
)
from ...systems.control.autopilot import get_control_index
from ...systems.schedule import Job
from .trim_problem import Condition, TrimSolver

# Velocities are along and across the heading, and up. All are in SI units and radians.
STATES = (*MOTIONS, "altitude")
LONGITUDINAL_STATES = [
    STATES.index(name) for name in ("speed", "climb", "pitch_rate", "pitch_angle")
]
LATERAL_STATES = [STATES.index(name) for name in ("side", "roll_rate", "yaw_rate", "bank")]
ALTITUDE = STATES.index("altitude")
_PERTURBATION = 1e-4


@dataclass(frozen=True)
class LinearModel:
    """Over one step, deviations from trim follow x ← a·x + b·u, with no actuator lag."""

    a: Floats
    b: Floats
    step_s: float

    def compute_tick_matrices(self) -> tuple[Floats, Floats]:
        """Return the matrices `a` and `b` for one tick, with constant inputs."""
        state_count, control_count = self.b.shape
        augmented = np.block(
            [[self.a, self.b], [np.zeros((control_count, state_count)), np.eye(control_count)]]
        )
        augmented = np.linalg.matrix_power(augmented, round(1 / (TICKS_PER_S * self.step_s)))
        return augmented[:state_count, :state_count], augmented[:state_count, state_count:]


def get_state_vector(craft: Craft) -> Floats:
    """Return the current value of each of STATES."""
    body = craft.body
    bank_rad, pitch_rad, heading_rad = to_euler(quat_to_matrix(body.attitude))
    forward, side, down = (
        quat_to_matrix(quat_from_axis_angle(Z_AXIS, -heading_rad)) @ body.velocity_mps
    )
    return np.array(
        [
            forward,
            side,
            -down,
            *body.angular_velocity_radps,
            bank_rad,
            pitch_rad,
            -body.position_m.z,
        ]
    )


def linearize_dynamics(solver: TrimSolver, condition: Condition) -> LinearModel:
    """Return the linear model about the trim `condition`. Call it in `hold_flight_condition`."""
    craft, body = solver.craft, solver.craft.body
    solver.apply_condition(condition)
    checkpoint, input_indices = (
        Checkpoint(craft),
        [get_control_index(craft, axis) for axis in range(len(CONTROLS))],
    )
    trim = np.array(
        [
            *get_state_vector(craft),
            *(get_effective_input(craft, input_index) for input_index in input_indices),
        ]
    )

    def simulate_step(values: Floats) -> Floats:
        forward, side, climb, p, q, r, bank_rad, pitch_rad, altitude_m, *controls = values.tolist()
        checkpoint.restore()
        craft.clock.trimming = True
        body.update(velocity_mps=Vec3(forward, side, -climb), angular_velocity_radps=Vec3(p, q, r))
        body.update(attitude=from_euler(bank_rad, pitch_rad, 0.0), asleep=False, rest_time_s=0.0)
        for input_index, value in zip(input_indices, controls, strict=True):
            craft.inputs[input_index].update(
                pilot_fraction=0.0, autopilot_offset=value, minimum=-math.inf, maximum=math.inf
            )
        for controller in craft.vtols:
            craft.motors[controller.left].level = craft.motors[controller.right].level = controls[0]
        solver.run_job(Job.STEADY_STATE, 0)
        body.position_m = Vec3(0.0, 0.0, -altitude_m)
        solver.run_job(Job.PROBE, 0)
        return get_state_vector(craft)

    perturbations = np.eye(len(trim)) * _PERTURBATION
    jacobian = np.transpose(
        [simulate_step(trim + d) - simulate_step(trim - d) for d in perturbations]
    ) / (2 * _PERTURBATION)
    checkpoint.restore()
    return LinearModel(
        jacobian[:, : len(STATES)],
        jacobian[:, len(STATES) :],
        craft.clock.dt_s * craft.clock.substeps,
    )
