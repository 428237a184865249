"""Points a viewport at new objects."""

from collections.abc import Sequence

import bpy
import numpy as np

_VIEWPORT_SENSOR = 72.0  # millimetres across the region's longer side
_MARGIN = 1.1


def largest_viewport(context: bpy.types.Context) -> bpy.types.Area | None:
    areas = [area for area in context.screen.areas if area.type == "VIEW_3D"] if context.screen else []
    return max(areas, key=lambda area: area.width * area.height, default=None)


def frame(context: bpy.types.Context, objects: Sequence[bpy.types.Object], corners: np.ndarray) -> None:
    """Shows the objects in the current or largest viewport, and fits its view to the world points."""
    area = context.area if context.area and context.area.type == "VIEW_3D" else largest_viewport(context)
    if area is None:
        return
    space = area.spaces.active
    if space.local_view:
        for obj in objects:
            obj.local_view_set(space, True)
    low, high = corners.min(axis=0), corners.max(axis=0)
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    shorter, longer = sorted([max(area.width, 1), max(area.height, 1)])
    distance = _MARGIN * radius / (_VIEWPORT_SENSOR / 2 / space.lens * shorter / longer)
    distance = max(distance, 1.5 * radius)
    for view in space.region_quadviews or [space.region_3d]:
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        view.view_location = (low + high) / 2
        view.view_distance = distance
    space.clip_start = min(space.clip_start, radius / 10)
    space.clip_end = max(space.clip_end, 4 * distance)
