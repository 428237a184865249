"""Align, by mouse."""

from typing import TYPE_CHECKING

import numpy as np

from addon.core.transforms import moved
from addon.features.align.similarity import small_motion
from support.overlaps import painted, parts_of
from support.places import town
from support.scenes import look_at, write_ply

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension


def put(matrix):
    from mathutils import Matrix

    bpy.context.object.matrix_world = Matrix(matrix.tolist())


def slow_down():
    """So that the work after the last click goes on between events, as that on huge captures does."""
    extension("features.common.long_tool")._FIRST_SLICE = 0


def speed_up():
    extension("features.common.long_tool")._FIRST_SLICE = 0.25


def state():
    context = bpy.context
    names = ([obj.name for obj in objects] for objects in (context.visible_objects, context.selected_objects))
    return *map(sorted, names), [each.name for each in context.window.modal_operators]


def start(window):
    window.run(lambda: bpy.ops.object.splats_align("INVOKE_DEFAULT", True))


def test_clicking_three_pairs_on_scans_that_overlap_on_screen_or_lie_far_apart(window, tmp_path):
    place = painted(town(1, count=15_000), wavelength=40)
    place.position /= 50
    place.scale /= 50
    parts = parts_of(place, overlap=0.8, noise=0)
    window.clear()
    for name, splats in (("Fixed", parts.second), ("Moving", parts.first)):
        window.import_splats(write_ply(tmp_path / f"{name}.ply", splats, ["Vertical Axis: z"]))
    idle, spots = (["Fixed", "Moving"], ["Moving"], []), np.array([[-1.2, -1.3, 0], [1.3, -1, 0], [0, 1.4, 0]])

    # One lies over the other. Each shows alone, in the user's view, and Esc restores all.
    window.run(put, small_motion(np.zeros(3), np.array([0, 0, 0.5, 0, 0, 1, 0])))
    window.set_view(look_at((0, -3, 8)))
    view = window.view().matrix
    start(window)
    assert window.run(state)[0] == ["Moving"]
    window.click(window.pixel(spots[0]))
    assert window.run(state)[0] == ["Fixed"]
    np.testing.assert_allclose(window.view().matrix, view, atol=1e-5)
    window.key("Escape")
    assert window.run(state) == idle

    astray = small_motion(np.zeros(3), np.array([900, 300, -50, 0, 0, 1, 3]))
    window.run(put, astray)
    window.push_undo()
    window.run(slow_down)
    start(window)
    window.click(window.pixel(moved(np.zeros(3), astray)))
    window.key("BackSpace")
    for spot in spots:
        window.click(window.pixel(moved(spot, astray)))
        window.click(np.add(window.pixel(spot), (3, -3)))
    window.run(speed_up)

    def matrix():
        return window.run(lambda: bpy.data.objects["Moving"].matrix_world)

    assert window.run(state) == idle and parts.error(matrix()) < 0.005
    assert window.run(lambda: bpy.context.active_operator.name) == "Align by Three Points"
    window.key("ctrl+z")
    np.testing.assert_allclose(matrix(), astray, atol=1e-3)
    assert window.run(state) == idle
