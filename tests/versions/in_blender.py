"""Run by test_versions.py in each Blender: `save FILE`, or `check FILE...`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from addon.formats import read
from support.blender import Matrix, add_splats, api, assert_shows, bpy, import_file, problems, select
from support.plain_render import HAS_NATIVE_SPLATS, assert_renders
from support.scenes import UPRIGHT, random_splats, write_ply
from support.sequences import write_frames

SPLATS = random_splats(200)
LONE = {"scan": random_splats(50, seed=5), "packed": random_splats(50, seed=6)}
STRETCHED = Matrix.Diagonal((1.5, 0.6, 1, 1))
TURNED = Matrix.Rotation(1, 4, "X")


def add_captures_on_disk(folder):
    write_frames(folder)
    for name, splats in LONE.items():
        write_ply(folder / f"{name}.ply", splats)
    for name in ("take_8", "scan", "packed"):
        obj = import_file(folder / f"{name}.ply", reference=True, sequence=name == "take_8", up_axis="-Y")
        obj.hide_viewport = obj.hide_render = True
    obj.data.splat_layout.disk.holder.pack()
    (folder / "packed.ply").unlink()


def check_captures_on_disk(folder):
    bpy.context.object.hide_viewport = True
    bpy.context.scene.frame_set(3)
    on_disk = {"take": read(folder / "take_10.ply").splats, **LONE}
    for name in on_disk:
        bpy.data.objects[name].hide_viewport = False
    assert not problems()
    assert_shows(*((splats, UPRIGHT) for splats in on_disk.values()))
    for name, splats in on_disk.items():
        obj = select(bpy.data.objects[name])
        bpy.ops.object.splats_reload()
        bpy.ops.object.splats_embed()
        assert np.array_equal(api.splats(obj).position, splats.position)


def save(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    add_captures_on_disk(Path(path).parent)
    obj = add_splats(SPLATS, STRETCHED)
    bpy.ops.object.transform_apply()
    obj.data.splat_layout.antialiased = True
    obj.splat_layout.opacity = 0.5
    bpy.ops.wm.save_as_mainfile(filepath=path)


def check(*paths):
    for path in paths:
        print("Opening", path)
        bpy.ops.wm.open_mainfile(filepath=path)
        if HAS_NATIVE_SPLATS:
            assert_renders((replace(SPLATS, opacity=SPLATS.opacity / 2), STRETCHED))
        else:
            assert not bpy.data.node_groups and not any(obj.modifiers for obj in bpy.data.objects)
        bpy.context.object.matrix_world = TURNED
        bpy.ops.object.transform_apply()
        assert_shows((replace(SPLATS, opacity=SPLATS.opacity / 2), TURNED @ STRETCHED, True))
        check_captures_on_disk(Path(path).parent)


{"save": save, "check": check}[sys.argv[1]](*sys.argv[2:])
