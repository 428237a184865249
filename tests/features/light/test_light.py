"""Light from Scan."""

import numpy as np
import pytest

from support import shots
from support.blender import add_splats, bpy, module, select
from support.scenes import floor, room

RED, GREEN, SKY = (0.9, 0.1, 0.1), (0.1, 0.9, 0.1), (0.0, 0.0, 0.5)


def set_up(folder, engine="CYCLES"):
    """A white ball in a room that is red towards -X and green towards +X, and has no ceiling."""
    splats = room(24)
    splats = splats[splats.position[:, 2] < 2.99]
    splats.sh[:, 0] = (np.where(splats.position[:, :1] < 0, RED, GREEN) - 0.5) / 0.28209479
    shots.set_up(folder, engine, splats).hide_render = True
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = 32
    scene.view_settings.view_transform, scene.world.color = "Standard", SKY
    if scene.world.node_tree:
        scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*SKY, 1)
    scene.camera = shots.add_camera((0, -2, 1), (0, 0, 1))
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 0, 1))
    return scene


def light(**options):
    assert bpy.ops.world.splats_light(resolution=64, **options) == {"FINISHED"}


def packed_pixels():
    return np.array(bpy.data.images["Scan Light"].pixels)


def counts():
    return len(bpy.data.worlds), len(bpy.data.images), len(bpy.context.scene.world.node_tree.nodes)


@pytest.mark.parametrize("engine", ["CYCLES", shots.EEVEE])
def test_a_white_ball_takes_the_rooms_colours_and_the_camera_sees_the_users_world(tmp_path, engine):
    if engine == shots.EEVEE:
        shots.skip_eevee_on_software_vulkan()
    set_up(tmp_path, engine).eevee.taa_render_samples = 1
    light()
    picture = shots.plain(tmp_path)[..., :3]
    left, right, top, bottom = picture[16, 6], picture[16, 25], picture[6, 16], picture[25, 16]
    least = 0.2 if engine == "CYCLES" else 0.12  # EEVEE keeps a smoother form of the light
    assert left[0] > left[1] + least and right[1] > right[0] + least and top[2] > bottom[2] + least
    assert np.allclose(picture[-1, 0], module("core.srgb").to_srgb(np.array(SKY)), atol=0.01)


def test_a_mirror_shows_the_trained_colour_under_agx(tmp_path):
    scene, colour = set_up(tmp_path), np.array([0.6, 0.45, 0.3])
    scene.view_settings.view_transform, scene.view_settings.exposure = "AgX", 1
    ball, walls = bpy.context.object, room(24)
    walls.sh[:, 0] = (colour - 0.5) / 0.28209479
    bpy.data.objects["Splats"].hide_set(True)
    add_splats(walls).hide_render = True
    shots.paint(ball, (0, 0, 0))
    inputs = ball.data.materials[0].node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Metallic"].default_value = (1, 1, 1, 1), 1
    inputs["Roughness"].default_value = 0
    light()
    assert np.allclose(shots.plain(tmp_path)[16, 16, :3], colour, atol=0.02)


def test_a_second_click_updates_and_all_survives_saving(tmp_path):
    scene = set_up(tmp_path)
    own = scene.world.name
    light()
    first, before = packed_pixels(), counts()
    scene.world.mist_settings.depth = 7
    light(location=(2, 0, 1))
    second = packed_pixels()
    assert counts() == before and scene.world.mist_settings.depth == 7 and np.abs(first - second).max() > 0.5
    for _ in range(2):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "lit.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "lit.blend"))
    assert np.allclose(packed_pixels(), second, atol=1e-4) and bpy.data.images["Scan Cover"].colorspace_settings.is_data
    assert bpy.ops.world.splats_light_remove() == {"FINISHED"}
    world = bpy.context.scene.world
    assert world.name == own and bpy.data.worlds[:] == [world] and not bpy.data.images
    assert not world.node_tree or len(world.node_tree.nodes) == 2


def test_it_mends_a_world_that_lost_a_node_and_forgets_one_that_was_put_aside(tmp_path):
    scene = set_up(tmp_path)
    own = scene.world
    light()
    before, nodes = counts(), scene.world.node_tree.nodes
    nodes.remove(next(node for node in nodes if node.type == "TEX_ENVIRONMENT"))
    light()
    assert counts() == before and all(node.outputs[0].is_linked for node in nodes if node.type == "BACKGROUND")
    scene.world = own
    light()
    assert counts() == before


def test_another_scene_keeps_its_light_and_one_without_a_world_gets_none_back(tmp_path):
    scene = set_up(tmp_path)
    scene.world = None
    light()
    other, first = scene.copy(), packed_pixels()
    light(location=(2, 0, 1))
    assert other.world != scene.world and np.array_equal(packed_pixels(), first)
    bpy.ops.world.splats_light_remove()
    assert scene.world is None and other.world


def test_the_usual_point_is_in_a_prop_and_off_the_floor():
    def point():
        bpy.context.view_layer.update()
        return module("features.light.lighting").usual_point(bpy.context)

    capture = add_splats(floor(steps=4))
    bpy.context.scene.cursor.location = (1, 2, 3)
    assert np.allclose(point(), (1, 2, 3))
    for x in (-2, 1, 2):
        bpy.ops.mesh.primitive_cube_add(size=1, location=(x, 0, 0.5))
    assert np.allclose(point(), (2, 0, 0.5))
    select(capture)
    assert np.allclose(point(), (1, 0, 0.5))
    bpy.ops.mesh.primitive_plane_add(size=2, location=(0, 1, 0))
    assert np.allclose(point(), (0, 1, 0.5))


def test_with_no_splats_in_sight_nothing_changes():
    add_splats(floor(steps=4)).hide_set(True)
    with pytest.raises(RuntimeError, match="no splats show from there"):
        light()
    assert not bpy.data.worlds and not bpy.data.images
