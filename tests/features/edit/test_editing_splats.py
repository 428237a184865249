"""Deleting, moving and copying the selected splats, and Extract as Prop."""

import numpy as np
import pytest

from addon import formats
from support.blender import (
    CAMERA,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    select,
    session,
    work_done,
)
from support.nodes import to_points
from support.scenes import UPRIGHT, random_splats

SPLATS = random_splats(500)
SPLATS.extras = {"label": np.arange(500, dtype=np.int32), "time": 1e9 + np.arange(500) / 1000}
SOME = SPLATS.position[:, 0] > 0.1
TURNED = Matrix.Translation((0.2, 0, 0.1)) @ Matrix.Rotation(0.7, 4, (1, 2, 3))
MIRRORED = TURNED @ Matrix.Scale(-1.2, 4)
UNEVEN = TURNED @ Matrix.Diagonal((1.5, -0.6, 1, 1))
PIVOT = (0.1, 0.2, -0.1)
ops = bpy.ops.object


def capture(matrix=TURNED, splats=SPLATS, mask=SOME):
    obj = add_splats(splats, matrix)
    api.select(obj, mask)
    return obj


def about(linear, pivot=PIVOT):
    return Matrix.Translation(pivot) @ linear @ Matrix.Translation(pivot).inverted()


def bend_by_key(obj):
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.points.foreach_set("co", (SPLATS.position + (0, 0, 0.3) * SPLATS.position[:, :1] ** 2).ravel())
    key.value = 1


def test_delete_keeps_the_other_rows_whole_for_every_user_of_the_mesh():
    obj = capture()
    ops.duplicate(linked=True)
    assert ops.splats_delete() == {"FINISHED"}
    left = api.splats(obj)
    assert all(np.array_equal(left.arrays[name], values[~SOME]) for name, values in SPLATS.arrays.items())
    assert all(np.array_equal(left.extras[name], values[~SOME]) for name, values in SPLATS.extras.items())
    assert not ops.splats_delete.poll()
    api.select(obj, np.ones(len(left), bool))
    ops.splats_delete()
    assert len(api.splats(obj)) == 0 and not api.render(*CAMERA).any()


@pytest.mark.parametrize("matrix", [TURNED, MIRRORED])
@pytest.mark.parametrize(
    "name, values, motion",
    [
        ("translate", {"offset": (0.3, -0.2, 0.1)}, Matrix.Translation((0.3, -0.2, 0.1))),
        ("rotate", {"angle": 2, "axis": (1, 1, 0), "pivot": PIVOT}, about(Matrix.Rotation(2, 4, (1, 1, 0)))),
        ("resize", {"scale": (0.6,) * 3, "pivot": PIVOT}, about(Matrix.Scale(0.6, 4))),
        ("resize", {"scale": (1, -1, 1), "pivot": PIVOT}, about(Matrix.Scale(-1, 4, (0, 1, 0)))),
        ("duplicate", {"angle": 2, "pivot": PIVOT}, about(Matrix.Rotation(2, 4, "Z"))),
    ],
)
def test_shapes_and_colours_follow_a_motion(matrix, name, values, motion):
    obj = capture(matrix)
    assert getattr(ops, f"splats_{name}")(**values) == {"FINISHED"}
    placed = [(SPLATS if name == "duplicate" else SPLATS[~SOME], matrix), (SPLATS[SOME], motion @ matrix)]
    assert_shows(*((splats, np.array(each)) for splats, each in placed))
    assert np.array_equal(api.splats(obj).extras["time"][api.selection(obj)], SPLATS.extras["time"][SOME])
    ops.transform_apply()  # which goes by the rest
    assert_shows(*((splats, np.array(each)) for splats, each in placed))


def test_a_turn_stays_rigid_in_an_uneven_capture_and_a_scale_follows_its_axes():
    plain = random_splats(500, degree=0)
    capture(UNEVEN, plain)
    middle = np.mean([UNEVEN @ Matrix.Translation(point).translation for point in plain.position[SOME]], axis=0)
    ops.splats_rotate(angle=1)
    ops.splats_resize(scale=(1.5, 1, 1), orientation=(0, 0, np.pi / 4))
    motion = about(Matrix.Scale(1.5, 4, (0.5**0.5, 0.5**0.5, 0)) @ Matrix.Rotation(1, 4, "Z"), middle)
    assert_shows((plain[~SOME], np.array(UNEVEN)), (plain[SOME], np.array(motion @ UNEVEN)))


@pytest.mark.parametrize("name", ["translate", "duplicate"])
def test_shape_keys_groups_and_hooks_follow(name):
    obj, rows = capture(np.eye(4)), np.flatnonzero(SOME)
    bend_by_key(obj)
    obj.vertex_groups.new().add(rows[:3].tolist(), 0.5, "REPLACE")
    obj.modifiers.new("Hook", "HOOK").vertex_indices_set(rows[:2].tolist())
    bent = np.array([point.co for point in obj.data.shape_keys.key_blocks[1].data])
    getattr(ops, f"splats_{name}")(offset=(0, 1, 0))
    now = np.flatnonzero(api.selection(obj))
    for key, before in zip(obj.data.shape_keys.key_blocks, (SPLATS.position, bent), strict=True):
        assert np.allclose(np.array([point.co for point in key.data])[now], before[SOME] + (0, 1, 0), atol=1e-6)
    assert [len(obj.data.vertices[row].groups) for row in now[:4]] == [1, 1, 1, 0]
    assert set(obj.modifiers["Hook"].vertex_indices) == {*rows[:2], *now[:2]}
    assert np.array_equal(api.splats(obj).sh[now], SPLATS.sh[SOME])


def arrays_of(mesh):
    """Where each attribute's array is. Undo steps share the ones that stay where they are."""
    return {each.name: each.data[0].as_pointer() for each in mesh.attributes if each.domain == "POINT"}


@pytest.mark.parametrize(
    "name, values, changed",
    [
        ("translate", {"offset": (1, 0, 0)}, set()),
        ("resize", {"scale": (2, 2, 2)}, {"scale", ".splat_check"}),
        ("rotate", {"angle": 1}, {"rotation", ".splat_check", *(f"radiance:sh_{index}" for index in range(15))}),
    ],
)
def test_an_edit_parts_only_the_attributes_that_it_changes_from_their_copies(name, values, changed):
    obj = capture()
    before, sharer = arrays_of(obj.data), obj.data.copy()
    getattr(ops, f"splats_{name}")(**values)
    obj.data.update()  # as after an undo
    api.render(*CAMERA)
    edited = obj.data.copy()
    bpy.data.batch_remove([sharer, obj.data, obj])  # looking moves an array, unless it has no other owner
    bpy.context.view_layer.update()
    after = arrays_of(edited)
    assert {name for name in before if before[name] != after[name]} == changed | {"position", ".splat_rest"}


@pytest.mark.back_end
def test_edits_upload_only_what_they_touch_and_show_what_a_fresh_upload_does():
    splats = random_splats(40_000, size=0.01)
    splats.extras["antialiased"] = np.arange(len(splats)) % 2 == 0
    obj = capture(splats=splats, mask=np.linalg.norm(splats.position - 0.5, axis=1) < 0.5)
    count, offset = np.count_nonzero(api.selection(obj)), {"offset": (0.3, -0.6, 0.2)}
    edits = [("translate", offset), ("duplicate", offset), ("rotate", {"angle": 1}), ("delete", {}), ("extract", {})]
    for name, values in edits:
        if name == "extract":
            api.select(obj, mask := api.splats(obj).position[:, 2] < -0.5)
            count = np.count_nonzero(mask)
        api.render(*CAMERA, moving=True)
        before = work_done()
        getattr(ops, f"splats_{name}")(**values)
        api.render(*CAMERA)
        assert (work_done() - before)["uploaded splats"] == count * (name != "delete"), name
    api.select(obj, api.splats(obj).position[:, 0] > 0.3)
    select(obj)
    ops.splats_hide()
    picture, moving = api.render(*CAMERA), api.render(*CAMERA, moving=True)
    session().drawing.uploads.clear()
    assert_same_picture(picture, api.render(*CAMERA), 60)
    assert_same_picture(moving, picture, 35)


def test_refusals_change_nothing():
    obj = capture()
    for values, reason in [({"axis": (0, 0, 0)}, "axis"), ({"scale": (3e38,) * 3, "pivot": (9, 9, 9)}, "range")]:
        with pytest.raises(RuntimeError, match=reason):
            ops.splats_duplicate(**values)
    cache = obj.modifiers.new("Cache", "MESH_CACHE")
    for operator in (ops.splats_delete, ops.splats_duplicate, ops.splats_extract):
        with pytest.raises(RuntimeError, match="bound to every splat"):
            operator()
    obj.modifiers.remove(cache)
    mirror = obj.modifiers.new("Mirror", "MIRROR")
    with pytest.raises(RuntimeError, match="apply those first"):
        ops.splats_extract()
    obj.modifiers.remove(mirror)
    obj.scale.z = 0
    with pytest.raises(RuntimeError, match="scaled flat"):
        ops.splats_translate(offset=(0, 0, 1))
    assert list(bpy.data.objects) == [obj] and len(bpy.data.meshes) == 1
    assert np.array_equal(api.splats(obj).position, SPLATS.position) and np.array_equal(api.selection(obj), SOME)


def under_uneven_parent(obj):
    obj.parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.matrix_world = UNEVEN


def constrain(obj):
    under_uneven_parent(obj)
    obj.constraints.new("CHILD_OF").target, obj.parent = obj.parent, None
    obj.delta_location, obj.rotation_mode = (0.1, 0, 0), "QUATERNION"
    obj.keyframe_insert("location")


def apply_uneven_scale(obj):
    obj.matrix_world = UNEVEN
    bpy.context.view_layer.update()
    ops.transform_apply(location=False, rotation=False)


def style_and_crop(obj):
    look = obj.splat_layout
    look.exposure, look.tint, look.saturation, look.size, look.bands = 0.5, (1, 0.8, 0.6), 1.3, 1.2, 2
    obj.data.splat_layout.antialiased = True
    api.add_crop(obj, Matrix.Translation((0.5, 0, 0)) @ Matrix.Scale(0.3, 4), shape="SPHERE", invert=True)


def link_duplicate(obj):
    ops.duplicate(linked=True)
    bpy.context.object.location.y += 0.5
    select(obj)


SETUPS = {
    "mirrored": lambda obj: setattr(obj, "matrix_world", MIRRORED),
    "uneven": lambda obj: setattr(obj, "matrix_world", UNEVEN),
    "sheared": under_uneven_parent,
    "constrained": constrain,
    "stretched": apply_uneven_scale,
    "styled": style_and_crop,
    "duplicated": link_duplicate,
    "keyed": bend_by_key,
    "twisted": lambda obj: obj.modifiers.new("Twist", "SIMPLE_DEFORM"),
    "points": to_points,
}


@pytest.mark.parametrize("setup", SETUPS)
def test_extracting_keeps_the_picture(setup):
    SETUPS[setup](obj := capture())
    before = api.render(*CAMERA)
    assert ops.splats_extract() == {"FINISHED"}
    prop = bpy.context.object
    assert_same_picture(api.render(*CAMERA), before)
    assert bpy.context.selected_objects == [prop] != [obj] and not prop.parent and not prop.constraints
    assert prop.matrix_world.to_3x3() == Matrix.Identity(3) and not prop.animation_data_create().action
    assert np.array_equal(api.splats(prop).extras["time"], SPLATS.extras["time"][SOME])
    assert not api.selection(prop).any() and not api.selection(obj).any()
    assert np.count_nonzero(api.splats(obj).opacity) == np.count_nonzero(~SOME)


def test_a_prop_stands_on_its_origin_and_takes_along_only_what_concerns_it():
    obj = capture()
    style_and_crop(obj)
    api.add_crop(obj, Matrix.Scale(9, 4))
    for frame, exposure in ((1, 0.5), (9, 2)):
        obj.splat_layout.exposure = obj.location.z = exposure
        obj.keyframe_insert("splat_layout.exposure", frame=frame), obj.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(1)
    ops.splats_extract(keep=True)
    prop = bpy.context.object
    assert len(api.splats(obj)) == len(SPLATS) and len(obj.children) == 2
    assert [crop.splat_layout.crop for crop in prop.children] == ["OUTSIDE"]
    ops.splats_crop_apply()
    points, place = api.splats(prop).position, prop.location.copy()
    assert np.allclose([*(points.min(axis=0) + points.max(axis=0))[:2], points[:, 2].min()], 0, atol=1e-5)
    bpy.context.scene.frame_set(9)
    assert prop.splat_layout.exposure == obj.location.z == 2 and prop.location == place


def test_a_prop_exports_with_its_comments_and_survey_place(tmp_path):
    obj = add_splats(SPLATS, UPRIGHT)
    obj.data["survey_origin"], obj.data["comments"] = [500_000.25, 4_000_000.5, 10.0], ["Scanned by us"]
    api.select(obj, SOME)
    written = []
    for name in ("whole.ply", "prop.ply"):
        bpy.ops.export_scene.splats(filepath=str(tmp_path / name))
        written.append(formats.read(tmp_path / name))
        if name == "whole.ply":
            ops.splats_extract()
            obj.hide_set(True)
    whole, prop = (each.splats.position + np.array(each.offset) for each in written)
    assert np.abs(whole[SOME] - prop).max() < 1e-3 and "Scanned by us" in written[1].comments
