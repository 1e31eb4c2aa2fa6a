"""Trim for a tilting tricopter, whose controller converts stick inputs to motor commands."""

from ...components.inputs import PITCH, ROLL, THROTTLE, YAW
from ...components.kinematics import get_effective_input
from ...engine.vectors import clamp
from .solver import TrimError, solve_trim
from .trim_problem import ALL_AXES, RESIDUAL_TOLERANCE, Condition, TrimSolver

_MOTOR_VARIABLES = ("left", "right", "rear")


def trim_hover(solver: TrimSolver, speed_mps: float) -> Condition:
    """Return the hover-mode trim at `speed_mps`, or raise TrimError."""
    start = solver.make_condition(speed_mps=speed_mps, **dict.fromkeys(_MOTOR_VARIABLES, 0.7))
    condition, residual = solver.solve_condition(
        start, ["bank_rad", "pitch_rad", "lean", *_MOTOR_VARIABLES], ALL_AXES
    )
    if not residual < RESIDUAL_TOLERANCE:
        saturated_motors = " and ".join(name for name in _MOTOR_VARIABLES if condition[name] == 1)
        reason = (
            f"its {saturated_motors} thrust runs out"
            if saturated_motors
            else "its motors cannot balance it"
        )
        raise TrimError(solver, condition, f"{reason} in a hover")
    return condition


def trim_and_set_controls(
    solver: TrimSolver,
    speed_mps: float | None,
    is_cruising: bool | None,
    cruise_speed_mps: float | None,
) -> None:
    """Trim, and set the inputs and the controller's integrators to maintain that trim."""
    craft, controller = solver.craft, solver.craft.vtols[0]
    solver.is_cruising = (
        (speed_mps or 0.0) >= controller.transition_mps if is_cruising is None else is_cruising
    )
    sticks = {THROTTLE: 0.5, PITCH: 0.0, ROLL: 0.0, YAW: 0.0}
    if solver.is_cruising:
        condition = solve_trim(solver, speed_mps, None, cruise_speed_mps)
        profile = controller.profiles[
            int(get_effective_input(craft, controller.intermediate) > 0.5)
        ]
        pitch_offset_rad = condition["pitch_rad"] - controller.cruise_pitch_rad
        sticks |= {
            THROTTLE: condition["throttle"],
            PITCH: clamp(pitch_offset_rad / profile.pitch_rad, -1.0, 1.0),
        }
        controller.pitch_integral = clamp(
            condition["pitch"] - controller.cruise_pitch_trim, -0.5, 0.5
        )
        controller.roll_integral = clamp(condition["roll"], -0.5, 0.5)
    else:
        trim_hover(solver, speed_mps or 0.0)
    for input_index, value in sticks.items():
        craft.inputs[input_index].value = value
