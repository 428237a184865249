"""Importing, undoing, idling and disabling, as seen in the window."""

from typing import TYPE_CHECKING

import numpy as np

from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply
from support.window_pictures import assert_alike, assert_shows
from tools.install import PACKAGE

if TYPE_CHECKING:
    import bpy

    from support.window_server import session


def work_done():
    """But for reading the scene's depth, which is how a change in it is seen."""
    counts = session().drawing.device.counts.copy()
    del counts["depth pixels"]
    return counts


def data_names():
    return [block.name for block in (*bpy.data.objects, *bpy.data.meshes)]


def test_import_frames_the_bulk_and_not_the_strays(window, tmp_path):
    splats = random_splats(1500, size=0.08)
    splats.position[:10] *= 1000
    splats.position += (30, -5, 20)
    window.clear()
    window.import_splats(write_ply(tmp_path / "strays.ply", splats))

    view = window.view()
    clip = np.insert(splats.position[10:], 3, 1, axis=1) @ (view.projection @ view.matrix @ UPRIGHT).T
    on_screen = clip[(np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)]
    assert len(on_screen) > 0.95 * len(clip)
    assert np.ptp(on_screen[:, 1] / on_screen[:, 3]) > 1  # half of the view's height
    assert_shows(window, [Placed(splats, UPRIGHT)])


def test_import_is_one_undo_step(window, tmp_path):
    splats = random_splats(1500, size=0.08)
    window.clear()
    window.push_undo()
    empty = window.screenshot()
    window.import_splats(write_ply(tmp_path / "ball.ply", splats))

    window.key("ctrl+z")
    assert window.run(data_names) == []
    assert_alike(window.screenshot(), empty)
    window.key("ctrl+shift+z")
    assert_shows(window, [Placed(splats, UPRIGHT)])


def test_an_unchanged_redraw_does_no_work(window, ball):
    before = window.run(work_done)
    window.redraw()
    assert window.run(work_done) == before
    assert_shows(window, ball)


def test_an_unchanged_quad_view_does_no_work(window, ball):
    window.key("ctrl+alt+q")
    before = window.run(work_done)
    window.redraw()
    assert window.run(work_done) == before


def test_a_new_view_uploads_nothing(window, ball):
    before = window.run(work_done)
    window.set_view(look_at((-3, 2, 1)))
    work = window.run(work_done) - before
    assert work["upload"] == 0
    assert min(work["project"], work["sort"], work["draw"]) > 0


def test_disabling_removes_the_splats_and_enabling_restores_them(window, ball):
    window.run(lambda: bpy.ops.preferences.addon_disable(module=PACKAGE))
    picture = window.screenshot()
    assert_alike(picture, np.zeros_like(picture), decibels=60)
    window.run(lambda: bpy.ops.preferences.addon_enable(module=PACKAGE))
    assert_shows(window, ball)
