"""F12, Ctrl+F12, F11 and the Render menu's own entries."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support import reference

if TYPE_CHECKING:
    import bpy

SIZE = 80, 60


def set_up(output):
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -4, 0), rotation=(np.pi / 2, 0, 0))
    scene.camera, scene.frame_end = bpy.context.object, 2
    scene.render.engine, scene.render.filepath = "BLENDER_WORKBENCH", output
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    bpy.context.preferences.view.render_display_type = "AREA"


def twins():
    items = bpy.context.window_manager.keyconfigs.user.keymaps["Screen"].keymap_items
    return {item.type for item in items if item.idname == "render.splats_render"}


def is_rendering():
    running = [each.bl_idname for window in bpy.context.window_manager.windows for each in window.modal_operators]
    return bpy.app.is_job_running("RENDER") or "RENDER_OT_splats" in running


def shown():
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area.spaces.active.image.name for area in areas if area.type == "IMAGE_EDITOR"]


def after(window, *chords):
    window.key(*chords)
    window.wait_until(lambda: not window.run(is_rendering, viewport=None))
    return window.run(shown, viewport=None)


def assert_seen_from(window, name, splats, at_least=40):
    def look():
        camera, depsgraph = bpy.data.objects[name], bpy.context.evaluated_depsgraph_get()
        projection = camera.calc_matrix_camera(depsgraph, x=SIZE[0], y=SIZE[1])
        return np.array(bpy.data.images["Splat Render"].pixels), camera.matrix_world.inverted(), projection

    pixels, view, projection = window.run(look, viewport=None)
    expected = reference.render(splats, view, projection, SIZE)
    assert reference.psnr(pixels.reshape(*SIZE[::-1], 4)[::-1], expected, expected[..., 3] > 0.99) >= at_least


@pytest.fixture
def out(window, ball, tmp_path):
    window.run(set_up, f"{tmp_path}/out/")
    window.wait_until(lambda: window.run(twins) == {"F12"})
    return tmp_path / "out"


@pytest.mark.parametrize("place", ["AREA", "SCREEN"])
def test_f12_needs_no_output_and_f11_hides_and_shows_its_picture(window, ball, out, place):
    window.run(lambda: setattr(bpy.context.preferences.view, "render_display_type", place))
    out.write_text("a file, where the output needs a folder")
    assert after(window, "F12") == ["Splat Render"]
    assert_seen_from(window, "Camera", ball)
    assert after(window, "F12") == ["Splat Render"]
    assert after(window, "F11") == []
    assert after(window, "F11") == ["Splat Render"]
    assert not window.run(lambda: bpy.data.images["Splat Render"].is_dirty, viewport=None)  # so Ctrl+S asks nothing
    assert_seen_from(window, "Camera", ball)


def test_ctrl_f12_and_the_menus_entry(window, ball, out):
    window.key("F3")
    window.type("Render Render Image")
    assert after(window, "Return") == ["Splat Render"] and not out.exists()
    assert after(window, "ctrl+F12") == ["Splat Render"]
    assert sorted(path.name for path in out.iterdir()) == ["0001.png", "0002.png"]
    assert "Splat Layout: this render" not in window.read_console()


def test_a_local_camera_wins_over_the_scenes_and_its_markers(window, ball, out):
    def add_local_camera():
        scene, space = bpy.context.scene, bpy.context.space_data
        scene.timeline_markers.new("Cut", frame=1).camera = scene.camera
        bpy.ops.object.camera_add(location=(4, 0, 0), rotation=(np.pi / 2, 0, np.pi / 2))
        space.use_local_camera, space.camera, bpy.context.object.name = True, bpy.context.object, "Local"

    window.run(add_local_camera)
    after(window, "F12")
    assert_seen_from(window, "Local", ball)
    names = window.run(
        lambda: [each.camera.name for each in (bpy.context.scene, *bpy.context.scene.timeline_markers)], viewport=None
    )
    assert names == ["Camera", "Camera"]


def test_a_scene_without_splats_gets_blenders_own_in_the_same_editor(window, ball, out):
    def move_splats_away():
        capture = bpy.data.objects["ball"]
        capture.users_collection[0].objects.unlink(capture)
        bpy.data.scenes.new("Other").collection.objects.link(capture)

    after(window, "F12")
    window.run(move_splats_away, viewport=None)
    assert after(window, "F12") == ["Render Result"]
    assert after(window, "F11", "F11") == ["Render Result"]


def test_the_users_own_key_with_its_options(window, ball, out):
    def items():
        return bpy.context.window_manager.keyconfigs.user.keymaps["Screen"].keymap_items

    window.run(lambda: setattr(items().new("render.render", "F8", "PRESS").properties, "write_still", True))
    try:
        window.wait_until(lambda: "F8" in window.run(twins))
        assert after(window, "F8") == ["Splat Render"] and (out / "0001.png").exists()
    finally:
        window.run(
            lambda: items().remove(
                next(each for each in items() if (each.idname, each.type) == ("render.render", "F8"))
            ),
            viewport=None,
        )


def test_f12_shows_the_splats_through_a_pane_and_leaves_no_stand_in(window, ball, out):
    def add_pane():
        scene, material = bpy.context.scene, bpy.data.materials.new("Glass")
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 2, False
        bpy.ops.mesh.primitive_plane_add(size=4, location=(0, -3, 0), rotation=(np.pi / 2, 0, 0))
        bpy.context.object.data.materials.append(material)
        material.use_nodes = True
        shader = material.node_tree.nodes["Principled BSDF"].inputs
        for name, value in {"Transmission Weight": 1, "Roughness": 0, "IOR": 1, "Base Color": (1, 1, 1, 1)}.items():
            shader[name].default_value = value
        return bpy.data.objects.keys()

    names = window.run(add_pane)
    after(window, "F12")
    assert_seen_from(window, "Camera", ball, at_least=30)
    assert window.run(lambda: bpy.data.objects.keys(), viewport=None) == names
