"""The Import panel, while the scene has no capture."""

import bpy

from ...data.extension import session
from ..common.panel import SidebarPanel


class ImportPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_import"
    bl_label = "Import"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not session().inventory.has_capture(context.scene)

    def draw(self, _context: bpy.types.Context) -> None:
        row = self.layout.row()
        row.scale_y = 1.5
        row.operator("import_scene.splats_browse", icon="IMPORT")
        self.layout.label(text="Or drop a file on the viewport")


CLASSES = [ImportPanel]
