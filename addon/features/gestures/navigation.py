"""Auto Depth and Center View to Mouse. Where they find no depth, they take that of the view's centre."""

import bpy
from mathutils import Quaternion, Vector

from ...data.extension import session
from . import depth_pass
from .probe import Pixel
from .view_probe import probe_of

ORBIT, CENTRE = "view3d.rotate", "view3d.view_center_pick"
OPERATORS = (ORBIT, CENTRE, "view3d.move", "view3d.zoom", "view3d.dolly")


def _takes_depth(context: bpy.types.Context, operator: str) -> bool:
    space = context.space_data
    if space.lock_object or space.lock_cursor:
        return False
    if context.region_data.view_perspective == "CAMERA" and not space.lock_camera and operator != ORBIT:
        return False  # only the frame moves
    return operator == CENTRE or context.preferences.inputs.use_mouse_depth_navigate


def _centre_at_depth_of(view: bpy.types.RegionView3D, point: Vector, eye: Vector, rotation: Quaternion) -> None:
    """The picture stays the same."""
    ahead = rotation @ Vector((0, 0, -1))
    depth = (point - eye) @ ahead
    view.view_location = eye + depth * ahead
    if view.is_perspective or view.view_perspective == "CAMERA":
        view.view_rotation, view.view_distance = rotation, depth


def prepare(context: bpy.types.Context, operator: str, pixel: Pixel) -> None:
    """Call just before one of OPERATORS."""
    redraw = session().viewports.regions.state_of(context.region).started
    # Until the next redraw, the matrices are stale, and so would Blender's own depth be.
    if not _takes_depth(context, operator) or session().navigated_after == redraw:
        return
    if (point := probe_of(context).point_at(pixel)) is None:
        return
    session().navigated_after, view = redraw, context.region_data
    eye, rotation, _ = view.view_matrix.inverted().decompose()
    if not depth_pass.draw_before(context, pixel, point):
        _centre_at_depth_of(view, Vector(point), eye, rotation)
