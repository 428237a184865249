"""The file and the playback of a capture on disk, in the sidebar and in the Data tab."""

import bpy

from ...data import datablock, disk
from ..common.capture_operator import active_capture
from ..common.panel import SidebarPanel, draw_tools
from ..common.subjects import Subject

_TOOLS = [("object.splats_reload", "FILE_REFRESH"), ("object.splats_embed", "IMPORT")]


def draw(layout: bpy.types.UILayout, context: bpy.types.Context, obj: bpy.types.Object) -> None:
    stored, length = obj.data.splat_layout.disk, disk.length_of(obj.data)
    file = disk.excerpt_of(obj, context.evaluated_depsgraph_get()).file
    if stored.holder:
        row = layout.row()
        row.enabled, row.use_property_split = not file.is_packed, False
        row.prop(stored.holder, "filepath", text="")
    lines = layout.column(align=True)
    if length > 1:
        lines.label(text=f"{length:,} frames")
    if not file.stamp:
        lines.label(text=f"Missing: {file.path.name}", icon="ERROR", translate=False)
    elif file.is_packed:
        lines.label(text="Packed into the .blend", icon="PACKAGE")
    elif stored.numbers:
        lines.label(text=file.path.name, translate=False)
    if length > 1:
        column = layout.column()
        column.use_property_split = True
        for name in ("frame_start", "speed", "loop"):
            column.prop(obj.splat_layout, name)
    draw_tools(layout.row(align=True), _TOOLS)


class DiskPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_disk"
    bl_label = "On Disk"
    tools = _TOOLS
    subjects = Subject.CAPTURE

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = active_capture(context)
        return super().poll(context) and obj is not None and datablock.is_on_disk(obj.data)

    def draw(self, context: bpy.types.Context) -> None:
        if obj := active_capture(context):
            draw(self.layout, context, obj)


CLASSES = [DiskPanel]
