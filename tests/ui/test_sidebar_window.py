"""The Splats tab's offer to import."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.scenes import random_splats, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import session


def offers_import():
    return bpy.types.VIEW3D_PT_splats_import.poll(bpy.context)


def sidebar():
    return next(region for region in bpy.context.area.regions if region.type == "UI")


def editors():
    return [area.type for window in bpy.context.window_manager.windows for area in window.screen.areas]


def test_the_first_button_opens_the_file_browser(window):
    window.run(lambda: setattr(bpy.context.space_data, "show_region_ui", True))
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "SCREEN"))
    window.settle()
    window.run(lambda: setattr(sidebar(), "active_panel_category", "Splats"))
    window.redraw()
    corner = window.run(lambda: (sidebar().x, bpy.context.window.height - sidebar().y - sidebar().height))
    window.click(np.add(corner, (80, 50)))
    opened = window.run(editors, viewport=None)
    window.key("Escape")
    window.run(lambda: setattr(bpy.context.preferences.view, "filebrowser_display_type", "WINDOW"), viewport=None)
    assert "FILE_BROWSER" in opened


@pytest.mark.parametrize("in_scene_collection", [False, True])
def test_the_offer_follows_import_undo_deletion_and_the_scene(window, tmp_path, in_scene_collection):
    if in_scene_collection:
        window.run(lambda: bpy.data.collections.remove(bpy.data.collections[0]))
    window.push_undo()
    assert window.run(offers_import)
    window.import_splats(write_ply(tmp_path / "ball.ply", random_splats()))
    assert not window.run(offers_import)
    for key, offered in [("ctrl+z", True), ("ctrl+shift+z", False), ("Delete", True), ("ctrl+z", False), ("h", False)]:
        window.key(key)
        assert window.run(offers_import) == offered, key
    window.run(lambda: bpy.ops.scene.new(type="EMPTY"))
    window.settle()
    assert window.run(offers_import)


def test_redraws_moves_and_playback_do_not_search_the_scene_again(window):
    def mark_answer():
        offers_import()
        session().inventory._scenes[bpy.context.scene.session_uid] = True  # a new search would find no capture

    window.redraw()
    window.run(mark_answer)
    window.run(lambda: setattr(bpy.data.objects["Cube"], "location", (1, 2, 3)))
    window.key("Right")
    window.redraw()
    assert not window.run(offers_import)
