"""Turn Over and Level to Ground."""

import numpy as np
import pytest

from addon.core.splats import Splats
from addon.core.transforms import bulk_box, moved
from support.blender import Matrix, add_splats, api, bpy, import_file, module, select
from support.data import shared
from support.places import furnished_room
from support.scenes import random_splats, room, sheet

TILT = Matrix.Translation((3, -2, 5)) @ Matrix.Rotation(np.radians(40), 4, (1, 2, 0))


def world(obj):
    bpy.context.view_layer.update()
    return np.array(obj.matrix_world)


def positions(obj):
    return moved(api.splats(obj).position, world(obj))


def add_parent(obj, scale):
    obj.parent = bpy.data.objects.new("Parent", None)
    bpy.context.scene.collection.objects.link(obj.parent)
    obj.parent.scale, obj.parent.rotation_euler, obj.parent.location = scale, (0.3, 0.2, 1), (1, 2, 3)


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (0.5, -2, 3)])
@pytest.mark.parametrize("parent_scale", [None, (2, 2, 2), (1, -3, 0.5)])
def test_put_on_ground_is_the_shortest_rigid_turn(scale, parent_scale):
    obj = add_splats(random_splats(), TILT @ Matrix.Diagonal((*scale, 1)))
    if parent_scale:
        add_parent(obj, parent_scale)
    before = world(obj)
    module("features.level.levelling").put_on_ground(obj, (1, 2, 3), (2, 0, 2))
    turn = Matrix.Translation((1, 2, 0)) @ Matrix.Rotation(-np.pi / 4, 4, "Y") @ Matrix.Translation((-1, -2, -3))
    np.testing.assert_allclose(world(obj), np.array(turn) @ before, atol=1e-4)


def test_turning_a_floor_over_keeps_the_walls_square():
    obj = add_splats(random_splats())
    module("features.level.levelling").put_on_ground(obj, (0, 0, 0), (0.01, 0.02, -1))
    np.testing.assert_allclose(world(obj), np.diag([1, -1, -1, 1]), atol=0.03)


def test_a_constrained_capture_is_refused_and_left_alone():
    obj = add_splats(room(), TILT)
    limit = obj.constraints.new("LIMIT_LOCATION")
    limit.use_min_z, limit.min_z = True, 5
    with pytest.raises(RuntimeError, match="constraint"):
        bpy.ops.object.splats_level()
    np.testing.assert_allclose(world(obj), TILT, atol=1e-5)


def test_turning_over_stays_in_place_and_twice_is_the_original():
    splats = room()
    splats.position += 50
    splats.position[:20] *= 100
    obj = add_splats(splats, TILT)
    before = positions(obj)[20:]
    bpy.ops.object.splats_turn_over()
    middle = before.mean(axis=0)
    np.testing.assert_allclose(positions(obj)[20:] - middle, (before - middle) * (1, -1, -1), atol=0.05)
    bpy.ops.object.splats_turn_over()
    np.testing.assert_allclose(world(obj), TILT, atol=1e-4)


@pytest.mark.parametrize("clockwise", [False, True])
@pytest.mark.parametrize("axis", "XYZ")
def test_a_quarter_turn_is_about_the_middle_and_four_are_the_original(axis, clockwise):
    splats = room()
    splats.position += 50
    obj = add_splats(splats, TILT)
    before, turn = positions(obj), Matrix.Rotation(np.pi / (-2 if clockwise else 2), 3, axis)
    bpy.ops.object.splats_quarter_turn(axis=axis, clockwise=clockwise)
    middle = before.mean(axis=0)
    np.testing.assert_allclose(positions(obj) - middle, (before - middle) @ np.array(turn).T, atol=0.01)
    for _ in range(3):
        bpy.ops.object.splats_quarter_turn(axis=axis, clockwise=clockwise)
    np.testing.assert_allclose(world(obj), TILT, atol=1e-4)


def test_an_upside_down_room_is_turned_over_unless_it_is_kept_upright():
    splats = furnished_room(0)
    obj = add_splats(splats, TILT @ Matrix.Rotation(np.pi, 4, "X"))
    bpy.ops.object.splats_level(keep_upright=True)
    assert world(obj)[2, 2] < -0.999
    bpy.ops.object.splats_level()
    np.testing.assert_allclose(positions(obj)[:, 2], splats.position[:, 2], atol=0.02)


def test_one_click_stands_the_reported_room_up():
    obj = import_file(shared("reported/room_z_up.ply"), up_axis="-Y")
    bpy.ops.object.splats_level()
    np.testing.assert_allclose(bulk_box(positions(obj))[:, 2], (0, 2.8), atol=0.05)


def test_levelling_a_room_can_be_undone():
    obj = add_splats(room(), TILT)
    bpy.ops.ed.undo_push()
    bpy.ops.object.splats_level("EXEC_DEFAULT", True)
    np.testing.assert_allclose(positions(obj)[:, 2], room().position[:, 2], atol=0.01)
    bpy.ops.ed.undo()
    np.testing.assert_allclose(world(bpy.context.object), TILT, atol=1e-5)


def test_cropped_splats_are_not_the_ground():
    cellar = sheet(np.array([-3, -3, -4]), np.array([6, 0, 0]), np.array([0, 6, 0]))
    obj = add_splats(Splats.joined([room(), cellar]))
    module("features.crop.cropping").add(obj, np.diag([9, 9, 3.5, 1]), "BOX", False)
    bpy.ops.object.splats_level()
    np.testing.assert_allclose(world(obj), np.eye(4), atol=0.01)


def test_a_capture_without_ground_is_refused():
    obj = add_splats(random_splats(3000), TILT)
    with pytest.raises(RuntimeError, match="no flat ground"):
        bpy.ops.object.splats_level()
    np.testing.assert_allclose(world(obj), TILT, atol=1e-5)


@pytest.mark.parametrize("name", ["playbot31k.ply", "playbot500k/meta.json"])
def test_the_ground_of_a_real_capture_is_set_flat(name):
    if name.endswith(".json") and bpy.app.version < (4, 3):
        pytest.skip("this wheel cannot read SOG")
    obj = import_file(shared(f"captures/{name}"))
    level, on_ground = Matrix(world(obj)), positions(obj)[:, 2] < 0.1
    for tilt in (Matrix(), TILT, TILT @ Matrix.Rotation(np.pi, 4, "X")):
        obj.matrix_world = tilt @ level
        bpy.ops.object.splats_level()
        x, y, z = positions(obj)[on_ground].T
        *slope, _ = np.linalg.lstsq(np.column_stack([x, y, np.ones_like(x)]), z, rcond=None)[0]
        assert np.degrees(np.hypot(*slope)) < 1
        assert abs(np.median(z)) < 0.01
        assert positions(obj)[~on_ground, 2].mean() > 0


@pytest.mark.parametrize("tilt", [Matrix(), TILT])
def test_a_real_plant_without_ground_is_left_alone(tilt):
    obj = import_file(shared("captures/plant.ply"))
    obj.matrix_world = tilt @ Matrix(world(obj))
    before = world(obj)
    with pytest.raises(RuntimeError, match="left as it is"):
        bpy.ops.object.splats_level()
    np.testing.assert_array_equal(world(obj), before)


@pytest.mark.parametrize("tilt", [TILT, *(Matrix.Rotation(k * np.pi / 2, 4, axis) for k in (1, 2, 3) for axis in "XY")])
@pytest.mark.parametrize("name", ["kitchen.spz", "academic_tarot_cards.splat"])
def test_a_real_floor_is_found_from_any_side(name, tilt):
    obj = import_file(shared(f"captures/{name}"))
    level = Matrix(world(obj))
    obj.matrix_world = tilt @ level
    bpy.ops.object.splats_level()
    assert (world(obj) @ np.linalg.inv(level))[2, 2] > np.cos(np.radians(1))


def measure(factor):
    bpy.ops.object.splats_measure("EXEC_DEFAULT", True, start=(9, 9, 9), end=(9, 9, 10), length=factor)


@pytest.mark.parametrize("height", [0, 5, -3])
@pytest.mark.parametrize("holder", [None, "parent", "COPY_LOCATION"])
def test_scaling_keeps_the_floor_and_the_middle(height, holder):
    splats = room()
    splats.position += (40, -70, 20)
    obj = add_splats(splats)
    if holder == "parent":
        add_parent(obj, (2, 2, 2))
        bpy.context.view_layer.update()
    obj.matrix_world = Matrix.Translation((-38, 71, height - 20))
    if holder == "COPY_LOCATION":
        bpy.ops.object.empty_add(location=obj.location)
        obj.constraints.new(holder).target = bpy.context.object
        select(obj)
    before, foot = positions(obj), np.array([2, 1, height])
    measure(3)
    np.testing.assert_allclose(positions(obj), foot + 3 * (before - foot), atol=0.01)


@pytest.mark.parametrize("name", ["kitchen.spz", "plant.ply"])
def test_a_real_capture_is_scaled_where_it_stands(name):
    obj = import_file(shared(f"captures/{name}"))
    obj.location = 10, 20, 5

    def foot():
        low, high = bulk_box(positions(obj))
        return (*(low + high)[:2] / 2, low[2])

    before = foot()
    measure(2)
    np.testing.assert_allclose(foot(), before, atol=0.03)
