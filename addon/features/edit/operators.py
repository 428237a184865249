"""The operators that delete and extract the selected splats, and their base."""

from contextlib import nullcontext

import bpy
from bpy.props import BoolProperty

from ...data import datablock
from ..common.capture_operator import CaptureOperator
from ..common.reasons import needs, needs_object_mode
from ..select.options import has_selection
from . import editing, extracting, props

_NONE_SELECTED = "Select some splats first, with a tool from the toolbar"


class SelectionOperator(CaptureOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = context.view_layer.objects.active  # not that of an active crop or camera, whose own G must move it
        return super().poll(context) and needs(cls, has_selection(obj), _NONE_SELECTED)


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
        if not datablock.is_splat_object(obj := context.view_layer.objects.active) or has_selection(obj):
            return {"PASS_THROUGH"}
        self.report({"WARNING"}, "No splats are selected. To delete the whole capture, use Object > Delete.")
        return {"CANCELLED"}


class ExtractSplats(SelectionOperator):
    """Make the selected splats an object of their own, with its origin at its base"""

    bl_idname = "object.splats_extract"
    bl_label = "Extract as Prop"

    keep: BoolProperty(name="Keep Original", description="Leave the splats in the capture too", options={"SKIP_SAVE"})

    trim: BoolProperty(
        name="Leave Surfaces",
        description="Leave behind what is selected of the floor, the table or the wall around the thing",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        # The redo panel asks before it undoes, when the prop is active and has no selected splats.
        last = getattr(context, "active_operator", None)
        if last and last.bl_idname == "OBJECT_OT_splats_extract":
            return super(SelectionOperator, cls).poll(context)
        return super().poll(context)

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> str:
        with extracting.trimmed_selection(obj) if self.trim else nullcontext(0) as left:
            prop = extracting.extract(context, obj, self.keep)
        note = f" Leave Surfaces left {left:,} behind." if left else ""
        return f"{prop.name} has {len(prop.data.vertices):,} splats.{note}"


class PlaceProp(bpy.types.Operator):
    """Click where the prop is to stand on a larger capture"""

    bl_idname = "object.splats_place_prop"
    bl_label = "Place Prop"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        reason = "Select only a prop: a capture less than half as large as another that shows"
        return needs_object_mode(cls, context) and needs(cls, props.are_selected(context), reason)

    def execute(self, _context: bpy.types.Context) -> set[str]:
        bpy.ops.object.splats_place("INVOKE_DEFAULT", True)  # type: ignore[attr-defined]
        return {"FINISHED"}


CLASSES = [DeleteSplats, SpareCapture, ExtractSplats, PlaceProp]
