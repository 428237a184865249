"""The limit on GPU memory, and a GPU that refuses."""

import sys
from contextlib import contextmanager

import numpy as np
import pytest

from support import faults, reference, shots
from support.blender import CAMERA, add_splats, api, bpy, gpu_bytes, module, session, work_done
from support.nodes import instance_on
from support.scenes import dense_sheet, random_splats

pytestmark = pytest.mark.back_end


@pytest.fixture
def preferences():
    settings = module("data.extension").preferences()
    yield settings
    settings.property_unset("gpu_memory")


@contextmanager
def memory_left(megabytes):
    api.self_check()  # a compiler that runs out of memory ends the process
    if sys.platform != "linux" or not module("render.device.programs").is_software_gpu():
        pytest.skip("only a software GPU on Linux can be made to run out of memory")
    faults.leave_memory(module, megabytes)
    try:
        yield
    finally:
        faults.leave_memory(module, None)


def assert_is_thinned(thinned, full):
    assert 22 < reference.psnr(thinned, full) < 100
    assert thinned[..., 3].mean() == pytest.approx(full[..., 3].mean(), rel=0.05)


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
def test_gpu_memory_is_at_most_140_bytes_a_splat(sort):
    add_splats(random_splats(300_000, size=0.001))
    for moving in (False, True):
        for raster in ("QUADS", "TILES"):
            api.render(*CAMERA, sort=sort, raster=raster, moving=moving)
    assert gpu_bytes() / 300_000 <= 140


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
@pytest.mark.parametrize("limit", [2, 8])
def test_a_scene_beyond_the_limit_is_thinned_until_the_limit_rises(preferences, sort, limit, capfd):
    add_splats(dense_sheet())
    full = api.render(*CAMERA, sort=sort)
    preferences.gpu_memory = limit
    assert_is_thinned(api.render(*CAMERA, sort=sort), full)
    assert gpu_bytes() < limit * 1e6 and "Showing 1 in" in capfd.readouterr().out
    preferences.gpu_memory = 100
    assert (api.render(*CAMERA, sort=sort) == full).all()


def into_another_scene(obj):
    bpy.data.scenes.new("Other").collection.objects.link(obj)
    bpy.context.scene.collection.objects.unlink(obj)


@pytest.mark.parametrize(
    "put_away",
    [into_another_scene, lambda obj: obj.hide_set(True), lambda obj: setattr(obj, "hide_viewport", True)],
    ids=["another scene", "hidden", "disabled"],
)
def test_a_capture_that_is_not_shown_neither_counts_nor_stays_on_the_gpu(preferences, put_away):
    preferences.gpu_memory = 15
    add_splats(dense_sheet())
    full = api.render(*CAMERA)
    other = add_splats(random_splats(300_000, size=0.001))
    api.render(*CAMERA)
    put_away(other)
    assert (api.render(*CAMERA) == full).all()
    assert gpu_bytes() < 15e6


def test_a_capture_that_made_room_returns_whole_without_being_packed_again(preferences):
    preferences.gpu_memory = 15
    first, second = add_splats(random_splats(100_000, size=0.005)), add_splats(dense_sheet())

    def picture_of(shown):
        for obj in (first, second):
            obj.hide_set(obj != shown)
        return api.render(*CAMERA)

    whole = picture_of(first)
    picture_of(second)
    assert gpu_bytes() < 15e6
    before = work_done()
    assert (picture_of(first) == whole).all()
    assert not (work_done() - before)["upload"]


def test_a_final_render_counts_only_what_it_renders_and_refuses_rather_than_thins(preferences, tmp_path):
    shots.set_up(tmp_path, splats=dense_sheet())
    add_splats(random_splats(300_000, size=0.001)).hide_render = True
    preferences.gpu_memory = 15
    shots.rendered(tmp_path)
    preferences.gpu_memory = 2
    with pytest.raises(RuntimeError, match=r"more GPU memory .*: 14 MB"):
        shots.rendered(tmp_path)


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_refused_texture_is_noticed(uploaded):
    textures, size = module("render.device.textures"), (8192, 4096)
    values = np.ones((*size, 4), np.float32) if uploaded else None
    with memory_left(300), pytest.raises(textures.GpuMemoryError):
        textures.Texture(session().drawing.device, size, "RGBA32F" if uploaded else "RGBA32UI", values)


def test_a_refusal_thins_the_scene_only_while_it_lasts():
    add_splats(clear := dense_sheet())
    full = api.render(*CAMERA, sort="GPU")
    clear.opacity[:] = 0
    source = add_splats(clear)
    source.hide_set(True)
    instance_on([(0, 0, 0)] * 150, source)
    with memory_left(700):
        thinned = api.render(*CAMERA, sort="GPU")
    assert_is_thinned(thinned, full)
    assert (api.render(*CAMERA, sort="GPU") == full).all()


def test_a_picture_that_can_never_fit_is_refused_and_costs_later_ones_nothing():
    add_splats(dense_sheet())
    full = api.render(*CAMERA)
    with memory_left(700), pytest.raises(RuntimeError, match="out of memory"):
        api.render(*CAMERA[:2], (16384, 16384))
    assert (api.render(*CAMERA) == full).all()
