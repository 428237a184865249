"""What a moving view reads back, and that it shows the same as at rest."""

from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import pytest
from viewport.test_viewport_window import set_shading

from support.reference import Placed
from support.scenes import UPRIGHT, look_at, random_splats, write_ply
from support.window_pictures import assert_alike, assert_shows, interior

if TYPE_CHECKING:
    import bpy

    from support.window_server import extension, server, session

pytestmark = pytest.mark.back_end


def counts():
    return session().drawing.device.counts.copy()


def redraws():
    return server.redraws


def pacer():
    return session().viewports.regions.state_of(bpy.context.region).pacer


def set_rest(seconds):
    pacing = extension("viewport.pacing")
    before, pacing.REST = pacing.REST, seconds
    return before


@contextmanager
def never_resting(window):
    """The window cannot settle meanwhile."""
    window.run(lambda: setattr(extension("data.extension").preferences(), "frame_budget", 100_000))
    window.settle()
    before = window.run(set_rest, 1e9)
    try:
        yield
    finally:
        window.run(set_rest, before)


def picture_after(window, view, step):
    """Of a moving view, with the work that the step took."""
    before = window.run(counts)
    step()
    window.wait_until(lambda: window.run(counts)["draw"] > before["draw"])
    work = window.run(counts) - before
    drawn = window.run(redraws)
    window.wait_until(lambda: window.run(redraws) > drawn + 1)  # until the screen has it
    assert window.run(lambda: pacer().has_partial_depth)
    return window.glance(view), work


def orbit(way="ORBITLEFT"):
    bpy.ops.view3d.view_orbit(angle=0.1, type=way)


def add_cube():
    bpy.ops.mesh.primitive_cube_add(size=0.25, location=(-0.3, -1.6, 0.3))
    bpy.context.object.color = (0, 0, 1, 1)


def add_props():
    overlay = bpy.context.space_data.overlay
    overlay.show_overlays, overlay.show_text, overlay.show_cursor = True, False, False
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=1, radius=0.15, location=(0.2, -1.6, 0.5))
    bpy.context.object.display_type = "WIRE"
    bpy.ops.object.empty_add(type="CUBE", radius=0.1, location=(0.3, -1.6, 0.1))
    add_cube()


def differing(one, other):
    return ((np.abs(one - other).max(axis=2) > 0.1) & interior(one)).sum()


@pytest.fixture
def backdrop(window, tmp_path):
    """Grey splats, with two strays that keep the capture's own box out of view."""
    splats = random_splats(1500, degree=0, size=0.1)
    splats.sh[:] *= 0.3
    splats.position[:2] = (-50, -50, -50), (50, 50, 50)
    window.clear()
    window.import_splats(write_ply(tmp_path / "ball.ply", splats))
    window.set_view(look_at((0, -4, 0.8)))
    return [Placed(splats, UPRIGHT)]


def test_a_mesh_a_wire_an_empty_and_the_grid_look_the_same_in_an_orbit(window, backdrop):
    window.run(add_props)
    view = window.view()
    with never_resting(window):
        # Slightly sideways, Mesa's software Vulkan smears Blender's own grid lines, at depths off the floor.
        moving, _ = picture_after(window, view, lambda: window.run(orbit, "ORBITUP"))
    assert differing(moving, window.screenshot()) < 10
    window.run(lambda: [obj.hide_set(obj.name != "ball") for obj in bpy.data.objects])
    assert differing(moving, window.screenshot()) > 3000


def test_a_drag_reads_only_the_surroundings_of_the_objects(window, backdrop):
    def hide_the_rest():
        overlay = bpy.context.space_data.overlay
        overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False

    window.run(add_props)
    window.run(hide_the_rest)
    view, start = window.view(), window.pixel((-0.3, -1.6, 0.3))
    window.move(start)
    window.key("g")
    with never_resting(window):
        moving, work = picture_after(
            window, view, lambda: window._xdotool("mousemove", *start.astype(int) + 20, settle=False)
        )
    assert 0 < work["depth pixels"] < 0.4 * np.prod(view.size)
    assert differing(moving, window.screenshot()) < 10
    window.key("Escape")


def test_an_orbit_around_splats_alone_reads_nothing_and_rest_draws_nothing(window, backdrop):
    view = window.view()
    with never_resting(window):
        _, work = picture_after(window, view, lambda: window.run(orbit))
        before = window.run(counts)
    assert not work["depth pixels"]
    assert_shows(window, backdrop)
    at_rest = window.run(counts) - before
    assert at_rest["depth pixels"] == np.prod(view.size) and not at_rest["draw"]


def test_rest_draws_nothing_when_the_rectangle_held_everything(window, backdrop):
    window.run(add_cube)
    view = window.view()
    with never_resting(window):
        _, work = picture_after(window, view, lambda: window.run(orbit))
        before = window.run(counts)
    window.settle()
    assert 0 < work["depth pixels"] < 0.1 * np.prod(view.size)
    assert not window.run(lambda: pacer().has_partial_depth) and window.run(counts)["draw"] == before["draw"]


def test_what_the_bounds_leave_out_is_right_at_rest(window, ball):
    window.run(lambda: setattr(bpy.context.space_data.overlay, "show_overlays", True))  # the capture's own box
    view = window.view()
    with never_resting(window):
        picture_after(window, view, lambda: window.run(orbit))
    settled = window.screenshot()
    window.run(lambda: session().viewports.release())
    window.redraw()
    assert_alike(settled, window.screenshot(), decibels=60)


@pytest.mark.parametrize(("shading", "engine"), [("RENDERED", "CYCLES"), ("MATERIAL", "BLENDER_EEVEE")])
def test_a_mesh_hides_splats_in_an_orbit_with_overlays_off(window, backdrop, shading, engine):
    def hidden_share():
        return 1 - (pacer().picture.read()[..., 3] > 0.5).mean()

    window.run(set_shading, shading, engine)
    window.run(add_cube)
    view = window.view()
    with never_resting(window):
        _, work = picture_after(window, view, lambda: window.run(orbit))
        moving = window.run(hidden_share)
    window.settle()
    assert work["depth pixels"] <= (0 if engine == "CYCLES" else 0.1 * np.prod(view.size))
    assert moving == pytest.approx(window.run(hidden_share), abs=5e-4)
    window.run(lambda: bpy.context.object.hide_set(True))
    window.settle()
    assert window.run(hidden_share) < moving - 0.005
