"""Blender records an undo step before any handler runs, so what the handlers do must hold after undo and redo."""

from typing import TYPE_CHECKING

import numpy as np

from support import reference
from support.scenes import look_at, random_splats, write_ply

if TYPE_CHECKING:
    from support.window_server import api, bpy


def set_up(window, tmp_path):
    """Returns the picture of two captures, of which the first is cropped and darkened."""

    def style():
        first, second = bpy.data.objects["a"], bpy.data.objects["b"]
        first.location.x, first.rotation_euler.z, first.splat_layout.exposure, second.location.x = -0.6, 1, -1.5, 0.6
        api.add_crop(first, np.diag([1, 1, 0.2, 1]))

    window.clear()
    for seed, name in enumerate("ab"):
        window.import_splats(write_ply(tmp_path / f"{name}.ply", random_splats(800, seed=seed)))
    window.run(style)
    window.set_view(look_at((0, -4, 0.8)))
    return window.screenshot()


def select(*names):
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.name in names)
    bpy.context.view_layer.objects.active = bpy.data.objects[names[-1]]


def names():
    return sorted(obj.name for obj in bpy.context.scene.objects)


def test_a_join_keeps_the_picture_through_undo_and_redo(window, tmp_path):
    before = set_up(window, tmp_path)
    window.run(select, "a", "b")
    window.push_undo()
    for key in ("ctrl+j", "ctrl+z", "ctrl+shift+z", "ctrl+z", "ctrl+j"):
        window.key(key)
        assert window.run(names) == (["a", "a Crop", "b"] if key == "ctrl+z" else ["b"])
        assert reference.psnr(window.screenshot(), before) > 40


def test_a_duplicate_and_a_deleted_crop_through_undo_and_redo(window, tmp_path):
    set_up(window, tmp_path)
    window.run(select, "a")
    window.push_undo()
    window.key("shift+d", "Return")
    everything = ["a", "a Crop", "a Crop.001", "a.001", "b"]
    assert window.run(names) == everything
    window.key("ctrl+z", "ctrl+shift+z")
    assert window.run(names) == everything
    window.run(select, "a Crop")
    window.push_undo()
    for key, count in [("Delete", 4), ("ctrl+z", 5), ("ctrl+shift+z", 4)]:
        window.key(key)
        assert len(window.run(names)) == count
        assert window.run(lambda: len(bpy.data.objects["a"].splat_layout.crops)) == count - 4
