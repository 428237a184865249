import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from addon.core import sh
from addon.core.depth_sort import nearest_first
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, upright
from support.scenes import UPRIGHT, random_splats

directions = arrays(float, 3, elements=st.floats(-1, 1, width=16)).filter(lambda v: np.linalg.norm(v) > 0.01)


@given(arrays(np.float32, st.integers(0, 200), elements=st.floats(width=32)))
def test_the_numpy_sort_is_a_stable_sort_of_the_depths_below_the_limit(depths):
    expected = np.argsort(depths, kind="stable")
    assert nearest_first(depths, 1e6).tolist() == expected[depths[expected] < 1e6].tolist()


@given(directions)
def test_upright_is_a_rotation_that_takes_up_to_z(up):
    turn = upright(up)
    np.testing.assert_allclose(turn @ up, [0, 0, np.linalg.norm(up)], atol=1e-4)
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-5)
    assert np.linalg.det(turn) > 0


def test_the_usual_up_axis_needs_a_quarter_turn_about_x():
    np.testing.assert_allclose(upright((0, -1, 0)), UPRIGHT[:3, :3])


def test_the_sh_basis_is_orthonormal():
    height, weights = np.polynomial.legendre.leggauss(8)
    z, angle = (grid.ravel() for grid in np.meshgrid(height, np.arange(16) * np.pi / 8))
    ring = np.sqrt(1 - z * z)
    basis = sh.basis(np.column_stack([ring * np.cos(angle), ring * np.sin(angle), z]), 4)
    np.testing.assert_allclose(basis.T * np.tile(weights, 16) * np.pi / 8 @ basis, np.eye(25), atol=1e-12)


def test_the_bulk_leaves_out_a_sky_of_a_fifth_of_the_splats():
    points = random_splats(5000).position
    points[:1000] *= 1000
    assert 0.8 < np.abs(bulk_box(points)).min() <= np.abs(bulk_box(points)).max() < 1.5


def test_joining_pads_the_lower_degree_with_zeros():
    low, high = random_splats(3, degree=1), random_splats(2, degree=2)
    whole = Splats.joined([low, high])
    assert (len(whole), whole.degree) == (5, 2)
    assert (whole.sh[:3, :4] == low.sh).all() and not whole.sh[:3, 4:].any() and (whole.sh[3:] == high.sh).all()
