"""Identifies an aeroplane's linear modes by the participation factors of their states."""

import math

import numpy as np

from ...sim.trim.linearization import (
    ALTITUDE,
    LATERAL_STATES,
    LONGITUDINAL_STATES,
    STATES,
    LinearModel,
    linearize_dynamics,
)
from ...sim.trim.trim_problem import Condition, TrimSolver
from .data import Mode

MODE_NAMES = ("phugoid", "short period", "Dutch roll", "spiral", "roll")
MIN_DIVERGENCE_PER_S = 0.02  # an unnamed root is only reported above this growth rate

Root = tuple[complex, dict[str, float]]  # an eigenvalue, and each state's participation factor


def find_modes(solver: TrimSolver, trim: Condition) -> list[Mode]:
    """Return the modes about `trim`, with fixed controls.

    The longitudinal states include altitude, since the game's steep pressure gradient affects the
    phugoid.
    """
    linear, roots_by_name = linearize_dynamics(solver, trim), {}
    oscillatory, aperiodic = _find_roots(linear, [*LONGITUDINAL_STATES, ALTITUDE])
    if (least_stable := max(aperiodic, key=lambda root: root[0].real))[
        0
    ].real > MIN_DIVERGENCE_PER_S:
        roots_by_name["pitch divergence"] = aperiodic.pop(aperiodic.index(least_stable))
    if oscillatory and (
        len(oscillatory) > 1 or oscillatory[0][1]["speed"] > oscillatory[0][1]["pitch_rate"]
    ):
        roots_by_name["phugoid"] = oscillatory.pop(0)
    roots_by_name["short period"] = _pop_dominant_root(oscillatory or aperiodic, "pitch_rate")
    if "phugoid" not in roots_by_name:
        roots_by_name["phugoid"] = _pop_dominant_root(aperiodic, "speed")
    oscillatory, aperiodic = _find_roots(linear, LATERAL_STATES)
    roots_by_name["Dutch roll"] = (
        _pop_dominant_root(oscillatory, "yaw_rate") if oscillatory else None
    )
    roots_by_name["spiral"] = oscillatory[0] if oscillatory else aperiodic.pop(0)
    roots_by_name["roll"] = _pop_dominant_root(aperiodic, "roll_rate") if aperiodic else None
    if aperiodic:  # with too little fin, the Dutch roll splits into two real roots
        roots_by_name["Dutch roll"] = max(aperiodic, key=lambda root: root[0].real)
    order = (*MODE_NAMES, "pitch divergence")
    return [_make_mode(name, root[0]) for name in order if (root := roots_by_name.get(name))]


def _find_roots(linear: LinearModel, states: list[int]) -> tuple[list[Root], list[Root]]:
    """Return the oscillatory and the aperiodic roots of `states`, each sorted by magnitude."""
    values, vectors = np.linalg.eig(linear.a[np.ix_(states, states)])
    participations = abs(vectors * np.linalg.pinv(vectors).T)
    names, roots = [STATES[state] for state in states], []
    for value, participation in zip(values.astype(complex), participations.T, strict=True):
        if value.imag >= 0:
            rate = complex(np.log(value or 1e-300)) / linear.step_s
            rate = rate if value.imag else complex(rate.real)
            roots.append((rate, dict(zip(names, participation.tolist(), strict=True))))
    roots.sort(key=lambda root: abs(root[0]))
    return [root for root in roots if root[0].imag], [root for root in roots if not root[0].imag]


def _pop_dominant_root(roots: list[Root], state: str) -> Root:
    return roots.pop(max(range(len(roots)), key=lambda index: roots[index][1][state]))


def _make_mode(name: str, root: complex) -> Mode:
    if not root.imag:
        return Mode(name, None, None, root.real)
    return Mode(name, math.tau / root.imag, -root.real / abs(root), root.real)
