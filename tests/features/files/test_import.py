import numpy as np
import pytest

from support.blender import api, assert_shows, bpy, import_file
from support.scenes import UPRIGHT, random_splats, write_ply


@pytest.fixture
def ply(tmp_path):
    return write_ply(tmp_path / "Kitchen é.ply", random_splats())


@pytest.mark.parametrize("degree", range(5))
def test_the_data_block_holds_the_files_values(tmp_path, degree):
    splats = random_splats(degree=degree)
    stored = api.splats(import_file(write_ply(tmp_path / "a.ply", splats)))
    for name in ("position", "scale", "rotation", "opacity", "sh"):
        assert getattr(stored, name).dtype == np.float32
        np.testing.assert_allclose(getattr(stored, name), getattr(splats, name), atol=1e-6)


def test_the_new_object_is_upright_visible_and_the_only_one_selected(ply):
    bpy.ops.mesh.primitive_cube_add(enter_editmode=True)
    obj = import_file(ply)
    assert (obj.name, obj.display_type, bpy.context.selected_objects) == ("Kitchen é", "BOUNDS", [obj])
    assert_shows((random_splats(), UPRIGHT))


def test_it_is_visible_though_the_active_collection_is_hidden(ply):
    bpy.context.scene.collection.children.link(bpy.data.collections.new("Hidden"))
    layer = bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children[0]
    layer.hide_viewport = True
    import_file(ply)
    assert_shows((random_splats(), UPRIGHT))


@pytest.mark.parametrize(("axis", "up"), [("X", (1, 0, 0)), ("Y", (0, 1, 0)), ("Z", (0, 0, 1)), ("-Z", (0, 0, -1))])
def test_the_up_axis_option(ply, axis, up):
    np.testing.assert_allclose(np.array(import_file(ply, up_axis=axis).matrix_world)[:3, :3] @ up, (0, 0, 1), atol=1e-6)
    np.testing.assert_allclose(import_file(ply).matrix_world, UPRIGHT, atol=1e-6)


def test_several_files_at_once_and_a_bad_one_among_them(ply, tmp_path):
    write_ply(tmp_path / "b.ply", random_splats(5))
    (tmp_path / "bad.ply").write_bytes(b"")
    with pytest.raises(RuntimeError, match=r"Cannot import bad\.ply: it is empty\."):
        bpy.ops.import_scene.splats(
            directory=str(tmp_path), files=[{"name": n} for n in (ply.name, "bad.ply", "b.ply")]
        )
    assert {obj.name for obj in bpy.context.selected_objects} == {"Kitchen é", "b"}


@pytest.mark.parametrize("name", ["cut.ply", "missing.ply"])
def test_a_refusal_is_one_sentence_and_changes_nothing(ply, tmp_path, name):
    (tmp_path / "cut.ply").write_bytes(ply.read_bytes()[:-10])
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(RuntimeError, match=rf"^Error: Cannot import {name}: [^.\n]+\.\n$"):
        bpy.ops.import_scene.splats(filepath=str(tmp_path / name))
    assert (len(bpy.data.objects), len(bpy.data.meshes), bpy.context.selected_objects[0].name) == (1, 1, "Cube")


def test_only_splat_objects_have_splats():
    bpy.ops.mesh.primitive_cube_add()
    with pytest.raises(ValueError, match="Cube is not a splat object"):
        api.splats(bpy.context.object)


def test_with_no_window_nothing_is_hidden(ply):
    bpy.ops.mesh.primitive_cube_add()
    import_file(ply)
    assert bpy.data.objects["Cube"].visible_get()
