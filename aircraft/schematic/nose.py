"""Infers the direction of a craft's nose, which a schematic does not store."""

from typing import Any

import numpy as np

from ...game.states import DIRECTIONS
from .probe import EPSILON, MAX_PROBED_SIGNALS, Probe

NOSES = ("north", "south", "east", "west")
_NORTH = np.array(DIRECTIONS["north"])


def find_nose(probe: Probe, signals: list[str], spans: Any) -> tuple[str, str]:
    """Return the direction of the nose and the reason for it.

    `spans` is the craft's size on each axis.
    """
    arms_m, normals = probe.find_fins()
    if len(arms_m):
        longitudinal_axis = (
            (0, 0, 1) if abs(normals[:, 0]).sum() > abs(normals[:, 2]).sum() else (1, 0, 0)
        )
        tail_arm_m = arms_m.mean(axis=0) * longitudinal_axis
        if abs(tail_arm_m).sum() > 1:
            return _find_nearest_nose(-tail_arm_m), "its fins are behind it"
    names = sorted(signals[:MAX_PROBED_SIGNALS], key=lambda name: name != "key_w")
    for name, level in (("", 0), *((name, level) for name in names for level in (15, 0))):
        thrust_n = probe.measure_effect({name: level} if name else {}, _NORTH).thrust_n * (1, 0, 1)
        if abs(thrust_n).sum() > EPSILON:
            return _find_nearest_nose(thrust_n), f"{name or 'its thrust'} drives it that way"
    return "east" if spans[0] > spans[2] else "north", "nothing shows which end is in front"


def _find_nearest_nose(direction: Any) -> str:
    return max(NOSES, key=lambda name: direction @ DIRECTIONS[name])
