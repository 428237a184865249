"""The tools that follow the mouse."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.scenes import look_at, sheet, write_ply

if TYPE_CHECKING:
    import bpy


def on_slope(x, y, above=0):
    return np.array([x, y, 1 + x / 4 + above])


def start(name):
    """As a button in the sidebar does."""
    group, name = name.split(".")
    with bpy.context.temp_override(region=next(region for region in bpy.context.area.regions if region.type == "UI")):
        getattr(getattr(bpy.ops, group), name)("INVOKE_DEFAULT", True)


def matrix(name):
    return bpy.data.objects[name].matrix_world


@pytest.fixture
def slope(window, tmp_path):
    splats = sheet(on_slope(-2, -2), np.array([4, 0, 1]), np.array([0, 4, 0]))
    window.clear()
    window.import_splats(write_ply(tmp_path / "Slope.ply", splats, ["Vertical Axis: z"]))
    window.set_view(look_at((-1, -5, 6), (0, 0, 1)))
    window.push_undo()


def test_the_cursor_lands_on_the_surface(window, slope):
    window.run(start, "view3d.splats_cursor")
    window.key("a")
    window.click(window.pixel(on_slope(1, 0.5)))
    cursor = window.run(lambda: bpy.context.scene.cursor.matrix)
    np.testing.assert_allclose(cursor[:3, 3], on_slope(1, 0.5), atol=0.05)
    np.testing.assert_allclose(cursor[:3, 2], np.array([-1, 0, 4]) / 17**0.5, atol=0.01)


def test_centring_the_orbit(window, slope):
    window.run(start, "view3d.splats_orbit")
    window.click(window.pixel(on_slope(1, 0.5)))
    np.testing.assert_allclose(window.run(lambda: bpy.context.region_data.view_location), on_slope(1, 0.5), atol=0.05)


def test_an_object_follows_the_mouse_and_escape_or_undo_puts_it_back(window, slope):
    window.run(lambda: bpy.ops.mesh.primitive_cube_add("EXEC_DEFAULT", True, size=0.4, location=(0, 0, 9)))
    for ending in ("Escape", "click"):
        window.run(start, "object.splats_place")
        window.move(window.pixel(on_slope(-1, 1)))
        np.testing.assert_allclose(window.run(matrix, "Cube")[:3, 3], on_slope(-1, 1, above=0.25), atol=0.05)
        if ending == "click":
            window.click(window.pixel(on_slope(1, 1)))
            np.testing.assert_allclose(window.run(matrix, "Cube")[:3, 3], on_slope(1, 1, above=0.25), atol=0.05)
        window.key("ctrl+z" if ending == "click" else ending)
        np.testing.assert_allclose(window.run(matrix, "Cube")[:3, 3], (0, 0, 9))
        assert not window.run(lambda: len(bpy.context.window.modal_operators))


@pytest.mark.parametrize("order", [1, -1])
def test_three_points_level_the_floor_in_either_order(window, slope, order):
    window.run(start, "object.splats_level_points")
    for x, y in [(-1.5, -1), (1.5, -1), (0, 1.5)][::order]:
        window.click(window.pixel(on_slope(x, y)))
    levelled = window.run(matrix, "Slope")
    assert levelled[2, 2] > 0.9
    np.testing.assert_allclose([levelled[2] @ (*on_slope(x, y), 1) for x, y in [(2, 2), (-2, 0)]], 0, atol=0.03)
    window.key("ctrl+z")
    np.testing.assert_allclose(window.run(matrix, "Slope"), np.eye(4), atol=1e-6)


@pytest.mark.parametrize(("typed", "factor"), [("", 1), ("50cm", 0.25), (None, 1)])
def test_measuring_changes_nothing_unless_a_length_is_confirmed(window, slope, typed, factor):
    window.run(start, "object.splats_measure")
    for y in (-1, 1):
        window.click(window.pixel(on_slope(0, y)))
    window.type("7" if typed is None else typed + "\n")
    window.key("Escape")
    assert window.run(matrix, "Slope")[0, 0] == pytest.approx(factor, rel=0.02)


def test_the_capture_stays_put_on_the_screen_when_scaled_undone_and_redone(window, slope):
    def corner():
        return window.pixel((window.run(matrix, "Slope") @ (*on_slope(1.5, 1.5), 1))[:3])

    before = corner()
    window.run(start, "object.splats_measure")
    for y in (-1, 1):
        window.click(window.pixel(on_slope(0, y)))
    for key, factor in (("Return", 40), ("ctrl+z", 1), ("ctrl+shift+z", 40)):
        if key == "Return":
            window.type("80")
        window.key(key)
        assert window.run(matrix, "Slope")[0, 0] == pytest.approx(factor, rel=0.02)
        np.testing.assert_allclose(corner(), before, atol=1)
