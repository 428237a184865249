import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.blender import CAMERA, add_splats, api, assert_shows, module, started_device, work_done
from support.scenes import look_at, perspective, random_splats, sheet

pytestmark = pytest.mark.back_end

sorting = module("render.device.sorting")
CULLED = module("render.device.programs").CULLED
EDGES = [4, sorting.RUN, 32 * sorting.RUN, 8192, 2**20]


def assert_both_sorts_give(order, depths, keys):
    device, count = started_device(), len(depths)
    pairs, scratch = (
        np.float32([depths, np.arange(count) + 1]).T.copy(),
        module("render.device.scratch").Scratch(device),
    )
    table, spare = module("render.device.textures").table_of(device, pairs), scratch.table("spare", count, "RG32F")
    on_gpu = module("render.device.read_back").read_back(sorting.radix_sort(scratch, table, spare, count, keys)[0])
    np.testing.assert_array_equal(on_gpu.reshape(-1, 2)[: len(order)], pairs[order])
    np.testing.assert_array_equal(sorting.numpy_sort(pairs, keys), pairs[order])


@pytest.mark.parametrize("count", [1, *(edge + step for edge in EDGES for step in (-1, 0, 1)), 1_300_001])
def test_both_sorts_give_the_order_of_a_stable_sort(count):
    random = np.random.default_rng(count)
    distinct = random.normal(size=count // 8 + 1) * 10.0 ** random.integers(-6, 7, count // 8 + 1)
    depths = random.choice([*distinct, 0.0, -0.0, 1.5], count).astype(np.float32)
    depths[::3] = depths[:1]
    if count % 2 and count > 1:
        depths[random.random(count) < 0.2] = CULLED
    order = np.argsort(depths, kind="stable")[: np.count_nonzero(depths < CULLED)]
    assert_both_sorts_give(order, depths, sorting.Keys.between(-np.inf, np.inf))


@given(st.floats(-100, 100, width=32), st.floats(0, 100, width=32))
def test_a_narrow_range_of_depths_loses_nothing(low, width):
    depths = np.random.default_rng(0).uniform(low, low + width, 2000).astype(np.float32)
    depths[np.abs(depths) < 1e-30] = 0
    assert_both_sorts_give(np.argsort(depths, kind="stable"), depths, sorting.Keys.between(depths.min(), depths.max()))


def test_passes_follow_the_range_and_a_moving_view_ignores_no_more_bits_than_it_may():
    assert [len(sorting.Keys.between(*ends).digit_starts) for ends in [(3, 3), (3, 3.001), (1, 900), (-1, 1)]] == [
        1,
        2,
        4,
        5,
    ]
    keys = sorting.Keys.between(1, 900, ignored_bits=10)
    assert len(keys.digit_starts) == 3 and keys.ignored_bits <= 10


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
@pytest.mark.parametrize("raster", ["QUADS", "TILES"])
def test_the_files_order_decides_between_equal_depths(sort, raster):
    splats = sheet((-1, 0, -1), np.array([2, 0, 0]), np.array([0, 0, 2]))[np.random.default_rng(0).permutation(1600)]
    add_splats(splats)
    assert_shows((splats, np.eye(4)), camera=(look_at((0, -4, 0)), *CAMERA[1:]), sort=sort, raster=raster)


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_far_splats_do_not_disturb_the_order_of_near_ones(sort):
    splats = random_splats(600)
    splats.position[:, 1] *= 0.002  # a wall, seen head on, whose depths differ very little
    splats.position[:5] = splats.position[:5] * 3000 + (0, 3000, 0)
    splats.scale[:5] *= 3000
    add_splats(splats)
    camera = look_at((0, -3, 0)), perspective((200, 150), far=10_000), (200, 150)
    assert_shows((splats, np.eye(4)), camera=camera, sort=sort)


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_the_order_belongs_to_the_first_frame_of_a_new_view(sort):
    splats = random_splats()
    add_splats(splats)
    for eye in [(0, -4, 1), (0, 4, -1)]:
        assert_shows((splats, np.eye(4)), camera=(look_at(eye), *CAMERA[1:]), sort=sort)


@pytest.mark.parametrize(("sort", "on_gpu"), [("GPU", True), ("NUMPY", False), ("AUTO", None)])
def test_the_sort_asked_for_is_the_one_that_runs(sort, on_gpu):
    add_splats(random_splats())
    before = work_done()
    api.render(*CAMERA, sort=sort)
    hardware = not module("render.device.programs").is_software_gpu()
    assert (work_done() - before)["radix_sort"] == (hardware if on_gpu is None else on_gpu)
