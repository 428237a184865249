"""The operators that move, turn, scale and duplicate the selected splats."""

from contextlib import ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty

from ...data.datablock import SplatDataError
from ..common.capture_operator import active_capture, attempt
from . import editing, geometry
from .lift import Lift
from .operators import SelectionOperator

_FRESH: Any = {"SKIP_SAVE"}
_TRANSFORMS = ("translate", "rotate", "resize")
# Blender's transform records an undo step of its own when it ends, unless it is part of a macro that has none.
_MACROS = {
    name: type(
        f"Lifted{name.title()}",
        (bpy.types.Macro,),
        {"bl_idname": f"object.splats_lifted_{name}", "bl_label": name.title(), "bl_options": {"INTERNAL"}},
    )
    for name in _TRANSFORMS
}


class _Motion:
    """Each operator has them all, since a running transform can change its kind, and snapping can turn what moves."""

    offset: FloatVectorProperty(name="Move", description="In world space", subtype="TRANSLATION", options=_FRESH)
    angle: FloatProperty(name="Angle", subtype="ANGLE", options=_FRESH)
    axis: FloatVectorProperty(
        name="Axis", description="In world space", default=(0, 0, 1), subtype="XYZ", options=_FRESH
    )
    scale: FloatVectorProperty(name="Scale", default=(1, 1, 1), subtype="XYZ", options=_FRESH)
    orientation: FloatVectorProperty(
        name="Orientation", description="Of the axes to scale along", subtype="EULER", options={"SKIP_SAVE", "HIDDEN"}
    )
    pivot: FloatVectorProperty(
        name="Pivot", description="What stays in place while turning or scaling", subtype="TRANSLATION", options=_FRESH
    )
    slide: BoolProperty(
        name="Slide",
        description="The mouse moves a flat selection within its own plane, and any other horizontally",
        options={"SKIP_SAVE", "HIDDEN"},
    )


class _Transform(_Motion, SelectionOperator):
    bl_options = {"REGISTER", "UNDO", "DEPENDS_ON_CURSOR"}  # so a button waits for a drag in the viewport
    bl_cursor_pending = "SCROLL_XY"
    kind, copies = "translate", False

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: Any) -> str:
        how = ": along their own surface if they are flat, and otherwise horizontally" if properties.slide else ""
        return f"{cls.__doc__}{how}. Click here, then drag in the viewport"

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        moves = self.kind == "translate" or any(self.offset)
        turns, scales = self.kind == "rotate" or self.angle, self.kind == "resize" or self.scale[:] != (1, 1, 1)
        shown = {"offset": moves, "angle": turns, "axis": turns, "scale": scales, "pivot": turns or scales}
        for name in filter(shown.get, shown):
            self.layout.prop(self, name)

    def _matrix(self, context: bpy.types.Context, obj: bpy.types.Object) -> np.ndarray:
        if not any(self.axis):
            raise SplatDataError("the axis must not be zero")
        axes = np.array(self.orientation.to_matrix(), float)
        stretch = axes * (np.array(self.scale) - 1) @ axes.T + np.eye(3)
        linear = geometry.turn_about(np.array(self.axis), self.angle) @ stretch
        if (linear != np.eye(3)).any() and not self.properties.is_property_set("pivot"):
            self.pivot = editing.pivot_among(editing.selected_points(obj), context.scene)
        return geometry.motion_about(np.array(self.pivot), linear, np.array(self.offset))

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        if cropped := editing.transform(context, obj, self._matrix(context, obj), self.copies):
            self.report({"WARNING"}, f"A crop hides {cropped:,} of the splats in their new place.")

    def _begin(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        slides = self.slide and self.kind == "translate"
        options: dict[str, object] = {"use_proportional_edit": False}  # or it would pull other objects along
        options |= {"orient_type": "LOCAL", "constraint_axis": (True, True, False)} if slides else {}
        self._lift = Lift(context, obj, self.copies, self.kind == "resize", slides)
        with ExitStack() as stack:
            stack.callback(self._lift.close)
            macro = getattr(bpy.ops.object, f"splats_lifted_{self.kind}")
            macro("INVOKE_DEFAULT", **{f"TRANSFORM_OT_{self.kind}": options})
            # The event that ends the transform reaches no one else.
            timer = context.window_manager.event_timer_add(0.02, window=context.window)
            stack.callback(context.window_manager.event_timer_remove, timer)
            self._end = stack.pop_all().close
        context.window_manager.modal_handler_add(self)

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        obj = active_capture(context)
        if obj is None or context.region_data is None:
            self.report({"ERROR"}, f"{self.bl_label} works in the 3D viewport.")
            return {"CANCELLED"}
        has_begun = attempt(self, obj, lambda: self._begin(context, obj)) == {"FINISHED"}
        return {"RUNNING_MODAL"} if has_begun else {"CANCELLED"}

    def modal(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if any(each.bl_idname.startswith("OBJECT_OT_splats_lifted") for each in context.window.modal_operators):
            return {"PASS_THROUGH"}
        is_confirmed, motion = self._lift.is_confirmed, self._lift.motion()
        self._end()
        if not is_confirmed or not (motion or self.copies):
            return {"CANCELLED", "PASS_THROUGH"}
        for name, value in {"pivot": self._lift.pivot, **motion}.items():
            setattr(self, name, value)
        return self.execute(context) | {"PASS_THROUGH"}

    def cancel(self, _context: bpy.types.Context) -> None:
        self._end()


class TranslateSplats(_Transform):
    """Move the selected splats"""

    bl_idname = "object.splats_translate"
    bl_label = "Move Splats"


class RotateSplats(_Transform):
    """Turn the selected splats"""

    bl_idname = "object.splats_rotate"
    bl_label = "Rotate Splats"
    kind = "rotate"


class ResizeSplats(_Transform):
    """Scale the selected splats"""

    bl_idname = "object.splats_resize"
    bl_label = "Scale Splats"
    kind = "resize"


class DuplicateSplats(_Transform):
    """Copy the selected splats and move the copies"""

    bl_idname = "object.splats_duplicate"
    bl_label = "Duplicate Splats"
    copies = True


CLASSES = [*_MACROS.values(), TranslateSplats, RotateSplats, ResizeSplats, DuplicateSplats]


def start(_on_close: ExitStack) -> None:
    for name, macro in _MACROS.items():
        macro.define(f"TRANSFORM_OT_{name}")  # type: ignore[attr-defined]
        macro.define("OBJECT_OT_select_all").properties.action = "DESELECT"  # type: ignore[attr-defined]
