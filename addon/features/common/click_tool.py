"""The base of the tools that follow the mouse across the splat surface."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import bpy
import numpy as np
from mathutils import Vector

from ...data.extension import session
from ...render.passes.lines import draw_lines
from ...scene import picking
from .reasons import needs, needs_object_mode

_BLUR = 1.0  # pixels, so that the mouse does not fall between small splats
_MARKER_RADIUS = 12  # pixels
_MARKER_COLOUR = (0.1, 0.9, 1.0)
_NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF")
_RING = np.exp(2j * np.pi * np.repeat(np.arange(25), 2)[1:-1] / 24)


def region_under(area: bpy.types.Area, event: bpy.types.Event) -> bpy.types.Region | None:
    """A tool started from the sidebar has that as its region, and a quad view has four."""
    for region in area.regions:
        if (
            region.type == "WINDOW"
            and 0 <= event.mouse_x - region.x < region.width
            and 0 <= event.mouse_y - region.y < region.height
        ):
            return region
    return None


def draw_markers(hits: Sequence[picking.Hit], colour: Sequence[float]) -> None:
    """A ring and a normal for each, and a line from each to the next."""
    view, points = bpy.context.region_data, []
    for hit in hits:
        pixel = (
            2
            * (view.perspective_matrix @ Vector((*hit.location, 1))).w
            / (view.window_matrix[0][0] * bpy.context.region.width)
        )
        radius = _MARKER_RADIUS * bpy.context.preferences.system.ui_scale * pixel
        across = np.array(Vector(hit.normal).orthogonal().normalized())
        ring = np.outer(_RING.real, across) + np.outer(_RING.imag, np.cross(hit.normal, across))
        points += [*(hit.location + radius * ring), hit.location, hit.location + 2 * radius * hit.normal]
    points += [hit.location for pair in pairwise(hits) for hit in pair]
    if points:
        draw_lines(np.array(points), colour, 2 * bpy.context.preferences.system.ui_scale)


class ClickTool(bpy.types.Operator):
    """Subclasses give `hint` and `click`, and may give `hover`, `key`, `ignored`, `draw_marks` and `undo_hover`."""

    bl_options = {"REGISTER", "UNDO", "BLOCKING"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        captures = session().inventory.current().captures
        return needs_object_mode(cls, context) and needs(cls, captures, "Import a capture first")

    def hint(self, context: bpy.types.Context) -> str:
        raise NotImplementedError

    def click(self, context: bpy.types.Context, hit: picking.Hit) -> set[str] | None:
        """Returns the operator's result to end the tool."""
        raise NotImplementedError

    def hover(self, hit: picking.Hit) -> None:
        """The surface under the mouse has changed."""

    def ignored(self) -> Collection[bpy.types.Object]:
        """Objects whose splats the mouse passes through."""
        return ()

    def undo_hover(self) -> None:
        """The tool was cancelled."""

    def key(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        return None

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if context.area is None or context.area.type != "VIEW_3D":
            self.report({"ERROR"}, f"{self.bl_label} works in the 3D viewport.")
            return {"CANCELLED"}
        self.clicked: list[picking.Hit] = []
        self.hit: picking.Hit | None = None
        self.region: bpy.types.Region | None = None
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self.draw_marks, (), "WINDOW", "POST_VIEW")
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        self._show_hint(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type.startswith(_NAVIGATION) or (event.type == "LEFTMOUSE" and event.alt):
            return {"PASS_THROUGH"}
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        try:
            result = self._handle(context, event)
        except Exception:
            self.cancel(context)
            raise
        if result:
            self._finish(context)
            return result
        self._show_hint(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self.undo_hover()
        self._finish(context)

    def _handle(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        is_click = event.type == "LEFTMOUSE" and event.value == "PRESS"
        if not (is_click or event.type == "MOUSEMOVE"):
            return self.key(context, event) if event.value == "PRESS" else None
        self.hit, self.region = None, region_under(context.area, event)
        if self.region:
            ray = picking.ray_at(self.region, (event.mouse_x - self.region.x, event.mouse_y - self.region.y), _BLUR)
            self.hit = picking.cast(context, ray, viewport=context.area.spaces.active, ignored=self.ignored())
        if self.hit:
            self.hover(self.hit)
        return self.click(context, self.hit) if self.hit and is_click else None

    def _show_hint(self, context: bpy.types.Context) -> None:
        context.workspace.status_text_set(f"{self.hint(context)}   |   Middle mouse: navigate   |   Esc: cancel")
        context.area.header_text_set(self.hint(context))
        context.area.tag_redraw()

    def _finish(self, context: bpy.types.Context) -> None:
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, "WINDOW")
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        if context.area:
            context.area.header_text_set(None)
            context.area.tag_redraw()

    def marked(self) -> list[picking.Hit]:
        return [*self.clicked, *filter(None, [self.hit])]

    def draw_marks(self) -> None:
        draw_markers(self.marked(), _MARKER_COLOUR)
