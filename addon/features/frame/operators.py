"""Frame Selected, Frame All and Local View, for views with captures. Each fails its poll where there are none."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ...data.extension import session
from ...scene.placement import Placement
from ...scene.snapshot import snapshot_of
from ..common import keys
from .stand_in import standing_in


def _shown(context: bpy.types.Context) -> list[Placement]:
    is_in_viewport = context.area is not None and context.area.type == "VIEW_3D"
    if context.mode != "OBJECT" or not is_in_viewport or not session().inventory.current().captures:
        return []
    shown = snapshot_of(context).shown_in(context.space_data)
    return [each for each in shown if each.owner.visible_get()]  # not those of a background scene


def _selected(context: bpy.types.Context) -> list[Placement]:
    return [each for each in _shown(context) if each.owner.select_get()]


def _frame_selected(context: bpy.types.Context, use_all_regions: bool) -> None:
    with standing_in(context, _selected(context)):
        bpy.ops.view3d.view_selected("INVOKE_DEFAULT", use_all_regions=use_all_regions)


def _blender_can(operator: Any) -> bool:
    return operator.poll()


class _Twin(bpy.types.Operator):
    ahead: StringProperty(description="The operators that its key tries first", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """Home, for one, frames the camera's bounds in camera view."""
        return {"PASS_THROUGH"} if keys.is_taken(self.ahead) else self.execute(context)


class _Framing(_Twin):
    use_all_regions: BoolProperty(name="All Regions", options={"SKIP_SAVE"})


class FrameSelected(_Framing):
    """Move the view to the selection, leaving out the far strays of captures"""

    bl_idname = "view3d.splats_view_selected"
    bl_label = "Frame Selected"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a capture, in a 3D viewport in Object Mode")
        return bool(_selected(context)) and _blender_can(bpy.ops.view3d.view_selected)

    def execute(self, context: bpy.types.Context) -> set[str]:
        _frame_selected(context, self.use_all_regions)
        return {"FINISHED"}


class FrameAll(_Framing):
    """View all objects in the scene, leaving out the far strays of captures"""

    bl_idname = "view3d.splats_view_all"
    bl_label = "Frame All"
    bl_options = {"INTERNAL"}

    center: BoolProperty(name="Center", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Needs a capture, in a 3D viewport in Object Mode")
        return bool(_shown(context)) and _blender_can(bpy.ops.view3d.view_all)

    def execute(self, context: bpy.types.Context) -> set[str]:
        with standing_in(context, _shown(context)):
            bpy.ops.view3d.view_all("INVOKE_DEFAULT", use_all_regions=self.use_all_regions, center=self.center)
        return {"FINISHED"}


class LocalView(_Twin):
    """Show only the selection, and frame it without the far strays of captures"""

    bl_idname = "view3d.splats_localview"
    bl_label = "Local View"
    bl_options = {"INTERNAL", "UNDO"}

    frame_selected: BoolProperty(name="Frame Selected", default=True, options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a capture, in Object Mode and outside Local View")
        return bool(_selected(context)) and not context.space_data.local_view and _blender_can(bpy.ops.view3d.localview)

    def execute(self, context: bpy.types.Context) -> set[str]:
        bpy.ops.view3d.localview(frame_selected=False)
        if self.frame_selected and FrameSelected.poll(context):
            for view in context.space_data.region_quadviews or [context.space_data.region_3d]:
                if view.view_perspective == "CAMERA":  # as Blender does, or a camera locked to the view would move
                    view.view_perspective = "PERSP"
            _frame_selected(context, use_all_regions=True)
        return {"FINISHED"}


CLASSES = [FrameSelected, FrameAll, LocalView]
REPLACED = {"view3d.view_selected": FrameSelected, "view3d.view_all": FrameAll, "view3d.localview": LocalView}
