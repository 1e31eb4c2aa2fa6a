"""Adds forces to their totals in `Loads` and, on request, to the breakdown by part.

Reads: `force_record.enabled`.
Writes: `loads` and, while enabled, `force_record` and each frame's `load`.

All vectors are in body axes. Arms and moments are relative to the centre of mass.
"""

from collections.abc import Callable
from typing import Any

from ..components.body import HULL_FRAME, Loads, LoadSource
from ..components.craft import Craft
from ..engine.ecs.registry import locate_row
from ..engine.ecs.tables import Component
from ..engine.jit.decorators import compiled, inline, specialize
from ..engine.vectors import NO_LOAD, Load, Vec3, make_load

# The columns of `ForceRecord.rows`. TABLE and ROW identify the part, as `locate_row` does.
SOURCE, ARM, FORCE, TABLE, ROW = 0, slice(1, 4), slice(4, 7), 7, 8
FRAME, MOMENT = 9, slice(10, 13)
ROW_WIDTH = 13
_ARM, _FORCE, _MOMENT = ARM.start, FORCE.start, MOMENT.start


@inline
def add_force(
    craft: Craft, source: LoadSource, part: Component, force_n: Vec3, arm_m: Vec3
) -> None:
    """Apply `force_n` at `arm_m`, on behalf of `part`, a row of one of `craft`'s tables."""
    add_load(craft, source, part, make_load(force_n, arm_m), arm_m)


@inline
def add_load(craft: Craft, source: LoadSource, part: Component, load: Load, arm_m: Vec3) -> None:
    """Like `add_force`, for a `load` whose moment about the centre of mass includes a couple."""
    _add_to_total(craft.loads, source, load)
    if craft.force_record.enabled:
        record_load(craft, source, part, load, arm_m)


@inline
def record_load(craft: Craft, source: LoadSource, part: Component, load: Load, arm_m: Vec3) -> None:
    """Add `load` to the enabled breakdown only, for a system that computes its total separately."""
    _write_row(craft, source, locate_row(craft, part), _get_frame_index(part), load, arm_m)


@inline
def is_recorded(craft: Craft, frame_index: int) -> bool:
    """Return whether anything reads the enabled breakdown for the parts on a frame."""
    return frame_index != HULL_FRAME or len(craft.force_record.rows) > 0


@compiled
def start_record(craft: Craft) -> None:
    """Clear the breakdown, and enable it."""
    craft.force_record.enabled, craft.force_record.row_count = True, 0
    for frame in craft.frames:
        frame.load = NO_LOAD


@inline
def _add_to_total(loads: Loads, source: LoadSource, load: Load) -> None:
    """`source` is a constant in each caller, so one branch remains after inlining."""
    if source == LoadSource.LIFT:
        loads.lift += load
    elif source == LoadSource.DRAG:
        loads.drag += load
    elif source == LoadSource.THRUST:
        loads.thrust += load
    elif source == LoadSource.BUOYANCY:
        loads.buoyancy += load
    elif source == LoadSource.WHEELS:
        loads.wheels += load
    else:
        raise ValueError("source=LoadSource.CONTACT is reserved for the contact solver; use WHEELS")


def _make_frame_getter(part_type: type[Component]) -> Callable[[Any], int]:
    field = part_type.fields.get("frame")
    if field and field.reference and field.reference.table == "frames":
        return lambda part: part.frame
    return lambda part: HULL_FRAME


@specialize(_make_frame_getter)
def _get_frame_index(part: Component) -> int:  # pyright: ignore[reportReturnType]
    """Return `part.frame`, or the hull's index if it has no such field."""


@compiled
def _write_row(
    craft: Craft,
    source: LoadSource,
    location: tuple[int, int],
    frame_index: int,
    load: Load,
    arm_m: Vec3,
) -> None:
    if load == NO_LOAD:
        return
    craft.frames[frame_index].load += load
    rows, start = craft.force_record.rows, craft.force_record.row_count * ROW_WIDTH
    craft.force_record.row_count += 1
    if start < len(rows):
        rows[start + SOURCE], rows[start + FRAME] = source.value, frame_index
        rows[start + TABLE], rows[start + ROW] = location
        for axis in range(3):
            rows[start + _ARM + axis] = arm_m[axis]
            rows[start + _FORCE + axis] = load.force_n[axis]
            rows[start + _MOMENT + axis] = load.moment_nm[axis]
