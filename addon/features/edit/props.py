"""Tells a prop from the place that it stands in."""

import bpy
import numpy as np

from ...core.transforms import bulk_box, moved
from ..common.two_captures import shown_captures

_SAMPLES = 64  # few enough for every redraw


def _extent(obj: bpy.types.Object) -> float:
    vertices, matrix = obj.data.vertices, np.array(obj.matrix_world)
    points = np.array([vertices[row].co[:] for row in range(0, len(vertices), len(vertices) // _SAMPLES + 1)])
    return float(np.linalg.norm(np.ptp(bulk_box(moved(points, matrix)), axis=0))) if len(points) else 0


def are_selected(context: bpy.types.Context) -> bool:
    """Whether captures are selected, and each is less than half as large as one that is not."""
    shown, selected = shown_captures(context), set(context.selected_editable_objects)
    extents = [_extent(obj) for obj in shown if obj in selected]
    return bool(extents) and any(_extent(obj) > 2 * max(extents) for obj in shown if obj not in selected)
