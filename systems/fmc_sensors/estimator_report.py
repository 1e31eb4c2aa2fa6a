"""Derives the published estimate from the filter's distribution.

Reads: the estimator's `state`, `covariance`, `entered_kg` and outlier count.
Writes: the estimator's `report`.

The filter's prior is wide: the model may be wrong by `model_sigma`, and the entered weight by much
more. Both are often accurate, so the Gaussian is conditioned on each while it passes a chi-squared
gate:

    x′ = x − w·P_xe·P_ee⁻¹·e        σ² = P_xx + (x′ − x)² + unobservable model error

x is the mass or its moment, e the estimated errors, P the covariance and w the gate's weight. Each
σ is thus the root mean square error of the published value x′ under the filter's unconditioned
distribution.
"""

import math

from ...components.estimator import Estimator, StateIndex
from ...engine.jit.decorators import compiled, inline
from ...engine.vectors import Z_AXIS, Mat3, Vec3, dot, inverse
from .estimator_filter import get_covariance

MODEL_GATE = 14.0  # chi-squared with two degrees of freedom: p = 0.001
ENTRY_GATE = 15.0  # with one: p = 0.0001, as a false rejection can move the estimate by 10 %
GOOD_ENTRY_SIGMA = 0.007  # of an entry that passes its gate, so that better measurements prevail
MODEL_TOLERANCE = 0.005  # a model error that is too small to flag, however well it is measured
OUTLIER_LIMIT = 2.5  # of `recent_outliers`: more than changes of load would explain
MIN_MASS_FRACTION = 0.1  # of the empty mass: keeps the estimate positive under any model
ERROR_ARM = 0.2  # the arm of an error in the model's forces, as a fraction of `length_m`
_MASS = StateIndex.MASS.value
_MOMENT = StateIndex.FORWARD_MOMENT.value
_ENTRY = StateIndex.ENTRY_MASS.value
_AIRFRAME, _LIFT = StateIndex.AIRFRAME_ERROR.value, StateIndex.LIFT_ERROR.value


@inline
def _get_gate_weight(chi_squared: float, gate: float) -> float:
    """Return a weight that falls smoothly from 1 to 0 as `chi_squared` passes `gate`."""
    return 1.0 / (1.0 + math.exp(min(2.0 * (chi_squared - gate), 100.0)))


@compiled
def _get_model_covariances(estimator: Estimator, state_index: int) -> Vec3:
    """Return the covariances of `state_index` with the two model errors, and a zero."""
    return Vec3(
        get_covariance(estimator, state_index, _AIRFRAME),
        get_covariance(estimator, state_index, _LIFT),
        0.0,
    )


@inline
def _invert_model_covariance(estimator: Estimator, added_variance: float) -> Mat3:
    airframe = _get_model_covariances(estimator, _AIRFRAME) + Vec3(added_variance, 0.0, 0.0)
    lift = _get_model_covariances(estimator, _LIFT) + Vec3(0.0, added_variance, 0.0)
    return inverse(Mat3(airframe, lift, Z_AXIS))


@compiled
def _compute_conditional_shift(estimator: Estimator, errors: Vec3) -> Vec3:
    """Return the change in (mass, forward moment, entry mass) if the true `errors` are zero.

    Also condition on the entered weight, unless it fails its gate.
    """
    precision = _invert_model_covariance(estimator, 0.0)
    with_entry = _get_model_covariances(estimator, _ENTRY)
    with_errors = Mat3(
        _get_model_covariances(estimator, _MASS),
        _get_model_covariances(estimator, _MOMENT),
        with_entry,
    )
    shift = with_errors @ (precision @ errors) * -1.0
    entry_covariances = Vec3(
        get_covariance(estimator, _MASS, _ENTRY),
        get_covariance(estimator, _MOMENT, _ENTRY),
        get_covariance(estimator, _ENTRY, _ENTRY),
    ) - with_errors @ (precision @ with_entry)
    entry_error_kg = estimator.entered_kg - (estimator.state[_ENTRY] + shift.z)
    weight = _get_gate_weight(entry_error_kg**2 / entry_covariances.z, ENTRY_GATE)
    variance = entry_covariances.z + (GOOD_ENTRY_SIGMA * estimator.entered_kg) ** 2
    return shift + entry_covariances * (weight * entry_error_kg / variance)


@compiled
def update_report(estimator: Estimator, empty_kg: float) -> None:
    """Write `estimator.report` from the state and covariance. `empty_kg` is the model's mass."""
    state, report = estimator.state, estimator.report
    errors = Vec3(state[_AIRFRAME], state[_LIFT], 0.0)
    chi_squared = dot(errors, _invert_model_covariance(estimator, MODEL_TOLERANCE**2) @ errors)
    report.model_mismatch = chi_squared > MODEL_GATE or estimator.recent_outliers > OUTLIER_LIMIT
    shift = _compute_conditional_shift(estimator, errors) * _get_gate_weight(
        chi_squared, MODEL_GATE
    )
    mass_kg = max(state[_MASS] + shift.x, MIN_MASS_FRACTION * empty_kg)
    forward_m = (state[_MOMENT] + shift.y) / mass_kg
    report.mass_kg = mass_kg
    report.centre_m = Vec3(forward_m, 0.0, state[StateIndex.DOWN_MOMENT] / mass_kg)

    # The error common to lift, drag and thrust is unobservable. It grows with the mean square of
    # their measured differences, since any one of the three may be the accurate one.
    common_variance = estimator.model_sigma**2 + dot(errors, errors) / 3.0
    mass_variance = get_covariance(estimator, _MASS, _MASS)
    report.mass_sigma_kg = math.sqrt(mass_variance + shift.x**2 + common_variance * mass_kg**2)
    moment_variance = (
        get_covariance(estimator, _MOMENT, _MOMENT)
        - 2.0 * forward_m * get_covariance(estimator, _MOMENT, _MASS)
        + forward_m**2 * mass_variance
        + (shift.y - forward_m * shift.x) ** 2
    )
    arm_m = ERROR_ARM * estimator.length_m  # an error in the moment is identical to one in the CG
    report.cg_sigma_m = math.sqrt(moment_variance / mass_kg**2 + common_variance * arm_m**2)
