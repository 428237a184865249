"""What the viewport shows, against the reference renderer."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.core.splats import Splats
from support.data import shared
from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply
from support.window_pictures import assert_alike, assert_shows, expected_in, over

if TYPE_CHECKING:
    import bpy

    from addon import api
    from support.window_server import session

pytestmark = pytest.mark.back_end


SHADINGS = [
    ("SOLID", "BLENDER_WORKBENCH"),
    ("MATERIAL", "BLENDER_EEVEE"),
    ("RENDERED", "BLENDER_EEVEE"),
    ("RENDERED", "BLENDER_WORKBENCH"),
    ("RENDERED", "CYCLES"),
]


def set_shading(shading, engine):
    scene = bpy.context.scene
    if engine == "BLENDER_EEVEE" and bpy.app.version < (5, 0):
        engine = "BLENDER_EEVEE_NEXT"
    scene.render.engine, scene.eevee.taa_samples, scene.display.viewport_aa = engine, 1, "OFF"
    scene.cycles.preview_samples = 1
    bpy.context.space_data.shading.type = shading


def show_overlays(window):
    """Blender fills the depth buffer differently with overlays on. None of them crosses the splats."""

    def show():
        overlay = bpy.context.space_data.overlay
        overlay.show_overlays = True
        for name in ("floor", "axis_x", "axis_y", "cursor", "text", "object_origins", "outline_selected"):
            setattr(overlay, f"show_{name}", False)

    window.run(show)
    window.set_view(look_at((0, -4, 0)))  # through one face of the bounding box


def add_wall(window, distance):
    """A white plane that faces the view and covers its right half. Returns its depth."""
    view = window.view()
    to_world = np.linalg.inv(view.matrix)
    to_world[:, 3] = to_world @ (10, 0, -distance, 1)

    def add():
        bpy.ops.mesh.primitive_plane_add(size=20)
        bpy.context.object.matrix_world = to_world.T.tolist()

    window.run(add)
    width, height = view.size
    return np.tile(np.where(np.arange(width) < width / 2, np.inf, distance), (height, 1))


def away_from_edge(depth):
    return np.broadcast_to(np.abs(np.arange(depth.shape[1]) - depth.shape[1] / 2) > 3, depth.shape)


@pytest.mark.parametrize("perspective", ["PERSP", "ORTHO"])
def test_splats_match_the_reference(window, ball, perspective):
    window.set_view(look_at((-2, 3, 1.5)), perspective)
    assert_shows(window, ball)


def test_a_real_capture_matches_the_reference(window):
    window.clear()
    window.import_splats(shared("captures/plant.ply"))
    splats = Splats(**window.run(lambda: vars(api.splats(bpy.context.object))))
    assert_shows(window, [Placed(splats, UPRIGHT)])


def test_the_picture_follows_an_orbit(window, ball):
    centre = window.pixel((0, 0, 0))
    window.drag(centre, centre + np.array([250, 30]), button="middle")
    assert_shows(window, ball)


def test_camera_view_with_lens_shift(window, ball):
    def look_through_camera():
        bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(np.pi / 2, 0, 0.1))
        camera = bpy.context.scene.camera = bpy.context.object
        camera.data.shift_x, camera.data.shift_y = -0.2, 0.1
        camera.data.show_passepartout = False
        bpy.context.space_data.region_3d.view_camera_zoom = 28  # the frame's line clears the splats
        bpy.ops.view3d.view_camera()

    window.run(look_through_camera)
    assert np.abs(window.view().projection[:2, 2]).min() > 0.05
    assert_shows(window, ball)


def test_quad_view(window, ball):
    window.key("ctrl+alt+q")
    assert len({window.view(viewport).matrix.tobytes() for viewport in range(4)}) == 4
    for viewport in range(4):
        assert_shows(window, ball, viewport)


def test_two_viewports_of_different_sizes(window, ball):
    window.run(lambda: bpy.ops.screen.area_split(direction="VERTICAL", factor=0.4))
    window.settle()
    window.set_view(look_at((-3, 2, -1)), viewport=1)
    window.redraw()
    for viewport in range(2):
        assert_shows(window, ball, viewport)


@pytest.mark.parametrize(("shading", "engine"), SHADINGS)
def test_every_view_transform_shows_the_same_splats(window, ball, shading, engine):
    show_overlays(window)
    window.run(set_shading, shading, engine)
    for transform in ("Standard", "AgX", "Filmic"):
        window.run(lambda name: setattr(bpy.context.scene.view_settings, "view_transform", name), transform)
        assert_shows(window, ball)


@pytest.mark.parametrize(("shading", "engine"), SHADINGS)
def test_splats_show_with_overlays_off(window, ball, shading, engine):
    window.run(set_shading, shading, engine)
    assert_shows(window, ball)


@pytest.mark.parametrize("overlays", [True, False])
@pytest.mark.parametrize(("shading", "engine"), SHADINGS)
def test_a_mesh_in_front_hides_splats(window, ball, shading, engine, overlays):
    if overlays:
        show_overlays(window)
    window.run(set_shading, shading, engine)
    depth = add_wall(window, 1)
    assert_shows(window, ball, depth=depth)

    covered = (expected_in(window.view(), ball)[..., 3] > 0.5) & np.isfinite(depth) & away_from_edge(depth)
    picture = window.screenshot()
    # The wall is grey in any light, and the splats are not.
    assert_alike(picture, picture[..., [1, 2, 0]], covered)


@pytest.mark.parametrize("perspective", ["PERSP", "ORTHO"])
def test_a_mesh_inside_cuts_splats(window, ball, perspective):
    window.set_view(look_at((2.4, -3, 1.2)), perspective)
    view = window.view()
    depth = add_wall(window, -view.matrix[2, 3] - 0.3)
    expected = expected_in(view, ball, depth)
    cut_away = expected_in(view, ball)[..., 3] - expected[..., 3] > 0.5
    assert_alike(window.screenshot(), over(expected, np.isfinite(depth)), cut_away & away_from_edge(depth))
    assert_shows(window, ball, depth=depth)


@pytest.mark.parametrize("shading", ["SOLID", "MATERIAL"])
def test_antialiasing_samples_and_a_new_material_redraw_no_splats(window, ball, shading):
    def draws():
        return session().drawing.device.counts["draw"]

    def add_ball():
        bpy.context.preferences.system.viewport_aa = "8"
        bpy.context.scene.eevee.taa_samples = 8
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0.5, -0.5, 0))
        bpy.context.object.data.materials.append(bpy.data.materials.new("Paint"))

    show_overlays(window)
    window.run(set_shading, shading, "CYCLES")
    window.run(add_ball)
    window.settle()
    before = window.run(draws)
    window.run(lambda: setattr(bpy.data.materials["Paint"], "diffuse_color", (1, 0, 0, 1)))
    window.settle()
    window.run(lambda: setattr(bpy.context.preferences.system, "viewport_aa", "OFF"))
    assert window.run(draws) == before
    window.run(lambda: setattr(bpy.context.object, "location", (0.5, -0.5, 0.05)))
    window.settle()
    assert window.run(draws) > before


def test_soft_edges_have_no_dark_rim_over_white(window, tmp_path):
    splats = random_splats(60, degree=0, size=0.15)
    splats.sh[:] = np.sqrt(np.pi)  # white
    window.clear()
    window.import_splats(write_ply(tmp_path / "white.ply", splats))
    window.set_view(look_at((0, -4, 0)))
    depth = add_wall(window, 8)
    alpha = expected_in(window.view(), [Placed(splats, UPRIGHT)])[..., 3]
    soft, picture = (alpha > 0.05) & (alpha < 0.95) & away_from_edge(depth), window.screenshot()
    assert_alike(picture, np.ones_like(picture), soft & np.isfinite(depth))
    assert_shows(window, [Placed(splats, UPRIGHT)])
