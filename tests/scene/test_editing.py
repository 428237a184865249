"""Edit Mode, modifiers, damaged attributes and undo."""

from dataclasses import replace

import numpy as np
import pytest

from support.blender import CAMERA, Matrix, add_splats, api, assert_shows, bpy, problems, work_done
from support.nodes import Nodes
from support.scenes import random_splats

HERE = np.eye(4)
SPLATS = random_splats(300)
SOME = SPLATS.position[:, 0] > 0


def edit_some():
    obj = add_splats(SPLATS)
    api.render(*CAMERA)
    obj.data.vertices.foreach_set("select", SOME)
    bpy.ops.object.mode_set(mode="EDIT")
    return obj


def assert_shows_in_both_modes(*placed):
    assert_shows(*placed)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_shows(*placed)


def test_entering_and_leaving_edit_mode_uploads_nothing():
    edit_some()
    before = work_done()
    assert_shows_in_both_modes((SPLATS, HERE))
    assert not (work_done() - before)["upload"]


def test_deleting_vertices():
    obj = edit_some()
    bpy.ops.mesh.delete()
    assert len(api.splats(obj)) == np.count_nonzero(~SOME)
    assert_shows_in_both_modes((SPLATS[~SOME], HERE))


def test_deleting_every_vertex():
    edit_some()
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.delete()
    assert_shows_in_both_modes()
    assert not problems()


def test_mirroring_some_vertices_mirrors_their_splats():
    edit_some()
    bpy.ops.transform.resize(value=(1.5, -1.5, 1.5), center_override=(0, 0, 0))
    assert_shows_in_both_modes((SPLATS[~SOME], HERE), (SPLATS[SOME], np.diag([1.5, -1.5, 1.5, 1])))


def test_separating_and_then_applying_a_transform_to_the_part():
    obj = edit_some()
    bpy.ops.mesh.separate()
    assert_shows_in_both_modes((SPLATS, HERE))
    part = next(other for other in bpy.context.scene.objects if other != obj)
    part.matrix_world = Matrix.Rotation(1, 4, "Y")
    bpy.ops.object.transform_apply()
    assert_shows((SPLATS[~SOME], HERE), (SPLATS[SOME], Matrix.Rotation(1, 4, "Y")))


def test_a_modifier_shows_and_follows_its_settings():
    array = add_splats(SPLATS).modifiers.new("Array", "ARRAY")
    array.use_relative_offset, array.use_constant_offset = False, True
    for x in (0.3, 0.6):
        array.constant_offset_displace = x, 0, 0
        assert_shows((SPLATS, HERE), (SPLATS, Matrix.Translation((x, 0, 0))))
    array.show_viewport = False
    assert_shows((SPLATS, HERE))


def test_geometry_nodes_that_animate_an_attribute():
    nodes = Nodes(add_splats(SPLATS))
    inputs = {"Geometry": nodes.geometry, "Name": "opacity"}
    inputs["Value"] = nodes.add("GeometryNodeInputSceneTime", {}).outputs["Seconds"]
    nodes.output(nodes.add("GeometryNodeStoreNamedAttribute", inputs).outputs[0])
    for frame in (6, 18):
        bpy.context.scene.frame_set(frame)
        assert_shows((replace(SPLATS, opacity=np.full(300, frame / 24)), HERE))


def test_shape_keys():
    obj = add_splats(SPLATS)
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data.foreach_set("co", (SPLATS.position * 1.5).ravel())
    for key.value in (0, 0.5):
        assert_shows((SPLATS, Matrix.Scale(1 + key.value / 2, 4)))


@pytest.mark.parametrize("name", ["scale", "rotation", "opacity", "radiance:dc", "radiance:sh_4"])
@pytest.mark.parametrize(("kind", "cause"), [(None, "is missing"), ("INT", "must be a")])
def test_a_removed_or_retyped_attribute_is_named_and_other_objects_still_show(name, kind, cause):
    others = random_splats(100, seed=1)
    add_splats(others)
    obj = add_splats(SPLATS, name="Damaged")
    api.render(*CAMERA)
    obj.data.attributes.remove(obj.data.attributes[name])
    if kind:
        obj.data.attributes.new(name, kind, "POINT")
    assert_shows((others, HERE))
    assert problems()["Damaged"].startswith(f"its attribute '{name}' {cause}")
    with pytest.raises(ValueError, match=name):
        api.splats(obj)


def test_undo_and_redo():
    def step(action):
        action()
        bpy.ops.ed.undo_push()
        api.render(*CAMERA)

    turned = Matrix.Rotation(1, 4, "X")
    step(lambda: None)
    step(lambda: add_splats(SPLATS))
    step(lambda: setattr(bpy.context.object, "matrix_world", turned))
    before = work_done()
    bpy.ops.ed.undo()
    assert_shows((SPLATS, HERE))
    bpy.ops.ed.redo()
    assert_shows((SPLATS, turned))
    assert not (work_done() - before)["upload"]

    step(bpy.ops.object.transform_apply)
    step(bpy.ops.object.delete)
    states = [[], [(SPLATS, HERE)], [(SPLATS, turned)], [(SPLATS, turned)], []]
    for state in reversed(states[:-1]):
        bpy.ops.ed.undo()
        assert_shows(*state)
    for state in states[1:]:
        bpy.ops.ed.redo()
        assert_shows(*state)
