from dataclasses import replace

import numpy as np
import pytest

from support.blender import Matrix, add_splats, api, assert_shows, bpy, module, select
from support.scenes import random_splats, write_ply

pytestmark = pytest.mark.skipif(not module("features.native.converting").is_available(), reason="needs Blender 5.3")
SPLATS = random_splats(300)


def values(cloud):
    fields = {attribute.name: attribute.data[0].bl_rna.properties[1].identifier for attribute in cloud.attributes}
    return {
        name: np.array([getattr(item, field) for item in cloud.attributes[name].data]) for name, field in fields.items()
    }


def test_blenders_splats_become_ours(tmp_path):
    bpy.ops.wm.ply_import(filepath=str(write_ply(tmp_path / "a.ply", SPLATS)))
    obj = bpy.context.object
    obj.matrix_world = Matrix.Rotation(1, 4, "X")
    assert_shows()
    assert bpy.ops.object.splats_from_native() == {"FINISHED"}
    assert (bpy.context.object, obj.display_type) == (obj, "BOUNDS")
    assert_shows((SPLATS, Matrix.Rotation(1, 4, "X")))


def test_converting_applies_crops_to_this_object_alone_and_keeps_its_attributes():
    obj = add_splats(SPLATS)
    obj.data.attributes.new("label", "INT", "POINT").data.foreach_set("value", range(300))
    twin, kept = obj.copy(), np.flatnonzero(SPLATS.position[:, 0] > 0)
    bpy.context.scene.collection.objects.link(twin)
    select(api.add_crop(obj, Matrix.Translation((5, 0, 0)) @ Matrix.Scale(5, 4)), obj)
    bpy.ops.object.splats_to_native()
    assert values(obj.data)["label"].tolist() == kept.tolist() and bpy.context.selected_objects == [obj]
    assert_shows((SPLATS, np.eye(4)))


def test_converting_there_and_back_keeps_animation_and_facts():
    obj = add_splats(SPLATS)
    obj.data.splat_layout.antialiased, obj.data["survey_origin"], obj.splat_layout.size = True, (5e6 + 0.1, 0, 0), 0.5
    for frame, obj.splat_layout.opacity in ((3, 0.5), (1, 0)):
        obj.keyframe_insert("splat_layout.opacity", frame=frame)
    bpy.ops.object.splats_to_native()
    assert not obj.animation_data.drivers
    bpy.ops.object.splats_from_native()
    bpy.context.scene.frame_set(3)
    assert_shows((replace(SPLATS, opacity=SPLATS.opacity / 2, scale=SPLATS.scale / 2), np.eye(4), True))
    assert obj.data["survey_origin"][0] == 5e6 + 0.1


def test_blenders_own_convert_leaves_no_driver():
    obj = add_splats(SPLATS)
    obj.keyframe_insert("splat_layout.size")
    bpy.ops.object.convert(target="POINTCLOUD")
    assert not obj.animation_data.drivers


def test_ours_become_what_blender_would_have_imported_and_come_back(tmp_path):
    bpy.ops.wm.ply_import(filepath=str(write_ply(tmp_path / "a.ply", SPLATS)))
    expected = values(bpy.context.object.data)
    obj = add_splats(SPLATS)
    assert bpy.ops.object.splats_to_native() == {"FINISHED"}
    assert (obj.type, obj.data.type, obj.display_type) == ("POINTCLOUD", "GAUSSIAN_SPLAT", "TEXTURED")
    found = values(obj.data)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-5, err_msg=name)
    assert_shows()
    bpy.ops.object.splats_from_native()
    assert_shows((SPLATS, np.eye(4)))
