"""Applying nodes that took another capture's geometry keeps the look that it had there."""

import pytest

from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, bpy, select
from support.nodes import instance_on
from support.scenes import random_splats


def set_up(is_cropped=True):
    source = add_splats(random_splats(400, 1))
    source.splat_layout.exposure = -1.5
    if is_cropped:
        api.add_crop(source, Matrix.Diagonal((1, 1, 0.3, 1)))
    source.hide_set(True)
    select(instance_on([(0, 0, 0)], source, as_instance=False, realize=True))
    return api.render(*CAMERA)


def apply():
    bpy.ops.object.modifier_apply(modifier="Nodes")


def convert():
    bpy.ops.object.convert(target="MESH")


@pytest.mark.parametrize("way", [apply, convert])
@pytest.mark.parametrize("after", ["nothing", "opening", "undo"])
def test_the_picture_stays(way, after, tmp_path):
    before = set_up()
    if after == "opening":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    elif after == "undo":
        bpy.ops.ed.undo_push()
        way()
        bpy.ops.ed.undo_push()
        api.render(*CAMERA)
        bpy.ops.ed.undo()
    way()
    assert_same_picture(api.render(*CAMERA), before)


@pytest.mark.parametrize("is_cropped", [False, True])
def test_every_undo_step_has_the_look_once(is_cropped):
    before = set_up(is_cropped)
    bpy.ops.ed.undo_push()
    for change in (apply, bpy.ops.object.empty_add, bpy.ops.object.empty_add):
        change()
        bpy.ops.ed.undo_push()  # before any handler has run, as in a window
        api.render(*CAMERA)
    for step in [bpy.ops.ed.undo] * 3 + [bpy.ops.ed.redo] * 3:
        step()
        assert_same_picture(api.render(*CAMERA), before)
