"""The selection as the data block stores it."""

import numpy as np
import pytest

from support.blender import CAMERA, add_splats, api, assert_shows, bpy, import_file, module, select
from support.nodes import Nodes
from support.scenes import random_splats

SPLATS = random_splats(300)
SOME = SPLATS.position[:, 0] > 0


def with_selection(mask=SOME):
    obj = add_splats(SPLATS)
    api.select(obj, mask)
    return obj


def test_it_survives_undo_join_and_saving(tmp_path):
    bpy.ops.ed.undo_push()
    obj = add_splats(SPLATS)
    assert api.selection(obj).tolist() == [False] * 300
    for mask in (SOME, ~SOME):
        api.select(obj, mask)
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    obj = bpy.context.object
    assert np.array_equal(api.selection(obj), SOME)
    select(obj, add_splats(random_splats(50, seed=1)))
    bpy.ops.object.join()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert api.selection(bpy.context.object).tolist() == [False] * 50 + SOME.tolist()


def test_it_is_no_column_of_an_export(tmp_path):
    assert not api.splats(with_selection()).extras
    bpy.ops.export_scene.splats(filepath=str(tmp_path / "a.ply"))
    assert not api.splats(copy := import_file(tmp_path / "a.ply")).extras and not api.selection(copy).any()


def test_nodes_follow_it():
    nodes = Nodes(obj := with_selection())
    chosen = nodes.add("GeometryNodeInputNamedAttribute", {"Name": "splat_selected"}).outputs[0]
    nodes.output(nodes.add("GeometryNodeDeleteGeometry", {"Geometry": nodes.geometry, "Selection": chosen}).outputs[0])
    assert_shows((SPLATS[~SOME], np.eye(4)))
    api.select(obj, ~SOME)
    assert_shows((SPLATS[SOME], np.eye(4)))


def test_changing_it_reads_no_splats_but_hides_no_other_edit(monkeypatch):
    obj = add_splats(SPLATS)
    api.render(*CAMERA)
    with monkeypatch.context() as patch:
        reads = []
        patch.setattr(module("data.datablock"), "_read_stored", lambda *given: reads.append(given))
        for mask in (SOME, ~SOME):
            api.select(obj, mask)
            assert_shows((SPLATS, np.eye(4)))
        assert not reads
    obj.data.attributes["opacity"].data.foreach_set("value", SPLATS.opacity * SOME)
    obj.data.update()
    api.select(obj, SOME)
    assert_shows((SPLATS[SOME], np.eye(4)))


@pytest.mark.parametrize("mask", [SOME[1:], np.arange(300), True, None, SOME[None]])
def test_a_wrong_mask_is_refused(mask):
    obj = with_selection()
    with pytest.raises(ValueError, match="300 bools"):
        api.select(obj, mask)
    assert np.array_equal(api.selection(obj), SOME)
