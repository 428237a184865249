"""Captures on disk in a .blend: paths, packing, reloading, undo, and the tools that need the splats embedded."""

import shutil

import numpy as np
import pytest

from support.blender import CAMERA, add_splats, api, assert_shows, bpy, import_file, problems, select
from support.nodes import instance_on
from support.scenes import UPRIGHT, random_splats, room, write_ply
from support.sequences import write_frames

SPLATS = random_splats(size=0.1)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "job/scans").mkdir(parents=True)
    return write_ply(tmp_path / "job/scans/scan.ply", SPLATS)


@pytest.fixture
def obj(path):
    return import_file(path, reference=True, up_axis="-Y")


def save(path):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    return path


def reopen(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def test_the_blend_stays_small(tmp_path):
    empty = save(tmp_path / "a.blend").stat().st_size
    import_file(write_ply(tmp_path / "big.ply", random_splats(50_000)), reference=True)
    assert save(tmp_path / "a.blend").stat().st_size < empty + 150_000


@pytest.mark.parametrize("is_saved_first", [False, True])
def test_paths_are_relative_through_save_as_a_move_and_linking(tmp_path, is_saved_first):
    frames = write_frames(tmp_path / "job/frames")
    if is_saved_first:
        save(tmp_path / "job/a.blend")
    import_file(tmp_path / "job/frames/take_8.ply", sequence=True, up_axis="-Y")
    save(tmp_path / "job/a.blend")
    save(tmp_path / "job/shots/b.blend")
    shutil.move(tmp_path / "job", tmp_path / "moved2")
    for name in ("a.blend", "shots/b.blend"):
        reopen(tmp_path / "moved2" / name)
        bpy.context.scene.frame_set(3)
        assert_shows((frames[2], UPRIGHT))
    for link in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True)
        save(tmp_path / "c.blend")
        bpy.ops.wm.append(directory=str(tmp_path / "moved2/shots/b.blend/Object"), filename="take", link=link)
        assert_shows((frames[0], UPRIGHT))


def test_find_missing_files_finds_a_file_and_a_sequence(obj, path, tmp_path):
    frames = write_frames(path.parent)
    import_file(path.parent / "take_9.ply", sequence=True, up_axis="-Y")
    shutil.move(path.parent, tmp_path / "elsewhere")
    assert "scan.ply is missing" in problems()["scan"] and "take_8.ply is missing" in problems()["take"]
    bpy.ops.file.find_missing_files(directory=str(tmp_path))
    assert_shows((SPLATS, UPRIGHT), (frames[0], UPRIGHT))


def test_pack_resources_takes_a_file_in_and_unpack_gives_it_back(obj, path, tmp_path):
    write_frames(tmp_path)
    sequence = import_file(tmp_path / "take_8.ply", sequence=True)
    bpy.ops.file.pack_all()
    assert not sequence.data.splat_layout.disk.holder.packed_file  # one frame would pass for all
    bpy.data.objects.remove(sequence)
    save(tmp_path / "a.blend")
    path.unlink()
    reopen(tmp_path / "a.blend")
    assert_shows((SPLATS, UPRIGHT))
    bpy.ops.file.unpack_all(method="WRITE_ORIGINAL")
    assert path.exists()
    assert_shows((SPLATS, UPRIGHT))


def test_reload_takes_new_content_also_into_a_packed_file(obj, path):
    bpy.ops.file.pack_all()
    write_ply(path, other := random_splats(seed=5, size=0.1))
    assert_shows((SPLATS, UPRIGHT))
    bpy.ops.object.splats_reload()
    path.write_bytes(b"ply\n")
    with pytest.raises(RuntimeError, match=r"scan\.ply cannot be read"):
        bpy.ops.object.splats_reload()
    assert np.array_equal(api.splats(obj).position, other.position)
    assert np.allclose(np.array(obj.bound_box).max(axis=0), other.position.max(axis=0))


def test_reload_finds_new_frames_and_survives_a_deleted_holder(tmp_path):
    write_frames(tmp_path, (1, 2))
    obj = import_file(tmp_path / "take_1.ply", sequence=True, up_axis="-Y")
    frames = write_frames(tmp_path, (1, 2, 3))
    bpy.data.batch_remove(list(bpy.data.images))
    bpy.context.scene.frame_set(3)
    assert_shows((frames[1], UPRIGHT))
    bpy.ops.object.splats_reload()
    assert_shows((frames[2], UPRIGHT))
    assert obj.data.splat_layout.disk.holder


def test_tools_that_edit_say_how_to_embed_and_then_work(obj, path):
    api.add_crop(obj, np.eye(4) * (0.5, 0.5, 0.5, 1))
    names = ["clean", "decimate", "crop_apply", "select_all", "select_more", "select_size", "select_opacity", "reveal"]
    for name in names + ["to_native"] * bpy.ops.object.splats_to_native.poll():
        with pytest.raises(RuntimeError, match="Embed"):
            getattr(bpy.ops.object, f"splats_{name}")()
    with pytest.raises(ValueError, match="Embed"):
        api.select(obj, np.ones(len(SPLATS), bool))
    with pytest.raises(ValueError, match="Embed"):
        api.under(obj, *CAMERA[:2], np.ones((8, 8), bool), through=True)
    bpy.ops.object.splats_embed()
    path.unlink()
    assert not bpy.data.images and not api.splats(obj).extras
    bpy.ops.object.splats_crop_apply()
    assert_shows((SPLATS[np.abs(SPLATS.position).max(axis=1) < 0.5], UPRIGHT))


@pytest.mark.parametrize("way", ["modifier", "edit mode", "nodes", "joined", "joining"])
def test_what_would_act_on_the_stand_in_is_named(obj, way):
    if way == "modifier":
        obj.modifiers.new("Mirror", "MIRROR")
    elif way == "edit mode":
        bpy.ops.object.mode_set(mode="EDIT")
    elif way == "nodes":
        instance_on([(0, 0, 0)], obj, realize=True)
    else:
        select(*[obj, add_splats(SPLATS)][:: 1 if way == "joined" else -1])
        bpy.ops.object.join()
    (cause,) = problems().values()
    assert "Embed" in cause
    if way.startswith("join"):  # which has lost none of the embedded splats
        attributes = bpy.context.object.data.attributes
        attributes.remove(attributes["splat_stand_in"])
        assert_shows((SPLATS, np.eye(4)))


def test_the_layout_tools_see_the_real_splats(tmp_path):
    path, results = write_ply(tmp_path / "room.ply", room(20)), []
    for reference in (False, True):
        obj = import_file(path, reference=reference, up_axis="Z")
        obj.rotation_euler.x = 0.2
        bpy.ops.object.splats_level(keep_upright=True)
        bpy.ops.object.splats_surface_mesh(resolution=16)
        results.append([*np.ravel(obj.matrix_world), len(obj.children[0].data.polygons)])
    assert np.allclose(*results, atol=1e-5)


def test_undo_returns_from_embed_to_the_sequence(tmp_path):
    frames = write_frames(tmp_path)
    bpy.ops.ed.undo_push()
    import_file(tmp_path / "take_8.ply", sequence=True, up_axis="-Y")
    bpy.ops.ed.undo_push()
    bpy.ops.object.splats_embed()
    bpy.ops.ed.undo_push()
    for step, shown in ((bpy.ops.ed.undo, frames[1]), (bpy.ops.ed.redo, frames[0])):
        step()
        bpy.context.scene.frame_set(2)
        assert_shows((shown, UPRIGHT))
