"""Object > Splats: the sidebar's tools as a menu, which also brings them to the search."""

import bpy

from ..features.common.panel import SidebarPanel, draw_tools


class ObjectMenu(bpy.types.Menu):
    bl_idname = "VIEW3D_MT_object_splats"
    bl_label = "Splats"

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for index, panel in enumerate(panel for panel in SidebarPanel.__subclasses__() if panel.tools):
            if index:
                self.layout.separator()
            draw_tools(self.layout, panel.tools)


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.separator()
    self.layout.menu(ObjectMenu.bl_idname)


CLASSES = [ObjectMenu]
MENUS = {"VIEW3D_MT_object": _menu}
