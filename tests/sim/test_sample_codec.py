from compression import zstd

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from trimtab.sim.recording.sample_codec import decode_samples, encode_samples

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)


@settings(max_examples=100)
@given(rows=arrays("<f8", SHAPES) | arrays("<i8", SHAPES).map(lambda bits: bits.view("<f8")))
def test_encoding_round_trips_any_bits(rows):
    assert decode_samples(encode_samples(rows)).tobytes() == rows.tobytes()


def make_rows_with_derived_columns():
    vectors = np.random.default_rng(1).normal(size=(1000, 3))
    derived = [np.degrees(vectors), -vectors, np.linalg.norm(vectors, axis=1), np.ones(1000)]
    return vectors, np.column_stack([*derived, vectors])


@settings(max_examples=50)
@given(row=st.integers(0, 999), column=st.integers(0, 10), value=st.floats())
def test_mispredicted_value_round_trips(row, column, value):
    _, rows = make_rows_with_derived_columns()
    rows[row, column] = value
    assert decode_samples(encode_samples(rows)).tobytes() == rows.tobytes()


def test_derived_column_takes_up_to_one_byte_per_sample():
    vectors, rows = make_rows_with_derived_columns()
    assert len(zstd.compress(encode_samples(rows))) < vectors.nbytes + 8 * len(rows)
