"""The Edit Splats panel."""

import bpy

from ..common.panel import SidebarPanel, draw_tools
from ..common.subjects import Subject


class EditPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_edit"
    bl_label = "Edit Splats"
    subjects = Subject.CAPTURE
    tools = [
        ("object.splats_translate", "ORIENTATION_VIEW", "Move", {}),
        ("object.splats_translate", "AXIS_TOP", "Slide", {"slide": True}),
        ("object.splats_rotate", "FILE_REFRESH", "Rotate", {}),
        ("object.splats_resize", "FULLSCREEN_ENTER", "Scale", {}),
        ("object.splats_duplicate", "DUPLICATE", "Duplicate", {"slide": True}),
        ("object.splats_delete", "TRASH", "Delete", {}),
        ("object.splats_extract", "OUTLINER_OB_POINTCLOUD"),
        ("object.splats_place", "SNAP_FACE", "Place Prop", {}),  # the splat tools keep Blender's own from the mouse
    ]

    def draw(self, _context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        for start in range(0, len(self.tools), 2):
            draw_tools(column.row(align=True), self.tools[start : start + 2])


CLASSES = [EditPanel]
