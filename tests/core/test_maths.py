import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from addon.core import sh
from addon.core.depth_sort import large_stable_order, ordered_bits
from addon.core.spatial import morton_order
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, upright
from support.scenes import UPRIGHT, random_splats

directions = arrays(float, 3, elements=st.floats(-1, 1, width=16)).filter(lambda v: np.linalg.norm(v) > 0.01)


@given(arrays(np.float32, st.integers(0, 200), elements=st.floats(width=32, allow_nan=False)))
def test_ordered_bits_sort_as_the_depths_do(depths):
    assert np.argsort(ordered_bits(depths), kind="stable").tolist() == np.argsort(depths, kind="stable").tolist()


@pytest.mark.parametrize("count", [0, 1000, 400_000])
@pytest.mark.parametrize(("kind", "bits"), [(np.uint32, 7), (np.uint32, 32), (np.uint64, 39)])
def test_the_numpy_sort_is_stable(count, kind, bits):
    random = np.random.default_rng(0)
    keys = random.choice(random.integers(0, 2**bits, 50_000, kind), count)
    keys[: count // 2] >>= kind(5)
    keys[count // 4 : count // 2] = 2
    np.testing.assert_array_equal(large_stable_order(keys), np.argsort(keys, kind="stable"))


def test_morton_order_keeps_neighbours_together():
    points = random_splats(20_000, 0).position
    points[:20] *= 1e4
    order = morton_order(points)
    assert sorted(order) == list(range(len(points)))
    assert np.median(np.linalg.norm(np.diff(points[order], axis=0), axis=1)) < 0.07  # 0.87 in the rows' order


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
