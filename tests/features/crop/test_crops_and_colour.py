from dataclasses import replace

import numpy as np
import pytest
from mathutils import Euler

from support.blender import (
    CAMERA,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    gpu_bytes,
    import_file,
    select,
    work_done,
)
from support.data import shared
from support.nodes import Nodes, instance_on, to_points
from support.scenes import look_at, random_splats

SPLATS = random_splats(600)
HERE = np.eye(4)
PLACED = Matrix.LocRotScale((0.2, 0, 0), Euler((1, 0.3, 2)), (1.3, -0.8, 1))
SHAPE = Matrix.LocRotScale((0.3, 0.1, 0), Euler((0.2, 0.5, 0.9)), (0.6, 0.4, 0.7))
SHEAR = Matrix.Shear("XY", 4, (0.5, 0))


def inside(matrix, placed=HERE, shape="BOX", splats=SPLATS):
    local = np.insert(splats.position, 3, 1, axis=1) @ (np.linalg.inv(matrix) @ placed).T
    return np.linalg.norm(local[:, :3], ord=2 if shape == "SPHERE" else np.inf, axis=1) <= 1


def reimported(tmp_path):
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    bpy.ops.wm.read_homefile(use_empty=True)
    return import_file(tmp_path / "a.ply")


@pytest.mark.parametrize("sort", ["GPU", "NUMPY"])
@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("shape", ["BOX", "SPHERE"])
def test_a_crop_shows_the_same_as_filtering(shape, invert, sort):
    obj = add_splats(SPLATS, PLACED)
    crop = api.add_crop(obj, SHEAR @ SHAPE, shape=shape, invert=invert)
    assert (crop.type, crop.parent, len(api.splats(obj))) == ("EMPTY", obj, 600)
    assert_shows((SPLATS[inside(SHEAR @ SHAPE, PLACED, shape) != invert], PLACED), sort=sort)


def test_a_crop_on_a_real_capture():
    obj = import_file(shared("captures/playbot31k.ply"))
    box, splats = Matrix.LocRotScale((0, 0, 0.6), None, (0.5, 0.3, 0.5)), api.splats(obj)
    api.add_crop(obj, box)
    assert_shows(
        (splats[inside(box, obj.matrix_world, splats=splats)], obj.matrix_world),
        camera=(look_at((1, -2, 1), (0, 0, 0.5)), *CAMERA[1:]),
    )


def test_every_crop_applies_and_only_to_its_parent():
    obj, hole, others = add_splats(SPLATS), Matrix.Scale(0.3, 4), random_splats(50, seed=1)
    add_splats(others)
    api.add_crop(obj, SHAPE), api.add_crop(obj, hole, shape="SPHERE", invert=True)
    assert_shows((SPLATS[inside(SHAPE) & ~inside(hole, shape="SPHERE")], HERE), (others, HERE))


def test_a_crop_follows_the_capture_is_animated_and_uploads_nothing():
    obj = add_splats(SPLATS)
    crop = api.add_crop(obj, SHAPE)
    api.render(*CAMERA)
    before = work_done()
    obj.matrix_world = PLACED
    for frame, crop.location.x in ((1, 0.3), (3, -0.3)):
        crop.keyframe_insert("location", frame=frame)
    for frame, x in ((2, -0.3), (3, -0.6)):
        bpy.context.scene.frame_set(frame)
        assert_shows((SPLATS[inside(Matrix.Translation((x, 0, 0)) @ SHAPE)], PLACED))
    assert not (work_done() - before)["upload"]


def test_a_hidden_crop_still_crops_but_not_one_switched_off_or_deleted():
    obj = add_splats(SPLATS)
    crop = api.add_crop(obj, SHAPE)
    crop.hide_viewport, obj.matrix_world = True, PLACED
    assert_shows((SPLATS[inside(SHAPE)], PLACED))
    crop.hide_viewport, crop.splat_layout.crop = False, "OFF"
    assert_shows((SPLATS, PLACED))
    crop.splat_layout.crop = "INSIDE"
    api.render(*CAMERA)
    select(crop)
    bpy.ops.object.delete()
    assert_shows((SPLATS, PLACED))


def test_a_crop_survives_apply_transform_and_scaling_to_nothing():
    obj = add_splats(SPLATS, PLACED)
    crop = api.add_crop(obj, SHAPE)
    bpy.ops.object.transform_apply()
    assert_shows((SPLATS[inside(SHAPE, PLACED)], PLACED))
    crop.scale = 0, 0, 0
    assert_shows()


def test_instances_are_cropped_like_their_source():
    source = add_splats(SPLATS)
    api.add_crop(source, SHAPE)
    instance_on([(0, 0, 0.5)], source)
    assert_shows((SPLATS[inside(SHAPE)], HERE), (SPLATS[inside(SHAPE)], Matrix.Translation((0, 0, 0.5))))


@pytest.mark.parametrize("with_own_attribute", [False, True])
def test_apply_crop_deletes_for_good_and_spares_linked_duplicates(with_own_attribute):
    obj = add_splats(SPLATS)
    if with_own_attribute:
        obj.data.attributes.new("label", "INT", "POINT").data.foreach_set("value", range(600))
    twin = obj.copy()
    api.add_crop(obj, SHAPE)
    api.render(*CAMERA)
    before = gpu_bytes()
    bpy.ops.object.splats_crop_apply()
    assert_shows((SPLATS[inside(SHAPE)], HERE))
    assert (len(obj.data.vertices), len(twin.data.vertices), obj.children) == (inside(SHAPE).sum(), 600, ())
    assert gpu_bytes() < before
    if with_own_attribute:
        assert [item.value for item in obj.data.attributes["label"].data] == np.flatnonzero(inside(SHAPE)).tolist()


@pytest.mark.parametrize("shape", ["BOX", "SPHERE"])
def test_a_new_crop_holds_the_bulk_and_not_the_strays(shape):
    splats = random_splats(2000)
    splats.position[:10] *= 1000
    obj = add_splats(splats, PLACED)
    bpy.ops.object.splats_crop_add(shape=shape)
    assert bpy.context.object.parent == obj
    bpy.ops.object.splats_crop_apply()
    assert len(obj.data.vertices) > 1900 and np.abs(api.splats(obj).position).max() < 3


def graded(splats, exposure, tint, saturation):
    sh = splats.sh.astype(float)
    sh[:, 0] += 0.5 / 0.28209479
    sh *= (2**exposure * np.array(tint)) ** (1 / 2.2)
    grey = (sh @ (0.2126, 0.7152, 0.0722))[..., None]
    sh = grey + saturation * (sh - grey)
    sh[:, 0] -= 0.5 / 0.28209479
    return replace(splats, sh=sh)


def test_colour_match_and_crops_show_and_are_exported(tmp_path):
    others = random_splats(100, seed=1)
    plain, obj = add_splats(others), add_splats(SPLATS)
    shown = obj.splat_layout
    shown.exposure, shown.tint, shown.saturation = grade = 0.7, (1, 0.8, 0.5), 1.4
    api.add_crop(obj, SHAPE, invert=True)
    expected = (graded(SPLATS[~inside(SHAPE)], *grade), HERE), (others, HERE)
    assert_shows(*expected)
    select(plain, obj)
    reimported(tmp_path)
    assert_shows(*expected)


def displace(obj):
    obj.modifiers.new("Displace", "DISPLACE").direction = "X"


def hook(obj):
    modifier = obj.modifiers.new("Hook", "HOOK")
    modifier.object = bpy.data.objects.new("Hook", None)
    modifier.vertex_indices_set(np.flatnonzero(SPLATS.position[:, 2] > 0).tolist())
    modifier.object.location.x = 0.3


def shape_key(obj):
    _, key = obj.shape_key_add(), obj.shape_key_add()
    key.data.foreach_set("co", (SPLATS.position + 0.3).ravel())
    key.value = 1


def shuffle(obj):
    displace(obj)
    nodes = Nodes(obj)
    height = nodes.add("GeometryNodeInputPosition", {}).outputs[0]
    nodes.output(nodes.add("GeometryNodeSortElements", {0: nodes.geometry, "Sort Weight": height}).outputs[0])


def point_cloud(obj):
    displace(obj), to_points(obj)


@pytest.mark.parametrize("deform", [displace, hook, shape_key, shuffle, point_cloud])
def test_apply_crop_deletes_what_is_hidden_after_a_deformation(deform, tmp_path):
    deform(obj := add_splats(SPLATS))
    api.add_crop(obj, SHAPE)
    before, mesh, modifiers = api.render(*CAMERA), obj.data, obj.modifiers.keys()
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "before.ply"))
    bpy.ops.object.splats_crop_apply()
    assert_same_picture(api.render(*CAMERA), before)
    assert (obj.children, list(bpy.data.meshes), obj.modifiers.keys()) == ((), [mesh], modifiers)
    assert len(mesh.vertices) == len(import_file(tmp_path / "before.ply").data.vertices) < 600


@pytest.mark.parametrize("has_origin", [False, True])
@pytest.mark.parametrize("method", ["BEND", "TWIST"])
def test_apply_crop_keeps_a_deformation_that_goes_by_the_extent(method, has_origin, tmp_path):
    obj = add_splats(random_splats(2500, 1, size=0.04))
    modifier = obj.modifiers.new("Deform", "SIMPLE_DEFORM")
    modifier.deform_method, modifier.angle = method, 1.5
    if has_origin:
        modifier.origin = bpy.data.objects.new("Origin", None)
        modifier.origin.rotation_euler = 1, 2, 3
    api.add_crop(obj, SHAPE)
    before = api.render(*CAMERA)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "before.ply"))
    bpy.ops.object.splats_crop_apply()
    assert_same_picture(api.render(*CAMERA), before, at_least=40)  # the shapes are fitted to fewer neighbours
    after = api.splats(reimported(tmp_path)).position
    np.testing.assert_allclose(after, api.splats(import_file(tmp_path / "before.ply")).position, atol=1e-5)


def mirror(obj):
    obj.modifiers.new("Mirror", "MIRROR")


def by_row_number(obj):
    hook(obj)
    nodes = Nodes(obj)
    offset = nodes.add("ShaderNodeMath", {0: nodes.add("GeometryNodeInputIndex", {}).outputs[0], 1: 1e-3})
    offset.operation = "MULTIPLY"
    nodes.output(nodes.add("GeometryNodeSetPosition", {0: nodes.geometry, "Offset": offset.outputs[0]}).outputs[0])


@pytest.mark.parametrize(("change", "cause"), [(mirror, "add or remove splats"), (by_row_number, "would move")])
def test_apply_crop_refuses_what_would_change_the_picture(change, cause):
    change(obj := add_splats(SPLATS))
    api.add_crop(obj, SHAPE)
    before = api.render(*CAMERA)
    with pytest.raises(RuntimeError, match=f"{cause}.*apply those first"):
        bpy.ops.object.splats_crop_apply()
    assert [len(mesh.vertices) for mesh in bpy.data.meshes] == [600]
    assert_same_picture(api.render(*CAMERA), before)


def test_apply_crop_leaves_the_crops_children_in_place():
    obj = add_splats(SPLATS, PLACED)
    bpy.ops.object.empty_add(location=(1, 2, 3))
    child, bpy.context.object.parent = bpy.context.object, api.add_crop(obj, SHAPE)
    select(obj)
    bpy.context.view_layer.update()
    before = np.array(child.matrix_world)
    bpy.ops.object.splats_crop_apply()
    np.testing.assert_allclose(child.matrix_world, before, atol=1e-5)
