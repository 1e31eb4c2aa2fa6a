"""A lossless transform that makes a block of float64 samples compressible.

1. A column whose bits never change is stored once.
2. A column that is proportional to a later column, or to the norm of two or three adjacent ones,
   is replaced by its difference from that prediction. Many channels are such functions of fields.
3. Each column is differenced over time, as 64-bit integers, which zeroes a smooth signal's high
   bytes.
4. Bytes of equal significance are stored together, so that zstd finds the zeros.

Predictions use only operations that IEEE 754 defines exactly, so every machine decodes the same
bits. They are found from the data, so a block does not depend on the physics that produced it.
"""

import msgpack
import numpy as np
from numpy.typing import NDArray

from ...engine.ecs.fields import Floats

MAX_VALUE_COUNT = 2**25  # of a block, so that a few stored bytes cannot allocate unbounded memory
_DIFFERENCE_ORDER = 3
_MIN_PREDICTED_ROWS = 8  # in a shorter block, a prediction takes more bytes than it saves
_MIN_RELATIVE_CHANGE = 1e-9  # a smaller change is mostly rounding, and identifies no source
_BYTE_BIAS = 0x0080_8080_8080_8080  # gives small integers of either sign the same high bytes

# The index of the predicted column, of its first source column, the source count, and the scale.
_Prediction = tuple[int, int, int, float]


def encode_samples(rows: Floats) -> bytes:
    """Return `rows`, a contiguous array with one row for each sample, in the stored form."""
    bits = rows.view("<i8")
    is_varying = (bits != bits[0]).any(axis=0)
    columns = np.ascontiguousarray(rows.T[is_varying])
    residuals = columns.view("<i8")
    with np.errstate(all="ignore"):
        predictions = _find_predictions(rows, is_varying)
        sources = _list_columns(rows[0], is_varying, columns)
        for prediction in predictions:  # in ascending order, so their sources are still intact
            sources[prediction[0]].view("<i8")[:] -= _predict_bits(sources, prediction)
    residuals = residuals.ravel()
    scratch = np.empty_like(residuals)
    for _ in range(_DIFFERENCE_ORDER):
        scratch[:1] = residuals[:1]
        np.subtract(residuals[1:], residuals[:-1], out=scratch[1:])
        residuals, scratch = scratch, residuals
    residuals += _BYTE_BIAS
    planes = residuals.view(np.uint8).reshape(-1, 8).T.tobytes()
    constants = rows[0, ~is_varying].tobytes()
    return msgpack.Packer().pack([len(rows), is_varying.tobytes(), constants, predictions, planes])


def decode_samples(encoded: bytes) -> Floats:
    """Invert `encode_samples`. Raise one of `DECODE_ERRORS` if `encoded` is malformed."""
    row_count, mask, constants, predictions, planes = msgpack.unpackb(encoded)
    if not 0 < row_count * len(mask) <= MAX_VALUE_COUNT:
        raise ValueError(f"a block has {row_count} rows of {len(mask)} values")
    is_varying = np.frombuffer(mask, np.uint8) != 0
    residuals = np.empty(np.count_nonzero(is_varying) * row_count, "<i8")
    for index, plane in enumerate(np.frombuffer(planes, np.uint8).reshape(8, len(residuals))):
        residuals.view(np.uint8)[index::8] = plane
    residuals -= _BYTE_BIAS
    for _ in range(_DIFFERENCE_ORDER):
        np.cumsum(residuals, out=residuals)
    columns = np.empty((len(mask), row_count), "<f8")
    columns[is_varying] = residuals.view("<f8").reshape(-1, row_count)
    columns[~is_varying] = np.frombuffer(constants, "<f8")[:, None]
    sources = list(columns)
    with np.errstate(all="ignore"):
        for prediction in reversed(predictions):
            sources[prediction[0]].view("<i8")[:] += _predict_bits(sources, prediction)
    return columns.T


def _list_columns(first_row: Floats, is_varying: NDArray[np.bool], columns: Floats) -> list[Floats]:
    """Return every column: a view of `columns` if it varies, or else its single value."""
    varying, constant = iter(columns), first_row[:, None]
    return [next(varying) if flag else constant[i] for i, flag in enumerate(is_varying.tolist())]


def _predict_bits(columns: list[Floats], prediction: _Prediction) -> NDArray[np.int64]:
    _, start, count, scale = prediction
    source = columns[start]
    if count > 1:
        source = np.sqrt(sum(column * column for column in columns[start : start + count]))
    values = source * scale
    values[np.isnan(values)] = 0.0  # the bits of a NaN differ between processors
    return values.view("<i8")


def _find_predictions(rows: Floats, is_varying: NDArray[np.bool]) -> list[_Prediction]:
    """Match each column with a candidate source that has the same ratio between two rows."""
    if len(rows) < _MIN_PREDICTED_ROWS:
        return []
    width = rows.shape[1]
    probes = rows[[len(rows) // 3, -1]]
    squares = np.concatenate([probes * probes, np.full((2, 2), np.nan)], axis=1)
    pair_sums = squares[:, :-2] + squares[:, 1:-1]
    # A candidate's index is 3 * start + 3 - count, so that a single column is preferred.
    candidates = np.stack([np.sqrt(pair_sums + squares[:, 2:]), np.sqrt(pair_sums), probes], axis=2)
    first_values, last_values = candidates.reshape(2, 3 * width)
    changes = (last_values / first_values - 1).astype(np.float32)
    is_usable = (abs(changes) > _MIN_RELATIVE_CHANGE) & np.isfinite(changes) & (last_values != 0)
    is_usable[2::3] &= is_varying
    indices = np.flatnonzero(is_usable)
    keys = changes[indices].tolist()
    last_candidates = dict(zip(keys, indices.tolist(), strict=True))
    return [
        (index // 3, source // 3, 3 - source % 3, float(last_values[index] / last_values[source]))
        for index, key in zip(indices.tolist(), keys, strict=True)
        if index % 3 == 2 and (source := last_candidates[key]) > index
    ]
