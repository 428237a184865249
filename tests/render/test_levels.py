"""Merged levels, and the governor that chooses among them."""

import numpy as np
import pytest

from support import reference
from support.blender import (
    CAMERA,
    SIZE,
    add_splats,
    api,
    assert_same_picture,
    module,
    session,
    snapshot,
    started_device,
    work_done,
    work_of,
)
from support.nodes import instance_on
from support.scenes import dense_sheet, look_at, orthographic, random_splats, sheet

pytestmark = pytest.mark.back_end

detail = module("render.detail")


def smooth_sheet(steps):
    splats = sheet((-1, -1, 0), np.array([2, 0, 0.5]), np.array([0, 2, 0.3]), steps=steps)
    splats.sh[:, 0] = np.sin(8 * splats.position)
    return splats


@pytest.mark.parametrize("raster", ["QUADS", "TILES"])
@pytest.mark.parametrize("projection", [CAMERA[1], orthographic(SIZE)], ids=["perspective", "orthographic"])
def test_moving_merges_splats_repeatably_and_stays_close(raster, projection):
    add_splats(dense_sheet())
    camera = CAMERA[0], projection, SIZE
    full = api.render(*camera, raster=raster)
    assert work_of(*camera, raster=raster, moving=True)["projected splats"] < 0.2 * 400**2
    moving = api.render(*camera, raster=raster, moving=True)
    assert_same_picture(moving, full, at_least=32)
    assert (api.render(*camera, raster=raster) == full).all()
    assert (api.render(*camera, raster=raster, moving=True) == moving).all()


def test_levels_wait_for_a_moving_view_and_are_built_once():
    add_splats(dense_sheet())
    assert [bool(work_of(*CAMERA, moving=moving)["merge"]) for moving in (False, True, True)] == [False, True, False]


def test_a_moving_view_projects_by_the_screen_and_not_by_the_count():
    counts = []
    for steps in (400, 730):
        obj = add_splats(smooth_sheet(steps))
        # A sheet changes level all at once, so the views span the distance from one level to the next.
        views = [look_at(distance * np.array([2.4, -3.1, 1.5])) for distance in np.geomspace(0.4, 1, 8)]
        counts.append(sum(work_of(view, *CAMERA[1:], moving=True)["projected splats"] for view in views))
        obj.hide_set(True)
    assert counts[1] <= 1.3 * counts[0]


def test_moving_does_not_flicker():
    add_splats(dense_sheet())
    cameras = [(look_at((2.4 + step, -3.1, 1.5)), *CAMERA[1:]) for step in (0, 0.002)]
    assert reference.psnr(*(api.render(*camera, moving=True) for camera in cameras)) > 40


def test_nothing_pops_while_a_dolly_passes_from_level_to_level():
    add_splats(dense_sheet())
    counts, pictures = [], []
    for distance in np.geomspace(0.3, 0.8, 60):
        camera = look_at(distance * np.array([2.4, -3.1, 1.5])), *CAMERA[1:]
        counts.append(work_of(*camera, moving=True)["projected splats"])
        pictures.append([api.render(*camera, moving=moving) for moving in (True, False)])
    assert counts[-1] < counts[0] / 6
    moving_change, exact_change = np.sqrt(np.mean(np.diff(pictures, axis=0) ** 2, axis=(2, 3, 4))).T
    assert (moving_change < 1.2 * exact_change).all()


@pytest.mark.parametrize("antialiased", [False, True])
@pytest.mark.parametrize(("size", "opacity"), [(1, 1), (1, 0.03), (0.4, 0.3), (3, 0.1)])
def test_merged_splats_follow_the_settings_and_keep_their_sheen(size, opacity, antialiased):
    splats = random_splats(400**2, degree=2)
    for name, values in smooth_sheet(400).arrays.items():
        if name != "sh":
            splats.arrays[name][:] = values
    splats.sh[:] = 0.1 * splats.sh + np.random.default_rng(1).normal(0, 0.3, (9, 3))
    obj = add_splats(splats)
    obj.splat_layout.size, obj.splat_layout.opacity, obj.data.splat_layout.antialiased = size, opacity, antialiased
    full, moving = (api.render(*CAMERA, moving=moving) for moving in (False, True))
    assert_same_picture(moving, full, at_least=32)
    assert moving.mean(axis=(0, 1)) == pytest.approx(full.mean(axis=(0, 1)), abs=0.004)


def test_each_copy_takes_its_own_level():
    source = add_splats(dense_sheet())
    source.hide_set(True)
    instance_on([(0, 0, 0), *((-30, 40 + step, -18) for step in range(10))], source)
    assert work_of(*CAMERA, moving=True)["projected splats"] < 0.25 * 400**2
    assert_same_picture(api.render(*CAMERA, moving=True), api.render(*CAMERA), at_least=32)


@pytest.mark.parametrize("display", ["POINTS", "RINGS"])
def test_points_and_rings_are_never_merged(display):
    add_splats(dense_sheet()).splat_layout.display = display
    assert work_of(*CAMERA, moving=True)["projected splats"] == 400**2


@pytest.mark.parametrize("count", [1, 31, 33, 193, 5000])
def test_odd_splats_and_counts_merge_into_a_finite_picture(count):
    splats = random_splats(count, size=0.004)
    splats.position *= 0.05
    splats.position[1::9], splats.scale[2::9], splats.opacity[3::9] = splats.position[0], 0, 0
    splats.position[4::90], splats.sh[5::9] = 1e30, np.nan
    add_splats(splats)
    moving = api.render(*CAMERA, moving=True)
    assert np.isfinite(moving).all()
    assert_same_picture(moving, api.render(*CAMERA), at_least=32)


def picture_at(coarseness, depth=None, raster="AUTO"):
    walls = depth is not None and module("render.passes.occluders").Occluders(depth[::-1], False).trimmed()
    frame = module("render.renderer").Frame(
        [], module("render.inputs").Camera(*CAMERA), walls or None, "GPU", False, raster
    )
    started_device()
    return session().drawing.picture_of(snapshot(), frame, detail.Detail(coarseness)).read()


@pytest.mark.parametrize("raster", ["QUADS", "TILES"])
@pytest.mark.parametrize("coarseness", [2.4, 8])
def test_a_view_far_over_budget_draws_fewer_pixels_and_keeps_its_walls(coarseness, raster):
    add_splats(random_splats(3000, 0, size=0.1))
    depth = np.full(SIZE[::-1], np.inf, np.float32)
    depth[41:90, 77:131] = 1
    weights = []
    for each in (2, coarseness):
        before = work_done()
        picture = picture_at(each, depth, raster)
        weights.append((work_done() - before)["weight"])
    assert weights[1] < weights[0]
    assert picture[43:88, 79:129].max() < 0.001
    is_off_the_edge = np.ones(SIZE[::-1], bool)
    is_off_the_edge[39:92, 75:133] = False
    assert reference.psnr(picture, api.render(*CAMERA, depth=depth), is_off_the_edge) > 32


@pytest.mark.parametrize("coarseness", [2.9, 5, 8])
def test_a_wire_stays_whole_and_thin_in_fewer_pixels(coarseness):
    add_splats(random_splats(3000, 0, size=0.2))
    depth, columns = np.full(SIZE[::-1], np.inf, np.float32), np.arange(70, 130)
    depth[columns // 3 + 40, columns] = depth[50:100, 97] = 0.5
    np.testing.assert_allclose(picture_at(coarseness, depth)[40:110, 60:140, 3], depth[40:110, 60:140] > 1, atol=0.25)


@pytest.mark.parametrize("raster", ["QUADS", "TILES"])
def test_a_large_splat_has_no_edge_in_a_moving_view(raster):
    splat = random_splats(1, 0)
    splat.position[:], splat.scale[:], splat.opacity[:] = 0, 0.6, 0.5
    add_splats(splat)
    alpha = api.render(*CAMERA, moving=True, raster=raster)[..., 3]
    assert not alpha[0, 0] and max(np.abs(np.diff(alpha, axis=axis)).max() for axis in (0, 1)) < 0.015


def test_specks_cover_as_much_in_fewer_pixels():
    add_splats(random_splats(150, 0, size=0.0001))
    assert picture_at(8)[..., 3].sum() == pytest.approx(picture_at(2)[..., 3].sum(), rel=0.1)


def test_points_keep_their_size_in_the_coarsest_view():
    add_splats(random_splats()).splat_layout.display = "POINTS"
    assert (picture_at(8) == picture_at(2)).all()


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


def test_the_governor_corrects_the_costs_by_a_timed_frame():
    governor = detail.Governor()
    governor.calibrate(cost=0.02, seconds=0.035)
    governor.record(detail.FULL, 0.02, budget=0.03)
    assert governor.while_moving(0.03) != detail.FULL
