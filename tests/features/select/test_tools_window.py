"""The tools in the toolbar, with real input."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from addon.core.splats import Splats
from support.scenes import look_at, sheet, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import api, session

X, Y, Z = np.eye(3)
SPLATS = Splats.joined(
    [sheet(np.array([-half, y, -half]), 2 * half * X, 2 * half * Z) for y, half in ((0, 0.6), (1, 1))]
)
SPLATS.sh[:] = -0.8
IS_FRONT = SPLATS.position[:, 1] < 0.5
LEFT, MIDDLE, RIGHT = (-0.3, 0, 0), (0, 0, 0), (0.3, 0, 0)


@pytest.fixture
def walls(window, tmp_path):
    window.clear()
    window.import_splats(write_ply(tmp_path / "walls.ply", SPLATS))

    def set_up():
        bpy.context.object.rotation_euler = 0, 0, 0
        overlay = bpy.context.space_data.overlay
        overlay.show_overlays, overlay.show_axis_x, overlay.show_axis_y = True, False, False
        overlay.show_floor = overlay.show_cursor = overlay.show_object_origins = overlay.show_text = False

    window.run(set_up)
    window.set_view(look_at((0.05, -4, 0.3)))
    window.push_undo()
    return window


def use(window, name):
    window.run(lambda: bpy.ops.wm.tool_set_by_id(name=f"splat_layout.{name}"))


def selected(window):
    return window.run(lambda: api.selection(bpy.context.object))


def work_done(window):
    return window.run(lambda: session().drawing.device.counts)


def colours_at(window, *points):
    picture, corner = window.screenshot(), window.view().corner
    return np.array([picture[tuple((window.pixel(point) - corner).astype(int)[::-1])] for point in points])


def assert_selects(window, expected):
    """But for a row of splats at the edge."""
    mask = selected(window)
    assert np.count_nonzero(mask != expected) <= 0.15 * np.count_nonzero(expected) and not mask[~IS_FRONT].any()


def test_box_lasso_and_the_keys(walls):
    x, _, z = SPLATS.position.T
    grey, before = colours_at(walls, LEFT)[0], work_done(walls)
    use(walls, "select_box")
    corners = [walls.pixel(point) for point in ((-0.48, 0, 0.48), (0, 0, -0.48), (0.48, 0, -0.48), (0.48, 0, 0.48))]
    square = IS_FRONT & (np.abs(x) < 0.48) & (np.abs(z) < 0.48)
    walls.drag(corners[0], corners[1], steps=2)
    assert_selects(walls, square & (x < 0))
    assert f"Selected {selected(walls).sum()} of 3,200" in walls.read_console()
    (red, _, blue), other = colours_at(walls, LEFT, RIGHT)
    assert red > blue + 0.3 and np.allclose(other, grey, atol=0.01)
    walls.drag(corners[3], corners[1], "shift", steps=2)
    assert_selects(walls, square)

    use(walls, "select_lasso")
    walls.move(corners[0])
    with walls.holding("ctrl", "left"):
        for pixel in (corners[0] + (15, 0), corners[3], corners[2]):
            walls.move(pixel)
    assert_selects(walls, square & (x + z < 0))
    assert not (work_done(walls) - before)["upload"]
    walls.key("ctrl+z")
    assert_selects(walls, square)

    first = selected(walls)
    walls.key("ctrl+KP_Add")
    assert first.sum() < (grown := selected(walls)).sum() and grown[first].all()
    walls.key("ctrl+KP_Subtract")
    assert selected(walls).sum() < grown.sum()
    walls.move(walls.pixel(MIDDLE))
    for chords, expected in (("a", IS_FRONT | True), ("alt+a l", IS_FRONT), ("ctrl+i", ~IS_FRONT), ("h a", IS_FRONT)):
        walls.key(*chords.split())
        assert np.array_equal(selected(walls), expected), chords
    assert colours_at(walls, (0.9, 1, 0.8)).max() < 0.05
    walls.key("alt+h")
    assert selected(walls).all()

    use(walls, "select_box")
    walls.key("alt+z")
    walls.drag(corners[0], corners[2], steps=2)
    assert 0.2 < selected(walls)[~IS_FRONT].mean() < 0.5


def test_a_stroke_shows_as_it_goes_and_is_one_undo_step(walls):
    def stored():
        return walls.run(lambda: ((one := api.splats(bpy.context.object)).sh[:, 0], one.opacity))

    left, middle, right = map(walls.pixel, (LEFT, MIDDLE, RIGHT))
    (dc, opacity), grey, before = stored(), colours_at(walls, MIDDLE)[0], work_done(walls)
    for tool in ("select_brush", "paint_colour"):
        use(walls, tool)
        walls.move(left)
        with walls.holding("left"):
            walls.move(right)
            assert colours_at(walls, MIDDLE)[0, 0] > 0.6 and not selected(walls).any()
            walls.key("Escape")
        assert np.allclose(colours_at(walls, MIDDLE), grey, atol=0.01) and np.array_equal(stored()[0], dc)

    walls.drag(left, right, steps=3)
    assert np.allclose(colours_at(walls, MIDDLE), (0.8, 0.1, 0.1), atol=0.04)
    is_painted = (stored()[0] != dc).any(axis=1)
    assert 0.05 < is_painted[IS_FRONT].mean() < 0.5 and not is_painted[~IS_FRONT].any()
    use(walls, "paint_opacity")
    walls.click(middle)
    assert stored()[1].min() == 0 and np.allclose(colours_at(walls, MIDDLE), grey, atol=0.05)
    assert not (work_done(walls) - before)["upload"]
    walls.key("ctrl+z")
    assert np.array_equal(stored()[1], opacity) and colours_at(walls, MIDDLE)[0, 0] > 0.7
    walls.key("ctrl+z")
    assert np.array_equal(stored()[0], dc)

    use(walls, "select_brush")
    walls.drag(left, right, steps=3)
    assert_selects(walls, is_painted)
    assert f"Selected {selected(walls).sum()} of 3,200" in walls.read_console()
    walls.click(middle, "ctrl")
    assert 0 < selected(walls).sum() < 0.9 * is_painted.sum()
    use(walls, "select_piece")
    walls.click(middle)
    assert np.array_equal(selected(walls), IS_FRONT)
