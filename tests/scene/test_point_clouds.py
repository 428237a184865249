"""Node trees that end in a point cloud."""

from dataclasses import replace

import numpy as np
import pytest
from mathutils import Euler

from support import reference, shots
from support.blender import CAMERA, Matrix, add_splats, api, assert_same_picture, assert_shows, bpy, problems, select
from support.nodes import Nodes, instance_on, to_points, transform_geometry
from support.plain_render import HAS_NATIVE_SPLATS, plain_render
from support.scenes import random_splats, sheet

SPLATS = random_splats(300)
HERE = np.eye(4)
TURN = Matrix.LocRotScale((0.3, -0.2, 0.1), Euler((0.5, 1, 2)), None)


def test_they_are_shown_with_their_look_and_exported(tmp_path):
    obj = add_splats(SPLATS, Matrix.Diagonal((1, 0.6, 1.2, 1)))
    bpy.ops.object.transform_apply()
    obj.data.splat_layout.antialiased, obj.splat_layout.exposure = True, -1
    transform_geometry(obj, TURN)
    api.add_crop(obj, Matrix.Diagonal((1, 1, 0.3, 1)))
    before = api.render(*CAMERA)
    to_points(obj)
    assert_same_picture(api.render(*CAMERA), before)
    assert obj.display_type == "BOUNDS"  # or Blender would draw its points too
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    obj.hide_set(True)
    bpy.ops.import_scene.splats(filepath=str(tmp_path / "a.ply"))
    assert_same_picture(api.render(*CAMERA), before)
    assert not api.splats(bpy.context.object).extras


def test_they_follow_edits():
    to_points(add_splats(SPLATS))
    assert_shows((SPLATS, HERE))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0.3, 0, 0))
    assert_shows((SPLATS, Matrix.Translation((0.3, 0, 0))))


@pytest.mark.parametrize("way", ["instanced", "copied", "converted by the taker"])
def test_another_object_takes_them_with_their_look(way):
    source = add_splats(SPLATS)
    source.splat_layout.opacity = 0.5
    source.hide_set(True)
    taker = instance_on([(0.3, 0, 0)], source, as_instance=way == "instanced", realize=way != "instanced")
    to_points(taker if way == "converted by the taker" else source)
    assert_shows((replace(SPLATS, opacity=SPLATS.opacity / 2), Matrix.Translation((0.3, 0, 0))))
    assert way == "instanced" or taker.display_type == "BOUNDS"


def test_a_missing_attribute_is_named():
    nodes = Nodes(obj := add_splats(SPLATS))
    nodes.output(nodes.add("GeometryNodeRemoveAttribute", {0: nodes.geometry, "Name": "scale"}).outputs[0])
    to_points(obj)
    assert problems() == {"Splats": "its attribute 'scale' is missing"}


def test_the_tools_see_them():
    floor = sheet((-1, -1, 0), np.array([2, 0, 0]), np.array([0, 2, 0]), steps=24)
    to_points(obj := add_splats(floor, Matrix.Translation((0, 0, 1))))
    assert api.ray_cast((0, 0, 3), (0, 0, -1))[0] == obj
    select(obj)
    bpy.ops.object.splats_level()
    assert abs(obj.matrix_world.translation.z) < 0.02


def test_a_final_render_has_none_of_blenders_points(tmp_path):
    to_points(obj := shots.set_up(tmp_path, splats=SPLATS))
    bpy.context.view_layer.update()
    names = obj.modifiers.keys(), bpy.data.node_groups.keys()
    shots.assert_splats_match(shots.rendered(tmp_path), shots.expected((SPLATS, HERE)))
    assert (obj.modifiers.keys(), bpy.data.node_groups.keys()) == names


@pytest.mark.skipif(not HAS_NATIVE_SPLATS, reason="needs Blender's own splats")
def test_plain_f12():
    obj = add_splats(SPLATS)
    before = plain_render()
    to_points(obj)
    assert reference.psnr(plain_render(), before) > 45
