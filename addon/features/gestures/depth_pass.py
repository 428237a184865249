"""Decides what Blender's next gesture finds under the mouse.

Each gesture has the viewport's depth drawn anew, with no draw handlers. But Blender keeps that depth, and the matrices
that it was drawn with, until the next redraw. So whoever has it drawn first decides what it holds.
"""

import io
from contextlib import ExitStack, redirect_stdout
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from .probe import Pixel


def set_for_now(restore: ExitStack, owner: Any, **values: object) -> None:
    for name, value in values.items():
        before = getattr(owner, name)
        restore.callback(setattr, owner, name, before.copy() if hasattr(before, "copy") else before)
        setattr(owner, name, value)


def draw(context: bpy.types.Context, pixel: Pixel) -> bool:
    """Whether there is anything at the pixel. Zoom to Border has the depth drawn, and changes nothing but the view."""
    view, space, (x, y) = context.region_data, context.space_data, pixel
    if not bpy.ops.view3d.zoom_border.poll():  # type: ignore[call-arg]
        return False
    with ExitStack() as restore:
        set_for_now(restore, space, lock_camera=False)
        for each in space.region_quadviews or [view]:  # which may follow one another
            kept = ("view_location", "view_rotation", "view_distance", "view_perspective")
            set_for_now(restore, each, **{name: getattr(each, name) for name in kept})
        before, is_perspective = view.view_location.copy(), view.is_perspective
        try:
            with redirect_stdout(io.StringIO()):
                bpy.ops.view3d.zoom_border(xmin=x, xmax=x + 1, ymin=y, ymax=y + 1)
        except RuntimeError:  # "Depth too large"
            return False
        # Where it finds nothing, an orthographic view only pans.
        return is_perspective or abs((view.view_location - before) @ view.view_matrix[2].xyz) > 1e-5 * space.clip_end


def draw_before(context: bpy.types.Context, pixel: Pixel, point: np.ndarray) -> bool:
    """As `draw`, without whatever lies beyond a point."""
    view, space = context.region_data, context.space_data
    depth = -(view.view_matrix @ Vector(point)).z
    with ExitStack() as restore:
        if view.view_perspective == "CAMERA" and space.camera and space.camera.type == "CAMERA":
            # The evaluated camera, which nothing saves, and whose changes nothing follows.
            set_for_now(restore, space.camera.evaluated_get(context.evaluated_depsgraph_get()).data, clip_end=depth)
            set_for_now(restore, view, view_location=Vector(point))
        elif view.is_perspective:
            set_for_now(restore, space, clip_end=depth)
        else:  # it clips equally far before and behind its centre
            shift = view.view_matrix[2].xyz * (space.clip_end / 2 - depth)
            set_for_now(restore, view, view_location=view.view_location + shift)
        return draw(context, pixel)
