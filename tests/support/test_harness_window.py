"""The harness itself, on Blender's default cube."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support.backend import BACKEND
from support.scenes import look_at
from support.window import BlenderError

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end


def selected():
    return {obj.name for obj in bpy.context.selected_objects}


def cube_location():
    return bpy.data.objects["Cube"].location


def test_the_back_end_is_the_one_that_the_target_names(window):
    def back_end():
        import gpu

        return gpu.platform.backend_type_get()

    assert window.run(back_end) == (BACKEND or "OPENGL")


def test_values_and_functions_travel_both_ways(window):
    offset = np.arange(3, dtype=np.float32)
    moved, total = window.run(lambda scale: (offset * scale + cube_location(), offset.sum()), 2)
    assert moved.tolist() == [0, 2, 4]
    assert total == 3


def test_a_failure_inside_is_raised_outside(window):
    with pytest.raises(BlenderError, match=r"(?s)test_harness_window\.py.*KeyError"):
        window.run(lambda: bpy.data.objects["Absent"])


def test_a_traceback_in_the_console_is_noticed(window):
    def fail_later():
        bpy.app.timers.register(lambda: 1 / 0)

    window.run(fail_later)
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        window.check_console()


def test_a_broken_shader_is_noticed(window):
    def compile_nonsense():
        import contextlib

        import gpu

        info = gpu.types.GPUShaderCreateInfo()
        info.local_group_size(1)
        info.compute_source("nonsense")
        with contextlib.suppress(Exception):
            gpu.shader.create_from_info(info)

    window.run(compile_nonsense)
    with pytest.raises(AssertionError, match="console shows a fault"):
        window.check_console()


def test_the_screenshot_shows_points_where_pixel_says(window):
    window.clear()
    window.run(lambda: bpy.ops.mesh.primitive_cube_add(size=1, location=(0.5, 0, 0.3)))
    window.set_view(look_at((0, -4, 0)), "ORTHO")
    assert window.view().matrix[:2] == pytest.approx(look_at((0, -4, 0))[:2], abs=1e-5)

    rows, columns = np.nonzero(window.screenshot().min(axis=2) > 0.9)
    corner = window.view().corner
    assert window.pixel((0, 0, 0.8)) - corner == pytest.approx((columns.min(), rows.min()), abs=0.51)
    assert window.pixel((1, 0, -0.2)) - corner == pytest.approx((columns.max() + 1, rows.max() + 1), abs=0.51)


def test_clicks_select(window):
    window.run(lambda: bpy.data.objects["Light"].hide_set(True))  # its line to the ground crosses the sphere
    window.run(lambda: bpy.ops.mesh.primitive_ico_sphere_add(location=(0, 4, 0)))
    window.click(window.pixel((0, 0, 0)))
    assert window.run(selected) == {"Cube"}
    window.click(window.pixel((0, 4, 0)), "shift")
    assert window.run(selected) == {"Cube", "Icosphere"}


def test_drags_select_and_orbit(window):
    centre = window.pixel((0, 0, 0))
    window.key("alt+a")
    assert window.run(selected) == set()
    window.drag(centre - 40, centre + 40)
    assert window.run(selected) == {"Cube"}

    before = window.view().matrix
    window.drag(centre, centre + 60, button="middle")
    assert np.abs(window.view().matrix - before).max() > 0.1


@pytest.mark.parametrize("distance", [2.5, -1])  # twice, so that one follows a reset
def test_a_typed_move_is_undone_and_redone(window, distance):
    window.key("g", "x")
    window.type(str(distance))
    window.key("Return")
    assert window.run(cube_location).tolist() == [distance, 0, 0]
    window.key("ctrl+z")
    assert window.run(cube_location).tolist() == [0, 0, 0]
    window.key("ctrl+shift+z")
    assert window.run(cube_location).tolist() == [distance, 0, 0]


def test_a_click_in_edit_mode_picks_a_vertex(window):
    window.key("Tab")
    assert window.run(lambda: bpy.context.mode) == "EDIT_MESH"
    window.click(window.pixel((1, -1, 1)))
    window.key("Tab")
    picked = window.run(lambda: [vertex.co[:] for vertex in bpy.context.object.data.vertices if vertex.select])
    assert picked == [(1, -1, 1)]
