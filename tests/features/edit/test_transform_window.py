"""G, R, S, Shift+D, X and P on selected splats, by real input."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.core.splats import Splats
from addon.core.transforms import moved
from addon.features.edit.geometry import motion_about, turn_about
from support.reference import Placed
from support.scenes import floor, look_at, random_splats, write_ply
from support.window_pictures import assert_alike, assert_shows

if TYPE_CHECKING:
    import bpy

    from support.window_server import api, session

BALL = random_splats(300, size=0.05)
BALL.position[:] = 0.4 * BALL.position + (0, 0, 0.6)
SPLATS = Splats.joined([BALL, floor(1.5, steps=30)])
IS_BALL = np.arange(len(SPLATS)) < len(BALL)
MIDDLE = BALL.position.mean(axis=0)


@pytest.fixture
def scene(window, tmp_path):
    window.clear()
    window.import_splats(write_ply(tmp_path / "Set.ply", SPLATS, ["Vertical Axis: z"]))
    window.set_view(look_at((0.4, -3.5, 2), (0, 0, 0.3)))
    window.run(lambda: api.select(bpy.context.object, IS_BALL))
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name="splat_layout.select_box"))
    window.push_undo()
    return window


def finish(window, *keys):
    window.key(*keys)
    window.wait_for_tools()


def positions(window):
    return window.run(lambda: api.splats(bpy.data.objects["Set"]).position)


def state():
    blocks = [each.name for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.actions) for each in kind]
    obj, last = bpy.context.object, bpy.context.active_operator
    marks = obj.data.attributes.keys(), api.selection(obj).tolist(), obj.select_get()
    return blocks, marks, last and last.name, bpy.context.tool_settings.use_keyframe_insert_auto


def uploads():
    return session().drawing.device.counts["uploaded splats"]


def test_typed_transforms_cancelling_undo_and_the_redo_panel(scene):
    scene.run(lambda: setattr(bpy.context.tool_settings, "use_keyframe_insert_auto", True))
    before, picture, uploaded = scene.run(state), scene.screenshot(), scene.run(uploads)
    scene.key("shift+d", "x", "1")
    finish(scene, "Escape")
    scene.key("g", "1")
    lifted = np.eye(4) + np.eye(4, k=3)
    assert_shows(scene, [Placed(BALL, lifted), Placed(SPLATS[~IS_BALL], np.eye(4))])
    finish(scene, "Escape")
    assert scene.run(state) == before and scene.run(uploads) - uploaded == 2 * len(BALL)
    assert_alike(scene.screenshot(), picture, decibels=60)

    turn = motion_about(MIDDLE, turn_about(np.array([0, 1, 0]), -0.5 * np.pi), 0)
    for keys, motion in [("sz2", motion_about(MIDDLE, np.diag([1, 1, 2]), 0)), ("gry90-", turn)]:
        scene.type(keys)
        finish(scene, "Return")
        assert np.allclose(positions(scene)[IS_BALL], moved(BALL.position, motion), atol=1e-5), keys
        if keys == "sz2":
            scene.key("ctrl+z")
            assert np.array_equal(positions(scene), SPLATS.position) and scene.run(state)[:2] == before[:2]
    assert_shows(scene, [Placed(BALL, turn), Placed(SPLATS[~IS_BALL], np.eye(4))])

    def redo():
        operator = bpy.context.active_operator
        shown = operator.name, operator.angle, operator.axis[:], operator.offset[:]
        operator.angle = 0
        bpy.ops.ed.undo_redo()
        return shown

    assert scene.run(redo) == ("Move Splats", pytest.approx(-0.5 * np.pi), (0, 1, 0), (0, 0, 0))
    assert np.allclose(positions(scene), SPLATS.position, atol=1e-6)


def test_a_copy_snaps_to_the_splats_and_the_delete_keys_spare_the_capture(scene):
    scene.run(lambda: setattr(bpy.context.tool_settings, "snap_elements", {"FACE"}))
    scene.run(lambda: setattr(bpy.context.tool_settings, "snap_target", "CENTER"))
    scene.key("shift+d")
    scene.click(scene.pixel(spot := (0.9, -0.5, 0)), "ctrl")
    finish(scene)
    assert np.allclose(positions(scene)[len(SPLATS) :].mean(axis=0), spot, atol=0.03)
    scene.key("x", "Delete")
    assert np.array_equal(positions(scene), SPLATS.position)
    scene.key("ctrl+z", "p", "g", "z", "1", "Return")  # with no splats selected, G is Blender's own
    assert scene.run(lambda: [obj.name for obj in bpy.data.objects]) == ["Set", "Set Prop"]
    # P leaves surfaces behind, and with the floor the half of the copy that had sunk into it.
    assert abs(scene.run(lambda: bpy.context.object.location.z) - 1) < 0.05


def test_extract_has_a_redo_panel(scene):
    def redo():
        bpy.context.active_operator.keep = True
        bpy.ops.ed.undo_redo()

    def counts():
        return [len(obj.data.vertices) for obj in bpy.data.objects]

    scene.key("p")
    assert scene.run(counts) == [len(SPLATS) - len(BALL), len(BALL)]
    scene.run(redo)
    assert scene.run(counts) == [len(SPLATS), len(BALL)]
