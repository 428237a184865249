"""Extra columns and comments, from a PLY through Blender and back."""

import bmesh
import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from support.blender import Matrix, add_splats, api, bpy, import_file, module, select
from support.nodes import to_points, transform_geometry
from support.plain_render import HAS_NATIVE_SPLATS
from support.scenes import ply_columns, random_splats

COUNT = 60
SPLATS, ROWS = random_splats(COUNT, 1), np.arange(COUNT)
COLUMNS = {
    "row": ROWS.astype("u2"),
    "label": (4 * ROWS).astype("u1"),
    "signed": (-ROWS).astype("i1"),
    "confidence": (ROWS / 7).astype("f4"),
    "hash": (2**32 - 1 - ROWS).astype("u4"),
    "gps_time": 1.4e9 + ROWS / 3,
    **{name: ROWS.astype("i2") for name in ("id", "scale", "position", "material_index", ".hidden")},
    **{"long" * 20 + end: ROWS / 3 for end in "ab"},
}


def labelled(path, columns=COLUMNS, comments=("By Ann",)):
    columns = {name: column.astype("f4") for name, column in ply_columns(SPLATS).items()} | columns
    rows = np.rec.fromarrays(list(columns.values()), names=list(columns))
    PlyData([PlyElement.describe(rows, "vertex")], comments=list(comments)).write(path)
    return import_file(path)


def exported(folder):
    assert bpy.ops.export_scene.splats(filepath=str(folder / "out.ply")) == {"FINISHED"}
    ply = PlyData.read(folder / "out.ply", mmap=False)
    return ply["vertex"].data, ply.comments


def add_nodes(obj, kind):
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    source, node, sink = map(tree.nodes.new, ("NodeGroupInput", kind, "NodeGroupOutput"))
    tree.links.new(source.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], sink.inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree, node


@pytest.mark.parametrize("change", [None, "crop", "deleted", "edit mode", "array", "nodes", "applied", "saved"])
def test_columns_follow_their_rows(tmp_path, change):
    obj, wanted, half = labelled(tmp_path / "in.ply"), ROWS, SPLATS.position[:, 0] > 0
    assert obj.data.attributes["label"].data_type == "INT" and obj.data.attributes["label"].data[2].value == 8
    if change == "crop":
        api.add_crop(obj, Matrix.Translation((5, 0, 0)) @ Matrix.Scale(5, 4))
        select(obj)
    elif change == "deleted":
        module("data.rows").keep_rows(obj.data, half)
    elif change == "edit mode":
        obj.data.vertices.foreach_set("select", ~half)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.delete()
    elif change == "array":
        array, wanted = obj.modifiers.new("Array", "ARRAY"), np.tile(ROWS, 2)
        array.relative_offset_displace = 0, 2, 0
    elif change == "nodes":
        tree, delete = add_nodes(obj, "GeometryNodeDeleteGeometry")
        tree.links.new(tree.nodes.new("GeometryNodeInputIndex").outputs[0], delete.inputs["Selection"])
        wanted = ROWS[:1]
    elif change == "applied":
        bpy.ops.object.transform_apply()
    elif change == "saved":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    rows, comments = exported(tmp_path)
    wanted = ROWS[half] if change in ("crop", "deleted", "edit mode") else wanted
    np.testing.assert_allclose(rows["x"], SPLATS.position[wanted, 0], atol=1e-5)
    assert rows.dtype.names[-len(COLUMNS) - 1 :] == ("rot_3", *COLUMNS)
    for name, column in COLUMNS.items():
        np.testing.assert_array_equal(rows[name], column[wanted], err_msg=name, strict=True)
    assert comments.count("By Ann") == 1


def test_an_edited_value_wins_and_widens_its_type(tmp_path):
    attributes = labelled(tmp_path / "in.ply").data.attributes
    for name, value in (("label", 300), ("hash", -7), ("gps_time", 0.5)):
        attributes[name].data[0].value = value
    rows, _ = exported(tmp_path)
    for name, value in (("label", 300), ("hash", -7), ("gps_time", 0.5)):
        assert rows[name].tolist() == [value, *COLUMNS[name][1:].tolist()]


def test_merged_objects_keep_every_column_and_credit(tmp_path):
    first = labelled(tmp_path / "a.ply", comments=["By Ann", "CC BY"])
    second = labelled(tmp_path / "b.ply", {"label": ROWS.astype("f4") / 2}, ["By Bo", "CC BY"])
    select(first, second)
    rows, comments = exported(tmp_path)
    assert rows["label"].tolist() == [*COLUMNS["label"], *(ROWS / 2)]
    assert rows["hash"].tolist() == [*COLUMNS["hash"], *[0] * COUNT]
    assert comments[1:4] == ["By Ann", "CC BY", "By Bo"]


def test_the_users_own_attributes_and_text(tmp_path):
    mesh = add_splats(SPLATS).data
    mesh.attributes.new("antialiased", "BOOLEAN", "POINT").data[1].value = True
    mesh.attributes.new("my\nwind", "FLOAT_VECTOR", "POINT").data[1].vector = 1, 2, 3
    mesh.attributes.new(".internal", "FLOAT", "POINT")
    mesh["comments"] = "By Ann\nelement face 9"
    rows, comments = exported(tmp_path)
    assert rows.dtype.names[-5:] == ("rot_3", "antialiased", "my_wind_0", "my_wind_1", "my_wind_2")
    assert rows[1].tolist()[-4:] == (1, 1, 2, 3) and rows.dtype["antialiased"] == np.uint8
    assert "By Ann element face 9" in comments


def test_normals_turn_with_their_object(tmp_path):
    obj = labelled(tmp_path / "in.ply", dict(zip(("nx", "ny", "nz"), SPLATS.position.T, strict=True)))
    obj.rotation_euler = 1, 2, 3
    rows, _ = exported(tmp_path)
    for axis in "xyz":
        np.testing.assert_allclose(rows[f"n{axis}"], rows[axis], atol=1e-6)


@pytest.mark.parametrize(
    "change", ["applied", "edit mode", "edited", "modifier", "applied modifier", "point cloud", "joined", "converted"]
)
def test_normals_turn_with_their_shapes(tmp_path, change):
    normals = np.cross(SPLATS.position, (1, 2, 3)).astype("f4")
    obj = labelled(tmp_path / "in.ply", dict(zip(("nx", "ny", "nz"), normals.T, strict=True)))
    matrix = Matrix.Rotation(1, 4, (1, 0, 1)) @ Matrix.Diagonal((1.5, -0.7, 1, 1))
    obj.matrix_world = matrix if change in ("applied", "joined") else Matrix()
    if change == "applied":
        bpy.ops.object.transform_apply()
    elif change == "joined":
        select(obj, add_splats(SPLATS[:1]))
        bpy.ops.object.join()
    elif change.startswith("edit"):
        bpy.ops.object.mode_set(mode="EDIT")
        bmesh.from_edit_mesh(obj.data).transform(matrix)
        bmesh.update_edit_mesh(obj.data)
    else:
        transform_geometry(obj, Matrix.Diagonal((1.5, -0.7, 1, 1)))
        transform_geometry(obj, Matrix.Rotation(1, 4, (1, 0, 1)))
    if change == "edited":
        bpy.ops.object.mode_set(mode="OBJECT")
    elif change == "applied modifier":
        bpy.ops.object.convert(target="MESH")
    elif change == "point cloud":
        to_points(obj)
    elif change == "converted":
        if not HAS_NATIVE_SPLATS:
            pytest.skip("needs Blender's own splats")
        bpy.ops.object.splats_to_native()
        bpy.ops.object.splats_from_native()
    wanted = normals @ np.linalg.inv(matrix.to_3x3())
    wanted *= (np.linalg.norm(normals, axis=1) / np.linalg.norm(wanted, axis=1))[:, None]
    if change not in ("modifier", "point cloud"):  # `api.splats` is before modifiers
        stored = api.splats(bpy.context.object).extras
        np.testing.assert_allclose(np.transpose([stored[f"n{axis}"][-COUNT:] for axis in "xyz"]), wanted, atol=1e-4)
    rows = exported(tmp_path)[0][-COUNT:]
    places, found = (np.transpose([rows[start + axis] for axis in "xyz"]) for start in ("", "n"))
    to_file = np.linalg.lstsq(SPLATS.position @ np.transpose(matrix.to_3x3()), places, rcond=None)[0]
    np.testing.assert_allclose(found, wanted @ to_file, atol=1e-4)


def test_mixed_antialiasing_becomes_a_column(tmp_path):
    smooth, sharp = add_splats(SPLATS, name="A"), add_splats(SPLATS[:10], name="B")
    smooth.data.splat_layout.antialiased = True
    select(smooth, sharp)
    assert exported(tmp_path)[0]["antialiased"].tolist() == [1] * COUNT + [0] * 10
    assert not import_file(tmp_path / "out.ply").data.splat_layout.antialiased
    assert exported(tmp_path)[0]["antialiased"].tolist() == [1] * COUNT + [0] * 10


@pytest.mark.parametrize("kind", ["Object", "Collection"])
def test_a_capture_that_nodes_pull_in_keeps_its_credit_and_types(tmp_path, kind):
    capture = labelled(tmp_path / "in.ply")
    bpy.data.collections.new("Scans").objects.link(capture)
    tree, join = add_nodes(host := add_splats(SPLATS[:1]), "GeometryNodeJoinGeometry")
    info, realize = tree.nodes.new(f"GeometryNode{kind}Info"), tree.nodes.new("GeometryNodeRealizeInstances")
    info.inputs[kind].default_value = capture if kind == "Object" else bpy.data.collections["Scans"]
    tree.links.new(next(socket for socket in info.outputs if socket.type == "GEOMETRY"), realize.inputs[0])
    tree.links.new(realize.outputs[0], join.inputs[0])
    select(host)
    rows, comments = exported(tmp_path)
    assert len(rows) == COUNT + 1 and rows.dtype["label"] == np.uint8 and "By Ann" in comments
