from dataclasses import replace

import numpy as np
import pytest
from mathutils import Euler

from support.blender import (
    CAMERA,
    PACKAGE,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    module,
    select,
)
from support.nodes import Nodes
from support.scenes import random_splats

SPLATS = random_splats(300)


def placed(scale, angles=(0.5, 1, 2)):
    return Matrix.LocRotScale((0.3, -0.2, 0.1), Euler(angles), scale)


@pytest.mark.parametrize("scale", [(1, 1, 1), (1.3, 1.3, 1.3), (-1, 1, 1), (1.6, 0.5, 1), (0.6, -1.5, 1)])
@pytest.mark.parametrize("parts", [{}, {"location": False, "rotation": False}, {"location": False, "scale": False}])
def test_apply_transform_keeps_the_picture(scale, parts):
    add_splats(SPLATS, placed(scale))
    api.render(*CAMERA)
    before = bpy.context.object.matrix_world.copy()
    bpy.ops.object.transform_apply(**parts)
    if parts.get("scale", True) or len(set(scale)) == 1:
        assert_shows((SPLATS, before))
    else:  # under an uneven scale, Blender itself moves the vertices
        stored = np.insert(api.splats(bpy.context.object).position, 3, 1, axis=1)
        fitted = np.linalg.lstsq(np.insert(SPLATS.position, 3, 1, axis=1), stored, rcond=None)[0].T
        assert_shows((SPLATS, np.array(bpy.context.object.matrix_world) @ fitted))


def test_stretches_applied_one_after_another():
    obj, total = add_splats(SPLATS), Matrix()
    for matrix in (placed((1.5, 0.7, 1)), placed((1, 1.2, -0.8), (2, 0, 1)), placed((1, 1, 1))):
        obj.matrix_world, total = matrix, matrix @ total
        bpy.ops.object.transform_apply()
    assert_shows((SPLATS, total))


@pytest.mark.parametrize("count", [1, 3, 200])
def test_tiny_and_flat_captures(count):
    splats = random_splats(count, size=0.25 if count < 9 else 0.06)
    splats.position[:, 2] = splats.position[0] = 0
    add_splats(splats, placed((1, 0.8, -1.7)))
    bpy.ops.object.transform_apply()
    assert_shows((splats, placed((1, 0.8, -1.7))))


@pytest.mark.parametrize("kind", ["ORIGIN_GEOMETRY", "ORIGIN_CURSOR"])
def test_set_origin_keeps_the_picture_and_the_other_attributes(kind):
    obj = add_splats(SPLATS, placed((1.5, 1, 1)))
    bpy.context.scene.cursor.location = 5, 6, 7
    bpy.ops.object.origin_set(type=kind)
    assert_shows((SPLATS, placed((1.5, 1, 1))))
    assert (api.splats(obj).sh == SPLATS.sh).all() and (api.splats(obj).rotation == SPLATS.rotation).all()


def test_applying_to_linked_duplicates():
    first = add_splats(SPLATS, placed((1, 1, 1)))
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.matrix_world = placed((1, 1, 1), (2, 0, 0))
    select(bpy.context.object, first)
    bpy.ops.object.transform_apply()
    assert_shows((SPLATS, placed((1, 1, 1))), (SPLATS, placed((1, 1, 1), (2, 0, 0))))


def test_a_transform_applied_without_the_extension(tmp_path):
    add_splats(SPLATS, placed((1.5, 1, -1)))
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        bpy.ops.object.transform_apply()
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert_shows((SPLATS, placed((1.5, 1, -1))))


@pytest.mark.parametrize("degrees", [(3, 1, 0), (0, 3, 2), (1, 1, 3)])
def test_joining_keeps_the_picture(degrees):
    parts = [random_splats(150, degree, seed) for seed, degree in enumerate(degrees)]
    matrices = [placed((1, 1, 1)), placed((-0.8, 0.8, 0.8), (2, 1, 0)), placed((1.2, 1.2, 1.2), (0, 3, 1))]
    objects = [add_splats(*pair) for pair in zip(parts, matrices, strict=True)]
    select(*objects)
    bpy.ops.object.join()
    assert len(bpy.context.scene.objects) == 1
    assert_shows(*zip(parts, matrices, strict=True))


def test_joining_a_linked_duplicate_and_an_ordinary_mesh():
    bpy.ops.mesh.primitive_cube_add()
    cube, first = bpy.context.object, add_splats(SPLATS)
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.matrix_world = placed((1, 1, 1))
    select(cube, bpy.context.object, first)
    bpy.ops.object.join()
    assert_shows((SPLATS, np.eye(4)), (SPLATS, placed((1, 1, 1))))


def test_an_edit_and_then_apply():
    obj, edited = add_splats(SPLATS), replace(SPLATS, position=SPLATS.position.copy())
    edited.position[:150] += 0.3
    obj.data.vertices.foreach_set("co", edited.position.ravel())
    obj.data.update()
    obj.matrix_world = placed((1, 1, 1))
    bpy.ops.object.transform_apply()
    assert_shows((edited, placed((1, 1, 1))))


def test_joining_a_copy_whose_transform_was_applied():
    first = add_splats(SPLATS)
    bpy.ops.object.duplicate()
    bpy.context.object.matrix_world = placed((0.5, 0.5, 0.5))
    bpy.ops.object.transform_apply()
    select(bpy.context.object, first)
    bpy.ops.object.join()
    assert_shows((SPLATS, np.eye(4)), (SPLATS, placed((0.5, 0.5, 0.5))))


def test_joining_into_an_ordinary_mesh_and_then_applying():
    capture = add_splats(SPLATS, placed((1, 1, 1)))
    bpy.ops.mesh.primitive_cube_add()
    select(capture, bpy.context.object)
    bpy.ops.object.join()
    assert_shows((SPLATS, placed((1, 1, 1))))
    bpy.context.object.matrix_world = turn = placed((1, 1, 1), (2, 0, 0))
    bpy.ops.object.transform_apply()
    assert_shows((SPLATS, turn @ placed((1, 1, 1))))


@pytest.mark.parametrize("operator", ["transform_apply", "origin_set"])
@pytest.mark.parametrize("kind", ["sheared", "disabled", "keyframed", "selected too"])
def test_crops_keep_the_same_splats(kind, operator):
    obj = add_splats(SPLATS)
    crop = api.add_crop(obj, Matrix.LocRotScale((0.2, 0, 0), Euler((1, 2, 0)), (0.7, 0.3, 0.5)))
    crop.hide_viewport = kind == "disabled"
    crop.select_set(kind == "selected too")
    if kind == "keyframed":
        crop.keyframe_insert("location")
    obj.matrix_world = placed((1.6, 0.6, 1))
    before = api.render(*CAMERA)
    getattr(bpy.ops.object, operator)(**({"type": "ORIGIN_CURSOR"} if operator == "origin_set" else {}))
    bpy.context.scene.frame_set(2)
    assert_same_picture(api.render(*CAMERA), before)


def test_nodes_that_make_a_new_mesh_keep_the_captures_properties(tmp_path):
    obj = add_splats(random_splats(2000, size=0.015), placed((1.6, 0.6, 1)))
    bpy.ops.object.transform_apply()
    obj.data.splat_layout.antialiased, obj.data["survey_origin"] = True, (5e6, 0.0, 0.0)
    before, nodes = api.render(*CAMERA), Nodes(obj)
    first = nodes.add(
        "ShaderNodeMath", {0: nodes.add("GeometryNodeInputIndex", {}).outputs[0], 1: 0.5}, operation="LESS_THAN"
    )
    nodes.output(nodes.add("GeometryNodeDeleteGeometry", {0: nodes.geometry, 1: first.outputs[0]}).outputs[0])
    assert_same_picture(api.render(*CAMERA), before)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    assert module("formats").read(tmp_path / "a.ply").offset[0] == pytest.approx(5e6, abs=10)
