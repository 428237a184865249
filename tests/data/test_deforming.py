"""Edits and modifiers move only positions, and the shapes follow."""

import bmesh
import numpy as np
import pytest
from mathutils import Euler

from addon.core.baking import resample_colours, reshape
from addon.core.splats import Splats
from support import reference, shots
from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, assert_shows, bpy, import_file, select
from support.nodes import Nodes, instance_on, transform_geometry
from support.scenes import random_splats

SPLATS = random_splats(600)
SPLATS.position[:, 0] += 0.01 * np.sign(SPLATS.position[:, 0])  # or Mirror would merge some
HERE = np.eye(4)
TURN = Matrix.LocRotScale((0.3, -0.2, 0.1), Euler((0.5, 1, 2)), None)
IS_HIGH = SPLATS.position[:, 2] > 0.1
HIGH, LOW = SPLATS[IS_HIGH], SPLATS[~IS_HIGH]


def add(data=None, matrix=HERE):
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new("Helper", data))
    obj.matrix_world = Matrix(matrix)
    return obj


def edit(obj, chosen):
    bpy.ops.object.mode_set(mode="EDIT")
    for vertex in bmesh.from_edit_mesh(obj.data).verts:
        vertex.select = bool(chosen(vertex.co))
    bmesh.update_edit_mesh(obj.data)


def turn_selected(obj):
    mesh = bmesh.from_edit_mesh(obj.data)
    bmesh.ops.transform(mesh, matrix=TURN, verts=[vertex for vertex in mesh.verts if vertex.select])
    bmesh.update_edit_mesh(obj.data)


def turn_a_part(obj):
    edit(obj, lambda point: point.z > 0.1)
    turn_selected(obj)
    return (LOW, HERE), (HIGH, TURN)


def delete_and_turn(obj):
    edit(obj, lambda point: point.z > 0.1)
    bpy.ops.mesh.delete()
    bpy.ops.mesh.select_all(action="SELECT")
    turn_selected(obj)
    return [(LOW, TURN)]


def duplicate_into_the_gaps(obj):
    edit(obj, lambda point: point.z > 0.1)
    bpy.ops.mesh.delete()
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.duplicate()
    turn_selected(obj)
    return (LOW, HERE), (LOW, TURN)


def turn_and_separate(obj):
    placed = turn_a_part(obj)
    bpy.ops.mesh.separate()
    return placed


@pytest.mark.parametrize("change", [turn_a_part, delete_and_turn, duplicate_into_the_gaps, turn_and_separate])
def test_in_edit_mode_and_after(change):
    placed = change(add_splats(SPLATS))
    assert_shows(*placed)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_shows(*placed)
    select(*bpy.data.objects)
    for obj in bpy.data.objects:
        obj.matrix_world = TURN
    bpy.ops.object.transform_apply()
    assert_shows(*((splats, TURN @ Matrix(matrix)) for splats, matrix in placed))


def mirror(obj):
    obj.modifiers.new("Mirror", "MIRROR")
    return (SPLATS, HERE), (SPLATS, np.diag([-1.0, 1, 1, 1]))


def array(obj):
    modifier = obj.modifiers.new("Array", "ARRAY")
    modifier.count, modifier.use_relative_offset = 3, False
    modifier.use_object_offset, modifier.offset_object = True, add(matrix=TURN)
    return (SPLATS, HERE), (SPLATS, TURN), (SPLATS, TURN @ TURN)


def transform(obj):
    transform_geometry(obj, matrix := TURN @ Matrix.Scale(0.7, 4))
    return [(SPLATS, matrix)]


def hook(obj):
    modifier = obj.modifiers.new("Hook", "HOOK")
    modifier.object, modifier.matrix_inverse = add(matrix=TURN), Matrix()
    modifier.vertex_indices_set(np.flatnonzero(IS_HIGH).tolist())
    return (LOW, HERE), (HIGH, TURN)


def rig(obj, poses, weights):
    armature = select(add(bpy.data.armatures.new("Rig")))
    bpy.ops.object.mode_set(mode="EDIT")
    for name in map(str, range(len(poses))):
        armature.data.edit_bones.new(name).tail = 0, 1, 0
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone, pose, shares in zip(armature.pose.bones, poses, weights, strict=True):
        bone.matrix_basis, group = pose, obj.vertex_groups.new(name=bone.name)
        for row in np.flatnonzero(shares).tolist():
            group.add([row], float(shares[row]), "REPLACE")
    select(obj).modifiers.new("Armature", "ARMATURE").object = armature


def rigid_bones(obj):
    rig(obj, [TURN, TURN.inverted()], [IS_HIGH, ~IS_HIGH])
    return (HIGH, TURN), (LOW, TURN.inverted())


def realized(obj):
    obj.hide_set(True)
    points = [(0.5, 0, 0.3), (-0.4, 0.6, 0), (0, -0.7, -0.2)]
    select(instance_on(points, obj, realize=True, turn=True))
    return [(SPLATS, Matrix.LocRotScale(point, Euler(point), None)) for point in points]


@pytest.mark.parametrize("change", [mirror, array, transform, hook, rigid_bones, realized])
def test_modifiers_live_exported_and_applied(change, tmp_path):
    placed = change(add_splats(SPLATS))
    assert_shows(*placed)
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    obj = bpy.context.object
    bpy.ops.object.modifier_apply(modifier=obj.modifiers[0].name)
    assert_shows(*placed)
    assert_same_picture(api.render(*CAMERA), reference.render([reference.Placed(api.splats(obj), HERE)], *CAMERA))
    obj.hide_set(True)
    import_file(tmp_path / "a.ply")
    assert_shows(*placed)


def test_a_final_render_follows_too(tmp_path):
    placed = mirror(shots.set_up(tmp_path, splats=SPLATS))
    shots.assert_splats_match(shots.rendered(tmp_path), shots.expected(*placed))


def lattice(obj):
    cage = add(bpy.data.lattices.new("Cage"), Matrix.Scale(3, 4))
    cage.data.points_w = 3
    for point in cage.data.points:
        point.co_deform = Matrix.Rotation(2.5 * point.co.z, 3, "Z") @ point.co * (1 + 0.6 * point.co.z)
    obj.modifiers.new("Lattice", "LATTICE").object = cage


def bend(obj):
    modifier = obj.modifiers.new("Bend", "SIMPLE_DEFORM")
    modifier.deform_method, modifier.deform_axis, modifier.angle = "BEND", "Z", 2


def twist(obj):
    obj.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 3


def weighted_bones(obj):
    share = 0.5 + 0.5 * np.tanh(2 * api.splats(obj).position[:, 2])
    rig(obj, [Matrix.Rotation(0.6, 4, "X"), Matrix.Rotation(-0.6, 4, "Y")], [share, 1 - share])


def shape_key(obj):
    points, _, key = api.splats(obj).position, obj.shape_key_add(), obj.shape_key_add()
    key.data.foreach_set("co", (points + 0.25 * np.sin(2 * points[:, [1, 2, 0]])).ravel())
    key.value = 1


def evaluated_positions(obj):
    vertices = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    return np.array([vertex.co for vertex in vertices], float)


def deformed_by_derivatives(splats, change):
    """Blender itself deforms three more points beside each splat."""
    probes, step = Splats.joined([splats] * 4), 1e-3
    probes.position[len(splats) :] += step * np.eye(3).repeat(len(splats), axis=0)
    change(obj := add_splats(probes))
    middle, *beside = evaluated_positions(obj).reshape(4, -1, 3)
    obj.hide_set(True)
    result = Splats.joined([splats])
    result.position[:] = middle
    for row, linear in enumerate((np.array(beside) - middle).transpose(1, 2, 0) / step):
        reshape(result[row : row + 1], linear)
        resample_colours(result[row : row + 1], np.linalg.inv(linear))
    return result


@pytest.mark.parametrize("change", [lattice, bend, twist, weighted_bones, shape_key])
def test_smooth_deformations(change):
    splats = random_splats(2500, 1, size=0.04)
    expected = deformed_by_derivatives(splats, change)
    change(add_splats(splats))
    wanted = reference.render([reference.Placed(expected, HERE)], *CAMERA)
    print(reference.psnr(api.render(*CAMERA), wanted))
    assert_same_picture(api.render(*CAMERA), wanted, at_least=35)
    splats.position[:] = expected.position
    assert reference.psnr(reference.render([reference.Placed(splats, HERE)], *CAMERA), wanted) < 32


def store(mesh, splats):
    for name, field, values in (("position", "vector", splats.position), ("rotation", "value", splats.rotation)):
        mesh.attributes[name].data.foreach_set(field, values.ravel())
    mesh.update()


def test_a_script_that_turns_the_shapes_itself_is_left_alone_and_later_edits_follow():
    splats = random_splats(600, 0)
    obj, turned = add_splats(splats), Splats.joined([splats])
    bpy.context.view_layer.update()
    turned.position[:] = [TURN @ point.co for point in obj.data.vertices]
    reshape(turned, np.array(TURN)[:3, :3])
    store(obj.data, turned)
    assert_shows((splats, TURN))
    turned.rotation[:] = splats.rotation
    store(obj.data, turned)
    transform_geometry(obj, TURN)
    assert_shows((turned, TURN))


def test_nodes_that_turn_the_shapes_themselves_are_left_alone():
    splats = random_splats(600, 0)
    nodes, turn = Nodes(add_splats(splats)), TURN.to_euler()
    rotation = nodes.add("GeometryNodeInputNamedAttribute", {"Name": "rotation"}, data_type="QUATERNION").outputs[0]
    turned = nodes.add("FunctionNodeRotateRotation", {0: rotation, 1: turn}).outputs[0]
    moved = nodes.add("GeometryNodeTransform", {"Geometry": nodes.geometry, "Rotation": turn}).outputs[0]
    inputs = {"Geometry": moved, "Name": "rotation", "Value": turned}
    nodes.output(nodes.add("GeometryNodeStoreNamedAttribute", inputs, data_type="QUATERNION").outputs[0])
    assert_shows((splats, turn.to_matrix().to_4x4()))
