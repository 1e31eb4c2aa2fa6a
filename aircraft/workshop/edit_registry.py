"""The workshop's edits by name, for `--set edit.NAME=VALUE` and `--set edit.NAME.ID=VALUE`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from ...engine.errors import InputError, make_unknown_name_error, prefix_errors
from ...fileio.schema import ANY_CASE, Quantity
from ...game.rules import inline_rules
from ..blocks.format import BlockCraft, Cell
from . import block_edits, rc_edits
from .catalog import find_product
from .discharge import import_voltage_curve
from .mirror import mirror_side
from .packs import with_labelled_pack
from .part_replacement import replace_part
from .polars import import_polars
from .rc_data import Data, get_item, is_rc, normalize_aircraft
from .thrust_stand import import_stand_log

Number = Annotated[Quantity, Field(allow_inf_nan=False, strict=True)]
Triple = tuple[Number, Number, Number]


class EditSpec(NamedTuple):
    """A named edit. `apply` takes the aircraft, the id if it has a `target`, and the value."""

    target: str  # what the id names; empty if there is none, and in brackets if it is optional
    value_type: Any
    example: str
    apply: Callable[..., Data]


def _move_forward(aircraft: Data, part_id: str, distance_m: float) -> Data:
    x, y, z = get_item(normalize_aircraft(aircraft), "parts", part_id)["positionM"]
    return rc_edits.move_part(aircraft, part_id, (x + distance_m, y, z))


def _import_polar_files(aircraft: Data, surface_id: str, files: Path | list[Path]) -> Data:
    return import_polars(aircraft, files if isinstance(files, list) else [files], surface_id)


def _wrap_block_edit(edit: Callable[..., Data]) -> Callable[[Data, Any], Data]:
    """Adapt the block `edit` to take its arguments as one value, and to reject RC aircraft."""

    def apply_edit(craft: Data, value: Any) -> Data:
        if is_rc(craft):
            raise InputError("this edit is for block craft, and this is an RC aircraft")
        arguments = value if isinstance(value, tuple) and isinstance(value[-1], tuple) else [value]
        return edit(BlockCraft.parse(inline_rules(craft, Path())).plain(), *arguments)

    return apply_edit


_ADD_BLOCK_EXAMPLE = '["create:white_sail[facing=up]", [7, 1, -1], [7, 1, 1]]'
EDITS = {
    "mass_kg": EditSpec(
        "[PART]",
        Number,
        "0.9",
        lambda a, part, kg: (
            rc_edits.set_part_mass(a, part, kg) if part else rc_edits.set_total_mass(a, kg)
        ),
    ),
    "cg_m": EditSpec("", Number, "0.05", rc_edits.with_cg),
    "span_m": EditSpec("", Number, "1.4", rc_edits.set_span),
    "thrust_n": EditSpec(
        "[MOTOR]", Number, "9", lambda a, motor, n: rc_edits.set_thrust(a, n, motor)
    ),
    "position_m": EditSpec("PART", Triple, "[0.1, 0, 0]", rc_edits.move_part),
    "forward_m": EditSpec("PART", Number, "0.02", _move_forward),
    "size_m": EditSpec("PART", Triple, "[0.1, 0.03, 0.02]", rc_edits.set_part_size),
    "orientation_deg": EditSpec("PART", Triple, "[0, 0, 90]", rc_edits.rotate_part),
    "replace": EditSpec(
        "PART", str, "lipo-3s-3300", lambda a, part, name: replace_part(a, part, find_product(name))
    ),
    "pack": EditSpec("", str, "3S 3300mAh 260g", with_labelled_pack),
    "remove": EditSpec("", str, "camera", rc_edits.remove_part),
    "stand_log": EditSpec(
        "[MOTOR]", Path, "log.csv", lambda a, motor, path: import_stand_log(a, path, motor)
    ),
    "voltage_curve": EditSpec("", Path, "pack.csv", import_voltage_curve),
    "polar": EditSpec(
        "[SURFACE]",
        Path | Annotated[list[Path], Field(min_length=1)],
        "wing.txt",
        _import_polar_files,
    ),
    "add_block": EditSpec(
        "",
        tuple[str, Cell] | tuple[str, Cell, Cell],
        _ADD_BLOCK_EXAMPLE,
        _wrap_block_edit(block_edits.add_blocks),
    ),
    "remove_block": EditSpec(
        "", Cell | tuple[Cell, Cell], "[6, 3, 0]", _wrap_block_edit(block_edits.remove_blocks)
    ),
    "turn_block": EditSpec("", Cell, "[6, 3, 0]", _wrap_block_edit(block_edits.rotate_block)),
    "carry": EditSpec(
        "",
        tuple[list[Cell], Cell],
        "[[[7, 1, -2]], [4, 1, -2]]",
        _wrap_block_edit(block_edits.set_carrier),
    ),
    "drive": EditSpec(
        "", tuple[Cell, Cell], "[[0, 0, 4], [0, 0, 1]]", _wrap_block_edit(block_edits.set_driver)
    ),
    "mirror": EditSpec(
        "", Annotated[Literal["left", "right"], ANY_CASE], "left", _wrap_block_edit(mirror_side)
    ),
}


def apply_named_edit(aircraft: Data, path: list[str], value: Any) -> Data:
    """Return `aircraft` after the edit `path[0]` with `value`. The rest of `path` is the id."""
    name, target = (path[0].lower() if path else ""), ".".join(path[1:])
    if name not in EDITS:
        raise make_unknown_name_error("edit", name, EDITS)
    edit = EDITS[name]
    usage = f"write it as edit.{name}{f'.{edit.target}' if edit.target else ''}={edit.example}"
    with prefix_errors(".".join(["edit", *path])[:80]):
        if bool(target) != bool(edit.target) and not edit.target.startswith("["):
            raise InputError(usage)
        try:
            parsed_value = TypeAdapter(edit.value_type).validate_python(value)
        except ValidationError as failure:
            is_bound = failure.errors()[0]["type"] in ("greater_than_equal", "less_than_equal")
            problem = "is out of range" if is_bound else "is not valid"
            raise InputError(f"{value!r:.60} {problem}; {usage}") from None
        return (
            edit.apply(aircraft, target, parsed_value)
            if edit.target
            else edit.apply(aircraft, parsed_value)
        )
