"""Blender's overlays over splats, against the same overlays over a mesh of the same shape and colour."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
from viewport.test_moving_depth_window import counts, never_resting, orbit, picture_after
from viewport.test_viewport_window import set_shading

from support import overlay_scene as scene
from support.scenes import look_at
from support.window_pictures import interior, save_pictures

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end


def differs(one, other, by=0.1):
    return (np.abs(one - other).max(axis=2) > by) & interior(one)


def pictures(window):
    """With the mesh, and with the splats."""
    return [window.run(scene.show, backdrop) or window.screenshot() for backdrop in ("Mesh", "Splats")]


def area(view, x, z, reach=(0.7, 0.5), depths=(scene.NEAR, scene.FAR)):
    """The rows and columns of a place on the wall."""
    corners = [(x + u * reach[0], y, z + v * reach[1], 1) for u in (-1, 1) for v in (-1, 1) for y in depths]
    clip = corners @ (view.projection @ view.matrix).T
    pixels = ((1 + clip[:, :2] / clip[:, 3:] * (1, -1)) / 2 * view.size).clip(0).astype(int)
    return tuple(map(slice, pixels.min(axis=0)[::-1], pixels.max(axis=0)[::-1]))


def assert_same_ink(over_mesh, over_splats, where, name, by=0.1):
    ink, wrong = (differs(over_mesh, other, by)[where].sum() for other in (scene.COLOUR, over_splats))
    if ink < 40 or wrong > 0.25 * ink:
        folder = save_pictures({"mesh": over_mesh, "splats": over_splats})
        raise AssertionError(f"{name}: {wrong} wrong pixels, to {ink} of ink: {folder}")


def assert_same_overlays(window, overlays):
    view, both = window.view(), pictures(window)
    for add in overlays:
        assert_same_ink(*both, area(view, *scene.PLACES[scene.OVERLAYS.index(add)]), add.__name__)
    assert_same_ink(*both, area(view, 0, 0, (1, 0), (-1.5, 0.5)), "the grid", by=0.04)
    return both


@pytest.fixture
def backdrop(window, tmp_path):
    scene.set_up(window, tmp_path)


def test_overlays_show_and_hide_as_with_a_mesh(window, backdrop):
    window.run(scene.add_overlays)
    scene.annotate(window)
    shown = [add for add in scene.OVERLAYS if add is not scene.hidden_things]
    over_mesh, over_splats = assert_same_overlays(window, shown)
    hidden = area(window.view(), *scene.PLACES[scene.OVERLAYS.index(scene.hidden_things)], depths=[scene.FAR])
    assert differs(over_mesh, over_splats)[hidden].sum() < 5

    view = window.view()
    with never_resting(window):
        moving, _ = picture_after(window, view, lambda: window.run(orbit))
    assert differs(moving, window.screenshot()).sum() < 20

    window.set_view(look_at(scene.EYE, scene.TARGET))
    window.run(set_shading, "MATERIAL", "BLENDER_EEVEE")
    assert_same_overlays(window, [scene.annotation, scene.motion_path, scene.bones, scene.name, scene.cursor])


def test_measurements_and_a_cameras_images(window, backdrop):
    window.run(scene.near_outline, 0, 1.5)
    window.run(scene.measure_in_edit_mode)
    over_mesh, over_splats = pictures(window)
    is_text = differs(over_mesh, scene.COLOUR) & (over_mesh.max(axis=2) < 0.4)
    assert is_text.sum() > 100 and differs(over_mesh, over_splats)[is_text].mean() < 0.05

    window.run(lambda: bpy.ops.object.mode_set(mode="OBJECT"))
    window.run(scene.look_through_camera, "FRONT")
    middle = area(window.view(), 0, 1, (1.2, 1.1), [scene.NEAR])
    for depth, is_covered in (("FRONT", True), ("BACK", False)):
        window.run(lambda to: setattr(bpy.context.scene.camera.data.background_images[0], "display_depth", to), depth)
        over_mesh, over_splats = pictures(window)
        assert (differs(over_mesh, scene.COLOUR)[middle].mean() > 0.7) == is_covered
        assert differs(over_mesh, over_splats, 0.05)[middle].mean() < 0.03


def test_a_scan_above_the_floor_reads_only_around_the_cursor(window, backdrop):
    window.run(lambda: setattr(bpy.data.objects["Splats"], "location", (0, 0, 2)))
    window.run(scene.show, "Splats")
    window.set_view(look_at((0, -5, 4), (0, 0, 2)))
    view = window.view()
    with never_resting(window):
        _, work = picture_after(window, view, lambda: window.run(orbit))
    assert not work["depth pixels"] and work["overlay pixels"] < 0.02 * np.prod(view.size)
    window.settle()
    before = window.run(counts)
    window.redraw()
    assert not (window.run(counts) - before)["draw"]
