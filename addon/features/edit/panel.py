"""The Edit Splats panel."""

from itertools import pairwise

import bpy

from ..common.panel import SidebarPanel, draw_tools
from ..common.subjects import Subject
from ..select.options import has_selection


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
        ("object.splats_extract", "OUTLINER_OB_POINTCLOUD", "Extract as Prop", {"trim": True}),
        ("object.splats_place_prop", "SNAP_FACE"),  # the splat tools keep Blender's own from the mouse
        ("object.splats_delete", "TRASH", "Delete", {}),
    ]

    def draw(self, context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        for start, end in pairwise((0, 2, 4, 5)):
            draw_tools(column.row(align=True), self.tools[start:end])
        row = column.row(align=True)
        extract = row.row(align=True)
        extract.enabled = has_selection(context.view_layer.objects.active)  # its poll also passes for the redo panel
        draw_tools(extract, self.tools[5:6])
        draw_tools(row, self.tools[6:7])
        # A capture more or fewer moves the panel by a row, which must not bring Delete under the mouse.
        column.label()
        draw_tools(column, self.tools[7:])
        column.separator(factor=2)


CLASSES = [EditPanel]
