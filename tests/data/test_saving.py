"""Saving, linking, format versions and memory."""

import gc
import json

import numpy as np
import psutil
import pytest
from PIL import Image

from support.blender import (
    CAMERA,
    PACKAGE,
    Matrix,
    add_splats,
    api,
    assert_same_picture,
    assert_shows,
    bpy,
    gpu_bytes,
    import_file,
    module,
    problems,
)
from support.data import shared
from support.nodes import transform_geometry
from support.scenes import UPRIGHT, random_splats, write_ply

SPLATS = random_splats(300)


@pytest.fixture
def saved(tmp_path):
    source = write_ply(tmp_path / "Ball.ply", SPLATS, ["SplatRenderMode: mip"])
    import_file(source).asset_mark()
    source.unlink()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    return str(tmp_path / "set.blend")


def test_the_blend_holds_everything(saved):
    bpy.ops.wm.open_mainfile(filepath=saved)
    assert_shows((SPLATS, UPRIGHT, True))
    assert bpy.data.meshes["Ball"].splat_layout.version == 2


@pytest.mark.parametrize("link", [True, False])
def test_linking_and_appending_the_asset(saved, link):
    with bpy.data.libraries.load(saved, link=link, assets_only=True) as (source, target):
        target.objects = source.objects
    bpy.context.scene.collection.objects.link(target.objects[0])
    assert_shows((SPLATS, UPRIGHT, True))


@pytest.mark.parametrize("saver", ["4.5", "5.3"])
@pytest.mark.parametrize("link", [False, True])
def test_a_released_file_keeps_its_picture(saver, link):
    if saver == "5.3" and bpy.app.version < (4, 5):
        pytest.skip("this Blender reads no file of Blender 5")
    path, camera = (
        shared(f"released/format-1-blender-{saver}.blend"),
        json.loads(shared("released/camera.json").read_text()),
    )
    if link:
        with bpy.data.libraries.load(str(path), link=True) as (source, target):
            target.scenes = source.scenes
        bpy.context.window.scene = target.scenes[0]
    else:
        bpy.ops.wm.open_mainfile(filepath=str(path))
    expected = np.asarray(Image.open(path.with_suffix(".png")).convert("RGBA")) / 255
    assert_same_picture(api.render(camera["view"], camera["projection"], camera["size"]), expected)


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("saver", ["4.5", "5.3"])
def test_a_released_capture_is_migrated_and_its_shapes_follow(saver, link):
    if saver == "5.3" and bpy.app.version < (4, 5):
        pytest.skip("this Blender reads no file of Blender 5")
    with bpy.data.libraries.load(str(shared(f"released/format-1-blender-{saver}.blend")), link=link) as (
        source,
        target,
    ):
        target.meshes = source.meshes
    mesh = next(mesh for mesh in target.meshes if "radiance:dc" in mesh.attributes)
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new("Capture", mesh))
    obj.matrix_world = turn = Matrix.Rotation(1, 4, "Y")
    expected = api.render(*CAMERA)
    assert expected.any() and (link or "anchors" not in mesh.splat_layout)
    obj.matrix_world = Matrix()
    transform_geometry(obj, turn)
    assert_same_picture(api.render(*CAMERA), expected)
    assert mesh.splat_layout.version == 2


def test_a_version_1_capture_whose_transform_was_applied_without_the_extension(tmp_path):
    mesh, turn = add_splats(SPLATS).data, Matrix.Rotation(1, 4, "Y")
    module("data.datablock").remove_rest(mesh)
    anchors = [*SPLATS.position[np.linspace(0, len(SPLATS) - 1, 31).astype(int)], SPLATS.position.mean(axis=0)]
    mesh.splat_layout["anchors"], mesh.splat_layout["anchor_count"] = np.ravel(anchors).tolist(), len(SPLATS)
    mesh.splat_layout["version"] = 1
    mesh.transform(turn)
    bpy.data.libraries.write(str(tmp_path / "old.blend"), {bpy.context.scene})
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old.blend"))
    assert_shows((SPLATS, turn))


def test_saving_without_the_extension_loses_nothing(saved):
    bpy.ops.preferences.addon_disable(module=PACKAGE)
    try:
        bpy.ops.wm.open_mainfile(filepath=saved)
        bpy.ops.wm.save_mainfile()
    finally:
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    bpy.ops.wm.open_mainfile(filepath=saved)
    assert_shows((SPLATS, UPRIGHT, True))


def test_a_data_block_from_a_newer_version_is_left_alone():
    obj = add_splats(SPLATS, Matrix.Rotation(1, 4, "X"))
    obj.data.splat_layout.version = 3
    bpy.ops.object.transform_apply()
    assert_shows()
    assert "newer" in problems()[obj.name]
    assert obj.data.splat_layout.version == 3
    assert obj.data.attributes["rotation"].data[0].value[:] == tuple(SPLATS.rotation[0])


@pytest.mark.parametrize(
    "remove",
    [
        lambda: bpy.ops.object.delete(),
        lambda: bpy.data.meshes.remove(bpy.context.object.data),
        lambda: bpy.context.scene.collection.objects.unlink(bpy.context.object),
        lambda: bpy.ops.wm.read_homefile(use_empty=True),
    ],
)
def test_gpu_memory_is_freed(remove):
    add_splats(SPLATS)
    api.render(*CAMERA, sort="GPU")
    assert gpu_bytes()
    remove()
    bpy.context.view_layer.update()
    assert not gpu_bytes()


def test_fifty_rounds_of_import_and_delete_leave_memory_flat(tmp_path):
    path = write_ply(tmp_path / "a.ply", random_splats(20_000, size=0.002))  # 5 MB stored, 2.4 MB on the GPU
    resident = []
    for _ in range(55):
        import_file(path)
        api.render(*CAMERA)
        bpy.ops.object.delete()
        bpy.data.orphans_purge()
        assert not gpu_bytes()
        resident.append(psutil.Process().memory_info().rss)
    gc.collect()
    assert np.median(resident[-5:]) - np.median(resident[5:10]) < 25e6
