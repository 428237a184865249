"""What the viewport does about passes that fail and memory that runs out."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support import faults
from support.scenes import look_at, random_splats, write_ply
from support.window import open_window
from support.window_pictures import assert_shows

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension, session

pytestmark = pytest.mark.back_end


@pytest.fixture(scope="module")
def shared_window(shared_window):
    """A Blender of its own: one that has run other tests can find room within a limit on its address space."""
    with open_window() as window:
        yield window


def messages():
    return session().viewports.regions.state_of(bpy.context.region).messages


def has_written_message(window):
    return (np.abs(window.screenshot()[-80:] - (1, 0.75, 0.2)).max(axis=2) < 0.2).sum() > 50


def rewrite_shader(window, *change):
    return window.run(lambda: faults.rewrite_shader(extension, *change))


@pytest.fixture
def rewrite(window):
    undo = []
    yield lambda *change: undo.append(rewrite_shader(window, *change))
    for change in reversed(undo):
        rewrite_shader(window, *change)


def test_a_failure_shows_in_the_viewport_and_is_printed_once(window, ball):
    undo = rewrite_shader(window, "project/project.glsl", "pack_colour(footprint.colour)", "0u")
    try:
        for x in (1, 2, 3):
            window.set_view(look_at((x, -3, 1)))
        assert has_written_message(window)
        assert window.screenshot()[40:-80, 40:-40].max() < 0.02
    finally:
        rewrite_shader(window, *undo)
    assert window.read_console().count("cannot draw") == 1
    window.redraw()
    assert_shows(window, ball)


def test_a_step_down_is_told_in_one_line_for_a_while_and_the_picture_is_right(window, ball, rewrite):
    rewrite("tiles/turns.glsl", "ratio *= bends.z;", "")
    rewrite("overlays/lift.glsl", "showing - through", "showing + through")
    window.run(lambda: bpy.ops.mesh.primitive_cube_add(location=(0, 0, -30)))
    window.set_view(look_at((2, -3, 1)))
    assert len(window.run(messages)) == 1 and has_written_message(window)
    # A redraw between the two changes would print the first fault alone.
    assert [line.count("fails on this GPU") for line in window.read_console().splitlines()].count(2) == 1
    window.run(lambda: setattr(session().drawing, "_checked_at", -1e9))
    window.redraw()
    assert_shows(window, ball)


def test_the_whole_picture_returns_by_itself_when_memory_is_free_again(window, ball, tmp_path):
    clear = random_splats(200_000, 0)
    clear.opacity[:] = 0.001
    window.import_splats(write_ply(tmp_path / "clear.ply", clear))
    window.set_view(look_at((2, -3, 1)))

    def copy_many_times():
        for _ in range(120):
            bpy.context.collection.objects.link(bpy.context.object.copy())
        faults.leave_memory(extension, 500)

    window.run(lambda: setattr(extension("data.extension").preferences(), "sort", "GPU"))
    window.settle()
    try:
        window.run(copy_many_times)
        window.wait_until(lambda: "until the GPU has more memory free" in str(window.run(messages)))
    finally:
        window.run(lambda: faults.leave_memory(extension, None))
    window.wait_until(lambda: not window.run(messages))
    assert_shows(window, ball)


def test_two_views_share_the_limit_and_one_regains_it_when_the_other_shows_less(window, ball, tmp_path):
    window.import_splats(write_ply(tmp_path / "other.ply", random_splats(9000, size=0.03)))
    window.run(lambda: bpy.ops.screen.area_split(direction="VERTICAL"))
    window.run(lambda: setattr(extension("data.extension").preferences(), "gpu_memory", 1))
    window.run(lambda: bpy.ops.object.select_all(action="INVERT"))
    window.run(lambda: bpy.ops.view3d.localview(frame_selected=False))
    window.set_view(look_at((2, -3, 1)))
    assert "Showing 1 in 3 splats, to fit" in window.run(messages)[0]

    window.run(lambda: setattr(bpy.context.area, "type", "OUTLINER"), viewport=1)
    window.wait_until(lambda: not window.run(messages))
    assert_shows(window, ball)


def test_a_message_fits_a_narrow_view_and_stands_out_from_white(window, ball, tmp_path):
    window.import_splats(write_ply(tmp_path / "other.ply", random_splats(9000, size=0.001)))
    window.run(lambda: setattr(bpy.context.space_data.shading, "background_color", (1, 1, 1)))
    window.run(lambda: setattr(extension("data.extension").preferences(), "gpu_memory", 1))
    window.run(lambda: bpy.ops.screen.area_split(direction="VERTICAL"))
    window.set_view(look_at((20, -30, 10)))
    picture = window.screenshot()[-150:-10]
    rows, columns = np.nonzero(np.abs(picture - (1, 0.75, 0.2)).max(axis=2) < 0.2)
    assert np.ptp(rows) > 20 and 30 < columns.min() < columns.max() < picture.shape[1] - 30
    assert np.median(picture[rows.min() : rows.max(), columns.min() : columns.max()]) < 0.5
