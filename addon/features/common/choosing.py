"""A button that selects one object, for the sidebar's lists."""

import bpy
from bpy.props import IntProperty

from ...data.objects import select_only
from .reasons import needs_object_mode


class Choose(bpy.types.Operator):
    """Select this object"""

    bl_idname = "object.splats_choose"
    bl_label = "Select"
    bl_options = {"INTERNAL", "UNDO"}
    poll = classmethod(needs_object_mode)

    session_uid: IntProperty()  # linked objects can share a name

    def execute(self, context: bpy.types.Context) -> set[str]:
        obj = next((each for each in context.selectable_objects if each.session_uid == self.session_uid), None)
        if obj is None:
            self.report({"WARNING"}, "It is hidden or cannot be selected: change that in the Outliner.")
            return {"CANCELLED"}
        select_only(context, [obj])
        return {"FINISHED"}


CLASSES = [Choose]
