"""Live shadows in the real window."""

from typing import TYPE_CHECKING

import numpy as np
import pytest

from support import shadows
from support.scenes import floor, look_at, write_ply

if TYPE_CHECKING:
    import bpy

pytestmark = pytest.mark.back_end

UNDER = -0.8 + 1.2 * np.tan(0.6)  # the x of the plate's shadow
DARK, LIT = pytest.approx(shadows.kept(2, 2), abs=0.02), 1


def furnish():
    capture = bpy.context.object
    capture.rotation_euler = 0, 0, 0
    bpy.ops.object.light_add(type="SUN", rotation=(0, -0.6, 0))
    bpy.context.object.data.energy, bpy.context.object.data.angle = 2, 0.02
    bpy.ops.mesh.primitive_plane_add(size=0.8, location=(-0.8, 0, 1.2))
    bpy.context.scene.eevee.taa_samples = bpy.context.scene.cycles.preview_samples = 1


def test_shadows_follow_the_shading_a_drag_undo_hiding_and_local_view(window, tmp_path):
    window.clear()
    window.import_splats(write_ply(tmp_path / "floor.ply", floor(steps=12)))
    window.run(furnish)
    window.set_view(look_at((3, -3, 3)))
    corner, plain = window.view().corner, window.screenshot()
    columns, rows = np.array([window.pixel((UNDER, y, 0)) - corner for y in (0, 1)], int).T

    def kept():
        return (window.screenshot()[rows, columns].sum(axis=1) / plain[rows, columns].sum(axis=1)).tolist()

    window.run(lambda: setattr(bpy.context.space_data.shading, "show_shadows", True))
    assert kept() == [DARK, LIT]
    window.push_undo()
    window.key("g", "y", "1", "Return")
    assert kept() == [LIT, DARK]
    window.key("ctrl+z")
    assert kept() == [DARK, LIT]
    window.key("h")
    assert kept() == [LIT, LIT]
    window.key("alt+h")
    assert kept() == [DARK, LIT]

    def isolate_capture():
        for obj in bpy.data.objects:
            obj.select_set(obj.name != "Plane")
        bpy.ops.view3d.localview(frame_selected=False)

    window.run(isolate_capture)
    assert kept() == [LIT, LIT]
    window.run(lambda: bpy.ops.view3d.localview(frame_selected=False))

    def render_with_cycles():
        bpy.context.space_data.shading.show_shadows = False
        bpy.context.scene.render.engine, bpy.context.space_data.shading.type = "CYCLES", "RENDERED"

    window.run(render_with_cycles)
    assert kept() == [DARK, LIT]
