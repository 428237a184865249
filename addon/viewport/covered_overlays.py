"""Draws again, over the splats, the 3D cursor and the objects' names.

Newer Blenders draw them before any draw handler, and with no depth to protect them. Ours lie exactly on
Blender's, so that neither shows twice where the splats end.
"""

from itertools import compress

import blf
import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d, region_2d_to_location_3d
from mathutils import Matrix, Vector

from ..render.passes.lines import draw_lines

_COVERS_CURSOR = bpy.app.version >= (4, 4)
_COVERS_NAMES = bpy.app.version >= (5, 0)
_MODES_WITHOUT_CURSOR = {
    *("SCULPT", "SCULPT_CURVES", "PAINT_VERTEX", "PAINT_WEIGHT", "PAINT_TEXTURE", "WEIGHT_GREASE_PENCIL"),
}
_RING = np.exp(2j * np.pi * np.arange(12) / 12) / 2  # in arms; each side is a red or a white dash
_ARM_START, _ARM_TIP = 0.25, 0.85  # where an arm begins, and where it takes its axis's colour
_NAME_INDENT = 10  # pixels
_THEME_NAMES = {"LIGHT": "light", "CAMERA": "camera", "EMPTY": "empty", "SPEAKER": "speaker", "LIGHT_PROBE": "empty"}


def _draw_cursor(context: bpy.types.Context) -> None:
    region, view, cursor = context.region, context.region_data, context.scene.cursor
    centre = location_3d_to_region_2d(region, view, cursor.location)
    if centre is None:
        return
    system, theme = context.preferences.system, context.preferences.themes[0]
    arm = round(18 * system.ui_scale) + 2 * system.pixel_size

    def in_world(pixel: complex) -> Vector:
        return region_2d_to_location_3d(region, view, (pixel.real, pixel.imag), cursor.location)

    ring = np.array([in_world(complex(*np.floor(centre) + 0.5) + arm * step) for step in _RING])
    draw_lines(ring, (1, 0, 0), system.pixel_size)
    draw_lines(np.roll(ring, 1, axis=0), (1, 1, 1), system.pixel_size)

    length = np.linalg.norm(ring[0] - ring[6])
    colours = theme.user_interface.axis_x, theme.user_interface.axis_y, theme.user_interface.axis_z
    for axis, colour in zip(length * np.array(cursor.matrix.to_3x3()).T, colours, strict=True):
        shafts = np.outer([-_ARM_TIP, -_ARM_START, _ARM_START, _ARM_TIP], axis)
        draw_lines(shafts + cursor.location, theme.view_3d.view_overlay[:3], system.pixel_size)
        draw_lines(np.outer([_ARM_TIP, 1], axis) + cursor.location, colour[:3], system.pixel_size)
        draw_lines(np.outer([-_ARM_TIP, -1], axis) + cursor.location, 0.7 * np.array(colour[:3]), system.pixel_size)


def _name_colour(context: bpy.types.Context, obj: bpy.types.Object) -> tuple[float, ...]:
    if obj.mode == "EDIT":
        role = "wire_edit"
    elif obj.select_get():
        role = "object_active" if obj == context.view_layer.objects.active else "object_selected"
    else:
        role = _THEME_NAMES.get(obj.type, "wire")
    return (*getattr(context.preferences.themes[0].view_3d, role)[:3], 1)


def _draw_names(context: bpy.types.Context) -> None:
    objects, region = context.view_layer.objects, context.region
    is_named = np.empty(len(objects), bool)
    objects.foreach_get("show_name", is_named)
    if not is_named.any():
        return
    blf.size(0, context.preferences.ui_styles[0].widget.points * context.preferences.system.ui_scale)
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / region.width, 2 / region.height, 1, 1))
        gpu.matrix.load_projection_matrix(to_clip)
        for obj in compress(objects, is_named):
            pixel = location_3d_to_region_2d(region, context.region_data, obj.matrix_world.translation)
            is_in_view = pixel is not None and 0 < pixel.x < region.width and 0 < pixel.y < region.height
            if is_in_view and obj.visible_get(viewport=context.space_data):
                blf.color(0, *_name_colour(context, obj))
                blf.position(0, int(pixel.x) + _NAME_INDENT, int(pixel.y), 0)
                blf.draw(0, obj.name)


def draw(context: bpy.types.Context) -> None:
    overlay = context.space_data.overlay
    if not overlay.show_overlays:
        return
    if _COVERS_CURSOR and overlay.show_cursor and context.mode not in _MODES_WITHOUT_CURSOR:
        _draw_cursor(context)
    if _COVERS_NAMES and overlay.show_text:
        _draw_names(context)
