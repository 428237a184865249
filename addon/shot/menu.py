"""The playblast's entry in the Render menu."""

import bpy


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.separator()
    playblast = self.layout.operator("render.splats", text="Playblast with Splats", icon="PLAY")
    playblast.animation = playblast.playblast = True


MENUS = {"TOPBAR_MT_render": _menu}
