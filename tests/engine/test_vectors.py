import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from trimtab.engine import vectors
from trimtab.engine.vectors import Mat3, Vec3

angles = st.tuples(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))


@given(angles, angles)
def test_rotations_agree_with_scipy(euler, rotation_rad):
    quaternion, reference = vectors.from_euler(*euler), Rotation.from_euler("ZYX", euler[::-1])
    assert np.array(vectors.quat_to_matrix(quaternion)) == approx(reference.as_matrix())
    assert vectors.to_euler(vectors.quat_to_matrix(quaternion)) == approx(euler)
    rotated_matrix = vectors.quat_to_matrix(vectors.integrate_quat(quaternion, Vec3(*rotation_rad)))
    assert np.array(rotated_matrix) == approx(
        (reference * Rotation.from_rotvec(rotation_rad)).as_matrix()
    )


def test_inverse_agrees_with_numpy():
    cells = np.random.default_rng(1).normal(size=(3, 3))
    inverse = vectors.inverse(Mat3(*(Vec3(*row) for row in cells)))
    assert np.array(inverse) == approx(np.linalg.inv(cells))
