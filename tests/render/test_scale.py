"""Navigation detail, and the limits that large scenes meet."""

import sys

import numpy as np
import pytest

from support import reference
from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, assert_shows, module, session
from support.nodes import instance_on
from support.scenes import dense_sheet, look_at, perspective, random_splats

pytestmark = pytest.mark.back_end

HERE = np.eye(4)
detail = module("render.detail")


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_moving_merges_splats_repeatably_and_stays_close(sort):
    add_splats(dense_sheet())
    full, moving = api.render(*CAMERA, sort=sort), api.render(*CAMERA, sort=sort, moving=True)
    order = session().drawing.renderer._sorted[1]
    assert (order.count if sort == "GPU" else len(order)) < 0.4 * 400**2
    assert_same_picture(moving, full, at_least=32)
    api.render(*CAMERA)
    assert (api.render(*CAMERA, sort=sort, moving=True) == moving).all()


def test_moving_does_not_flicker():
    add_splats(dense_sheet())
    cameras = [(look_at((2.4 + step, -3.1, 1.5)), *CAMERA[1:]) for step in (0, 0.002)]
    assert reference.psnr(*(api.render(*camera, moving=True) for camera in cameras)) > 40


def test_the_governor_leaves_a_fast_view_alone_and_settles_on_a_slow_one():
    governor = detail.Governor()
    governor.record(detail.FULL, 0.02, budget=0.03)
    assert governor.while_moving(0.03) == detail.FULL
    governor.record(detail.FULL, 0.1, budget=0.03)
    chosen = []
    for _ in range(20):
        chosen.append(governor.while_moving(0.03))
        governor.record(chosen[-1], 0.1 / (1 + chosen[-1].coarseness), budget=0.03)
    assert len(set(chosen[5:])) == 1 and 0.1 / (1 + chosen[-1].coarseness) <= 0.036


def test_a_tile_with_more_splats_than_a_software_gpu_will_loop_over():
    splats = random_splats(80_000, 0, size=0.0001)
    splats.position *= 0.005
    splats.opacity[:] = 0.01
    behind = random_splats(1, 0, size=0.4)
    behind.position[:], behind.opacity[:] = (-0.5, 0.6, -0.3), 0.9
    add_splats(splats), add_splats(behind)
    assert_shows((splats, HERE), (behind, HERE), sort="NUMPY")


def test_a_picture_of_more_than_65536_tiles_in_several_slices():
    splats, size = random_splats(300), (2600, 1700)
    add_splats(splats)
    camera = CAMERA[0], perspective(size, fov=20), size
    assert_same_picture(api.render(*camera, sort="NUMPY"), api.render(*camera, sort="GPU"))


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_records_beyond_2_to_the_24_and_65535_work_groups(sort):
    splats = random_splats(17_001, 0, size=0.01)
    source = add_splats(splats)
    source.hide_set(True)
    instance_on([(50, -60, 30)] * 1000 + [(0.1, 0, 0)], source)
    assert_shows((splats, Matrix.Translation((0.1, 0, 0))), sort=sort)


def test_quads_with_the_numpy_sort_as_on_a_hardware_gpu(monkeypatch):
    monkeypatch.setattr(module("render.routes"), "is_software_gpu", lambda: False)
    splats = random_splats()
    add_splats(splats)
    assert_shows((splats, HERE), sort="NUMPY")


def test_python_does_the_same_work_for_any_count_on_the_gpu_sort():
    def calls_in_a_frame(count):
        obj, calls = add_splats(random_splats(count, size=0.001)), []
        api.render(look_at((1, 4, 1)), *CAMERA[1:], sort="GPU")
        sys.setprofile(lambda *event: calls.append(event[1]))
        api.render(*CAMERA, sort="GPU")
        sys.setprofile(None)
        obj.hide_set(True)
        return len(calls)

    calls_in_a_frame(10)
    small, large = calls_in_a_frame(100), calls_in_a_frame(200_000)
    assert large < 1.05 * small
