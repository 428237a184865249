"""Plain F12 on Blender 5.3 and later."""

from dataclasses import replace

import numpy as np
import pytest

from addon.core.appearance import Appearance
from support import reference
from support.blender import CAMERA, PACKAGE, Matrix, add_splats, api, bpy, module, session, snapshot, work_done
from support.data import shared
from support.nodes import instance_on
from support.plain_render import HAS_NATIVE_SPLATS, assert_renders, plain_render
from support.scenes import random_splats
from support.shots import skip_eevee_on_software_vulkan

pytestmark = pytest.mark.skipif(not HAS_NATIVE_SPLATS, reason="needs Blender's own splats")

HERE = np.eye(4)
SPLATS = random_splats(300, size=0.09)
X = SPLATS.position[:, 0]


def add_crop(obj, matrix, shape="BOX", invert=False):
    return module("features.crop.cropping").add(obj, np.array(matrix), shape, invert)


def keep_positive_x(obj):
    return add_crop(obj, Matrix.Translation((5, 0, 0)) @ Matrix.Scale(5, 4))


def geometry_key():
    return [one.key for one in snapshot().placements]


@pytest.mark.parametrize("degree", range(5))
def test_every_degree(degree):
    splats, matrix = random_splats(300, degree, size=0.09), Matrix.Rotation(1, 4, "X")
    add_splats(splats, matrix)
    assert_renders((splats, matrix))


def test_eevee():
    skip_eevee_on_software_vulkan()
    add_splats(SPLATS)
    assert_renders((SPLATS, HERE), engine="BLENDER_EEVEE")


def test_a_mirror_shows_splats_that_the_camera_cannot_see():
    obj = add_splats(SPLATS)
    obj.visible_camera = False
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, -0.6))
    mirror = bpy.data.materials.new("Mirror")
    inputs = mirror.node_tree.nodes["Principled BSDF"].inputs
    inputs["Metallic"].default_value, inputs["Roughness"].default_value = 1, 0
    bpy.context.object.data.materials.append(mirror)
    assert plain_render()[..., :3].mean() > 0.02
    obj.hide_render = True
    assert plain_render()[..., :3].mean() < 0.002


def test_hidden_crops_combine_and_can_be_switched_off_and_deleted():
    obj = add_splats(SPLATS)
    box, sphere = keep_positive_x(obj), add_crop(obj, Matrix.Scale(0.7, 4), "SPHERE", invert=True)
    sphere.hide_viewport = sphere.hide_render = True
    assert_renders((SPLATS[(X > 0) & (np.linalg.norm(SPLATS.position, axis=1) > 0.7)], HERE))
    sphere.splat_layout.crop = "OFF"
    box.location.x = -5
    assert_renders((SPLATS[X < 0], HERE))
    with bpy.context.temp_override(selected_objects=[box]):
        bpy.ops.object.delete()
    assert_renders((SPLATS, HERE))


def test_a_crop_that_changes_while_an_object_is_added():
    crop = add_crop(add_splats(SPLATS), HERE)
    crop.empty_display_size, crop.empty_display_type = 0.4, "SPHERE"
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Empty", None))
    assert_renders((SPLATS[np.linalg.norm(SPLATS.position, axis=1) < 0.4], HERE))


def test_animated_crops_and_settings():
    obj = add_splats(SPLATS, Matrix.Translation((0, 0, 0.3)))
    crop = keep_positive_x(obj)
    crop.hide_viewport = crop.hide_render = True
    for frame, (crop.location.x, obj.splat_layout.size) in {1: (5, 1), 2: (-5, 0.6)}.items():
        crop.keyframe_insert("location", frame=frame)
        obj.keyframe_insert("splat_layout.size", frame=frame)
    assert_renders((SPLATS[X > 0], obj.matrix_basis))
    bpy.context.scene.frame_set(2)
    assert_renders((replace(SPLATS, scale=SPLATS.scale * 0.6)[X < 0], obj.matrix_basis))


def test_display_settings_and_colour_match():
    splats = random_splats(300, size=0.09)
    splats.sh[:, 4:] = 1  # glaring, if those bands showed
    shown = add_splats(splats).splat_layout
    shown.size, shown.opacity, shown.bands = 1.4, 0.4, 1
    shown.exposure, shown.tint, shown.saturation = 1, (1, 0.4, 0.1), 0.6
    expected = replace(splats, scale=splats.scale * 1.4, opacity=splats.opacity * 0.4, sh=splats.sh[:, :4].copy())
    Appearance(exposure=1, tint=shown.tint, saturation=0.6).bake(expected)
    assert_renders((expected, HERE))


def test_a_duplicate_has_its_own_crops():
    original = add_splats(SPLATS)
    keep_positive_x(original)
    bpy.ops.object.duplicate(linked=True)
    original.hide_render, original.children[0].splat_layout.crop = True, "OUTSIDE"
    assert_renders((SPLATS[X > 0], HERE))


def test_duplicates_share_their_nodes_and_differ_in_their_settings():
    first = add_splats(SPLATS)
    for opacity in (0, 0, 0.4):
        bpy.ops.object.duplicate(linked=True)
        bpy.context.object.splat_layout.opacity = opacity
    first.splat_layout.opacity = 0
    assert_renders((replace(SPLATS, opacity=SPLATS.opacity * 0.4), HERE))
    assert len(bpy.data.node_groups) == 1


@pytest.mark.parametrize("link", [False, True])
def test_the_nodes_of_a_released_file_are_rebuilt_to_the_same_picture(link):
    path = str(shared("released/format-1-blender-5.3.blend"))
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        with bpy.data.libraries.load(path, link=link) as (source, loaded):
            loaded.objects = source.objects
        for obj in loaded.objects:
            bpy.context.scene.collection.objects.link(obj)
        expected = plain_render()
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    obj.update_tag()
    assert reference.psnr(plain_render(), expected) >= 45 and expected[..., 3].mean() > 0.05
    assert not any(node.type == "VALUE" for tree in bpy.data.node_groups for node in tree.nodes)


def test_a_crop_on_one_of_two_linked_duplicates(tmp_path):
    add_splats(SPLATS)
    bpy.ops.object.duplicate(linked=True)
    bpy.context.object.location.z = 0.6
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=True) as (_, loaded):
        loaded.objects = ["Splats", "Splats.001"]
    for obj in loaded.objects:
        bpy.context.scene.collection.objects.link(obj)
    keep_positive_x(loaded.objects[0])
    assert_renders((SPLATS[X > 0], HERE), (SPLATS, Matrix.Translation((0, 0, 0.6))))


def test_drivers_come_and_go_with_the_animation_and_the_modifier():
    obj = add_splats(SPLATS)
    for change, count in [(obj.keyframe_insert, 1), (obj.keyframe_delete, 0), (obj.keyframe_insert, 1)]:
        change("splat_layout.size")
        obj.update_tag()
        bpy.context.view_layer.update()
        assert len(obj.animation_data.drivers) == count
    with session().f12.suspended():
        assert not obj.animation_data.drivers


@pytest.mark.parametrize("kind", ["collection", "object", "geometry"])
def test_instances(kind):
    source, places = add_splats(SPLATS), [(1, 0, 0), (-1, 0, 0)]
    collection = bpy.data.collections.new("Outside the scene")
    collection.objects.link(source)
    bpy.context.scene.collection.objects.unlink(source)
    if kind == "collection":
        for place in places:
            bpy.ops.object.collection_instance_add(collection=collection.name, location=place)
    else:
        instance_on(places, source, as_instance=kind == "object")
    assert_renders(*((SPLATS, Matrix.Translation((x, 0, 0))) for x in (1, -1)))


@pytest.mark.parametrize("link", [False, True])
def test_appended_and_linked(tmp_path, link):
    add_splats(SPLATS)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "set.blend"), link=link) as (_, loaded):
        loaded.objects = ["Splats"]
    bpy.context.scene.collection.objects.link(loaded.objects[0])
    assert_renders((SPLATS, HERE))
    for _ in range(2):
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    with session().f12.suspended():
        assert not plain_render()[..., 3].any()
    keep_positive_x(bpy.data.objects["Splats"])
    assert_renders((SPLATS[X > 0], HERE))


def test_suspension_leaves_the_meshes_and_ends_after_an_error():
    add_splats(SPLATS)
    seen = []

    def note(_scene, depsgraph):
        seen.extend(len(obj.data.vertices) for obj in depsgraph.objects if obj.type == "MESH")

    with pytest.raises(KeyError), session().f12.suspended():
        bpy.app.handlers.frame_change_post.append(note)
        picture = plain_render()
        bpy.app.handlers.frame_change_post.remove(note)
        raise KeyError
    assert not picture[..., 3].any() and set(seen) == {len(SPLATS)}
    assert_renders((SPLATS, HERE))


def test_a_modifier_disabled_for_renders_stays_so(tmp_path):
    obj = add_splats(SPLATS)
    bpy.context.view_layer.update()
    obj.modifiers[0].show_render = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "off.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "off.blend"))
    assert not plain_render()[..., 3].any()
    bpy.data.objects["Splats"].modifiers[0].show_render = True
    assert_renders((SPLATS, HERE))


def test_it_stays_last_and_out_of_the_viewport_and_goes_with_the_extension():
    obj = add_splats(SPLATS)
    bpy.context.view_layer.update()
    obj.modifiers[0].show_viewport = True
    obj.modifiers.new("Array", "ARRAY")
    bpy.context.view_layer.update()
    assert [(one.type, one.show_viewport) for one in obj.modifiers] == [("ARRAY", True), ("NODES", False)]
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        assert len(obj.modifiers) == 1 and not bpy.data.node_groups
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)


@pytest.mark.parametrize(("has_modifier", "mover"), [(False, "object"), (False, "crop"), (True, "object")])
def test_moving_reads_nothing_again(has_modifier, mover):
    obj = add_splats(SPLATS)
    if has_modifier:
        obj.modifiers.new("Array", "ARRAY")
    crop = keep_positive_x(obj)
    api.render(*CAMERA)
    before, key = work_done(), geometry_key()
    {"object": obj, "crop": crop}[mover].location.x += 0.1
    api.render(*CAMERA)
    assert geometry_key() == key and not (work_done() - before)["upload"]
