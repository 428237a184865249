"""Blender's own gestures, by real input, in a room with a ramp, a mesh in it and a larger one under its floor."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.core.splats import Splats
from support.data import shared
from support.scenes import look_at, room, sheet, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import server

EYE = np.array([0.3, -2.5, 2.0])
VIEW = look_at(EYE, (0, 0, 0.3))
FLOOR, ON_RAMP, ON_BOX = np.array([(0.5, -0.5, 0), (-0.7, 0.5, 0.25), (0.6, 0.6, 0.4)])
RAMP_NORMAL = np.array([0, -0.5, 1]) / 1.25**0.5


def add_meshes():
    bpy.ops.mesh.primitive_plane_add(size=40, location=(0, 0, -1))
    bpy.ops.mesh.primitive_cube_add(size=0.4, location=(0.6, 0.6, 0.2))
    bpy.context.scene.collection.objects.link(camera := bpy.data.objects.new("Camera", bpy.data.cameras.new("Lens")))
    bpy.context.scene.camera = camera
    bpy.ops.object.empty_add(radius=0.1, location=(0, 0, 0.8))


def change(path, **values):
    owner = bpy.context.path_resolve(path)
    for name, value in values.items():
        setattr(owner, name, value)


def read(path):
    return bpy.context.path_resolve(path)


def wait_for_key(window, gesture, key):
    def is_bound():
        items = bpy.context.window_manager.keyconfigs.user.keymaps["3D View"].keymap_items
        return any(getattr(item.properties, "gesture", "") == gesture and item.type == key for item in items)

    window.wait_until(lambda: window.run(is_bound))


@pytest.fixture(autouse=True)
def auto_depth(window):
    window.clear()
    window.run(lambda: change("preferences.inputs", use_mouse_depth_navigate=True, use_zoom_to_mouse=True))
    wait_for_key(window, "view3d.rotate", "MIDDLEMOUSE")
    yield
    window.run(lambda: change("preferences.inputs", use_mouse_depth_navigate=False, use_zoom_to_mouse=False))


@pytest.fixture
def in_room(window, tmp_path):
    ramp = sheet(np.array([-1.3, 0, 0]), np.array([1.2, 0, 0]), np.array([0, 1, 0.5]), steps=20)
    window.import_splats(write_ply(tmp_path / "Room.ply", Splats.joined([room(24), ramp]), ["Vertical Axis: z"]))
    window.run(add_meshes)
    window.set_view(VIEW, distance=9)


def near(point, within=0.03):
    return pytest.approx(np.array(point), abs=within)


def cursor(window):
    return window.run(read, "scene.cursor.location")


def prop(window):
    """Its location and its Z axis."""
    return window.run(read, "object.matrix_world")[:3, [3, 2]].T


def names(window):
    return window.run(lambda: [*bpy.data.objects.keys(), *bpy.data.meshes.keys()])


def look_through_camera(is_locked=False):
    from mathutils import Matrix

    bpy.context.scene.camera.matrix_world = Matrix(np.linalg.inv(VIEW).tolist())
    bpy.context.scene.camera.data.lens = 24
    bpy.context.region_data.view_perspective, bpy.context.space_data.lock_camera = "CAMERA", is_locked


def orbits_around(window, point, *modifiers, button="middle"):
    before, pixel = window.view().matrix, window.pixel(point)
    window.drag(pixel, pixel + np.array([40, 10]), *modifiers, button=button, steps=1)
    after = window.view().matrix
    return not np.allclose(after, before, atol=0.05) and (after - before)[:2] @ (*point, 1) == near((0, 0), 0.01)


@pytest.mark.back_end
def test_the_cursor(window, in_room):
    for point in (FLOOR, ON_BOX):
        window.click(window.pixel(point), "shift", button="right")
        assert cursor(window) == near(point)

    def choose_tool():
        bpy.ops.wm.tool_set_by_id(name="builtin.cursor")
        tool = bpy.context.workspace.tools.from_space_view3d_mode("OBJECT")
        tool.operator_properties("view3d.cursor3d").orientation = "GEOM"
        change("tool_settings", snap_elements={"FACE"}, use_snap=True)

    window.run(choose_tool)
    window.click(window.pixel(ON_RAMP))
    assert cursor(window) == near(ON_RAMP)
    assert window.run(read, "scene.cursor.matrix")[:3, 2] == near(RAMP_NORMAL)
    window.drag(window.pixel(ON_RAMP), window.pixel(FLOOR), steps=2)
    assert cursor(window) == near(FLOOR)


def test_navigation_takes_the_depth_and_leaves_the_scene_alone(window, in_room):
    def count_updates():
        server.updates = []
        bpy.app.handlers.depsgraph_update_post.append(lambda *_: server.updates.append(1))

    window.run(lambda: change("space_data.overlay", show_overlays=True))
    window.run(count_updates)
    assert orbits_around(window, FLOOR) and orbits_around(window, ON_BOX)

    window.set_view(VIEW, distance=9)
    window.click(window.pixel(FLOOR), button="wheel_up")
    assert np.linalg.inv(window.view().matrix)[:3, 3] == near(FLOOR + (EYE - FLOOR) / 1.2)

    window.set_view(VIEW, distance=9)
    pixel = window.pixel(FLOOR)
    window.drag(pixel, pixel + np.array([-60, -20]), "shift", button="middle", steps=1)
    assert window.pixel(FLOOR) == near(pixel + np.array([-60, -20]), 2)

    window.click(window.pixel(ON_RAMP), "alt", button="middle")
    assert window.run(read, "region_data.view_location") == near(ON_RAMP)
    assert window.run(read, "space_data.clip_end") == 1000 and not window.run(lambda: server.updates)
    assert "Depth too large" not in window.read_console()


def test_orbiting_a_locked_camera_and_an_orthographic_view(window, in_room):
    window.run(look_through_camera, True)
    assert orbits_around(window, FLOOR) and orbits_around(window, ON_BOX)
    assert (
        window.run(lambda: bpy.context.scene.camera.evaluated_get(bpy.context.view_layer.depsgraph).data.clip_end) > 99
    )

    window.set_view(VIEW, "ORTHO", distance=3)
    window.run(lambda: change("space_data", clip_end=4))  # the ceiling is clipped away
    assert orbits_around(window, FLOOR) and orbits_around(window, ON_BOX)


def test_the_depth_eyedropper(window, in_room):
    window.run(look_through_camera)
    window.push_undo()
    before = names(window)
    for point in (ON_BOX, FLOOR):
        window.run(lambda: bpy.ops.ui.eyedropper_depth("INVOKE_DEFAULT", True))
        window.drag(window.pixel(point), window.pixel(point) + 1, steps=1)
        assert window.run(read, "scene.camera.data.dof.focus_distance") == near(-VIEW[2] @ (*point, 1))
    window.key("ctrl+z", "ctrl+shift+z")
    assert names(window) == before


def test_snapping_leaves_no_trace(window, in_room):
    window.run(lambda: change("tool_settings", snap_elements={"FACE"}, use_snap_align_rotation=True))
    window.run(lambda: bpy.context.object.keyframe_insert("location"))
    window.push_undo()
    before, start = names(window), prop(window)
    window.key("g")
    window.move(window.pixel(ON_RAMP))
    assert names(window) == before  # a move that does not snap costs nothing
    with window.holding("ctrl"):
        assert prop(window) == near([ON_RAMP, RAMP_NORMAL])
        window.click(window.pixel(FLOOR))
    assert prop(window) == near([FLOOR, (0, 0, 1)]) and names(window) == before
    assert window.run(lambda: bpy.context.active_operator.bl_idname) == "TRANSFORM_OT_translate"
    window.key("ctrl+z")
    assert prop(window) == near(start)
    window.key("ctrl+shift+z")
    assert prop(window)[0] == near(FLOOR) and names(window) == before

    window.run(lambda: change("tool_settings", use_snap=True))
    window.key("g")
    window.move(window.pixel(ON_BOX))
    assert prop(window)[0] == near(ON_BOX)
    window.key("Escape")
    assert prop(window)[0] == near(FLOOR) and names(window) == before

    window.run(lambda: bpy.context.object.animation_data_clear())
    window.key("shift+d")
    window.click(window.pixel(ON_RAMP))
    assert prop(window) == near([ON_RAMP, RAMP_NORMAL])
    window.key("shift+r")
    assert prop(window)[0] == near(2 * ON_RAMP - FLOOR, 0.06)
    window.key("ctrl+z")
    assert set(names(window)) - set(before) == {"Empty.001"}


def test_the_move_gizmo_and_face_project(window, in_room):
    window.run(lambda: change("tool_settings", snap_elements={"FACE"}, use_snap=True))
    window.run(lambda: change("space_data", show_gizmo=True, show_gizmo_navigate=False))
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name="builtin.move"))
    before = names(window)
    window.drag(window.pixel(prop(window)[0]), window.pixel(FLOOR), steps=2)
    assert prop(window)[0] == near(FLOOR)
    window.key("ctrl+z", "ctrl+shift+z")
    assert names(window) == before

    window.run(lambda: change("tool_settings", snap_elements={"FACE_PROJECT"}, use_snap_align_rotation=True))
    window.move(window.pixel(FLOOR) + np.array([0, 30]))
    window.key("g")
    window.click(window.pixel(ON_RAMP) + np.array([0, 30]))
    assert prop(window) == near([ON_RAMP, RAMP_NORMAL], 0.05) and names(window) == before


def test_the_kitchen_with_the_industry_compatible_keymap(window):
    def choose_keymap(name):
        bpy.utils.keyconfig_set(bpy.utils.preset_find(name, "keyconfig"))

    window.import_splats(shared("captures/kitchen.spz"))
    window.set_view(look_at((-1.2, 0.2, 1.6), (1, -0.1, 0.4)), distance=9)
    window.run(lambda: bpy.ops.object.empty_add(location=(0.5, 0, 1), rotation=(0.3, 0.2, 0)))
    window.run(lambda: change("tool_settings", snap_elements={"FACE"}, use_snap=True, use_snap_align_rotation=True))
    window.push_undo()
    before = names(window)
    try:
        window.run(choose_keymap, "Industry_Compatible")
        wait_for_key(window, "view3d.rotate", "LEFTMOUSE")
        window.key("w")
        floor = np.array([0.7, 0.25, 0])
        window.drag(window.pixel(floor) + np.array([-20, 0]), window.pixel(floor), button="middle", steps=2)
        assert prop(window)[0] == near(floor) and prop(window)[1] == near((0, 0, 1), 1e-3)
        window.key("ctrl+z", "ctrl+shift+z")
        assert names(window) == before
        assert orbits_around(window, floor, "alt", button="left")
    finally:
        window.run(choose_keymap, "Blender")
        wait_for_key(window, "view3d.view_center_pick", "MIDDLEMOUSE")
