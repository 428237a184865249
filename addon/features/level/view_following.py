"""Keeps a capture where it is on the screen when it is scaled or levelled, also through undo and redo."""

import bpy
import numpy as np
from bpy.app.handlers import persistent
from mathutils import Vector

from ...core.transforms import bulk_box, moved
from ...viewport.regions import largest_viewport
from ..files import framing

# Views are not part of undo. Nor is the window manager, so it can remember which moves they have followed.
_MOVES = "splat_layout_moves"


def _move_views(scene: bpy.types.Scene, factor: float, shift: Vector) -> None:
    windows = [window for window in bpy.context.window_manager.windows if window.scene == scene]
    for space in (area.spaces.active for window in windows for area in window.screen.areas if area.type == "VIEW_3D"):
        for view in space.region_quadviews or [space.region_3d]:
            view.view_location = factor * view.view_location + shift
            view.view_distance *= factor
            space.clip_start = min(space.clip_start, view.view_distance / 100)
            space.clip_end = max(space.clip_end, 10 * view.view_distance)


def pose_of(obj: bpy.types.Object) -> list[float]:
    """Not the world matrix, which just after an undo is not yet evaluated."""
    return np.ravel(obj.matrix_parent_inverse @ obj.matrix_basis).tolist()


def follow(
    context: bpy.types.Context, obj: bpy.types.Object, before: list[float], factor: float, shift: np.ndarray
) -> None:
    """`obj` had the pose `before`, and has just been scaled about the origin and then shifted."""
    if np.allclose(before, pose_of(obj), atol=0):
        return
    _move_views(context.scene, factor, Vector(shift))
    earlier = [each.to_dict() for each in context.window_manager.get(_MOVES, [])]
    latest = {"uid": obj.session_uid, "shift": shift.tolist(), "factor": factor, "is_followed": True}
    latest |= {"before": before, "after": pose_of(obj)}
    # A new step ends the chance to redo the undone ones.
    context.window_manager[_MOVES] = [*(each for each in earlier if each["is_followed"]), latest]


def follow_levelling(
    context: bpy.types.Context, obj: bpy.types.Object, before: list[float], motion: np.ndarray, points: np.ndarray
) -> None:
    """A view within the capture stays at its spot, and one that has been stood up is entered as after an import."""
    if bpy.app.background or not (area := largest_viewport(context)):
        return
    if motion[2, 2] < 0.5**0.5:
        framing.enter(area.spaces.active, points)
        return
    view = area.spaces.active.region_3d
    eye = np.array(view.view_location + view.view_rotation @ Vector((0, 0, view.view_distance)))
    (low, high), (x, y, z) = bulk_box(points), moved(eye, motion)
    if view.view_perspective == "PERSP" and low[0] < x < high[0] and low[1] < y < high[1] and z < max(high[2], 2):
        follow(context, obj, before, 1.0, moved(eye, motion) - eye)


@persistent
def _after_undo_or_redo(*_: object) -> None:
    scene = bpy.context.scene
    for move in bpy.context.window_manager.get(_MOVES, []):
        obj = next((obj for obj in scene.objects if obj.session_uid == move["uid"]), None)
        factor, shift, is_undone = move["factor"], Vector(move["shift"]), move["is_followed"]
        if obj and np.allclose(pose_of(obj), move["before" if is_undone else "after"], atol=0):
            _move_views(scene, *((1 / factor, -shift / factor) if is_undone else (factor, shift)))
            move["is_followed"] = not is_undone


@persistent
def _forget(*_: object) -> None:
    bpy.context.window_manager.pop(_MOVES, None)


HANDLERS = {"undo_post": _after_undo_or_redo, "redo_post": _after_undo_or_redo, "load_post": _forget}
