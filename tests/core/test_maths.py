import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from addon.core import sh
from addon.core.depth_sort import nearest_first
from addon.core.spatial import morton_order
from addon.core.splats import Splats
from addon.core.transforms import bulk_box, upright
from addon.render.passes.tile_lists import reaches_any, tile_lists
from support.scenes import UPRIGHT, random_splats

directions = arrays(float, 3, elements=st.floats(-1, 1, width=16)).filter(lambda v: np.linalg.norm(v) > 0.01)


@given(arrays(np.float32, st.integers(0, 200), elements=st.floats(width=32)))
def test_the_numpy_sort_is_a_stable_sort_of_the_depths_below_the_limit(depths):
    expected = np.argsort(depths, kind="stable")
    assert nearest_first(depths, 1e6).tolist() == expected[depths[expected] < 1e6].tolist()


@pytest.mark.parametrize("low", [-5, 1, 1e-30])
def test_the_numpy_sort_in_buckets(low):
    random = np.random.default_rng(0)
    depths = random.choice(random.uniform(low, 5, 50_000), 400_000).astype(np.float32)
    depths[:50] *= 1e5
    depths[100_000:200_000] = 2
    np.testing.assert_array_equal(nearest_first(depths, np.inf), np.argsort(depths, kind="stable"))


@given(
    arrays(np.uint16, st.tuples(st.integers(0, 30), st.just(4)), elements=st.integers(1, 5)),
    st.sampled_from([10, 20_000]),
)
def test_tile_lists_hold_each_tiles_splats_in_order(boxes, columns):
    expected = {}
    for label, (left, bottom, width, height) in enumerate(boxes.tolist()):
        for y, x in np.ndindex(height, width):
            expected.setdefault((bottom + y) * columns + left + x, []).append(label)
    lists = tile_lists(boxes, np.arange(len(boxes)), columns)
    spans = zip(lists.tiles.tolist(), lists.starts, lists.ends, strict=True)
    assert {tile: lists.entries[start:end].tolist() for tile, start, end in spans} == expected


@given(arrays(np.uint16, (20, 4), elements=st.integers(1, 4)), arrays(bool, (8, 9)))
def test_which_boxes_reach_a_wanted_tile(boxes, wanted):
    expected = [wanted[bottom : bottom + height, left : left + width].any() for left, bottom, width, height in boxes]
    assert reaches_any(boxes, wanted).tolist() == expected


@pytest.mark.parametrize("fine", [False, True])
def test_morton_order_keeps_neighbours_together(fine):
    points = random_splats(20_000, 0).position
    points[:20] *= 1e4
    order = morton_order(points, fine)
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
