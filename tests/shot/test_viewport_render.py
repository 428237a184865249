"""Viewport Render with splats, against the reference renderer and against what Blender draws without them."""

import numpy as np
import pytest

from support import reference, shots
from support.blender import Matrix, add_splats, api, bpy, module, select
from support.scenes import floor, look_at, orthographic, perspective, sheet
from support.shots import SIZE, SPLATS, assert_splats_match, load

pytestmark = pytest.mark.back_end

EYE = look_at((0, -4, 0))
FOV = np.degrees(2 * np.arctan(36 / 50 * SIZE[1] / SIZE[0]))  # of a viewport's 50 mm lens, on its sensor of 72
LEFT, RIGHT = (np.broadcast_to(side, SIZE[::-1]) for side in (np.arange(SIZE[0]) < 77, np.arange(SIZE[0]) > 83))


@pytest.fixture
def space(tmp_path):
    """Looks from where the scene's camera stands, without overlays."""
    shots.set_up(tmp_path)
    module("viewport.gpu_start").start_gpu()
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    space, view = area.spaces.active, area.spaces.active.region_3d
    space.overlay.show_overlays, space.shading.light = False, "FLAT"
    view.view_perspective, view.view_distance, view.view_matrix = "PERSP", 4, Matrix(EYE)
    with bpy.context.temp_override(area=area, region=area.regions[-1]):
        yield space


def still(name="shot.png"):
    assert bpy.ops.render.splats_viewport(write_still=True) == {"FINISHED"}
    return load(module("shot.destination").Destination(bpy.context.scene, True).still().with_name(name))


def expected(projection, depth=None):
    return reference.render([reference.Placed(SPLATS, np.eye(4))], EYE, projection, SIZE, depth)


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO", "CAMERA"])
def test_each_kind_of_view_with_a_wall_through_the_splats(space, kind):
    shots.add_wall(y=-0.3, colour=(0, 0, 1))
    bpy.context.scene.camera.data.shift_y, bpy.context.scene.render.use_border = 0.1, True
    bpy.context.scene.render.border_max_x = 0.5
    space.camera, space.region_3d.view_perspective = bpy.context.scene.camera, kind
    depth = np.where(np.arange(SIZE[0]) < 80, np.inf, np.full(SIZE[::-1], 3.7))
    lens = perspective(SIZE, FOV) if kind == "PERSP" else orthographic(SIZE, 8 * np.tan(np.radians(FOV) / 2))
    wanted, picture = shots.expected(depth=depth) if kind == "CAMERA" else expected(lens, depth), still()
    assert_splats_match(picture, wanted, LEFT)
    light = (wanted[..., :3] / np.maximum(wanted[..., 3:], 1e-9)).clip(0, 1) ** 2.2
    on_wall = (wanted[..., 3:] * light + (1 - wanted[..., 3:]) * (0, 0, 1)) ** (1 / 2.2)
    assert reference.psnr(picture[..., :3], on_wall, RIGHT) >= 35


@pytest.mark.parametrize("engine", [shots.EEVEE, "CYCLES"])
def test_the_viewports_shading_draws_the_meshes(space, engine):
    shots.skip_eevee_on_software_vulkan()
    scene, wall = bpy.context.scene, shots.add_wall(y=-3, colour=(1, 0, 0))
    wall.active_material.diffuse_color = 0, 1, 0, 1  # what Solid would show
    scene.render.engine = engine
    scene.eevee.taa_samples, scene.view_settings.view_transform = 1, "Standard"
    space.shading.type = "RENDERED"  # of which Cycles' becomes Material Preview
    picture = still()
    np.testing.assert_allclose(picture[60, 90, :3], (1, 0, 0), atol=0.03)
    assert_splats_match(picture, expected(perspective(SIZE, FOV)), LEFT)
    assert space.shading.type == "RENDERED"


def test_the_viewports_visibility_counts_and_not_the_renders(space):
    bpy.context.object.hide_render = True
    shown = bpy.context.object
    add_splats(SPLATS, Matrix.Translation((0, -1, 0))).hide_set(True)
    assert_splats_match(still(), expected(perspective(SIZE, FOV)))
    add_splats(SPLATS, Matrix.Translation((0.2, -1, 0)))
    select(shown)
    bpy.ops.view3d.localview(frame_selected=False)
    assert_splats_match(still(), expected(perspective(SIZE, FOV)))


def test_overlays_show_where_they_would_over_a_mesh(space):
    bpy.data.batch_remove(list(bpy.data.objects))
    screen = sheet((-4, 0, -3), np.array([8, 0, 0]), np.array([0, 0, 6]))
    screen.sh[:, 0] = 1
    add_splats(screen)
    bare = still()
    space.overlay.show_overlays, space.overlay.show_floor, space.overlay.show_cursor = True, False, False
    space.overlay.show_axis_x = space.overlay.show_axis_y = False
    for x, y, in_front in ((-1.5, -1, False), (0, 1, False), (2, 1, True)):
        bpy.ops.object.empty_add(type="CIRCLE", radius=0.3, location=(x, y, 0.5))
        bpy.context.object.show_in_front = in_front
    preferences = bpy.context.preferences
    preferences.is_dirty, samples = False, preferences.system.viewport_aa
    before = len(bpy.data.objects), len(bpy.data.meshes), space.shading.color_type
    is_marked = np.abs(still() - bare).max(axis=2) > 0.05
    near, hidden, on_top = (part.sum() for part in np.split(is_marked, [55, 105], axis=1))
    assert near > 30 and on_top > 20 and not hidden
    assert (len(bpy.data.objects), len(bpy.data.meshes), space.shading.color_type) == before
    assert (preferences.is_dirty, preferences.system.viewport_aa) == (False, samples)


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_shadows_follow_the_viewports_option(space, kind):
    bpy.data.batch_remove(list(bpy.data.objects))
    add_splats(floor(half=2))
    bpy.ops.mesh.primitive_cube_add(size=0.8, location=(0, 0, 0.4))
    bpy.ops.object.light_add(type="SUN", rotation=(0, 1, 0))
    space.region_3d.view_perspective, space.region_3d.view_matrix = kind, Matrix(look_at((0, -3, 3)))
    lit = still()
    space.shading.show_shadows = True
    is_darker = (lit - still())[..., :3].mean(axis=2) > 0.05
    assert is_darker[:, :68].sum() > 50 and not is_darker[:, 105:].any()


def test_depth_of_field_follows_the_viewports_option(space):
    camera = space.camera = bpy.context.scene.camera
    camera.data.dof.use_dof, camera.data.dof.focus_distance, camera.data.dof.aperture_fstop = True, 2, 0.1
    space.region_3d.view_perspective, sharp = "CAMERA", shots.expected()
    assert_splats_match(still(), sharp)
    space.shading.use_dof = True
    projection = camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=SIZE[0], y=SIZE[1])
    blurred = api.render(EYE, projection, SIZE, aperture=0.5 * 2 / 1.95, focus=2)
    assert_splats_match(still(), blurred)
    assert reference.psnr(sharp, blurred, blurred[..., 3] > 0.99) < 36


def test_a_transparent_film_and_a_linear_format(space, tmp_path):
    scene, wanted = bpy.context.scene, expected(perspective(SIZE, FOV))
    scene.render.film_transparent = True
    assert np.abs(still()[..., 3] - wanted[..., 3]).max() < 0.02
    scene.render.image_settings.file_format = "OPEN_EXR"
    picture = still("shot.exr")
    picture[..., :3] = 1.055 * picture[..., :3].clip(0) ** (1 / 2.4) - 0.055
    assert reference.psnr(picture, wanted, wanted[..., 3] > 0.999) >= 40


def test_an_image_is_shown_and_not_saved_and_needs_no_camera(space, tmp_path):
    bpy.data.objects.remove(bpy.context.scene.camera)
    bpy.ops.render.splats_viewport()
    picture = np.reshape(bpy.data.images["Splat Render"].pixels, (*SIZE[::-1], 4))[::-1]
    assert_splats_match(picture, expected(perspective(SIZE, FOV)))
    assert not list(tmp_path.iterdir())


def test_an_animation_follows_markers_and_the_preview_range_and_spares_final_frames(space, tmp_path):
    scene = bpy.context.scene
    scene.timeline_markers.new("First", frame=1).camera = space.camera = scene.camera
    scene.timeline_markers.new("Second", frame=3).camera = shots.add_camera((3, -2, 1))
    scene.use_preview_range, space.region_3d.view_perspective = True, "CAMERA"
    scene.frame_preview_start, scene.frame_preview_end = 2, 3
    (tmp_path / "shot0002.png").write_bytes(b"final")
    bpy.ops.render.splats_viewport(animation=True)
    assert scene.frame_current == 1 and space.camera == scene.timeline_markers["First"].camera
    assert (tmp_path / "shot0002.png").read_bytes() == b"final" and len(list(tmp_path.glob("playblast/*"))) == 2
    for frame in (2, 3):
        scene.frame_set(frame)
        assert_splats_match(load(tmp_path / "playblast" / f"shot000{frame}.png"), shots.expected())


def test_keyframes_are_held_and_a_video_is_written(space, tmp_path):
    scene, capture = bpy.context.scene, bpy.context.object
    for frame, capture.location.x in ((1, 0), (3, 1)):
        capture.keyframe_insert("location", frame=frame)
    scene.frame_end = 3
    bpy.ops.render.splats_viewport(animation=True, render_keyed_only=True)
    first, held, last = (load(tmp_path / "playblast" / f"shot000{frame}.png") for frame in (1, 2, 3))
    assert (first == held).all() and (first != last).any()
    shots.as_video(scene)
    bpy.ops.render.splats_viewport(animation=True)
    assert bpy.data.movieclips.load(str(tmp_path / "playblast" / "shot0001-0003.mov")).frame_duration == 3
