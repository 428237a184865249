"""The bases of the tools that are dragged over a capture."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

import bpy
import numpy as np

from ...data import datablock, selection
from ...data.objects import select_only
from ...render.passes.lines import draw_lines
from ...scene.snapshot import snapshot_of
from ..common.capture_operator import active_capture, attempt
from ..common.reasons import needs, needs_object_mode
from . import outlines
from .sight import Sight
from .strokes import Stroke, Trail

_WHEEL = {"WHEELUPMOUSE": 1 / 1.2, "WHEELDOWNMOUSE": 1.2}  # as in Blender's Select Circle


def draw_outline(corners: np.ndarray) -> None:
    """White on black, which shows on any capture."""
    ends = np.roll(np.pad(corners, ((0, 0), (0, 1))).repeat(2, axis=0), -1, axis=0)
    for shade, width in ((0, 3), (1, 1)):
        draw_lines(ends, (shade,) * 3, width * bpy.context.preferences.system.ui_scale)


def mouse_of(event: bpy.types.Event) -> np.ndarray:
    return np.array([event.mouse_region_x, event.mouse_region_y], float)


class ViewTool(bpy.types.Operator):
    """It works on the active capture or, where the mouse meets none of that, on another."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        is_view = isinstance(context.region_data, bpy.types.RegionView3D)
        return (
            needs_object_mode(cls, context)
            and needs(cls, is_view, "Use it in the 3D viewport")
            and needs(cls, snapshot_of(context).shown_in(context.space_data), "Import or show a capture first")
        )

    def sights(self, context: bpy.types.Context) -> Iterator[Sight]:
        """The active capture's first. It refuses only for that one, or where there is no other."""
        shown = snapshot_of(context).shown_in(context.space_data)
        owners = dict.fromkeys(each.owner for each in shown if datablock.is_splat_object(each.owner))
        active = active_capture(context)
        others = [obj for obj in owners if obj != active and not obj.hide_select]
        if not active and not others:
            raise datablock.SplatDataError("only instances show here, so select the capture that they come from")
        for obj in filter(None, [active, *others]):
            try:
                selection.check_markable(obj)
                sight = Sight.of_region(context, obj, getattr(self.properties, "through", False))
            except datablock.SplatDataError:
                if obj == active or (not active and len(others) == 1):
                    raise
            else:
                yield sight

    def activate(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        """So that the keys and buttons act on what has been selected."""
        if obj != context.view_layer.objects.active or not obj.select_get():
            select_only(context, [obj])

    def attempt(self, context: bpy.types.Context, act: Callable[[], str | None]) -> set[str]:
        return attempt(self, active_capture(context), act)


class DragTool(ViewTool):
    """Subclasses give `outline`, `move` and `release`, and may give `press`."""

    bl_options = {"UNDO", "BLOCKING"}

    def press(self, context: bpy.types.Context) -> None:
        pass

    def move(self, context: bpy.types.Context) -> None:
        """`path` has a new last pixel."""

    def release(self, context: bpy.types.Context) -> str | None:
        """Returns what to report."""
        raise NotImplementedError

    def outline(self) -> np.ndarray:
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.path, self._region, self.on_cancel = [mouse_of(event)], context.region, ExitStack()
        if event.value == "CLICK_DRAG":
            pressed = event.mouse_prev_press_x - context.region.x, event.mouse_prev_press_y - context.region.y
            self.path.insert(0, np.array(pressed, float))
        self._button = event.type if event.type.endswith("MOUSE") else "LEFTMOUSE"
        handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        self._on_end = ExitStack()
        self._on_end.callback(bpy.types.SpaceView3D.draw_handler_remove, handler, "WINDOW")
        if (result := self._step(context, self.press)) == {"RUNNING_MODAL"}:
            context.window_manager.modal_handler_add(self)
        return result

    def _step(self, context: bpy.types.Context, act: Callable[[bpy.types.Context], str | None]) -> set[str]:
        with ExitStack() as on_failure:
            on_failure.callback(self.cancel, context)
            if self.attempt(context, lambda: act(context)) != {"FINISHED"}:
                return {"CANCELLED"}
            on_failure.pop_all()
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == self._button and event.value == "RELEASE":
            self.path.append(mouse_of(event))
            if self._step(context, self.release) == {"CANCELLED"}:
                return {"CANCELLED"}
            self._on_end.close()
            return {"FINISHED"}
        if event.type in ("ESC", "RIGHTMOUSE") and event.value == "PRESS":
            self.cancel(context)
            return {"CANCELLED"}
        if event.type in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            self.path.append(mouse_of(event))
        return self._step(context, self.move) if event.type == "MOUSEMOVE" else {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        with self._on_end:
            self.on_cancel.close()
        if context.area:
            context.area.tag_redraw()

    def _draw(self) -> None:
        if bpy.context.region == self._region:
            draw_outline(self.outline())


class BrushTool(DragTool):
    """Subclasses give `stroke_on`, and have a `radius`."""

    def stroke_on(self, sight: Sight) -> Stroke:
        raise NotImplementedError

    def outline(self) -> np.ndarray:
        return outlines.circle(self.path[-1], self.properties.radius)

    def press(self, context: bpy.types.Context) -> None:
        self._trails, self._done = list(map(Trail, self.sights(context))), 0
        self._stroke: Stroke | None = None
        self.move(context)

    def move(self, context: bpy.types.Context) -> None:
        # A slow frame leaves many small moves waiting, and a few straight ones do as well.
        while self._done < len(self.path):
            start = self.path[max(self._done - 1, 0)]
            ahead = np.linalg.norm(self.path[self._done :] - start, axis=1) >= self.properties.radius / 2
            self._done += int(ahead.argmax()) + 1 if ahead.any() else len(ahead)
            self._sweep(context, start + 0.5, self.path[self._done - 1] + 0.5)

    def _sweep(self, context: bpy.types.Context, start: np.ndarray, end: np.ndarray) -> None:
        for trail in self._trails:
            seen, shares = trail.touched(start, end, self.properties.radius)
            if len(shares):
                if not self._stroke:  # it stays on the first capture that it meets
                    self._trails, self._stroke = [trail], self.stroke_on(trail.sight)
                    self.on_cancel.callback(self._stroke.cancel)
                self._stroke.dab(seen.rows, shares)
                return

    def release(self, context: bpy.types.Context) -> str | None:
        self.move(context)
        message = None
        if self._stroke:
            message = self._stroke.finish()
            self.activate(context, self._trails[0].sight.obj)
        self._trails, self._stroke, self.on_cancel = [], None, ExitStack()
        return message

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type in _WHEEL:
            self.properties.radius = round(self.properties.radius * _WHEEL[event.type])
            if tool := context.workspace.tools.from_space_view3d_mode("OBJECT"):
                tool.operator_properties(self.bl_idname).radius = self.properties.radius
            context.area.tag_redraw()
        return super().modal(context, event)
