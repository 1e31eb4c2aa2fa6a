import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from trimtab.aircraft.blocks.hull import find_extreme_corners

CELLS = st.tuples(*[st.integers(-3, 3)] * 3)
HALF_SIZES = st.tuples(*[st.sampled_from([0.125, 0.5])] * 3)


@given(st.dictionaries(CELLS, HALF_SIZES, min_size=1, max_size=60))
def test_extreme_corners_include_each_convex_hull_vertex_once(boxes):
    centres, sizes = np.array([*boxes], float), np.array([*boxes.values()])
    box_indices, corners = find_extreme_corners(centres, sizes)
    all_corners = (
        centres[:, None] + sizes[:, None] * (np.argwhere(np.ones((2, 2, 2))) * 2 - 1)
    ).reshape(-1, 3)
    retained = set(map(tuple, corners))
    assert set(map(tuple, all_corners[ConvexHull(all_corners).vertices])) <= retained
    assert len(retained) == len(corners)
    assert (abs(corners - centres[box_indices]) == sizes[box_indices]).all()


def test_solid_box_has_eight_extreme_corners():
    centres = np.argwhere(np.ones((9, 5, 7))).astype(float)
    assert len(find_extreme_corners(centres, np.full_like(centres, 0.5))[1]) == 8
