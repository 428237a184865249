"""Join keeps the picture, whatever the objects' settings."""

import numpy as np
import pytest
from mathutils import Euler

from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, bpy, import_file, module, select
from support.scenes import random_splats


def cropped(obj):
    api.add_crop(obj, Matrix.LocRotScale(obj.location, Euler((1, 0, 2)), (0.3, 0.6, 0.4)))


def graded(obj):
    obj.splat_layout.exposure, obj.splat_layout.tint, obj.splat_layout.saturation = -0.7, (1, 0.6, 0.4), 0.5


def faded(obj):
    obj.splat_layout.size, obj.splat_layout.opacity, obj.splat_layout.bands = 1.6, 0.4, 1


def antialiased(obj):
    obj.data.splat_layout.antialiased = True


def three_captures():
    places = [Matrix.LocRotScale((x, 0, 0), Euler((x, 1, 2 * x)), None) for x in (-0.6, 0.1, 0.7)]
    return [add_splats(random_splats(900, 2, seed, 0.012), place) for seed, place in enumerate(places)]


def join(*objects):
    before = api.render(*CAMERA)
    select(*objects)
    bpy.ops.object.join()
    assert_same_picture(api.render(*CAMERA), before)
    return before


@pytest.mark.parametrize("changed", [[0], [2], [0, 1, 2]], ids=["another", "the active", "all"])
@pytest.mark.parametrize("change", [cropped, graded, faded, antialiased])
def test_the_picture_stays(change, changed, tmp_path):
    objects = three_captures()
    for index in changed:
        change(objects[index])
    before = join(*objects)
    assert list(bpy.context.scene.objects) == objects[2:]
    assert_same_picture(api.render(*CAMERA, moving=True), before, at_least=32)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    objects[2].hide_set(True)
    import_file(tmp_path / "a.ply")
    assert_same_picture(api.render(*CAMERA), before)


def test_settings_that_all_share_and_a_crop_that_spares_the_others_stay_live():
    *others, active = objects = three_captures()
    for obj in objects:
        graded(obj)
    crop = api.add_crop(active, Matrix.LocRotScale((2.5, 0, 0), None, (1, 1, 1)), invert=True)
    for obj in others:
        obj.location.x -= 1
    join(*objects)
    assert active.splat_layout.saturation == 0.5 and active.children == (crop,) and len(active.data.vertices) == 2700


def test_linked_duplicates_each_keep_their_own_look_and_one_left_out_is_untouched():
    first = add_splats(random_splats(900, 2, size=0.02))
    copies = [first.copy() for _ in range(3)]
    for index, (obj, change) in enumerate(zip(copies, (graded, faded, cropped), strict=True)):
        bpy.context.scene.collection.objects.link(obj)
        obj.location.x = 0.4 * (index - 1.4)
        change(obj)
    join(*copies)
    assert len(first.data.vertices) == 900


def test_joining_into_an_ordinary_mesh():
    objects = three_captures()
    graded(objects[0]), cropped(objects[1])
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    bpy.ops.mesh.primitive_cube_add()
    join(objects[0], cube, *objects[1:], bpy.context.object)
    assert len(bpy.context.object.data.polygons) == 12


def test_joining_twice_keeps_mixed_antialiasing():
    first, second, third = three_captures()
    antialiased(first), antialiased(third)
    join(first, second)
    join(second, third)


def test_many_parts():
    objects = [add_splats(random_splats(5 + index % 3, 1, index)) for index in range(60)]
    for index, obj in enumerate(objects):
        obj.rotation_euler.z, obj.splat_layout.exposure = index, np.sin(index)
    join(*objects)


@pytest.mark.parametrize("order", [1, -1])
def test_parts_of_one_size_in_one_place_each_keep_their_own_look(order):
    objects = [add_splats(random_splats(300, 1, seed)) for seed in range(4)]
    for obj, change in list(zip(objects, (graded, faded, cropped), strict=False))[::order]:
        change(obj)
        bpy.context.view_layer.update()
    join(*objects)


def test_comments_and_columns_are_joined_too(tmp_path):
    objects = three_captures()
    extras = module("data.extras")
    for index, obj in enumerate(objects):
        extras.set_comments(obj.data, [f"By {index}", "CC BY 4.0"])
    extras.write(objects[0].data, {"label": np.full(900, 7, np.uint8)})
    cropped(objects[1])
    join(*objects)
    assert sorted(objects[2].data["comments"]) == ["By 0", "By 1", "By 2", "CC BY 4.0"]
    label = api.splats(objects[2]).extras["label"]
    assert label.dtype == np.uint8 and label.sum() == 7 * 900


def test_a_deleted_twin_leaves_no_trace():
    first = add_splats(random_splats(300))
    before = api.render(*CAMERA)
    bpy.ops.object.duplicate()
    graded(bpy.context.object)
    bpy.ops.object.delete()
    select(first)
    bpy.ops.object.duplicate()
    bpy.data.objects.remove(first)
    assert_same_picture(api.render(*CAMERA), before)


def test_joining_straight_after_opening_a_file(tmp_path):
    objects = three_captures()
    cropped(objects[0]), graded(objects[0])
    before = api.render(*CAMERA)
    select(*objects)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.object.join()
    assert_same_picture(api.render(*CAMERA), before)


def test_a_part_that_lives_on_in_another_scene_keeps_its_crop_in_both():
    objects = three_captures()
    cropped(objects[0])
    bpy.data.scenes.new("Other").collection.objects.link(objects[0])
    join(*objects)
    assert objects[0].children[0].users


def by_shape_key(obj):
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data.foreach_set("co", (api.splats(obj).position + 0.3).ravel())
    key.value = 1


def by_hook(obj):
    hook = obj.modifiers.new("Hook", "HOOK")
    hook.object = bpy.data.objects.new("Hook", None)
    hook.vertex_indices_set(list(range(0, 900, 2)))
    hook.object.location.z = 0.2


@pytest.mark.parametrize("deform", [by_shape_key, by_hook])
def test_the_active_objects_crop_is_applied_as_it_is_seen(deform):
    objects = three_captures()
    cropped(objects[2]), deform(objects[2])
    join(*objects)


def test_an_animated_crop_of_the_active_object_deletes_nothing():
    objects = three_captures()
    cropped(objects[2])
    objects[2].children[0].keyframe_insert("location")
    select(*objects)
    bpy.ops.object.join()
    assert len(objects[2].data.vertices) == 2700 and objects[2].children


def test_the_active_objects_keys_act_on_the_whole_but_only_once():
    *others, active = objects = three_captures()
    for obj in objects:
        obj.splat_layout.exposure = -1
    others[0].splat_layout.saturation = 0.2
    active.keyframe_insert("splat_layout.exposure", frame=1)
    before = join(*objects)
    active.splat_layout.exposure = -3.2
    active.keyframe_insert("splat_layout.exposure", frame=2)
    bpy.context.scene.frame_set(2)
    assert_same_picture(api.render(*CAMERA), before * (0.5, 0.5, 0.5, 1))


def test_the_vertices_of_a_joined_mesh_are_not_exported(tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    join(bpy.context.object, add_splats(random_splats(100)))
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    assert len(import_file(tmp_path / "a.ply").data.vertices) == 100
