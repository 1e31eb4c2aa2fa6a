"""Converts a stored estimator whose filter had no model errors among its states.

That filter drifted, and its covariance was too small. So the new one publishes the stored estimate
until its first window, and starts from it with the uncertainty of a newly entered weight. The
constants are those of this schema version, and do not follow the estimator's own.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...engine.ecs.fields import Floats
from ...engine.ecs.snapshot import STORED_DTYPE, Columns

_OLD_FIRST_BIAS, _OLD_FIRST_SURFACE, _ADDED_BEFORE_BIASES = 3, 7, 3
_ANGLE_SIGMA_RAD, _MODEL_SIGMA, _AIRSPEED_NOISE = math.radians(0.1), 0.03, 0.005
_BIAS_SIGMAS = (0.005, _ANGLE_SIGMA_RAD, 0.002, 0.002, _ANGLE_SIGMA_RAD)


def _decode_column(column: bytes) -> Floats:
    return np.frombuffer(column, STORED_DTYPE)


def _encode_column(values: ArrayLike) -> bytes:
    return np.asarray(values, STORED_DTYPE).tobytes()


def convert_estimator(root: Columns) -> None:
    """Convert the estimator and instruments of the stored craft `root`, which has one or none."""
    ((estimator_count, estimator),) = root["estimators"]
    if estimator_count:
        _convert_filter(estimator, balloon_count=root["balloons"][0][0])
        _convert_instruments(root["instruments"][0][1])


def _convert_filter(columns: Columns, balloon_count: int) -> None:
    old_state, old_covariance = (
        _decode_column(columns["state"][0]),
        _decode_column(columns["covariance"][0]),
    )
    (entered_kg,), (length_m,) = (
        _decode_column(columns["entered_kg"]),
        _decode_column(columns["length_m"]),
    )
    mass_kg, forward_m, down_m = old_state[:_OLD_FIRST_BIAS]
    columns["report"] = {
        "mass_kg": _encode_column(mass_kg),
        "mass_sigma_kg": _encode_column(math.sqrt(old_covariance[0])),
        "centre_m": _encode_column([forward_m, 0.0, down_m]),
        "cg_sigma_m": _encode_column(math.sqrt(old_covariance[len(old_state) + 1])),
        "model_mismatch": _encode_column(0.0),
    }
    prior_kg = mass_kg if mass_kg > 0.0 else entered_kg  # an airship's estimate went negative
    sigmas = [
        *(prior_kg * np.array([0.2, 0.3 * length_m, 0.1 * length_m, 0.2])),
        *(_MODEL_SIGMA, _MODEL_SIGMA, *_BIAS_SIGMAS),
        *[_ANGLE_SIGMA_RAD] * (len(old_state) - _OLD_FIRST_SURFACE),
    ]
    state = np.zeros(len(sigmas))
    state[[0, 3]] = prior_kg, entered_kg
    zero_vector, zero_jacobian = (
        _encode_column(np.zeros(3)),
        _encode_column(np.zeros(3 * len(state))),
    )
    readings = columns["readings"]
    readings.update(gravity_mps2=zero_vector, gas=[_encode_column(np.zeros(2 * balloon_count))])
    for half in ("even", "odd"):
        columns[half] = dict.fromkeys(("lift", "drag", "thrust", "baseline"), zero_vector)
        columns[half].update(readings=dict(readings), jacobian=[zero_jacobian])
    columns.update(
        state=[_encode_column(state)],
        covariance=[_encode_column(np.diag(np.square(sigmas)))],
        model_sigma=_encode_column(_MODEL_SIGMA),
        ticks=_encode_column(-1.0),
        jacobian=[zero_jacobian],
        cross_covariance=[zero_jacobian],
    )


def _convert_instruments(columns: Columns) -> None:
    biases = _decode_column(columns["biases"][0])
    roll_rad, pitch_rad, heading_rad = _decode_column(columns["attitude_bias_rad"])
    biases = [
        *np.zeros(_OLD_FIRST_BIAS + _ADDED_BEFORE_BIASES),
        *biases[_OLD_FIRST_BIAS:_OLD_FIRST_SURFACE],
        pitch_rad,
        *biases[_OLD_FIRST_SURFACE:],
    ]
    columns.update(
        biases=[_encode_column(biases)],
        attitude_bias_rad=_encode_column([roll_rad, 0.0, heading_rad]),
        sensor_scale=_encode_column(_decode_column(columns["noise"]["airspeed"]) / _AIRSPEED_NOISE),
    )
