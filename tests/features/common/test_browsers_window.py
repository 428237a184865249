"""Imports through the file browser, as a window of its own."""

from typing import TYPE_CHECKING

from support import camera_files as files
from support.places import furnished_room
from support.scenes import write_ply
from support.window_browser import confirm, start_browser

if TYPE_CHECKING:
    import bpy


def choose(window, path):
    confirm(window, path)
    window.settle()


def last_operator():
    return bpy.context.window_manager.operators[-1].bl_idname


def test_browsers_start_in_the_right_folder_and_leave_the_right_redo(window, tmp_path):
    def cameras():
        return window.run(lambda: sum(obj.type == "CAMERA" for obj in bpy.data.objects["room"].children))

    (model := tmp_path / "sparse").mkdir()
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "WINDOW"))
    window.push_undo()
    start_browser(window, "splats_browse")
    choose(window, write_ply(tmp_path / "room.ply", furnished_room(0, count=3000)))
    assert window.run(last_operator) == "IMPORT_SCENE_OT_splats"
    assert window.run(lambda: any(region.type == "HUD" and region.width > 1 for region in bpy.context.area.regions))

    assert start_browser(window, "splat_cameras") == tmp_path
    choose(window, files.write_colmap_text(model, files.views()))
    assert window.run(last_operator) == "IMPORT_SCENE_OT_splat_cameras"
    assert "Imported 9 cameras" in window.run(lambda: bpy.context.window_manager.operators[-1].properties.reported)
    window.run(lambda: bpy.ops.ed.undo_redo("EXEC_DEFAULT", True))
    assert cameras() == 9
    window.run(lambda: bpy.ops.ed.undo())
    assert cameras() == 0

    assert start_browser(window, "splats_browse") == tmp_path
    choose(window, tmp_path / "room.ply")
    assert window.run(lambda: "room.001" in bpy.data.objects)
