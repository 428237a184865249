"""The operators that delete and extract the selected splats, and their base."""

import bpy
from bpy.props import BoolProperty

from ...data import attributes, datablock, selection
from ..common.capture_operator import CaptureOperator
from ..common.reasons import needs
from . import editing, extracting

_NONE_SELECTED = "Select some splats first, with a tool from the toolbar"


def _has_selection(obj: bpy.types.Object) -> bool:
    """Quick enough for every button of every redraw."""
    is_marked = datablock.is_splat_object(obj) and attributes.named(obj.data, selection.SELECTED)
    return bool(is_marked and datablock.stored_column(obj, selection.SELECTED).any())


class SelectionOperator(CaptureOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = context.view_layer.objects.active  # not that of an active crop or camera, whose own G must move it
        return super().poll(context) and needs(cls, _has_selection(obj), _NONE_SELECTED)


class DeleteSplats(SelectionOperator):
    """Delete the selected splats"""

    bl_idname = "object.splats_delete"
    bl_label = "Delete Splats"

    def act(self, _context: bpy.types.Context, obj: bpy.types.Object) -> str:
        count = len(obj.data.vertices)
        return f"Deleted {editing.delete(obj):,} of {count:,} splats."


class SpareCapture(bpy.types.Operator):
    """Keep a delete key that finds no selected splats from deleting their whole capture"""

    bl_idname = "object.splats_spare"
    bl_label = "Delete Splats"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not datablock.is_splat_object(obj := context.view_layer.objects.active) or _has_selection(obj):
            return {"PASS_THROUGH"}
        self.report({"WARNING"}, "No splats are selected. To delete the whole capture, use Object > Delete.")
        return {"CANCELLED"}


class ExtractSplats(SelectionOperator):
    """Make the selected splats an object of their own, with its origin at its base"""

    bl_idname = "object.splats_extract"
    bl_label = "Extract as Prop"

    keep: BoolProperty(name="Keep Original", description="Leave the splats in the capture too", options={"SKIP_SAVE"})

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        prop = extracting.extract(context, obj, self.keep)
        return f"{prop.name} has {len(prop.data.vertices):,} splats."


CLASSES = [DeleteSplats, SpareCapture, ExtractSplats]
