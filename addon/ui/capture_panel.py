"""The top of the sidebar: the scene's captures to choose from, and their way in and out."""

import bpy

from ..data.extension import session
from ..features.common.capture_operator import active_capture
from ..features.common.panel import SidebarPanel, draw_choice
from ..features.common.subjects import Subject, subject_of

_MOST_LISTED = 5


class CapturePanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_captures"
    bl_label = "Captures"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return session().inventory.has_capture(context.scene)

    def draw(self, context: bpy.types.Context) -> None:
        subject, active, column = subject_of(context), active_capture(context), self.layout.column(align=True)
        captures = [obj for obj in session().inventory.current().captures.values() if obj.visible_get()]
        listed = sorted(captures, key=lambda obj: obj.name)[:_MOST_LISTED]
        if active in captures and active not in listed:
            listed[-1] = active
        for obj in listed:
            draw_choice(column, context, obj, "OUTLINER_OB_POINTCLOUD")
        if len(captures) > len(listed):
            column.label(text=f"{len(captures) - len(listed):,} more in the Outliner")
        row = self.layout.row(align=True)
        row.operator("import_scene.splats_browse", text="Import", icon="IMPORT")
        if subject is Subject.CAPTURE:
            row.operator("export_scene.splats", text="Export", icon="EXPORT")
        if subject is Subject.NOTHING:
            self.layout.label(text="Select a capture or a prop")


CLASSES = [CapturePanel]
