"""Run by test_versions.py in each Blender: `save FILE`, or `check FILE...`."""

import sys
from dataclasses import replace

from support.blender import Matrix, add_splats, assert_shows, bpy
from support.plain_render import HAS_NATIVE_SPLATS, assert_renders
from support.scenes import random_splats

SPLATS = random_splats(200)
STRETCHED = Matrix.Diagonal((1.5, 0.6, 1, 1))
TURNED = Matrix.Rotation(1, 4, "X")


def save(path):
    bpy.ops.wm.read_homefile(use_empty=True)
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
            assert not bpy.data.node_groups and not bpy.context.object.modifiers
        bpy.context.object.matrix_world = TURNED
        bpy.ops.object.transform_apply()
        assert_shows((replace(SPLATS, opacity=SPLATS.opacity / 2), TURNED @ STRETCHED, True))


{"save": save, "check": check}[sys.argv[1]](*sys.argv[2:])
