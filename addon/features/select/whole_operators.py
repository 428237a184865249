"""Selecting by what splats are like or where they lie, and hiding them."""

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty

from ...core.steps import Steps
from ...core.transforms import thinned
from ...data import datablock, selection
from ..common.capture_operator import CaptureOperator, LongCaptureOperator
from . import options, selecting

_LARGE = 0.99  # the share of splats that are smaller than Select by Size takes at first


class SelectAll(CaptureOperator):
    """Select all or none of the capture's splats, or the others"""

    bl_idname = "object.splats_select_all"
    bl_label = "Select All Splats"
    bl_options = {"UNDO"}

    action: EnumProperty(
        name="Action",
        items=[(name, name.title(), "") for name in ("SELECT", "DESELECT", "INVERT")],
        options={"SKIP_SAVE"},
    )

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        if self.action == "DESELECT":
            options.apply_mode(obj, np.zeros(len(obj.data.vertices), bool), "SET")
        else:
            is_shown = selecting.shown_rows(context, obj)
            selection.select(obj, is_shown & ~selection.selection_of(obj) if self.action == "INVERT" else is_shown)


class SelectMore(LongCaptureOperator):
    """Add the splats beside the selected ones"""

    bl_idname = "object.splats_select_more"
    bl_label = "Grow Selection"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        selection.select(obj, (yield from selecting.stepped(context, obj, grows=True)))
        return options.counted(obj)


class SelectLess(LongCaptureOperator):
    """Deselect the splats at the edge of the selection"""

    bl_idname = "object.splats_select_less"
    bl_label = "Shrink Selection"
    bl_options = {"UNDO"}

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        selection.select(obj, (yield from selecting.stepped(context, obj, grows=False)))
        return options.counted(obj)


class SelectColour(CaptureOperator):
    """Add the splats whose colour is like that of the selected ones"""

    bl_idname = "object.splats_select_colour"
    bl_label = "Select Similar Colour"

    tolerance: FloatProperty(name="Tolerance", default=0.1, min=0, soft_max=0.5, max=2, subtype="FACTOR")

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        selection.select(obj, selecting.of_like_colour(context, obj, self.tolerance))
        return options.counted(obj)


class _RangeOperator(CaptureOperator):
    def values_of(self, obj: bpy.types.Object) -> np.ndarray:
        raise NotImplementedError

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        is_shown, values = selecting.shown_rows(context, obj), self.values_of(obj)
        given = self.properties
        return options.apply_mode(obj, is_shown & (given.least <= values) & (values <= given.most), given.mode)


class SelectSize(_RangeOperator):
    """Select the splats in a range of sizes: at first, the largest"""

    bl_idname = "object.splats_select_size"
    bl_label = "Select by Size"

    least: FloatProperty(name="From", min=0, precision=4, step=0.1, subtype="DISTANCE", options={"SKIP_SAVE"})
    most: FloatProperty(name="To", default=np.inf, min=0, precision=4, subtype="DISTANCE", options={"SKIP_SAVE"})
    mode: options.mode()

    def values_of(self, obj: bpy.types.Object) -> np.ndarray:
        sizes = selecting.sizes_of(obj)
        if len(sizes) and not any(map(self.properties.is_property_set, ("least", "most"))):
            self.least, self.most = np.nanquantile(thinned(sizes, 100_000), _LARGE), np.nanmax(sizes)
        return sizes


class SelectOpacity(_RangeOperator):
    """Select the splats in a range of opacities: at first, the faintest"""

    bl_idname = "object.splats_select_opacity"
    bl_label = "Select by Opacity"

    least: FloatProperty(name="From", min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})
    most: FloatProperty(name="To", default=0.1, min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})
    mode: options.mode()

    def values_of(self, obj: bpy.types.Object) -> np.ndarray:
        return datablock.stored_column(obj, "opacity").clip(0, 1)


class Hide(CaptureOperator):
    """Hide the selected splats in the viewports. Renders and exports still have them"""

    bl_idname = "object.splats_hide"
    bl_label = "Hide Splats"

    unselected: BoolProperty(name="Unselected", description="Hide the others instead", options={"SKIP_SAVE"})

    def act(self, _context: bpy.types.Context, obj: bpy.types.Object) -> str | None:
        if not (mask := selection.selection_of(obj)).any():
            return "No splats are selected."
        selection.hide(obj, mask ^ self.unselected)
        return None


class Reveal(CaptureOperator):
    """Show the hidden splats again"""

    bl_idname = "object.splats_reveal"
    bl_label = "Reveal Splats"

    select: BoolProperty(name="Select", default=True)

    def act(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        selection.reveal(obj, self.select)


CLASSES = [SelectAll, SelectMore, SelectLess, SelectColour, SelectSize, SelectOpacity, Hide, Reveal]
