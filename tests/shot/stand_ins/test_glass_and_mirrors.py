"""Splats through glass and in reflections."""

import numpy as np
import pytest

from addon.core.sh import DC
from addon.core.splats import Splats
from support import scenes, shots
from support.blender import Matrix, bpy, module, select
from support.materials import chrome, glass, principled
from support.reference import psnr
from support.shots import EEVEE, SPLATS, add_ball, add_box, rendered, set_up

PANE = np.s_[18:102, 24:136]  # within each of the panes
MIDDLE = np.s_[38:82, 52:108]  # within one at the origin
WALLS = np.array([(0.7, 0.3, 0.3), (0.3, 0.6, 0.3), (0.3, 0.3, 0.7), (0.7, 0.7, 0.3), (0.3, 0.6, 0.6), (0.8, 0.8, 0.8)])
BALL = np.array([0, 0, 0.4])


def faint(opacity):
    splats = Splats.joined([SPLATS])
    splats.opacity[:] *= opacity
    return splats


def room_colours(points):
    """A colour for each wall, and on the floor a disc around the middle."""
    sides = (points - [0, 0, 1.5]) / [3, 3, 1.5]
    axes = np.abs(sides).argmax(axis=-1)
    colours = WALLS[2 * axes + (np.take_along_axis(sides, axes[..., None], -1)[..., 0] > 0)]
    return np.where(np.linalg.norm(points, axis=-1, keepdims=True) < 0.7, (0.8, 0.5, 0.2), colours)


def set_up_room(folder, engine="CYCLES"):
    room = scenes.room(90)
    room.sh[:, 0] = (room_colours(room.position) - 0.5) / DC
    capture = set_up(folder, engine, room)
    bpy.context.scene.camera.matrix_world = Matrix(np.linalg.inv(scenes.look_at((0, -2, 1.1), BALL)))
    capture.splat_layout.shadows = 0
    return capture


def in_a_chrome_ball():
    """Its pixels, and the room's colours along the reflected rays."""
    camera = bpy.context.scene.camera
    eye, turn = np.array(camera.location), np.array(camera.matrix_world.to_3x3())
    rows, columns = np.indices(shots.SIZE[::-1]) + 0.5
    rays = np.dstack([columns - 80, 60 - rows, np.full_like(rows, -160 * 50 / 36)]) @ turn.T
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    along = rays @ (BALL - eye)
    inside = along**2 - np.sum((BALL - eye) ** 2) + 0.4**2
    hits = eye + rays * (along - np.sqrt(inside.clip(0)))[..., None]
    normals = (hits - BALL) / 0.4
    rays -= 2 * np.sum(rays * normals, axis=2, keepdims=True) * normals
    lengths = np.maximum(([-3, -3, 0] - hits) / rays, ([3, 3, 3] - hits) / rays).min(axis=2, keepdims=True)
    return inside > 0.03, room_colours(hits + lengths * rays)


def blocks():
    kinds = "objects", "meshes", "materials", "collections", "lightprobes", "node_groups", "worlds"
    scene, images = bpy.context.scene, [name for name in bpy.data.images.keys() if "Render" not in name]  # noqa: SIM118
    settings = scene.cycles.transparent_max_bounces, scene.eevee.gi_cubemap_resolution, scene.world.name
    return [getattr(bpy.data, kind).keys() for kind in kinds], images, settings


@pytest.mark.parametrize(("y", "opacity", "where"), [(-1.5, 1, PANE), (-1.5, 0.1, PANE), (0, 0.1, MIDDLE)])
def test_splats_show_behind_a_clear_pane(tmp_path, y, opacity, where):
    set_up(tmp_path, "CYCLES", faint(opacity))
    bare = rendered(tmp_path)
    add_box(glass(), (0, y, 0), (1.4, 0.01, 1.05))
    before, picture = blocks(), rendered(tmp_path)
    assert psnr(picture[where], bare[where]) >= 30
    assert psnr(picture[:, :12], bare[:, :12]) >= 50
    assert blocks() == before


def test_a_world_lit_by_the_scan_does_not_show_it_again_behind_a_pane(tmp_path):
    set_up(tmp_path, "CYCLES", faint(0.1))
    bpy.context.scene.camera.data.type, bpy.context.scene.camera.data.ortho_scale = "ORTHO", 3
    bare = rendered(tmp_path)
    assert bpy.ops.world.splats_light(location=(0, -2, 0)) == {"FINISHED"}
    add_box(glass(), (0, -2, 0), (2.6, 0.01, 2))
    before, picture = blocks(), rendered(tmp_path)
    assert psnr(picture[PANE], bare[PANE]) >= 30
    assert blocks() == before


def test_a_panoramic_camera_sees_through_a_pane(tmp_path):
    set_up_room(tmp_path)
    bpy.context.scene.camera.data.type, bpy.context.scene.camera.data.panorama_type = "PANO", "EQUIRECTANGULAR"
    bare = rendered(tmp_path)
    add_box(glass(), (0.5, -2, 1.1), (0.01, 1, 1))
    assert psnr(rendered(tmp_path)[40:80, 108:132], bare[40:80, 108:132]) >= 25


@pytest.mark.parametrize("hiding", ["indirect_only", "exclude"])
def test_a_layer_of_props_reflects_the_room_whatever_other_layers_do(tmp_path, hiding):
    capture, scene = set_up_room(tmp_path), bpy.context.scene
    scene.collection.children.link(rooms := bpy.data.collections.new("Room"))
    scene.collection.objects.unlink(capture), rooms.objects.link(capture)
    add_ball(chrome(), BALL, 0.4)
    bpy.ops.world.splats_light(location=BALL, resolution=128)
    setattr(scene.view_layers.new("Props").layer_collection.children["Room"], hiding, True)
    shots.add_compositor(scene, "CompositorNodeExposure", "Image").nodes["Source"].layer = "Props"
    picture, (inside, wanted) = rendered(tmp_path), in_a_chrome_ball()
    assert np.median(np.abs(picture[inside][:, :3] - wanted[inside])) < 0.03 and np.ptp(picture[:10, :, :3]) < 0.02


def test_a_glass_ball_turns_the_room_over(tmp_path):
    set_up_room(tmp_path)
    bpy.context.scene.camera.matrix_world = Matrix(np.linalg.inv(scenes.look_at((0, -2, 1.5), (0, 0, 1.5))))
    add_ball(glass(), (0, 0, 1.5), 0.4)
    picture = rendered(tmp_path)[..., :3]
    seen = [picture[row - 1 : row + 1, 77:83].mean(axis=(0, 1)) for row in (21, 60, 99)]
    assert [np.linalg.norm(WALLS - each, axis=1).argmin() for each in seen] == [4, 3, 5]  # floor, wall, ceiling


@pytest.mark.parametrize("has_catcher", [False, True])
def test_a_chrome_ball_shows_the_room_and_the_floor_that_it_stands_on(tmp_path, has_catcher):
    capture = set_up_room(tmp_path)
    bare = rendered(tmp_path)
    if has_catcher:
        select(capture)
        bpy.ops.object.splats_surface_mesh(resolution=32)
    add_ball(chrome(), BALL, 0.4)
    picture, (ball, wanted) = rendered(tmp_path), in_a_chrome_ball()
    is_right = np.abs(picture[..., :3] - wanted).max(axis=2) < 0.1
    assert is_right[ball].mean() > 0.8 and is_right[ball & (wanted[..., 2] == 0.2)].mean() > 0.8
    assert psnr(picture[:, :15], bare[:, :15]) >= 35


def test_a_flat_mirror_is_as_sharp_as_the_frame(tmp_path):
    capture = set_up(tmp_path, "CYCLES")
    capture.location.y = 6
    bpy.context.scene.camera.data.lens = 150
    wanted = rendered(tmp_path)
    capture.location.y, capture.scale.y = -10, -1
    add_box(chrome(), (0, -1.995, 0), (3, 0.01, 3))
    assert psnr(rendered(tmp_path), wanted) >= 33


@pytest.mark.parametrize(("prop", "is_blurred"), [("pane", True), ("mirror", True), ("pane", False)])
def test_a_moving_capture_is_as_blurred_in_a_prop_as_it_is_directly(tmp_path, prop, is_blurred):
    capture, scene = set_up(tmp_path, "CYCLES"), bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    shots.colour_world((0, 0, 0))
    shots.move(capture, "location", 0, 1)
    seen = {}
    for capture.cycles.use_motion_blur in (not is_blurred, is_blurred):
        seen[capture.cycles.use_motion_blur] = rendered(tmp_path)[PANE]
    if prop == "pane":
        add_box(glass(), (0, -1.5, 0), (1.4, 0.01, 1.05))
    else:
        capture.delta_location.y, capture.scale.y, capture.visible_camera = -6, -1, False
        add_box(chrome(), (0, -2.995, 0), (3, 0.01, 3))
    assert psnr(seen[True], seen[False]) < 25
    assert psnr(rendered(tmp_path)[PANE], seen[is_blurred]) >= 30


def test_a_moving_capture_is_blurred_in_a_chrome_ball(tmp_path):
    capture, scene = set_up_room(tmp_path), bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    add_ball(chrome(), BALL, 0.4)
    shots.move(capture, "rotation_euler", 2, 2)
    picture, (ball, _), views = rendered(tmp_path), in_a_chrome_ball(), []
    scene.render.use_motion_blur = False
    for time in 1.6 + 0.8 * (np.arange(5) + 0.5) / 5:
        scene.frame_set(int(time), subframe=time % 1)
        views.append(rendered(tmp_path))
    mean = np.mean(np.power(views, 2.2), axis=0) ** (1 / 2.2)
    assert psnr(views[2], mean, ball) < 28 and psnr(picture, mean, ball) >= 40


def test_the_splats_give_a_matte_prop_no_light(tmp_path):
    set_up_room(tmp_path)
    bpy.context.scene.world = None
    add_box(principled({"Specular IOR Level": 0}), (-0.4, 0, 0.4), (0.4, 0.4, 0.4))
    add_ball(chrome(), (0.3, -0.2, 0.4), 0.3)
    picture = rendered(tmp_path)
    assert picture[50:70, 25:45, :3].max() < 0.02 < 0.3 < picture[55:70, 105:125, :3].mean()


def test_eevee_shows_half_transparent_splats_and_the_world_behind_a_pane(tmp_path):
    shots.skip_eevee_on_software_vulkan()
    set_up(tmp_path, EEVEE, faint(0.1))
    scene = bpy.context.scene
    scene.eevee.taa_render_samples, scene.eevee.gi_cubemap_resolution = 1, "256"
    bare = rendered(tmp_path)
    pane = add_box(glass(), (0, -1.5, 0), (1.4, 0.01, 1.05))
    before = blocks()
    assert psnr(rendered(tmp_path)[PANE], bare[PANE]) >= 30
    assert blocks() == before and pane.active_material.thickness_mode == "SPHERE"


def staged_objects(monkeypatch, look):
    """Has `look` called where the engine would run, and stops the render there."""

    def stop(_shot):
        look()
        raise module("shot.errors").ShotError("of a test")

    monkeypatch.setattr(module("shot.frames"), "_for_merging", stop)
    with pytest.raises(RuntimeError, match="of a test"):
        bpy.ops.render.splats()


def test_matte_props_and_shiny_ones_out_of_view_add_nothing(tmp_path, monkeypatch):
    set_up(tmp_path, "CYCLES")
    add_box(principled({}), (0, -1, 0), (1, 1, 1))
    add_ball(chrome(), (0, -9, 0), 1)
    found = []
    staged_objects(monkeypatch, lambda: found.append(len(bpy.data.objects)))
    assert found == [len(bpy.data.objects)]


def test_stand_ins_keep_to_their_view_layer_and_leave_after_a_failure(tmp_path, monkeypatch):
    set_up(tmp_path, "CYCLES")
    scene, props = bpy.context.scene, bpy.data.collections.new("Props")
    ball = add_ball(glass(), (0, -2, 0), 0.3)
    ball.users_collection[0].objects.unlink(ball), props.objects.link(ball), scene.collection.children.link(props)
    scene.view_layers.new("Bare").layer_collection.children["Props"].exclude = True
    before, found = blocks(), []

    def look():
        for layer in scene.view_layers:
            layer.update()
            found.append(sum("Stand-In" in name for name in layer.objects.keys()))  # noqa: SIM118

    staged_objects(monkeypatch, look)
    assert found == [2, 0] and blocks() == before
