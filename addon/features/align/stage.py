"""Shows one capture at a time, each in a view of its own, while points are clicked on two."""

from typing import Any

import bpy
import numpy as np

from ...core.transforms import box_corners, bulk_box
from ..common.two_captures import shown_captures
from ..files import framing
from .aligning import scan_of

_OF_VIEW = ("view_perspective", "view_location", "view_rotation", "view_distance")
_OF_SPACE = ("clip_start", "clip_end")
_LEAST_SEEN, _LEAST_SPAN = 0.05, 0.4  # of a capture's splats; in half widths of the view

View = list[tuple[Any, str, Any]]


def _view_in(space: bpy.types.SpaceView3D) -> View:
    holders = [(space, _OF_SPACE), *((view, _OF_VIEW) for view in space.region_quadviews or [space.region_3d])]
    values = ((holder, name, getattr(holder, name)) for holder, names in holders for name in names)
    return [(holder, name, value.copy() if hasattr(value, "copy") else value) for holder, name, value in values]


def _return_to(view: View) -> None:
    for holder, name, value in view:
        if getattr(holder, name) != value:
            setattr(holder, name, value)


def _shows_well(view: bpy.types.RegionView3D, points: np.ndarray) -> bool:
    clip = np.column_stack([points, np.ones(len(points))]) @ np.array(view.perspective_matrix).T
    seen = clip[(np.abs(clip[:, :3]) < clip[:, 3:]).all(axis=1)]
    if len(seen) < _LEAST_SEEN * len(points):
        return False
    low, high = np.quantile(seen[:, :2] / seen[:, 3:], [0.05, 0.95], axis=0)
    return bool(np.max(high - low) > _LEAST_SPAN)


class Stage:
    def __init__(self, context: bpy.types.Context, captures: tuple[bpy.types.Object, bpy.types.Object]) -> None:
        """Each keeps the user's view if that shows it well, and is framed otherwise."""
        self.captures, self.side, self._space = captures, 0, context.area.spaces.active
        samples = [scan_of(context, obj).probes() for obj in captures]
        shown = {*shown_captures(context), *captures}
        self._states = {obj: (obj.hide_get(), obj.select_get()) for obj in shown}
        self._first_view, self._views = _view_in(self._space), []
        is_shown = [_shows_well(self._space.region_3d, points) for points in samples]
        for obj, points, stays in zip(captures, samples, is_shown, strict=True):
            if not stays:
                corners = box_corners(bulk_box(points))
                framing.frame(context, [obj], corners, points, float(np.linalg.norm(corners, axis=1).max()))
            self._views.append(_view_in(self._space))
            _return_to(self._first_view)
        self._enter(0)

    def _enter(self, side: int) -> None:
        self.side = side
        _return_to(self._views[side])
        for obj in self._states:
            obj.hide_set(obj != self.captures[side])

    def show(self, side: int) -> None:
        self._views[self.side] = _view_in(self._space)
        self._enter(side)

    def close(self, keeps_view: bool) -> None:
        """With `keeps_view`, it leaves the view of the second capture, where both are about to be."""
        self.show(1)
        if not keeps_view:
            _return_to(self._first_view)
        for obj, (is_hidden, is_selected) in self._states.items():
            obj.hide_set(is_hidden)
            obj.select_set(is_selected)
