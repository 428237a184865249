"""The Clean operator."""

import numpy as np
import pytest

from addon.core.splats import Splats
from addon.core.transforms import bulk_box, moved
from support.blender import add_splats, api, assert_same_picture, bpy, import_file
from support.data import shared
from support.scenes import floor, look_at, perspective, random_splats, room, sky, specks

SWITCHES = ["use_opacity", "use_size", "use_isolation"]


def dirty_room():
    """Its first three splats each fail one criterion."""
    splats = room()
    splats.opacity[0], splats.scale[1, 2] = 0.01, 4
    splats.position[2], splats.scale[2] = (0, 0, 1.5), 0.01
    return splats


@pytest.mark.parametrize("switch", [*SWITCHES, None])
def test_each_criterion_alone(switch):
    obj = add_splats(dirty_room())
    bpy.ops.object.splats_clean(**{name: name == switch for name in SWITCHES})
    expected = np.delete(dirty_room().position, SWITCHES.index(switch) if switch else [], axis=0)
    np.testing.assert_array_equal(api.splats(obj).position, expected)


def test_cleaning_can_be_undone():
    obj = add_splats(dirty_room())
    bpy.ops.ed.undo_push()
    bpy.ops.object.splats_clean("EXEC_DEFAULT", True)
    np.testing.assert_array_equal(api.splats(obj).sh, dirty_room().sh[3:])
    bpy.ops.ed.undo()
    np.testing.assert_array_equal(api.splats(bpy.context.object).sh, dirty_room().sh)


def test_deleting_everything_is_refused():
    obj = add_splats(room())
    with pytest.raises(RuntimeError, match="every splat"):
        bpy.ops.object.splats_clean(least_opacity=1)
    assert len(api.splats(obj)) == len(room())


@pytest.mark.parametrize("name", ["plant.ply", "playbot31k.ply"])
def test_the_defaults_take_floaters_from_a_real_capture_and_spare_the_subject(name):
    original = import_file(shared(f"captures/{name}"))
    bpy.context.view_layer.update()
    splats, matrix = api.splats(original), np.array(original.matrix_world)
    box = bulk_box(splats.position)
    middle, width, size = moved(box.mean(axis=0), matrix), np.ptp(box, axis=0).max(), (320, 240)
    camera = look_at(middle + width * np.array([0.8, -1, 0.6]), middle), perspective(size), size
    expected = api.render(*camera)
    bpy.data.objects.remove(original)

    floaters = random_splats(300, 0, size=0.003 * width)
    outwards = floaters.position / np.linalg.norm(floaters.position, axis=1, keepdims=True)
    floaters.position[:] = box.mean(axis=0) + width * (outwards + floaters.position)
    obj = add_splats(Splats.joined([splats, floaters]), matrix)
    bpy.ops.object.splats_clean()
    assert not np.isin(floaters.sh[:, 0, 0], api.splats(obj).sh[:, 0, 0]).any()
    assert_same_picture(api.render(*camera), expected)


@pytest.mark.parametrize("source", ["generated", "kitchen.spz"])
@pytest.mark.parametrize("background", [(400, 60, 0.12), (400, 10, 0.1), (150, 200, 0.01)])
def test_the_defaults_keep_the_picture_under_a_sky(source, background):
    body = add_splats(floor(half=2)) if source == "generated" else import_file(shared(f"captures/{source}"))
    bpy.context.view_layer.update()
    splats, matrix, size = api.splats(body), np.array(body.matrix_world), (160, 120)
    bpy.data.objects.remove(body)
    places = [(-0.5, 0.3, 1.3), (0.5, 0.5, 1.6), (0, 3, 1), (-3, 2, 3)]
    floaters = specks(moved(np.array(places), np.linalg.inv(matrix)))
    obj = add_splats(Splats.joined([splats, sky(*background), floaters]), matrix)
    views = [look_at((0, 0, 1), (0, 3, 1.5)), look_at((0, 0.8, 1), (0, -3, 0.5)), look_at((4, 6, 3), (0, 0, 1))]
    before = [api.render(view, perspective(size, 70), size) for view in views]
    bpy.ops.object.splats_clean()
    assert not (api.splats(obj).position[:, None] == floaters.position).all(axis=2).any()
    for view, expected in zip(views, before, strict=True):
        assert_same_picture(api.render(view, perspective(size, 70), size), expected, at_least=35)


def test_a_hook_keeps_hold_of_the_same_splats():
    hook = add_splats(dirty_room()).modifiers.new("Hook", "HOOK")
    hook.vertex_indices_set([1, 10, 20])
    bpy.ops.object.splats_clean()
    np.testing.assert_array_equal(
        api.splats(bpy.context.object).position[list(hook.vertex_indices)], dirty_room().position[[10, 20]]
    )


def test_a_binding_is_not_broken():
    bpy.ops.mesh.primitive_cube_add(size=9)
    cage, obj = bpy.context.object, add_splats(dirty_room())
    obj.modifiers.new("Bound", "SURFACE_DEFORM").target = cage
    bpy.ops.object.surfacedeform_bind(modifier="Bound")
    bpy.context.view_layer.update()
    with pytest.raises(RuntimeError, match="'Bound' is bound"):
        bpy.ops.object.splats_clean()
    assert len(api.splats(obj)) == len(room())
