import gzip

import numpy as np
import pytest

from addon.core.transforms import upright
from support.blender import api, assert_shows, bpy, import_file
from support.data import shared
from support.places import furnished_room, town, turned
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


def up_of(obj):
    return tuple(np.rint(obj.matrix_world[2][:3]))


@pytest.mark.parametrize(
    ("up", "comments", "taken", "said"),
    [
        ((0, 0, 1), [], (0, 0, 1), "+Z is up, as the capture stands on it, and not the usual -Y."),
        ((0, 1, 0), [], (0, 1, 0), "+Y is up, as the capture stands on it"),
        ((0, -1, 0), [], (0, -1, 0), "-Y is up, as is usual for the format."),
        ((0, 0, 1), ["Vertical axis: x"], (1, 0, 0), "+X is up, as the file states."),
    ],
)
def test_the_axis_is_chosen_and_named(tmp_path, capfd, up, comments, taken, said):
    path = write_ply(tmp_path / "room.ply", turned(furnished_room(0), upright(up).T), comments)
    assert up_of(import_file(path)) == taken
    assert said in capfd.readouterr().out
    assert up_of(import_file(path, up_axis="-Z")) == (0, 0, -1)


@pytest.mark.parametrize("ending", [".ply", ".compressed.ply", ".spz", ".glb"])
def test_a_room_that_was_exported_on_its_side_comes_back_so(tmp_path, ending):
    import_file(write_ply(tmp_path / "room.ply", furnished_room(0)), up_axis="-Y")
    bpy.ops.export_scene.splats(filepath=str(tmp_path / f"out{ending}"))
    obj = import_file(tmp_path / f"out{ending}")
    depths = (api.splats(obj).position @ np.array(obj.matrix_world)[:3, :3].T)[:, 1]
    assert np.ptp(depths) == pytest.approx(np.ptp(furnished_room(0).position[:, 2]), abs=0.01)


def test_a_tile_that_does_not_tell_follows_its_neighbour_but_another_capture_does_not(tmp_path):
    houses, wood = town(0), random_splats(2000, 0)
    wood.position[:] = 120 * wood.position + (290, 0, 0)
    parts = {"tile_1.ply": wood, "tile_0.ply": houses, "tile_7.ply": random_splats(), "wood.ply": wood}
    for name, splats in parts.items():
        write_ply(tmp_path / name, splats)
    bpy.ops.import_scene.splats(directory=str(tmp_path), files=[{"name": name} for name in parts])
    assert [up_of(bpy.data.objects[name[:-4]]) for name in parts] == [(0, 0, 1)] * 2 + [(0, -1, 0)] * 2


@pytest.mark.parametrize(
    ("name", "up"),
    [
        ("reported/room_z_up.ply", (0, 0, 1)),
        ("captures/kitchen.spz", (0, 1, 0)),
        *((f"captures/{name}", (0, -1, 0)) for name in ("plant.ply", "playbot31k.ply", "academic_tarot_cards.splat")),
    ],
)
def test_shared_captures_arrive_upright(name, up):
    assert up_of(import_file(shared(name))) == up


def test_a_packed_ply_is_named_and_keeps_its_axis_as_a_plain_one(tmp_path):
    plain = write_ply(tmp_path / "plain.ply", random_splats(), ["Vertical axis: z"])
    (tmp_path / "scan.ply.gz").write_bytes(gzip.compress(plain.read_bytes()))
    obj = import_file(tmp_path / "scan.ply.gz")
    assert (obj.name, obj.data.splat_layout.ply_up[:]) == ("scan", (0, 0, 1))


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
