"""The Decimate operator."""

import numpy as np
import pytest

from addon.core.splats import Splats
from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, bpy, import_file, module
from support.data import shared
from support.scenes import floor, look_at, perspective, random_splats
from support.views import View

SIZE = (320, 180)


def numbered(splats):
    obj = add_splats(splats)
    obj.data.attributes.new("row", "INT", "POINT").data.foreach_set("value", np.arange(len(splats), dtype="i4"))
    return obj


def rows_of(obj):
    return api.splats(obj).extras["row"]


def assert_a_quarter_keeps(obj, cameras, at_least):
    count, before = len(obj.data.vertices), [api.render(*camera) for camera in cameras]
    bpy.ops.object.splats_decimate(ratio=0.25)
    assert len(obj.data.vertices) == round(count / 4)
    for camera, expected in zip(cameras, before, strict=True):
        assert_same_picture(api.render(*camera), expected, at_least)


def test_a_quarter_of_the_plant_keeps_35_db():
    others = [(look_at(eye), perspective(SIZE), SIZE) for eye in ((-0.9, 0.5, 0.2), (0.2, 0.8, 0.9))]
    assert_a_quarter_keeps(import_file(shared("captures/plant.ply")), [View("views/plant").camera, *others], 35)


def test_a_quarter_of_an_antialiased_room_keeps_33_db_from_inside():
    obj = import_file(shared("captures/kitchen.spz"))
    assert_a_quarter_keeps(obj, [(look_at((0.9, 0, 1.3), (0, 0, 1.1)), perspective(SIZE, 55), SIZE)], 33)
    assert obj.data.splat_layout.antialiased


def test_decimating_can_be_undone_and_a_ratio_of_one_changes_nothing():
    add_splats(random_splats())
    bpy.ops.object.splats_decimate(ratio=1)
    bpy.ops.ed.undo_push()
    bpy.ops.object.splats_decimate("EXEC_DEFAULT", True, ratio=0)
    assert len(api.splats(bpy.context.object)) == 1
    bpy.ops.ed.undo()
    np.testing.assert_array_equal(api.splats(bpy.context.object).sh, random_splats().sh)


def test_the_look_survives_with_a_crop_a_setting_and_a_stretch():
    splats = Splats.joined([floor(half=1, steps=80), random_splats(0, 1)])
    splats.sh[:, 0], splats.sh[:, 1:] = np.sin(4 * splats.position), 0.4
    obj = add_splats(splats, np.diag([1.5, 0.7, 1, 1]))
    bpy.ops.object.transform_apply()
    obj.splat_layout.exposure = -0.5
    api.add_crop(obj, np.diag([0.8, 2, 1, 1]))
    assert_a_quarter_keeps(obj, [CAMERA], 35)


def test_hidden_and_cropped_splats_do_not_merge_with_shown_ones():
    splats = random_splats(800, 0)
    hidden, cropped = np.arange(800) % 3 == 0, np.abs(splats.position).max(axis=1) > 0.5
    splats.sh[:, 0, :2] = 0.01 * np.column_stack([hidden, cropped])
    obj = numbered(splats)
    api.add_crop(obj, obj.matrix_world @ Matrix.Scale(0.5, 4))
    module("data.selection").hide(obj, hidden)
    bpy.ops.object.splats_decimate(ratio=0.2)
    np.testing.assert_allclose(api.splats(obj).sh[:, 0, :2], splats.sh[rows_of(obj), 0, :2], atol=1e-7)
    np.testing.assert_array_equal(module("data.selection").hidden_of(obj), hidden[rows_of(obj)])


def test_groups_shape_keys_and_hooks_go_with_the_leaders():
    plain, obj = numbered(random_splats()), numbered(random_splats())
    obj.vertex_groups.new().add(range(200), 1, "REPLACE")
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.value = 0
    key.points.foreach_set("co", (random_splats().position + np.float32(1)).ravel())
    (hook := obj.modifiers.new("Hook", "HOOK")).vertex_indices_set(range(100))
    for each in plain, obj:
        bpy.context.view_layer.objects.active = each
        bpy.ops.object.splats_decimate()
    expected, rows = api.splats(plain), rows_of(obj)
    for name, values in api.splats(obj).arrays.items():
        np.testing.assert_allclose(values, expected.arrays[name], atol=1e-6)
    assert [bool(vertex.groups) for vertex in obj.data.vertices] == (rows < 200).tolist()
    assert list(hook.vertex_indices) == np.flatnonzero(rows < 100).tolist()
    for offset, block in enumerate(obj.data.shape_keys.key_blocks):
        np.testing.assert_allclose([point.co for point in block.points], expected.position + offset, atol=1e-6)


def test_ordinary_vertices_stay():
    splats = random_splats(404)
    splats.opacity[100:104], splats.scale[100:104] = 0, 0
    obj = numbered(splats)
    bpy.ops.object.splats_decimate(ratio=0.1)
    after = api.splats(obj)
    assert len(after) == 44 and after.extras["row"][after.opacity == 0].tolist() == [100, 101, 102, 103]
    np.testing.assert_array_equal(after.position[after.opacity == 0], splats.position[100:104])


def test_a_binding_is_not_broken():
    obj = add_splats(random_splats())
    obj.modifiers.new("Cache", "MESH_CACHE")
    with pytest.raises(RuntimeError, match="'Cache' is bound"):
        bpy.ops.object.splats_decimate()
    assert len(api.splats(obj)) == 400
