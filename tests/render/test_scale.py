"""The two rasterisers' work, and the limits that large scenes meet."""

import sys

import numpy as np
import pytest

from support.blender import (
    CAMERA,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    module,
    session,
    started_device,
    work_of,
)
from support.nodes import instance_on
from support.scenes import look_at, perspective, random_splats
from tools.bench.fragments import fragments

pytestmark = pytest.mark.back_end

HERE = np.eye(4)
each_raster = pytest.mark.parametrize("raster", ["QUADS", "TILES"])
each_sort = pytest.mark.parametrize("sort", ["GPU", "NUMPY"])


@pytest.mark.parametrize("faster", ["QUADS", "TILES"])
def test_the_rasteriser_that_was_timed_as_faster_draws_unless_the_other_is_asked_for(faster, monkeypatch):
    add_splats(random_splats())
    api.render(*CAMERA)
    timed, slower = session().drawing.renderer.costs.rasters, ({"QUADS", "TILES"} - {faster}).pop()
    assert timed.keys() == {faster, slower} and all(rate > 0 for _, rate in timed.values())
    monkeypatch.setitem(timed, slower, (timed[faster][0], 2 * timed[faster][1]))
    assert work_of(*CAMERA)[faster.lower()] == work_of(*CAMERA, raster=slower)[slower.lower()] == 1


@each_sort
@each_raster
@pytest.mark.parametrize("moving", [False, True])
def test_a_frame_waits_for_the_gpu_once(sort, raster, moving):
    add_splats(random_splats(100_000, 0, size=0.03))
    options = {"depth": np.full(CAMERA[2][::-1], 4.5), "sort": sort, "raster": raster, "moving": moving}
    api.render(look_at((2.4, -3, 1.5)), *CAMERA[1:], **options)
    assert work_of(*CAMERA, **options)["wait"] == 2  # the other fetches the picture


def test_both_rasterisers_skip_most_of_what_is_hidden():
    splats = random_splats(20_000, 0, size=0.06)
    inputs, plain = module("render.inputs"), module("core.appearance").Appearance()
    upload = module("render.store.upload").Upload(started_device(), splats)
    group = inputs.Group(upload, inputs.copies_of(HERE[None], plain), plain.crops)
    camera = inputs.Camera(look_at((0, -1.4, 0.2)), *CAMERA[1:])
    frame = module("render.renderer").Frame([group], camera, None, "GPU")
    needed, by_tiles, by_quads = fragments(module, session().drawing.renderer, frame)
    assert needed <= by_tiles <= 1.5 * needed and needed <= by_quads <= 1.5 * needed


@each_raster
def test_slices_give_the_picture_of_one_pass(raster):
    splats = random_splats(6000, 0, size=0.3)
    splats.opacity *= 0.1
    add_splats(splats)
    assert_shows((splats, HERE), depth=np.linspace(3.5, 5, 150)[:, None].repeat(200, axis=1), raster=raster)


@pytest.mark.parametrize("depth", [None, np.full(CAMERA[2][::-1], 4.9)], ids=["open", "walled"])
def test_a_tile_with_more_splats_than_a_software_gpu_will_loop_over(depth):
    splats = random_splats(300_000, 0, size=0.0001)
    splats.position *= 0.005
    splats.opacity[:] = 0.01
    behind = random_splats(1, 0, size=0.4)
    behind.position[:], behind.opacity[:] = (-0.5, 0.6, -0.3), 0.9
    add_splats(splats), add_splats(behind)
    camera = CAMERA[0], perspective((1000, 750), fov=140), (1000, 750)  # large enough for a single slice
    depth = depth if depth is None else depth.repeat(5, axis=0).repeat(5, axis=1)
    tiles, quads = (api.render(*camera, depth=depth, raster=raster)[340:410, 460:540] for raster in ("TILES", "QUADS"))
    assert tiles[..., 3].mean() > 0.02
    assert_same_picture(tiles, quads)


@pytest.mark.parametrize("size", [(4200, 4100), (16384, 40), (1, 1)])
def test_pictures_of_extreme_sizes(size):
    add_splats(random_splats(100))
    camera = CAMERA[0], perspective((4, 3), fov=40), size
    assert_same_picture(*(api.render(*camera, raster=raster) for raster in ("TILES", "QUADS")))


def test_a_host_of_needles_that_each_cross_the_picture_is_left_to_the_quads():
    needles = random_splats(100_000, 0)
    needles.scale[:] = 100, 0, 0
    add_splats(needles)
    assert work_of(CAMERA[0], perspective((1024, 768)), (1024, 768), raster="TILES")["quads"] == 1


@each_sort
@each_raster
def test_records_beyond_2_to_the_24_and_65535_work_groups(sort, raster):
    splats, clear = random_splats(17_001, 0, size=0.01), random_splats(17_001, 0, size=0.01)
    clear.opacity[:] = 0
    source = add_splats(clear)
    source.hide_set(True)
    instance_on([(0, 0, 0)] * 1000, source)
    shown = add_splats(splats, Matrix.Translation((0.1, 0, 0)))
    shown.name = "Zz"
    assert work_of(*CAMERA, sort=sort, raster=raster)["projected splats"] > 2**24
    assert_shows((splats, Matrix.Translation((0.1, 0, 0))), sort=sort, raster=raster)


def test_pythons_work_hardly_grows_with_the_count():
    def calls_in_a_frame(count):
        obj, calls = add_splats(random_splats(count, 0, size=0.001)), []
        api.render(look_at((1, 4, 1)), *CAMERA[1:], sort="GPU", raster="TILES")
        sys.setprofile(lambda *event: calls.append(event[1]))
        api.render(*CAMERA, sort="GPU", raster="TILES")
        sys.setprofile(None)
        obj.hide_set(True)
        return len(calls)

    assert calls_in_a_frame(1_200_000) < 1.05 * calls_in_a_frame(300_000)
