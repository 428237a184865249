"""Frame Selected, Frame All and Local View leave out a capture's strays."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.core.splats import Splats
from support.scenes import look_at, room, specks, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import api

MIDDLE = (0, 0, 1.5)


def look_away(window):
    window.set_view(look_at((30, -40, 20), (35, 0, 0)))


def state():
    objects = [(obj.name, obj.select_get(), obj.hide_get()) for obj in bpy.data.objects]
    return objects, len(bpy.data.meshes), bpy.context.object.name


def wait_for_key(window, key):
    def is_bound():
        items = bpy.context.window_manager.keyconfigs.user.keymaps["3D View"].keymap_items
        return any(item.idname == "view3d.splats_view_selected" and item.type == key for item in items)

    window.wait_until(lambda: window.run(is_bound))


def assert_frames(window, middle):
    window.settle()
    np.testing.assert_allclose(window.run(lambda: bpy.context.region_data.view_location), middle, atol=0.05)
    assert window.run(lambda: bpy.context.region_data.view_distance) < 40


@pytest.fixture(autouse=True)
def with_strays(window, tmp_path):
    splats = Splats.joined([room(10), specks([(900, 0, 0), (0, -400, 300)])])
    window.clear()
    window.import_splats(write_ply(tmp_path / "Room.ply", splats, ["Vertical Axis: z"]))
    look_away(window)
    wait_for_key(window, "NUMPAD_PERIOD")


@pytest.mark.parametrize("key", ["KP_Delete", "Home", "KP_Divide"])
def test_the_body_is_framed_and_nothing_else_changes(window, key):
    before = window.run(state)
    window.key(key)
    assert_frames(window, MIDDLE)
    assert window.run(state) == before
    assert window.run(lambda: bool(bpy.context.space_data.local_view)) == (key == "KP_Divide")


def test_leaving_local_view_restores_the_view(window):
    before = window.view().matrix
    window.key("KP_Divide", "KP_Divide")
    np.testing.assert_allclose(window.view().matrix, before, atol=1e-3)


def test_meshes_count_with_a_capture_and_alone(window):
    window.run(lambda: bpy.ops.mesh.primitive_cube_add(location=(10, 0, 1)))
    window.key("KP_Delete")
    assert_frames(window, (10, 0, 1))
    window.run(lambda: bpy.data.objects["Room"].select_set(True))
    window.key("KP_Delete")
    assert_frames(window, (4, 0, 1.5))


def test_the_view_menu(window):
    window.run(lambda: bpy.ops.wm.search_single_menu("INVOKE_DEFAULT", menu_idname="VIEW3D_MT_view"))
    window.settle()
    window.type("Frame Selected\n")
    assert_frames(window, MIDDLE)


def test_the_users_own_key(window):
    def rebind(key):
        items = bpy.context.window_manager.keyconfigs.user.keymaps["3D View"].keymap_items
        next(item for item in items if item.idname == "view3d.view_selected" and not item.ctrl).type = key

    window.run(rebind, "F6")
    try:
        wait_for_key(window, "F6")
        before = window.view().matrix
        window.key("KP_Delete")
        np.testing.assert_array_equal(window.view().matrix, before)
        window.key("F6")
        assert_frames(window, MIDDLE)
    finally:
        window.run(rebind, "NUMPAD_PERIOD")


def test_only_what_a_crop_keeps_is_framed(window):
    matrix = np.array([[1.0, 0, 0, 3], [0, 4, 0, 0], [0, 0, 4, 0], [0, 0, 0, 1]])
    window.run(lambda: api.add_crop(bpy.data.objects["Room"], matrix).name)
    window.key("KP_Delete")
    assert_frames(window, (2.55, 0, 1.5))


def test_home_still_frames_the_cameras_bounds(window):
    def look_through_a_camera():
        bpy.ops.object.camera_add()
        bpy.context.scene.camera = bpy.context.object
        bpy.context.region_data.view_perspective, bpy.context.region_data.view_camera_zoom = "CAMERA", -20

    window.run(look_through_a_camera)
    window.key("Home")
    assert window.run(lambda: bpy.context.region_data.view_perspective) == "CAMERA"
    assert window.run(lambda: bpy.context.region_data.view_camera_zoom) > 0
