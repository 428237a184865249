"""The surface that gestures meet, as the GPU finds it."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support.blender import add_splats, bpy, import_file, module, session, started_device, work_done
from support.data import shared
from support.scenes import floor, look_at, orthographic, perspective, random_splats

pytestmark = pytest.mark.back_end

SIZE = (400, 300)
VIEW = look_at((0.2, -2.5, 2), (0, 0, 0))


def probe(view=VIEW, projection=None):
    started_device()
    camera = module("render.inputs").Camera(view, perspective(SIZE, 60) if projection is None else projection, SIZE)
    session().drawing.prepare([], stride=1)
    return module("features.gestures.view_probe").probe_of(bpy.context, camera=camera)


@pytest.mark.parametrize("projection", [perspective(SIZE), orthographic(SIZE), perspective(SIZE, near=1e-6, far=1e9)])
def test_it_never_floats_between_a_table_and_the_floor(projection):
    add_splats(Splats.joined([floor(), floor(0.4, height=0.7, steps=40)]))
    one = probe(projection=projection.astype("f4").astype(float))
    heights = np.array([one.point_at((200, y))[2] for y in range(120, 250, 6)])
    is_on_table = np.abs(heights - 0.7) < 0.02
    assert 3 < is_on_table.sum() < 18 and np.abs(heights[~is_on_table]).max() < 0.02
    corners = one.tiles()[..., 2].mean(axis=1)
    assert np.mean(np.minimum(np.abs(corners), np.abs(corners - 0.7)) < 0.04) > 0.99


def test_it_agrees_with_the_ray_cast_and_builds_no_index():
    capture = add_splats(random_splats(3000))
    point = probe().point_at((205, 148))
    assert not session().ray_indexes
    eye = np.linalg.inv(VIEW)[:3, 3]
    ray = module("scene.ray_index").Ray(eye, (point - eye) / np.linalg.norm(point - eye))
    assert point == pytest.approx(module("scene.picking").cast(bpy.context, ray).location, abs=0.02)
    assert probe().point_at((5, 5)) is None

    capture.splat_layout.opacity, capture.splat_layout.display = 0.1, "POINTS"
    assert probe().point_at((205, 148)) == pytest.approx(point)
    capture.splat_layout.opacity = 0
    assert probe().point_at((205, 148)) is None and not len(probe().tiles())


def test_it_projects_only_what_is_near_the_mouse():
    add_splats(floor(steps=400))
    before = work_done()
    assert probe(look_at((0, -1e-9, 5))).point_at((200, 150)) == pytest.approx((0, 0, 0), abs=0.02)
    assert (work_done() - before)["projected splats"] < 0.02 * 400**2


def test_props_stand_upright_on_the_kitchens_floor_and_worktop():
    import_file(shared("captures/kitchen.spz"))
    one = probe(look_at((-1.2, 0.2, 1.6), (1, -0.1, 0.4)))
    on_floor = [(x, y) for x in (90, 130, 170, 210) for y in (20, 55, 90)]
    for pixel in [*on_floor, (300, 150), (320, 110), (345, 70), (370, 30)]:
        assert one.normal_at(pixel, one.point_at(pixel)).tolist() == [0, 0, 1], pixel
    tiles = one.tiles()
    heights = tiles[np.abs(tiles[..., 2].mean(axis=1)) < 0.02, :, 2]
    assert np.mean(np.ptp(heights, axis=1) < 1e-9) > 0.8
