"""Points a viewport at new objects."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector

from ...core.splats import Splats, blocks
from ...viewport.regions import largest_viewport
from . import viewpoints

_VIEWPORT_SENSOR = 72.0  # millimetres across the region's longer side
_MARGIN = 1.1
_NEVER_CLIPPED, _FARTHEST = 100.0, 1e7  # scene units
_LEAST_ANGLE = 1e-4  # a tenth of a pixel


def reach_of(splats: Splats) -> float:
    """How far from the origin its sky lies. Far strays that are too small to be seen do not count."""
    reach = 0.0
    for rows in blocks(len(splats)):
        position = splats.position[rows]
        if 3**0.5 * max(-float(position.min()), float(position.max())) > max(reach, _NEVER_CLIPPED):
            distances = np.linalg.norm(position.astype(np.float64), axis=1)
            is_seen = splats.scale[rows].max(axis=1) > _LEAST_ANGLE * distances
            reach = max(reach, distances[is_seen].max(initial=0))
    return min(max(reach, _NEVER_CLIPPED), _FARTHEST)


def enter(space: bpy.types.SpaceView3D, points: np.ndarray) -> None:
    """Stands in the room or the landscape that the world points make, if they do."""
    if viewpoint := viewpoints.viewpoint(points):
        back = Vector(viewpoint.eye - viewpoint.target)
        for view in space.region_quadviews or [space.region_3d]:
            if view.view_perspective == "PERSP":  # an orthographic view has no place to stand
                view.view_location, view.view_distance = viewpoint.target, back.length
                view.view_rotation = back.to_track_quat("Z", "Y")


def frame(
    context: bpy.types.Context,
    objects: Sequence[bpy.types.Object],
    corners: np.ndarray,
    points: np.ndarray,
    reach: float,
) -> bpy.types.SpaceView3D | None:
    """Shows the objects in the current or largest viewport, and returns it.

    Its view fits the world `corners`, or stands in the room or the landscape that the world `points` make. It clips
    nothing within `reach` of the world's origin.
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
    for view in space.region_quadviews or [space.region_3d]:
        if view.view_perspective == "CAMERA":
            view.view_perspective = "PERSP"
        view.view_location = (low + high) / 2
        view.view_distance = distance
    enter(space, points)
    space.clip_start = min(space.clip_start, radius / 20)
    space.clip_end = max(space.clip_end, 4 * distance, _MARGIN * (reach + distance + float(np.linalg.norm(high))))
    return space
