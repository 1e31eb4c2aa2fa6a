"""Converts CCPE's flight-recorder CSV to channels."""

from collections.abc import Callable, Iterator

import numpy as np
lazy from scipy.spatial.transform import Rotation

from ...components.world import TICKS_PER_S
from ...engine.ecs.fields import Floats
from ...engine.errors import make_unknown_name_error
from ...game.axes import GAME_FROM_WORLD, make_body_to_grid

SIGNATURE_KEYS = {"tick", "times", "x", "y", "z"}  # headings, in lower case and without punctuation
_IMPULSES = {"lift_n": "chainliftf", "drag_n": "chaindragf", "thrust_n": "chainpropf"}
_VECTORS = ("", "v", "q", "chaincomrel", "univf", *_IMPULSES.values())
COLUMNS = {"qw", "chainmasskg", *(stem + axis for stem in _VECTORS for axis in "xyz")}
NOSES = ("north", "east", "south", "west")
_DEFAULT_DRAG_PER_S, _DEFAULT_SUBSTEPS = 0.09, 2
_MIN_FLYING_SPEED_MPS = 10.0
_BLOCK_ROWS = 2**15


def iterate_channels(
    read_column: Callable[[str, int, int], Floats | None],
    row_count: int,
    nose: str | None,
    notes: list[str],
) -> Iterator[dict[str, Floats]]:
    """Yield the channels in consecutive blocks of rows.

    `read_column(key, start, stop)` returns those rows, or None if the file lacks the column.
    """

    def iterate_blocks() -> Iterator[dict[str, Floats]]:
        for start in range(0, row_count, _BLOCK_ROWS):
            stop = min(start + _BLOCK_ROWS, row_count)
            blank = np.full(stop - start, np.nan)
            yield {
                column_key: blank
                if (values := read_column(column_key, start, stop)) is None
                else values
                for column_key in COLUMNS
            }

    # The substep count and nose direction are inferred from rows sampled over the whole flight.
    stride = -(-row_count // _BLOCK_ROWS)
    parts = [
        {key: values[::stride].copy() for key, values in block.items()}
        for block in iterate_blocks()
    ]
    sample = {key: np.concatenate([part[key] for part in parts]) for key in COLUMNS}
    velocity_mps = _gather_vectors(sample, "v")
    momentum = sample["chainmasskg"] * np.linalg.norm(velocity_mps, axis=1)
    substeps = _infer_substeps(
        momentum, np.linalg.norm(_gather_vectors(sample, "univf"), axis=1), notes
    )
    rotations = _compute_rotations(_gather_vectors(sample, "q", "xyzw"))
    nose = _resolve_nose(nose, np.einsum("nji,nj->ni", rotations, velocity_mps), notes)
    return (_convert_block(block, substeps, nose) for block in iterate_blocks())


def _gather_vectors(block: dict[str, Floats], stem: str, axes: str = "xyz") -> Floats:
    return np.transpose([block[stem + axis] for axis in axes])


def _convert_block(block: dict[str, Floats], substeps: int, nose: str | None) -> dict[str, Floats]:
    rotations = _compute_rotations(_gather_vectors(block, "q", "xyzw"))
    to_game = np.array(GAME_FROM_WORLD)
    # The log follows the game's body. Channels follow the whole chain's centre of mass.
    offset_m = np.einsum("nij,nj->ni", rotations, _gather_vectors(block, "chaincomrel"))
    north_m, east_m, down_m = ((_gather_vectors(block, "") + np.nan_to_num(offset_m)) @ to_game).T
    velocity_mps = _gather_vectors(block, "v")
    north_mps, east_mps, down_mps = (velocity_mps @ to_game).T
    channels = {
        "north_m": north_m,
        "east_m": east_m,
        "altitude_m": -down_m,
        "airspeed_mps": np.linalg.norm(velocity_mps, axis=1),  # the game has no wind
        "ground_speed_mps": np.hypot(north_mps, east_mps),
        "climb_mps": -down_mps,
        "mass_kg": block["chainmasskg"],
    }
    for name, stem in _IMPULSES.items():
        impulse = np.linalg.norm(_gather_vectors(block, stem), axis=1)
        channels[name] = impulse * TICKS_PER_S * substeps
    if nose:
        attitude = to_game.T @ rotations @ np.array(make_body_to_grid(nose))
        channels["roll_deg"] = np.degrees(np.arctan2(attitude[:, 2, 1], attitude[:, 2, 2]))
        channels["pitch_deg"] = np.degrees(np.arcsin(np.clip(-attitude[:, 2, 0], -1, 1)))
        heading_deg = np.degrees(np.arctan2(attitude[:, 1, 0], attitude[:, 0, 0]))
        channels["heading_deg"] = heading_deg.round(9) % 360
    return channels


def _compute_rotations(quaternions: Floats) -> Floats:
    """Return matrices from the block grid to the game's world; NaN for invalid quaternions."""
    rotations = np.full((len(quaternions), 3, 3), np.nan)
    if (is_valid := abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.1).any():
        rotations[is_valid] = Rotation.from_quat(quaternions[is_valid]).as_matrix()
    return rotations


def _infer_substeps(momentum: Floats, drag_impulse: Floats, notes: list[str]) -> int:
    """Infer the substep count from universal drag, whose impulse is m·d·v·Δt/(1 + d·Δt)."""
    is_moving = (drag_impulse > 1e-3) & (momentum > 0)
    if is_moving.any():
        ratio = float(np.median(momentum[is_moving] / drag_impulse[is_moving]))
        substeps = _DEFAULT_DRAG_PER_S * (ratio - 1) / TICKS_PER_S
        if 0.5 < substeps < 10.5 and abs(substeps - round(substeps)) < 0.1:
            notes.append(f"its universal drag implies {round(substeps)} substeps; forces assume so")
            return round(substeps)
    notes.append(f"its forces assume the default {_DEFAULT_SUBSTEPS} substeps")
    return _DEFAULT_SUBSTEPS


def _resolve_nose(
    requested_nose: str | None, grid_velocity_mps: Floats, notes: list[str]
) -> str | None:
    if requested_nose:
        if (nose := requested_nose.strip().lower()) not in NOSES:
            raise make_unknown_name_error("nose", requested_nose, NOSES)
        return nose
    flying_velocity_mps = grid_velocity_mps[
        np.linalg.norm(grid_velocity_mps, axis=1) > _MIN_FLYING_SPEED_MPS
    ]
    for nose in NOSES if len(flying_velocity_mps) else ():
        if (
            np.median(
                flying_velocity_mps
                @ np.array(make_body_to_grid(nose))[:, 0]
                / np.linalg.norm(flying_velocity_mps, axis=1)
            )
            > 0.9
        ):
            notes.append(f"it flew as a craft built facing {nose}; if it was not, give --nose")
            return nose
    notes.append(
        "its attitude is left out; give --nose, the direction that the craft was built facing"
    )
    return None
