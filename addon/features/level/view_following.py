"""Keeps a capture where it is on the screen when Measure and Scale resizes it, and when that is undone or redone."""

import bpy
import numpy as np
from bpy.app.handlers import persistent
from mathutils import Vector

# Views are not part of undo. Nor is the window manager, so it can remember which scalings they have followed.
_SCALINGS = "splat_layout_scalings"


def _scale_views(scene: bpy.types.Scene, pivot: Vector, factor: float) -> None:
    windows = [window for window in bpy.context.window_manager.windows if window.scene == scene]
    for space in (area.spaces.active for window in windows for area in window.screen.areas if area.type == "VIEW_3D"):
        for view in space.region_quadviews or [space.region_3d]:
            view.view_location = pivot + factor * (view.view_location - pivot)
            view.view_distance *= factor
            space.clip_start = min(space.clip_start, view.view_distance / 100)
            space.clip_end = max(space.clip_end, 10 * view.view_distance)


def pose_of(obj: bpy.types.Object) -> list[float]:
    """Not the world matrix, which just after an undo is not yet evaluated."""
    return np.ravel(obj.matrix_parent_inverse @ obj.matrix_basis).tolist()


def follow(
    context: bpy.types.Context, obj: bpy.types.Object, before: list[float], pivot: np.ndarray, factor: float
) -> None:
    """`obj` had the pose `before`, and has just been scaled about `pivot`."""
    if np.allclose(before, pose_of(obj), atol=0):
        return
    _scale_views(context.scene, Vector(pivot), factor)
    earlier = [each.to_dict() for each in context.window_manager.get(_SCALINGS, [])]
    latest = {"uid": obj.session_uid, "pivot": pivot.tolist(), "factor": factor, "is_followed": True}
    latest |= {"before": before, "after": pose_of(obj)}
    # A new step ends the chance to redo the undone ones.
    context.window_manager[_SCALINGS] = [*(each for each in earlier if each["is_followed"]), latest]


@persistent
def _after_undo_or_redo(*_: object) -> None:
    scene = bpy.context.scene
    for scaling in bpy.context.window_manager.get(_SCALINGS, []):
        obj = next((obj for obj in scene.objects if obj.session_uid == scaling["uid"]), None)
        other_pose, power = ("before", -1) if scaling["is_followed"] else ("after", 1)
        if obj and np.allclose(pose_of(obj), scaling[other_pose], atol=0):
            _scale_views(scene, Vector(scaling["pivot"]), scaling["factor"] ** power)
            scaling["is_followed"] = not scaling["is_followed"]


@persistent
def _forget(*_: object) -> None:
    bpy.context.window_manager.pop(_SCALINGS, None)


HANDLERS = {"undo_post": _after_undo_or_redo, "redo_post": _after_undo_or_redo, "load_post": _forget}
