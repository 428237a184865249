"""Operators that see an event just before Blender's own do, and pass it on."""

from contextlib import ExitStack, suppress

import bpy
from bpy.props import StringProperty

from ...data.extension import session
from ...render.device.programs import CompileError
from ...render.device.textures import GpuMemoryError
from ..common import keys
from ..common.click_tool import region_under
from . import cursor, navigation
from .escorts import Eyedropping, Snapping
from .view_probe import shows_splats

_IDLE = 0.25  # seconds between looks at a file with no capture
_GPU_FAULTS = (GpuMemoryError, CompileError)  # the viewport reports these, and the gesture must still work


class BeforeGesture(bpy.types.Operator):
    """Let the next gesture meet the splats under the mouse"""

    bl_idname = "view3d.splats_before_gesture"
    bl_label = "Meet Splats"
    bl_options = {"INTERNAL"}

    gesture: StringProperty(options={"HIDDEN"})
    keymap: StringProperty(options={"HIDDEN"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Needs a 3D viewport that shows splats")
        return shows_splats(context.region)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        pixel = event.mouse_region_x, event.mouse_region_y
        with suppress(*_GPU_FAULTS):
            if self.gesture == cursor.OPERATOR:
                cursor.prepare(context, self.keymap, event, pixel)
            elif not event.is_consecutive:  # a trackpad's gesture keeps its first depth
                navigation.prepare(context, self.gesture, pixel)
        return {"PASS_THROUGH"}


def _viewport_under(context: bpy.types.Context, event: bpy.types.Event) -> tuple:
    """Its area and its region, or None twice."""
    places = ((area, region_under(area, event)) for area in context.screen.areas if area.type == "VIEW_3D")
    return next((place for place in places if place[1]), (None, None))


def _wanting_escort(window: bpy.types.Window) -> tuple[type[Eyedropping | Snapping], bpy.types.Operator] | None:
    for operator in () if window.scene.library else window.modal_operators:  # nothing can be added to a linked scene
        if operator.bl_idname == "WM_OT_splats_escort":  # the newest come first
            break
        if Eyedropping.is_for(operator):
            return Eyedropping, operator
        if Snapping.is_for(operator) and Snapping.is_set_up(window.scene):
            return Snapping, operator
    return None


class Escort(bpy.types.Operator):
    """Let the running gesture meet the splats"""

    bl_idname = "wm.splats_escort"
    bl_label = "Meet Splats"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not (wanted := _wanting_escort(context.window)):
            return {"CANCELLED"}
        kind, operator = wanted
        self._escort, self._escorted = kind(operator, event), operator.as_pointer()
        self._mouse: tuple[int, int] | None = None
        self._place = _viewport_under(context, event)
        context.window_manager.modal_handler_add(self)  # the newest handler gets each event first
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        running = [each.as_pointer() for each in context.window.modal_operators]
        if self._escorted not in running[running.index(self.as_pointer()) :]:  # a newer one may have its address
            self.cancel(context)
            return {"CANCELLED", "PASS_THROUGH"}
        area, region = _viewport_under(context, event) if self._escort.follows_mouse else self._place
        if not shows_splats(region):
            self._escort.end()
            return {"PASS_THROUGH"}
        # Blender answers a new object with a mouse move of its own, which must not lead to yet another object.
        mouse = event.mouse_x, event.mouse_y
        if event.type == "MOUSEMOVE":
            if mouse == self._mouse and self._escort.follows_mouse:
                return {"RUNNING_MODAL"}
            self._mouse = mouse
        try:
            with suppress(*_GPU_FAULTS), context.temp_override(area=area, region=region):
                self._escort.before(context, event, (event.mouse_x - region.x, event.mouse_y - region.y))
        except Exception:
            self.cancel(context)
            raise
        return {"PASS_THROUGH"}

    def cancel(self, _context: bpy.types.Context) -> None:
        self._escort.end()


def _start_escorts() -> float:
    """Menus, buttons and gizmos start these gestures too, and Blender reports none. Timers run after each event."""
    if not session().drawing.uploads:
        return _IDLE
    for window in bpy.context.window_manager.windows:
        if _wanting_escort(window):
            with bpy.context.temp_override(window=window):
                bpy.ops.wm.splats_escort("INVOKE_DEFAULT")  # type: ignore[attr-defined]
    return 0.0


def _twin(keymap: bpy.types.KeyMap, item: bpy.types.KeyMapItem) -> tuple[str, dict]:
    return BeforeGesture.bl_idname, {"gesture": item.idname, "keymap": keymap.name}


CLASSES = [BeforeGesture, Escort]


def start(on_close: ExitStack) -> None:
    keys.mirror((cursor.OPERATOR, *navigation.OPERATORS), _twin, on_close)
    if not bpy.app.background:
        keys.repeat(_start_escorts, on_close)
