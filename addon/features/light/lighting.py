"""From where the scan is seen, and what light it gives there."""

import bpy
import numpy as np

from ...core.steps import Steps
from ...data import datablock
from ...data.extension import session
from ...scene.snapshot import snapshot_of
from ...viewport import surroundings
from ..place.load import SOLID_TYPES, Load, roots
from ..surface.surface_mesh import is_surface
from . import worlds

_MOST_PROPS = 200
_LEAST_HEIGHT = 0.25  # of a prop's longest side; the middle of a rug lies among the floor's splats


def _is_prop(obj: bpy.types.Object) -> bool:
    has_shape = obj.type in SOLID_TYPES or obj.instance_collection is not None
    return has_shape and not datablock.is_splat_object(obj) and not is_surface(obj)


def _middle_of(context: bpy.types.Context, props: list[bpy.types.Object]) -> np.ndarray:
    """Of the most central one, since the space between them may hold a wall."""
    props = roots(props[:_MOST_PROPS])
    origins = np.array([obj.matrix_world.translation for obj in props])
    low, high = Load(context, [props[np.linalg.norm(origins - origins.mean(axis=0), axis=1).argmin()]]).box
    middle = (low + high) / 2
    middle[2] = max(middle[2], low[2] + _LEAST_HEIGHT * max(high - low))
    return middle


def usual_point(context: bpy.types.Context) -> np.ndarray:
    """The selected props, or else those that show, or else the view's eye or the 3D cursor."""
    for objects in (context.selected_objects, context.visible_objects):
        if props := list(filter(_is_prop, objects)):
            return _middle_of(context, props)
    view = getattr(context.space_data, "region_3d", None)
    if view and view.is_perspective:
        return np.array(view.view_matrix.inverted().translation)
    return np.array(context.scene.cursor.location)


def light_from(context: bpy.types.Context, point: np.ndarray, width: int) -> Steps[float]:
    """Returns the share of all directions in which the scan covers the world."""
    if context.scene.library:
        raise datablock.SplatDataError("the scene is linked from a library")
    if not np.isfinite(point).all():
        raise datablock.SplatDataError("the location is not finite")
    picture = yield from surroundings.seen_from(snapshot_of(context), point, (width, width // 2))
    cover = picture[..., 3].clip(0, 1)
    if not cover.any():
        raise datablock.SplatDataError("no splats show from there")
    trained = picture[..., :3] / np.maximum(picture[..., 3:], 1e-6)
    worlds.light(context.scene, session().splat_light.of(context.scene)(trained), cover)
    rings = np.sin((np.arange(len(cover)) + 0.5) * np.pi / len(cover))
    return float(np.average(cover.mean(axis=1), weights=rings))
