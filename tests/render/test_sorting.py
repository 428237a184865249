import numpy as np
import pytest

from support.blender import CAMERA, add_splats, api, assert_shows, module, started_device, work_done
from support.scenes import look_at, perspective, random_splats

pytestmark = pytest.mark.back_end

sorting = module("render.device.sorting")
CULLED = module("render.device.programs").CULLED
EDGES = [sorting.RUN, sorting.RUN**2, 2 * sorting.RUN**2, 8192, 8 * 16**3, 2**20]


@pytest.mark.parametrize("count", [0, 1, *(edge + step for edge in EDGES for step in (-1, 0, 1)), 1_300_001])
def test_both_sorts_give_the_order_of_a_stable_sort(count):
    device = started_device()
    random = np.random.default_rng(count)
    distinct = random.normal(size=count // 8 + 1) * 10.0 ** random.integers(-6, 7, count // 8 + 1)
    keys = random.choice([*distinct, 0.0, -0.0, 1.5], count).astype(np.float32)
    keys[::3] = keys[:1]
    if count % 2 and count > 1:
        keys[random.random(count) < 0.2] = CULLED
    expected = np.argsort(keys, kind="stable")[: np.count_nonzero(keys < CULLED)]
    for sort in (sorting.numpy_sort, sorting.RadixSort(device, count)):
        np.testing.assert_array_equal(
            sort(module("render.device.textures").table_of(device, keys), count).read(), expected
        )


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
    hardware = not module("render.routes").is_software_gpu()
    assert (work_done() - before)["radix_sort"] == (hardware if on_gpu is None else on_gpu)
