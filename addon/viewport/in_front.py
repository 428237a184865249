"""Objects that are set to In Front. Workbench gives their faces a depth of zero, but no other engine does."""

from collections.abc import Iterable
from itertools import compress

import bpy
import numpy as np

from ..render.inputs import Camera
from ..render.passes.occluders import Rectangle
from .boxes import around, on_screen, world_corners
from .object_shapes import DRAWINGS, UNIT, own_box
from .scene_bounds import column_of

HOLDS_IN_ANY_ENGINE = bpy.app.version >= (4, 4)  # for the overlays of geometry; before, only with Workbench
_SLACK = 0.05  # of a drawing's size, for the width of its strokes


def objects_where(context: bpy.types.Context, is_wanted: np.ndarray) -> list[bpy.types.Object]:
    """Those of the view layer's that the viewport shows."""
    wanted = compress(context.view_layer.objects, is_wanted) if is_wanted.any() else ()
    return [obj for obj in wanted if obj.visible_get(viewport=context.space_data)]


def objects_in_front(context: bpy.types.Context) -> list[bpy.types.Object]:
    return objects_where(context, column_of(context.view_layer.objects, "show_in_front", bool))


def raise_drawings(objects: Iterable[bpy.types.Object], camera: Camera, depth: np.ndarray, within: Rectangle) -> None:
    """Grease Pencil draws them over everything, but leaves their true depth. This makes it zero within their boxes."""
    (a, b), (c, d) = camera.projection[2:, 2:]
    for obj in (obj for obj in objects if obj.type in DRAWINGS):
        box = own_box(obj)
        box += UNIT * _SLACK * np.linalg.norm(box[1] - box[0])
        seen = on_screen(world_corners(box[None], np.array([obj.matrix_world])), camera)
        if rectangle := around(seen.rectangles, within):
            z = -np.maximum([seen.depths.min(), seen.depths.max()], camera.nearest)
            nearest, farthest = 0.5 + 0.5 * (a * z + b) / (c * z + d)
            part = depth[rectangle.slices_in(within)]
            part[(nearest <= part) & (part < min(farthest, 1))] = 0
