"""Shows which captures are selected, where Blender's own bounding box cannot."""

from collections.abc import Mapping, Sequence
from itertools import islice

import bpy
import numpy as np

from ..core.transforms import box_corners, moved
from ..render.inputs import NO_HIGHLIGHT
from ..render.passes.lines import draw_lines
from ..render.store.upload import Upload
from ..scene.placement import Placement

_BRACKET = 0.15  # of a box's edge
_HIGHLIGHT = 0.55  # how much of the theme's colour a selected splat takes
_LOOSE = 2.0  # how much larger than the bulk the strays must make the bounding box
_CROWD = 64  # copies; beyond that, their number is mark enough
_FRAME = np.array([(-1, -1), (1, -1), (1, -1), (1, 1), (1, 1), (-1, 1), (-1, 1), (-1, -1)])


def _brackets(box: np.ndarray) -> np.ndarray:
    corners = box_corners(box)
    return np.array(
        [
            point
            for index, corner in enumerate(corners)
            for bit in (1, 2, 4)
            for point in (corner, corner + _BRACKET * (corners[index ^ bit] - corner))
        ]
    )


def _lines(upload: Upload, matrix: np.ndarray, view: bpy.types.RegionView3D) -> list[np.ndarray]:
    lines = []
    if np.linalg.norm(np.ptp(upload.bounds, axis=0)) > _LOOSE * np.linalg.norm(np.ptp(upload.bulk, axis=0)):
        lines.append(moved(_brackets(upload.bulk), matrix))
    eye = moved(np.array(view.view_matrix.inverted().translation), np.linalg.pinv(matrix))
    if view.is_perspective and np.all((upload.bulk[0] < eye) & (eye < upload.bulk[1])):
        # From inside, the capture's outline is the edge of the view, as it is for a mesh.
        frame = (
            np.column_stack([0.996 * _FRAME, np.full(8, 0.9), np.ones(8)]) @ np.linalg.inv(view.perspective_matrix).T
        )
        lines.append(frame[:, :3] / frame[:, 3:])
    return lines


def outline_colours(context: bpy.types.Context) -> tuple[np.ndarray, np.ndarray] | None:
    """Of active and of other selected objects, if this viewport outlines them."""
    overlay, theme = context.space_data.overlay, context.preferences.themes[0].view_3d
    if overlay.show_overlays and overlay.show_outline_selected:
        return np.array(theme.object_active[:3]), np.array(theme.object_selected[:3])
    return None


def highlight_of(context: bpy.types.Context) -> tuple[float, ...]:
    """The tint of selected splats. Like Edit Mode's, it is an overlay."""
    colour = context.preferences.themes[0].view_3d.vertex_select
    return (*colour[:3], _HIGHLIGHT) if context.space_data.overlay.show_overlays else NO_HIGHLIGHT


def draw(context: bpy.types.Context, shown: Mapping[Upload, Sequence[Placement]]) -> None:
    colours = outline_colours(context)
    if colours is None or context.mode != "OBJECT":
        return
    marked = {each.owner for placements in shown.values() for each in placements if each.owner.select_get()}
    active = marked & {context.view_layer.objects.active}
    for owners, colour in zip((active, marked - active), colours, strict=True):
        lines = [
            line
            for upload, placements in shown.items()
            for matrix in islice((one for each in placements if each.owner in owners for one in each.matrices), _CROWD)
            for line in _lines(upload, matrix, context.region_data)
        ]
        if lines:
            draw_lines(np.concatenate(lines), colour, 2 * context.preferences.system.ui_scale)
