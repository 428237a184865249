"""The surface mesh is there for snapping, but not for the eye or for clicks."""

from typing import TYPE_CHECKING

import pytest

from support.scenes import look_at, room, write_ply
from support.window_pictures import assert_alike

if TYPE_CHECKING:
    import bpy


@pytest.fixture
def in_room(window, tmp_path):
    window.clear()
    window.import_splats(write_ply(tmp_path / "Room.ply", room(), ["Vertical Axis: z"]))
    window.set_view(look_at((0.3, -2.5, 1.5), (0, 0, 0.5)))


def build():
    bpy.ops.object.splats_surface_mesh(resolution=32)


@pytest.mark.parametrize(("shading", "engine"), [("SOLID", None), ("MATERIAL", None), ("RENDERED", "CYCLES")])
def test_the_splats_still_show(window, in_room, shading, engine):
    if engine:
        window.run(lambda: setattr(bpy.context.scene.cycles, "preview_samples", 1))
        window.run(lambda: setattr(bpy.context.scene.render, "engine", engine))
    window.run(lambda: setattr(bpy.context.space_data.shading, "type", shading))
    before = window.screenshot()
    window.run(build)
    window.redraw()
    assert before.mean() > 0.2
    assert_alike(window.screenshot(), before)


def test_clicks_reach_the_capture_and_a_prop_snaps_to_the_floor(window, in_room):
    window.run(build)
    window.run(lambda: bpy.ops.object.select_all(action="DESELECT"))
    window.click(window.pixel((0, 0, 0)))
    assert window.run(lambda: [obj.name for obj in bpy.context.selected_objects]) == ["Room"]

    window.run(lambda: bpy.ops.object.empty_add(location=(0, 0, 1)))
    window.run(lambda: setattr(bpy.context.tool_settings, "snap_elements", {"FACE"}))
    window.run(lambda: setattr(bpy.context.tool_settings, "use_snap", True))
    window.move(window.pixel((0, 0, 1)))
    window.key("g")
    window.move(window.pixel((0.4, 0.4, 0)))
    # The mesh lies a little above the splats' centres, and so flat a view would double that along the floor.
    window.click(
        window.pixel(window.run(lambda: bpy.data.objects["Room Surface"].ray_cast((0.5, 0.5, 1), (0, 0, -1))[1]))
    )
    assert window.run(lambda: bpy.context.object.location) == pytest.approx((0.5, 0.5, 0), abs=0.03)
