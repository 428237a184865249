"""Points a viewport at new objects."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector

from ...viewport.regions import largest_viewport
from . import rooms

_VIEWPORT_SENSOR = 72.0  # millimetres across the region's longer side
_MARGIN = 1.1


def _stand_at(view: bpy.types.RegionView3D, viewpoint: rooms.Viewpoint) -> None:
    back = Vector(viewpoint.eye - viewpoint.target)
    view.view_location, view.view_distance = viewpoint.target, back.length
    view.view_rotation = back.to_track_quat("Z", "Y")


def frame(
    context: bpy.types.Context, objects: Sequence[bpy.types.Object], corners: np.ndarray, points: np.ndarray
) -> bpy.types.SpaceView3D | None:
    """Shows the objects in the current or largest viewport, and returns it.

    Its view fits the world `corners`, or looks into the room that the world `points` make.
    """
    area = context.area if context.area and context.area.type == "VIEW_3D" else largest_viewport(context)
    if area is None:
        return None
    space = area.spaces.active
    if space.local_view:
        for obj in objects:
            obj.local_view_set(space, True)
    low, high = corners.min(axis=0), corners.max(axis=0)
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    shorter, longer = sorted([max(area.width, 1), max(area.height, 1)])
    distance = _MARGIN * radius / (_VIEWPORT_SENSOR / 2 / space.lens * shorter / longer)
    distance = max(distance, 1.5 * radius)
    in_room = rooms.viewpoint(points)
    for view in space.region_quadviews or [space.region_3d]:
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        view.view_location = (low + high) / 2
        view.view_distance = distance
        if in_room and view.view_perspective == "PERSP":  # an orthographic view has no place to stand
            _stand_at(view, in_room)
    space.clip_start = min(space.clip_start, radius / 10)
    space.clip_end = max(space.clip_end, 4 * distance)
    return space
