"""The Render panel, and the same buttons in the Render menu."""

import bpy

from ..data.extension import session
from ..features.common.panel import SidebarPanel
from ..features.native import converting


def _draw_buttons(layout: bpy.types.UILayout) -> None:
    layout.operator("render.splats", text="Render Image with Splats", icon="RENDER_STILL")
    layout.operator("render.splats", text="Render Animation with Splats", icon="RENDER_ANIMATION").animation = True
    playblast = layout.operator("render.splats", text="Playblast with Splats", icon="PLAY")
    playblast.animation = playblast.playblast = True
    if session().inventory.current().captures and not converting.is_available():
        layout.label(text="F12 leaves splats out", icon="INFO")


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.separator()
    _draw_buttons(self.layout)


class RenderPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_render"
    bl_label = "Render"

    def draw(self, _context: bpy.types.Context) -> None:
        _draw_buttons(self.layout.column(align=True))


CLASSES = [RenderPanel]
MENUS = {"TOPBAR_MT_render": _menu}
