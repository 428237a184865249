from typing import TYPE_CHECKING

import pytest

from support.window_pictures import assert_shows

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end


def test_the_button_copies_the_report_and_leaves_the_viewport_right(window, ball):
    assert window.run(lambda: bpy.ops.preferences.splats_check_gpu(), viewport=None) == {"FINISHED"}
    text = window.run(lambda: bpy.context.window_manager.clipboard)
    assert "Self-check: passed" in text and "Still, tiles, GPU sort" in text
    window.redraw()
    assert_shows(window, ball)


def test_the_command_prints_the_report(window, capfd):
    window.run(lambda: bpy.ops.wm.save_userpref())
    assert window.command("check_splats") == 0
    printed = capfd.readouterr().out
    assert "Self-check: passed" in printed and "Still, tiles, GPU sort" in printed
