"""The forces on an aircraft and their points of application."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...components.body import Loads
from ...engine.ecs.fields import Floats
from ...sim import Aircraft

_SOURCE_LABELS = {"wheels": "Contact"}
MAX_ARROWS = 90  # per source; above this, neighbouring parts are merged


@dataclass(frozen=True)
class ForceDiagram:
    """Forces in body axes, with positions relative to the centre of mass.

    `arrows` maps each source to an (n, 6) array whose rows are a position and a force.
    """

    arrows: dict[str, Floats]
    totals_n: dict[str, Floats]
    net_n: Floats
    moment_nm: Floats
    lift_centre_m: Floats | None  # None where there is no lift, or it cancels
    lift_cancels: bool


def compute_force_diagram(plane: Aircraft, by_part: bool) -> ForceDiagram:
    """Return the forces on `plane`: one arrow per source, or one per part if `by_part`."""
    craft, rows = plane.craft, plane.part_forces()
    to_world, mass_kg = np.array(craft.flow.to_world), craft.mass.total_kg
    loads: dict[str, Floats] = {}
    parts: dict[str, Floats] = {}
    for index, source in enumerate(Loads.fields):
        if source == "buoyancy" and not (
            craft.balloons
            or craft.buoyant_clusters.get_column("lift_kg").any()
            or any(craft.loads.buoyancy.force_n)
        ):
            continue
        name = _SOURCE_LABELS.get(source, source.replace("_", " ").capitalize())
        loads[name] = loads.get(name, 0) + np.array(getattr(craft.loads, source))
        parts[name] = np.concatenate([parts.get(name, rows[:0, 1:]), rows[rows[:, 0] == index, 1:]])
    body_forces_n = {"Weight": np.array(craft.world.gravity_mps2) * mass_kg}
    if drag_per_s := craft.world.universal_drag_per_s:
        body_forces_n["Universal drag"] = np.array(craft.body.velocity_mps) * -mass_kg * drag_per_s
    totals_n = {name: load[0] for name, load in loads.items()}
    totals_n |= {name: force_n @ to_world for name, force_n in body_forces_n.items()}
    moment_nm = np.sum([load[1] for load in loads.values()], axis=0)
    angular_momentum_nms = np.array(craft.mass.inertia_kgm2) @ craft.body.angular_velocity_radps
    centres_m = {name: compute_force_centre(source_parts) for name, source_parts in parts.items()}
    arrows = {}
    for name, total_n in totals_n.items():
        if by_part and len(parts.get(name, ())):
            arrows[name] = _merge_nearby_forces(parts[name])
        else:
            centre_m = centres_m.get(name)
            arrows[name] = np.append(np.zeros(3) if centre_m is None else centre_m, total_n)[None]
    has_lift = abs(parts["Lift"][:, 3:]).sum() > 1e-3 * np.linalg.norm(totals_n["Weight"])
    return ForceDiagram(
        arrows,
        totals_n,
        np.sum(list(totals_n.values()), axis=0),
        moment_nm - drag_per_s * angular_momentum_nms,
        centres_m["Lift"] if has_lift else None,
        bool(has_lift) and centres_m["Lift"] is None,
    )


def compute_force_centre(parts: Floats) -> Floats | None:
    """Return the mean position of `parts`, weighted by each force's fraction of the total.

    Return None if the forces cancel.
    """
    total_n = parts[:, 3:].sum(axis=0)
    if math.hypot(*total_n) <= 0.05 * np.linalg.norm(parts[:, 3:], axis=1).sum():
        return None
    return parts[:, 3:] @ total_n @ parts[:, :3] / (total_n @ total_n)


def _merge_nearby_forces(parts: Floats) -> Floats:
    """Return `parts`, merged on a 9 × 9 × 9 grid if there are more than MAX_ARROWS."""
    if len(parts) <= MAX_ARROWS:
        return parts
    positions_m = parts[:, :3] - parts[:, :3].min(axis=0)
    cells: Any = (positions_m * (8.99 / (positions_m.max() or 1))).astype(int) @ [81, 9, 1]
    counts = np.bincount(cells)
    sums: Any = np.column_stack([np.bincount(cells, column) for column in parts.T])[counts > 0]
    sums[:, :3] /= counts[counts > 0, None]
    return sums
